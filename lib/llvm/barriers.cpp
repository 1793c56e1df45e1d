// The library assumes that any path through the blocks may run. Compiled code has paths that
// cannot: `if (c) signal; ...; if (c) wait;` is legal. Those that the IR rules out are left out,
// but others may remain. So a fault is an error only if it does not rest on how two branches
// combine, and otherwise a warning. Each id is judged by itself.
#include "barriers.h"

#include "amdgpu.h"
#include "conditions.h"
#include "paths.h"
#include "roles.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace splitsched {
namespace {

using amdgpu::Role;

// A signal, a wait, or a place where code that cannot be seen may do either.
struct Site {
  const MachineInstr *instruction;
  const MachineBasicBlock *block; // where it counts as being
  amdgpu::Special special;

  bool is_cluster_signal() const {
    return special.id == amdgpu::CLUSTER_BARRIER && special.role == Role::Signal;
  }

  // The branch around it may also rule it out for the whole workgroup.
  bool is_elected() const { return block != instruction->getParent(); }
};

bool holds_wait(const MachineBasicBlock &block, ArrayRef<Site> sites) {
  return any_of(sites, [&](const Site &site) {
    return site.block == &block && site.special.role == Role::Wait;
  });
}

// One wave signals the cluster barrier for its whole workgroup, so its signal counts as being
// before the branches that the others take around it.
const MachineBasicBlock *before_election(const MachineBasicBlock *block, ArrayRef<Site> sites) {
  const MachineBasicBlock *join = block->getSingleSuccessor();
  while (join && block->pred_size() == 1 && !holds_wait(*block, sites)) {
    const MachineBasicBlock *branch = *block->pred_begin();
    if (branch->succ_size() != 1 && !branch->isSuccessor(join)) {
      break;
    }
    block = branch;
  }
  return block;
}

class IdCheck {
public:
  IdCheck(const MachineSchedContext &context, Library &target, ArrayRef<Site> all, int64_t id)
      : pass(context), library(target), is_kernel(pass.MF->getFunction().hasKernelCallingConv()) {
    copy_if(all, std::back_inserter(sites),
            [&](const Site &site) { return !site.special.is_barrier() || site.special.id == id; });
    for (Site &site : sites) {
      if (site.is_cluster_signal()) {
        site.block = before_election(site.block, sites);
      }
    }
  }

  bool run() {
    bool is_all_seen =
        is_kernel && all_of(sites, [](const Site &site) { return site.special.is_barrier(); });
    if (is_all_seen) {
      if (!has_faulty_path() || judge_elected_wave()) {
        return true;
      }
      steps = steps_through(sites, Elections());
      if (!has_faulty_path()) {
        return true;
      }
      if (are_paths_real()) {
        report(DS_Error);
        return false;
      }
    }
    if (!check_runs()) {
      return false;
    }
    if (is_all_seen && has_faulty_path()) {
      report(DS_Warning);
    }
    return true;
  }

private:
  bool dominates(const MachineBasicBlock *block, const MachineBasicBlock *other) const {
    return pass.MDT->dominates(block, other);
  }

  bool runs_each_iteration(const MachineBasicBlock *block, const MachineLoop &loop) const {
    SmallVector<MachineBasicBlock *, 4> latches;
    loop.getLoopLatches(latches);
    return all_of(latches, [&](const MachineBasicBlock *latch) { return dominates(block, latch); });
  }

  bool is_conditional_in_loop(const MachineBasicBlock *block) const {
    const MachineLoop *loop = pass.MLI->getLoopFor(block);
    while (loop && runs_each_iteration(block, *loop)) {
      loop = loop->getParentLoop();
    }
    return loop != nullptr;
  }

  // True if the branches decide only how often one loop runs, or only whether one block does. A
  // loop that is left between two of its barriers may count on running at least once.
  bool are_paths_real() const {
    SmallPtrSet<const MachineBasicBlock *, 4> conditional;
    SmallPtrSet<const MachineLoop *, 4> loops;
    for (const Site &site : sites) {
      if (site.is_elected()) {
        return false;
      }
      if (const MachineLoop *loop = pass.MLI->getLoopFor(site.block)) {
        const MachineBasicBlock *exiting = loop->getExitingBlock();
        if (!runs_each_iteration(site.block, *loop) || !exiting ||
            !dominates(site.block, exiting)) {
          return false;
        }
        loops.insert(loop);
      } else if (any_of(*pass.MF, [&](const MachineBasicBlock &exit) {
                   return exit.isReturnBlock() && !dominates(site.block, &exit);
                 })) {
        if (site.is_cluster_signal()) {
          return false; // an election of some other shape
        }
        conditional.insert(site.block);
      }
    }
    return conditional.size() + loops.size() <= 1;
  }

  // Whether it runs whenever its block does. An election that tests more than the wave may fail.
  bool is_certain(const Site &site) const {
    for (const auto *block = site.instruction->getParent(); block != site.block;) {
      block = *block->pred_begin();
      const Value *condition = source_of(block) ? condition_of(*source_of(block)) : nullptr;
      if (block->succ_size() > 1 && condition && !is_index_only(condition)) {
        return false;
      }
    }
    return site.special.is_barrier();
  }

