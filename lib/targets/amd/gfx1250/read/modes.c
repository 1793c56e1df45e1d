// Carries the banks and the modes along every path, and adds its bank to each VGPR operand.
#include "targets/amd/gfx1250/read/reader.h"
#include "targets/amd/gfx1250/worklist.h"

static const Rule UNKNOWN_BANK = {"unknown-bank", "put s_set_vgpr_msb before it"};

enum { ALL_COUNTERS = (1 << COUNTER_COUNT) - 1, REPLAY_MODE_BIT = 25, BANKS_SHIFT = 12 };

typedef struct Modes {
  uint32_t flags;        // IN_EXPERT_MODE and IN_MULTI_GROUP_MODE, if on some path
  uint16_t foreign;      // counters that may hold an operation of unknown code
  uint8_t banks;         // 0 where unknown
  uint8_t unknown_banks; // the bits on which paths disagree
  uint8_t padding;       // slots that may still be there for an instruction's sake
  bool doubts_banks;     // unknown code may have changed them, whatever the convention says
  bool is_reached;
} Modes;

static void write_field(Modes *modes, const Instruction *setreg, int32_t bit, uint32_t flag) {
  int32_t offset = setreg->value >> 6 & 31;
  int32_t size = (setreg->value >> 11 & 31) + 1;
  if (bit >= offset && bit < offset + size) {
    bool on = setreg->special == OP_SETREG || (setreg->written >> (bit - offset) & 1);
    modes->flags = (modes->flags & ~(flag | IN_ASSUMED_MODE)) | (on ? flag : 0);
  }
}

static void write_mode(Modes *modes, const Instruction *setreg) {
  write_field(modes, setreg, REPLAY_MODE_BIT, IN_MULTI_GROUP_MODE);
  int32_t offset = setreg->value >> 6 & 31;
  if (setreg->special == OP_SETREG_IMMEDIATE) {
    uint8_t bits = (uint8_t)(setreg->written >> BANKS_SHIFT); // here dst comes first
    modes->banks = (uint8_t)(bits >> 2 | bits << 6);
    modes->unknown_banks = 0;
    modes->doubts_banks = false;
  } else if (offset < BANKS_SHIFT + 8 && offset + (setreg->value >> 11 & 31) >= BANKS_SHIFT) {
    modes->banks = 0;
    modes->unknown_banks = UINT8_MAX;
  }
}

static void pass_setreg(Modes *modes, const Instruction *instruction) {
  if (writes_hwreg(instruction, HWREG_MODE)) {
    write_mode(modes, instruction);
  } else if (writes_hwreg(instruction, HWREG_SCHED_MODE)) {
    write_field(modes, instruction, 1, IN_EXPERT_MODE);
  }
}

// Outside expert mode, s_wait_alu is there for a reason that is not modelled.
static void pass_wait(Modes *modes, Instruction *wait) {
  wait->flags |= wait->special == OP_WAIT_ALU && !(modes->flags & IN_EXPERT_MODE) ? IS_FENCE : 0;
  for (int32_t counter = 0; counter < COUNTER_COUNT; counter++) {
    if ((modes->foreign >> counter & 1) && wait->waits[counter] != NO_WAIT) {
      wait->flags |= IS_FENCE;
      modes->foreign &= (uint16_t)~((wait->waits[counter] == 0) << counter);
    }
  }
}

static void meet_unknown_code(Modes *modes) {
  modes->foreign = ALL_COUNTERS;
  modes->padding = LONGEST_GAP;
  modes->doubts_banks = true;
}

static void pass_rare(Modes *modes, Instruction *instruction) {
  if (modes->padding && is_valu_slot(instruction->kind)) {
    instruction->flags |= IS_FENCE;
    modes->padding--;
  }
  if (instruction->special >= OP_UNKNOWN_CODE) {
    meet_unknown_code(modes);
  } else if (instruction->flags & IS_OPAQUE) {
    modes->foreign |= instruction->special == OP_UNKNOWN_VALU ? 1 << VA_VDST : ALL_COUNTERS;
    modes->padding = instruction->kind == KIND_UNKNOWN ? LONGEST_GAP : modes->padding;
  } else if (instruction->special == OP_PERM_PK16) {
    instruction->flags |= IS_FENCE;
    modes->padding = MAX(modes->padding, 1);
  } else if (instruction->kind == KIND_WAIT) {
    pass_wait(modes, instruction);
  } else {
    pass_setreg(modes, instruction);
  }
}

static void require_banks(const Reader *reader, const Modes *modes, Instruction *instruction) {
  instruction->flags |= IS_FENCE;
  if (instruction->kind != KIND_UNKNOWN && (instruction->banks_used & modes->unknown_banks)) {
    report_error(reader->context, &UNKNOWN_BANK, place_of(reader->listing, instruction),
                 "the bank of an operand depends on the path or the call that leads here");
    unwind(reader->context, SPS_UNDECIDED);
  }
}

// In a file that never switches, a name means one register throughout, whatever the banks are.
static Modes pass_block(const Reader *reader, const Block *block, Modes modes) {
  Instruction *instruction = &reader->listing->instructions.items[block->first];
  for (const Instruction *end = instruction + block->count; instruction < end; instruction++) {
    instruction->flags |= modes.flags;
    instruction->banks = modes.banks;
    if (modes.unknown_banks || (modes.doubts_banks && reader->switches_banks)) {
      require_banks(reader, &modes, instruction);
    }
    if (instruction->kind == KIND_BANKS) {
      modes.banks = (uint8_t)instruction->value;
      modes.unknown_banks = 0;
      modes.doubts_banks = false;
    } else if (instruction->special || modes.padding || modes.foreign ||
               (instruction->flags & IS_OPAQUE)) {
      pass_rare(&modes, instruction);
    }
    instruction->banks_after = modes.banks;
  }
  return modes;
}

static bool merge(Modes *into, Modes from) {
  Modes old = *into;
  if (old.is_reached) {
    from.unknown_banks |= old.unknown_banks | (old.banks ^ from.banks);
    from.banks &= (uint8_t)~from.unknown_banks;
    from.flags |= old.flags;
  }
  from.foreign |= old.foreign;
  from.padding = MAX(from.padding, old.padding);
  from.doubts_banks |= old.doubts_banks;
  *into = from;
  return !old.is_reached || from.unknown_banks != old.unknown_banks || from.flags != old.flags ||
         from.foreign != old.foreign || from.padding != old.padding ||
         from.doubts_banks != old.doubts_banks;
}

// The mode that an instruction sets, or without which it would be of no use.
static uint32_t mode_suggested(const Instruction *instruction) {
  Modes modes = {0};
  if (instruction->kind != KIND_WAIT) {
    pass_setreg(&modes, instruction);
    return modes.flags;
  }
  if (instruction->flags & IS_FENCE) {
    return 0;
  }
  const uint8_t *waits = instruction->waits;
  if (waits[VA_VDST] != NO_WAIT || (waits[VM_VSRC] != NO_WAIT && waits[VM_VSRC] > 0)) {
    return IN_EXPERT_MODE;
  }
  return waits[XCNT] != NO_WAIT && instruction[1].kind < KIND_SMEM ? IN_MULTI_GROUP_MODE : 0;
}

static uint32_t assume_modes(const Listing *listing) {
  uint32_t flags = IN_ASSUMED_MODE;
  for (int32_t index = 0; index + 1 < listing->instructions.count; index++) {
    flags |= mode_suggested(&listing->instructions.items[index]);
  }
  return flags;
}

static bool starts_with_wait(const Listing *listing, const Block *entry) {
  int32_t index = entry->first;
  while (index + 1 < listing->instructions.count &&
         listing->instructions.items[index].kind == KIND_DIRECTIVE) {
    index++;
  }
  return listing->instructions.items[index].kind == KIND_WAIT;
}

static bool calls_unknown_code(const FlowGraph *graph) {
  for (int32_t at = 0; at < graph->edges.count; at++) {
    if (graph->edges.items[at].kind >= BY_CONVENTION) {
      return true;
    }
  }
  return false;
}