  // Whether `site` is the first to run after `previous`, the first time that it runs. A null
  // `previous` is the start of a kernel.
  bool must_follow(const Site *previous, const Site &site) const {
    if (!is_certain(site) || (previous && previous->block == site.block)) {
      return is_certain(site);
    }
    if (!previous) {
      return !is_conditional_in_loop(site.block);
    }
    bool may_be_left_out = previous->is_elected() && pass.MLI->getLoopFor(previous->block);
    return dominates(previous->block, site.block) && !may_be_left_out &&
           !is_conditional_in_loop(previous->block) && !is_conditional_in_loop(site.block);
  }

  // Judges each stretch of sites that must follow one another, as straight code.
  bool check_runs() {
    bool is_legal = true;
    for (size_t first = 0, end = 0; first < sites.size(); first = end) {
      end = first + 1;
      if (!is_certain(sites[first])) {
        continue;
      }
      while (end < sites.size() && must_follow(&sites[end - 1], sites[end])) {
        end++;
      }
      library.clear();
      bool starts_closed = first == 0 && is_kernel && must_follow(nullptr, sites[0]);
      if (starts_closed) {
        add_block(*sites[0].block);
      }
      for_each(ArrayRef(sites).slice(first, end - first), [&](const Site &site) { add(site); });
      if (starts_closed) {
        never_leave(0);
      }
      if (sps_check(library.program) == SPS_ILLEGAL) {
        report(DS_Error);
        is_legal = false;
      }
    }
    return is_legal;
  }

  // Null if the function has no IR. Blocks that were split off another have none of their own.
  const BasicBlock *source_of(const MachineBasicBlock *block) const {
    const MachineDomTreeNode *node = pass.MDT->getNode(block);
    while (node && !node->getBlock()->getBasicBlock()) {
      node = node->getIDom();
    }
    return node ? node->getBlock()->getBasicBlock() : nullptr;
  }

  // Follows the wave that signals the cluster barrier. An election's branches may also test other
  // things, and the wave may have code of its own, waits included. True if that settles the id.
  bool judge_elected_wave() {
    SmallPtrSet<const BasicBlock *, 8> signalling;
    Elections elections;
    SmallVector<Site, 16> as_written = sites;
    for (Site &site : as_written) {
      const MachineBasicBlock *top = std::exchange(site.block, site.instruction->getParent());
      if (site.is_cluster_signal()) {
        signalling.insert(source_of(site.block));
      }
      for (const auto *block = site.block; block != top; block = *block->pred_begin()) {
        if (source_of(block) != source_of(*block->pred_begin())) {
          elections[source_of(*block->pred_begin())] = source_of(block);
        }
      }
    }
    std::vector<Step> elected;
    if (!signalling.empty()) {
      elected = steps_through(as_written, elections);
    }
    if (elected.empty()) {
      return false;
    }
    bool has_roles = keep_role(elected, signalling);
    if (!has_faulty_step(elected, as_written)) {
      return true;
    }
    if (has_roles) {
      report(DS_Warning);
    }
    return has_roles;
  }

  std::vector<Step> steps_through(ArrayRef<Site> placed, const Elections &elections) const {
    SmallPtrSet<const BasicBlock *, 16> wanted;
    for (const Site &site : placed) {
      wanted.insert(source_of(site.block));
    }
    return wanted.contains(nullptr) ? std::vector<Step>()
                                    : follow_paths(pass.MF->getFunction(), wanted, elections);
  }

  bool has_faulty_step(ArrayRef<Step> all_steps, ArrayRef<Site> placed) {
    library.clear();
    DenseMap<const BasicBlock *, SmallVector<const Site *, 2>> contents;
    for (const Site &site : placed) {
      contents[source_of(site.block)].push_back(&site);
    }
    DenseMap<const BasicBlock *, const MachineBasicBlock *> namesakes;
    for (const MachineBasicBlock &block : *pass.MF) {
      namesakes.try_emplace(block.getBasicBlock(), &block);
    }
    for (const Step &step : all_steps) {
      const MachineBasicBlock *namesake = namesakes.lookup(step.block);
      library.note(sps_add_block(library.program, namesake ? name_of(*namesake).c_str() : nullptr,
                                 0, nullptr));
      for_each(contents[step.block], [&](const Site *site) { add(*site); });
    }
    for (auto [index, step] : enumerate(all_steps)) {
      auto from = static_cast<sps_block>(index);
      for (unsigned to : step.successors) {
        library.note(sps_add_successor(library.program, from, static_cast<sps_block>(to)));
      }
      if (step.successors.empty() && !step.is_exit) {
        never_leave(from);
      }
    }
    return sps_check(library.program) == SPS_ILLEGAL;
  }