// Code that returns, runs off the end or starts with a wait was entered from other code, with
// operations in flight. Compilers set the replay mode in kernels alone, and count on it in what
// they call. A routine that the file calls may have other callers too.
static Modes *modes_at_entries(const Reader *reader) {
  Listing *listing = reader->listing;
  const FlowGraph *graph = &listing->graph;
  Modes *modes = ZERO_ARRAY(reader->arena, Modes, graph->nodes.count);
  bool has_other_callers = calls_unknown_code(graph);
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    const Block *block = block_of(listing, node);
    const Function *function = &listing->functions.items[block->function];
    modes[node].is_reached = graph->nodes.items[node].is_root;
    if (!modes[node].is_reached ||
        !(function->returns || function->runs_off || starts_with_wait(listing, block))) {
      continue;
    }
    if (!listing->assumed_modes) {
      listing->assumed_modes = assume_modes(listing);
    }
    modes[node].foreign = ALL_COUNTERS;
    modes[node].flags = function->is_declared && (function->returns || function->runs_off)
                            ? IN_MULTI_GROUP_MODE
                            : listing->assumed_modes;
  }
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    const Block *block = block_of(listing, node);
    const Function *function = &listing->functions.items[block->function];
    bool is_open = function->is_declared || has_other_callers || graph->nodes.items[node].is_root;
    if (block->is_entry && function->returns && is_open) {
      meet_unknown_code(&modes[node]);
    }
  }
  return modes;
}

static void add_banks(const Reader *reader, const Block *block) {
  Listing *listing = reader->listing;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    listing->unknown_count += instruction->kind == KIND_UNKNOWN && block->function != SPS_NONE;
    if (!(instruction->banks & instruction->banks_used)) {
      continue;
    }
    Operand *operand = &listing->operands.items[instruction->operands];
    for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
      operand->first += (uint16_t)((instruction->banks >> (2 * operand->field) & 3) * BANK_SIZE);
      if (operand->field != FIELD_NONE && operand->first + operand->count > VGPR_COUNT) {
        reject(reader->context, &BAD_ASSEMBLY, place_of(listing, instruction),
               "this range runs past the last VGPR");
      }
    }
  }
}

// The convention has banks of 0 at a call and at its return.
static Modes across(const Reader *reader, const FlowEdge *edge, Modes modes) {
  if (edge->kind >= BY_CONVENTION) {
    meet_unknown_code(&modes);
    bool keeps_convention = edge->kind == BY_CONVENTION && !modes.banks && !modes.unknown_banks;
    modes.unknown_banks = keeps_convention || !reader->switches_banks ? 0 : UINT8_MAX;
    modes.banks = 0;
  }
  return modes;
}

// The copies of a block are one text, which must be right for all of them.
static void pass_shared_blocks(const Reader *reader, const Modes *modes) {
  const Listing *listing = reader->listing;
  Modes *shared = ZERO_ARRAY(reader->arena, Modes, listing->blocks.count);
  for (int32_t node = 0; node < listing->graph.nodes.count; node++) {
    merge(&shared[listing->graph.nodes.items[node].block], modes[node]);
  }
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    if (shared[index].is_reached) {
      pass_block(reader, &listing->blocks.items[index], shared[index]);
    }
  }
}

void resolve_modes(Reader *reader) {
  Listing *listing = reader->listing;
  Modes *modes = modes_at_entries(reader);
  Worklist work = start_work(reader->arena, &listing->graph, AT_ROOTS);
  for (int32_t node = 0; (node = next_node(&work)) != SPS_NONE;) {
    Modes after = pass_block(reader, block_of(listing, node), modes[node]);
    EACH_EDGE_OUT(edge, &listing->graph, node) {
      if (merge(&modes[edge->to], across(reader, edge, after))) {
        revisit(&work, edge);
      }
    }
  }
  if (listing->graph.has_calls) {
    pass_shared_blocks(reader, modes);
  }
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    add_banks(reader, &listing->blocks.items[index]);
  }
}