  bool has_faulty_path() {
    if (!steps.empty()) {
      return has_faulty_step(steps, sites);
    }
    library.clear();
    std::vector<sps_block> numbers(pass.MF->getNumBlockIDs());
    std::vector<SmallVector<const Site *, 2>> contents(numbers.size());
    for (const Site &site : sites) {
      contents[site.block->getNumber()].push_back(&site);
    }
    for (const MachineBasicBlock &block : *pass.MF) {
      numbers[block.getNumber()] = add_block(block);
      for_each(contents[block.getNumber()], [&](const Site *site) { add(*site); });
    }
    for (const MachineBasicBlock &block : *pass.MF) {
      sps_block from = numbers[block.getNumber()];
      for (const MachineBasicBlock *successor : block.successors()) {
        library.note(sps_add_successor(library.program, from, numbers[successor->getNumber()]));
      }
      if (block.succ_empty() && !block.isReturnBlock()) {
        never_leave(from);
      }
    }
    return sps_check(library.program) == SPS_ILLEGAL;
  }

  static std::string name_of(const MachineBasicBlock &block) {
    std::string name = "bb." + std::to_string(block.getNumber());
    return block.getBasicBlock() && !block.getName().empty() ? name + "." + block.getName().str()
                                                             : name;
  }

  sps_block add_block(const MachineBasicBlock &block) {
    sps_block added = SPS_NONE;
    library.note(sps_add_block(library.program, name_of(block).c_str(), 0, &added));
    return added;
  }

  // Leads into an endless loop, so that an id may stay open.
  void never_leave(sps_block from) {
    sps_block endless = SPS_NONE;
    library.note(sps_add_block(library.program, nullptr, 0, &endless));
    library.note(sps_add_successor(library.program, from, endless));
    library.note(sps_add_successor(library.program, endless, endless));
  }

  void add(const Site &site) {
    bool is_signal = site.special.role == Role::Signal;
    sps_node_info info;
    sps_node_init(&info);
    info.kind = is_signal ? SPS_SIGNAL : SPS_WAIT;
    info.flags = SPS_HAS_ID;
    info.id = site.special.id;
    info.name = is_signal ? "s_barrier_signal" : "s_barrier_wait";
    info.client = const_cast<MachineInstr *>(site.instruction);
    library.note(sps_add_node(library.program, &info, nullptr));
  }

  // Of the diagnostics with a place, clang shows the source only for "unsupported".
  void report(DiagnosticSeverity severity) const {
    const Function &function = pass.MF->getFunction();
    DenseSet<std::pair<const MachineInstr *, StringRef>> said; // a block may be several steps
    bool is_new = true;
    for (size_t index = 0; index < sps_diagnostic_count(library.context); index++) {
      const sps_diagnostic &found = *sps_get_diagnostic(library.context, index);
      const auto *instruction =
          static_cast<const MachineInstr *>(sps_node_client(library.program, found.node));
      is_new = found.severity == SPS_NOTE ? is_new : said.insert({instruction, found.name}).second;
      if (!is_new) {
        continue;
      }
      DiagnosticLocation place = instruction ? instruction->getDebugLoc() : DebugLoc();
      std::string text = found.message;
      if (instruction && !place.isValid()) {
        text += " (in " + name_of(*instruction->getParent()) + ")";
      }
      if (found.severity == SPS_NOTE) {
        if (place.isValid()) {
          function.getContext().diagnose(
              DiagnosticInfoGenericWithLoc(text, function, place, DS_Note));
        } else {
          function.getContext().diagnose(DiagnosticInfoGeneric(text, DS_Note));
        }
        continue;
      }
      text += severity == DS_Error ? "" : ", unless the branches rule out that path";
      text += std::string(" [") + found.name + "]";
      function.getContext().diagnose(DiagnosticInfoUnsupported(function, text, place, severity));
    }
  }

  const MachineSchedContext &pass;
  Library &library;
  bool is_kernel;
  SmallVector<Site, 16> sites; // in reverse post-order
  std::vector<Step> steps;     // empty while the paths are those of the blocks
};

SmallVector<Site, 16> find_sites(MachineFunction &function) {
  SmallVector<Site, 16> sites;
  for (const MachineBasicBlock *block : ReversePostOrderTraversal<MachineFunction *>(&function)) {
    for (const MachineInstr &instruction : block->instrs()) {
      amdgpu::Special special = amdgpu::classify(instruction);
      if (special.is_barrier() || special.role == Role::HiddenBarrier || instruction.isCall()) {
        sites.push_back({&instruction, block, special});
      }
    }
  }
  return sites;
}

} // namespace

bool check_barriers(const MachineSchedContext &pass, Library &library) {
  if (!amdgpu::is_target(*pass.MF)) {
    return true;
  }
  SmallVector<Site, 16> sites = find_sites(*pass.MF);
  SmallVector<int64_t, 4> ids;
  bool is_legal = true;
  for (const Site &site : sites) {
    if (site.special.is_barrier() && !is_contained(ids, site.special.id)) {
      ids.push_back(site.special.id);
      is_legal &= IdCheck(pass, library, sites, site.special.id).run();
    }
  }
  return is_legal;
}

} // namespace splitsched
