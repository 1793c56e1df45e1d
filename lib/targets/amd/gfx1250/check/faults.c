// Runs each block over a scoreboard, to a fixed point, and notes every instruction that touches a
// register too early. A block's findings are those of its last visit.
#include "targets/amd/gfx1250/check/walk.h"
#include "targets/amd/gfx1250/worklist.h"

enum { SCRATCH_BASE_WRITES = 10, REG_SCRATCH_BASE = REG_S0 + 102 };

// Stamps ------------------------------------------------------------------------------------------

// A stamp can outlast a later one only as the gap after a slower matrix instruction. Both are kept,
// since the later gap is certain and the older one is then in doubt.
static void stamp_register(Scoreboard *board, int32_t reg, Track track, Stamp stamp) {
  Stamp *old = &board->stamps[track][reg];
  if ((board->tracks[reg] & MATRIX_TRACKS & 1U << track) && old->number > stamp.number) {
    Stamp *older = &board->stamps[track + TO_OLDER][reg];
    if (!(board->tracks[reg] >> (track + TO_OLDER) & 1) || older->number < old->number) {
      *older = *old;
    }
    board->tracks[reg] |= 1U << (track + TO_OLDER);
  }
  *old = stamp;
  board->tracks[reg] |= 1U << track;
}

static void stamp_range(Scoreboard *board, int32_t first, int32_t count, Track track, Stamp stamp) {
  int32_t last = first + count - 1;
  board->used_chunks |= (uint64_t)1 << (first / CHUNK) | (uint64_t)1 << (last / CHUNK);
  for (int32_t reg = first; reg <= last; reg++) {
    stamp_register(board, reg, track, stamp);
  }
}

// Stamps the operands that have that access and start below `limit`.
static void stamp_operands(Walk *walk, uint8_t access, int32_t limit, Track track, Stamp stamp) {
  const Operand *operand = operands_of(walk->listing, walk->instruction);
  for (const Operand *end = operand + walk->instruction->operand_count; operand < end; operand++) {
    if ((operand->access & access) && operand->first < limit) {
      stamp_range(walk->board, operand->first, operand->count, track, stamp);
    }
  }
}

static Stamp issue(Walk *walk, Lane lane) {
  return (Stamp){++walk->board->issued[lane], NO_SECOND, walk->index, walk->board->time, LANE_LOAD};
}

static Stamp gap_of(const Walk *walk, int32_t slots) {
  const Scoreboard *board = walk->board;
  return (Stamp){board->issued[LANE_SLOTS] + slots, board->issued[LANE_DOUBTFUL_SLOTS], walk->index,
                 board->time, LANE_DOUBTFUL_SLOTS};
}

static void finish_all_but(Scoreboard *board, uint32_t lanes, int32_t count) {
  FOR_EACH_BIT(lane, lanes) {
    board->done[lane] = MAX(board->done[lane], board->issued[lane] - count);
  }
}

static void forget_all(Scoreboard *board, uint32_t lanes) {
  finish_all_but(board, lanes, 0);
  board->done[LANE_SLOTS] = board->issued[LANE_SLOTS] += LONGEST_GAP;
  memset(board->watches, 0xff, sizeof board->watches);
}

// The VALU ----------------------------------------------------------------------------------------

static void open_matrix_gaps(Walk *walk) {
  const Instruction *matrix = walk->instruction;
  walk->board->issued[LANE_DOUBTFUL_SLOTS] += matrix->kind == KIND_XDL ? LONGEST_GAP : 0;
  stamp_operands(walk, ACCESS_WRITE, VGPR_COUNT, TRACK_FACTOR, gap_of(walk, matrix->matrix_gap));
  const Operand *operand = operands_of(walk->listing, matrix);
  const Operand *product = operand;
  for (const Operand *end = operand + matrix->operand_count; operand < end; operand++) {
    Track track = is_accumulator(matrix, operand) ? TRACK_ACCUMULATOR : TRACK_MATRIX_SOURCE;
    bool repeats =
        operand != product && operand->first == product->first && operand->count == product->count;
    if (matrix->kind == KIND_XDL && operand->position <= 3 && !repeats) {
      stamp_range(walk->board, operand->first, operand->count,
                  operand->position ? track : TRACK_PRODUCT, gap_of(walk, matrix->matrix_gap - 1));
    }
  }
}

static void pass_slot(Scoreboard *board) { board->done[LANE_SLOTS] = ++board->issued[LANE_SLOTS]; }

static void run_valu(Walk *walk) {
  const Instruction *instruction = walk->instruction;
  int32_t *watches = walk->board->watches;
  Kind kind = instruction->kind;
  if ((instruction->flags & IS_PERMLANE) && watches[WATCH_CMPX] != SPS_NONE) {
    note_fault(walk, CMPX_TO_PERMLANE, CERTAIN, watches[WATCH_CMPX]);
  }
  watches[WATCH_CMPX] = instruction->flags & WRITES_EXEC ? walk->index : SPS_NONE;
  watches[WATCH_NOPS_OWED] = MODE_WRITE_NOPS - 1;
  pass_slot(walk->board);
  if (is_matrix(kind)) {
    open_matrix_gaps(walk);
  } else if (kind == KIND_TRANS) {
    stamp_operands(walk, ACCESS_WRITE, REG_EXEC_LO, TRACK_TRANS_RESULT, gap_of(walk, TRANS_GAP));
    stamp_operands(walk, ACCESS_READ, REG_EXEC_LO, TRACK_TRANS_SOURCE, gap_of(walk, TRANS_GAP));
  }
  if (kind == KIND_DOUBLE || kind == KIND_MATRIX) {
    stamp_operands(walk, ACCESS_WRITE, VGPR_COUNT, TRACK_SLOW_RESULT, gap_of(walk, TRANS_GAP));
  }
  if (instruction->flags & IN_EXPERT_MODE) {
    int32_t class = kind == KIND_MATRIX ? 0 : (int32_t)kind - KIND_VALU;
    Stamp stamp = issue(walk, (Lane)(LANE_PLAIN + class));
    stamp.second_lane = LANE_DOUBTFUL_WAITS;
    stamp.second = ++walk->board->issued[LANE_DOUBTFUL_WAITS];
    stamp_operands(walk, ACCESS_WRITE, VGPR_COUNT, LANE_PLAIN + class, stamp);
    stamp_operands(walk, ACCESS_READ, VGPR_COUNT, TRACK_VALU_SOURCE + class, stamp);
  }
}

// Memory ------------------------------------------------------------------------------------------

static void hold_sources(Walk *walk, Lane lane, int32_t limit) {
  Stamp stamp = issue(walk, lane);
  uint32_t entered = lanes_entered(walk->instruction);
  if (entered) { // of a flat access's two lanes, only the first shows this
    stamp.second_lane = (uint8_t)__builtin_ctz(entered);
    stamp.second = walk->board->issued[stamp.second_lane];
    walk->board->last_in_both[stamp.second_lane][lane] = stamp.number;
  }
  stamp_operands(walk, ACCESS_READ, limit, (Track)lane, stamp);
}

// The youngest access in the lane whose source the instruction overwrites, or 0.
static int32_t overwritten_access(const Walk *walk, Lane lane) {
  const Scoreboard *board = walk->board;
  const Operand *result = operands_of(walk->listing, walk->instruction);
  bool writes = walk->instruction->operand_count && (result->access & ACCESS_WRITE);
  int32_t number = 0;
  for (int32_t at = 0; writes && at < result->count; at++) {
    if (board->tracks[result->first + at] >> lane & 1) {
      number = MAX(number, board->stamps[lane][result->first + at].number);
    }
  }
  return number;
}

// In single-group mode the whole run is replayed, so even an access's own source must survive.
static void join_group(Walk *walk, Lane lane, bool is_first) {
  int32_t *watches = walk->board->watches;
  watches[WATCH_SELF_WRITE] = is_first ? SPS_NONE : watches[WATCH_SELF_WRITE];
  if (addresses_obeyed(walk->instruction) && !(walk->instruction->flags & READS_LDS) &&
      overwritten_access(walk, lane) == walk->board->issued[lane]) {
    watches[WATCH_SELF_WRITE] = walk->index;
  }
  if (!is_first && watches[WATCH_SELF_WRITE] != SPS_NONE) {
    int32_t writer = watches[WATCH_SELF_WRITE];
    const Operand *result = operands_of(walk->listing, &walk->listing->instructions.items[writer]);
    note_finding(walk, (Finding){writer, writer, writer, result->first, OVERWRITTEN_ADDRESS,
                                 DISPUTED, .lane = (uint8_t)lane});
    watches[WATCH_SELF_WRITE] = SPS_NONE;
  }
  watches[WATCH_GROUP] = walk->index;
}

static void translate(Walk *walk, Lane lane) {
  Scoreboard *board = walk->board;
  bool is_multi = walk->instruction->flags & IN_MULTI_GROUP_MODE;
  bool is_first = !is_busy(board, lane);
  finish_all_but(board, ADDRESS_TRACKS & ~(1U << lane), 0);
  if (is_multi && lane == LANE_VMEM_ADDRESS) { // as in LLVM: such a write waits by itself
    board->done[lane] = MAX(board->done[lane], overwritten_access(walk, lane));
  }
  hold_sources(walk, lane, REGISTER_COUNT);
  if (!is_multi) {
    join_group(walk, lane, is_first);
  }
}

static void count_on_lanes(Walk *walk) {
  const Instruction *instruction = walk->instruction;
  FOR_EACH_BIT(lane, lanes_entered(instruction)) {
    Stamp stamp = issue(walk, (Lane)lane);
    stamp_operands(walk, ACCESS_WRITE, REGISTER_COUNT, (Track)lane, stamp);
    FOR_EACH_BIT(token, is_memory(instruction->kind) ? buffers_of(walk->listing, instruction) : 0) {
      stamp_range(walk->board, REG_TOKEN0 + (int32_t)token, 1, (Track)lane, stamp);
    }
  }
}

static void run_memory(Walk *walk) {
  const Instruction *instruction = walk->instruction;
  Scoreboard *board = walk->board;
  Kind kind = instruction->kind;
  if (kind == KIND_TENSOR &&
      board->issued[LANE_TENSOR] - board->done[LANE_TENSOR] >= MAX_TENSORS_IN_FLIGHT) {
    note_fault(walk, TOO_MANY_TENSORS, CERTAIN, SPS_NONE);
  }
  count_on_lanes(walk);
  if ((kind == KIND_SMEM || is_vmem(kind)) && !(instruction->flags & IS_PREFETCH)) {
    translate(walk, kind == KIND_SMEM ? LANE_SMEM_ADDRESS : LANE_VMEM_ADDRESS);
  }
  if ((instruction->flags & IN_EXPERT_MODE) && (kind == KIND_DS || is_vmem(kind))) {
    Lane lane = kind == KIND_BUFFER ? LANE_BUFFER_SOURCE : LANE_FLAT_SOURCE;
    hold_sources(walk, kind == KIND_DS ? LANE_DS_SOURCE : lane, VGPR_COUNT);
    if (instruction->flags & IS_PREFETCH) {
      board->watches[WATCH_PREFETCH] = walk->index;
    }
  }
}

static void release_sources(Scoreboard *board, Lane drained) {
  for (int32_t lane = DATA_LANES; lane < LANE_PLAIN; lane++) {
    board->done[lane] = MAX(board->done[lane], board->last_in_both[drained][lane]);
  }
}

// An access that is complete has translated its address and read its sources. So a count bounds
// those lanes too, if all that is in them is on that one counter.
static void run_wait(Scoreboard *board, const Instruction *wait) {
  // LLVM 22 counts some 64-bit instructions among the plain ones.
  if (wait->waits[VA_VDST] != NO_WAIT && !is_busy(board, LANE_TRANS) && !is_busy(board, LANE_XDL)) {
    finish_all_but(board, 1 << LANE_DOUBTFUL_WAITS, wait->waits[VA_VDST]);
  }
  uint32_t busy = 0;
  for (int32_t lane = 0; lane < WAITED_LANES; lane++) {
    int32_t count = left_by(wait, (Lane)lane);
    if (count != NO_WAIT) {
      finish_all_but(board, 1U << lane, count);
    }
    if (count == 0 && lane < DATA_LANES) {
      release_sources(board, (Lane)lane);
    }
    busy |= (uint32_t)is_busy(board, (Lane)lane) << lane;
  }
  int32_t *prefetch = &board->watches[WATCH_PREFETCH];
  *prefetch = busy & 1 << LANE_FLAT_SOURCE ? *prefetch : SPS_NONE;
  uint32_t implied = 1 << LANE_VMEM_ADDRESS | 1 << LANE_BUFFER_SOURCE |
                     (*prefetch == SPS_NONE ? 1 << LANE_FLAT_SOURCE : 0);
  FOR_EACH_BIT(lane, 1 << LANE_LOAD | 1 << LANE_STORE) {
    if (wait->waits[lane] != NO_WAIT && !(busy & VMEM_DATA_LANES & ~(1U << lane))) {
      finish_all_but(board, implied, wait->waits[lane]);
    }
  }
  if (wait->waits[DSCNT] != NO_WAIT) {
    finish_all_but(board, 1 << LANE_DS_SOURCE, wait->waits[DSCNT]);
  }
  if (wait->waits[KMCNT] == 0) {
    finish_all_but(board, 1 << LANE_SMEM_ADDRESS, 0);
  }
  if (wait->special && !(wait->value & 0xe01)) { // sa_sdst and va_sdst are 0
    board->watches[WATCH_WRITES_OWED] = SPS_NONE;
  }
}

// The rest ----------------------------------------------------------------------------------------

static void note_shortfall(Walk *walk, Fault fault, Certainty certainty, Watch owed) {
  note_finding(walk,
               (Finding){walk->index, SPS_NONE, walk->index, 0, (uint8_t)fault, (uint8_t)certainty,
                         LANE_SLOTS, .amount = (uint8_t)(walk->board->watches[owed] + 1)});
}

static void run_other(Walk *walk) {
  const Instruction *instruction = walk->instruction;
  Scoreboard *board = walk->board;
  const Stamp *scc = &board->stamps[LANE_SCALAR][REG_SCC];
  count_on_lanes(walk);
  if (instruction->kind == KIND_SIGNAL) {
    FOR_EACH_BIT(token, instruction->tokens) {
      test_register(walk, REG_TOKEN0 + (int32_t)token, DATA_TRACKS, false);
    }
  } else if (instruction->kind == KIND_BARRIER_WAIT &&
             (board->tracks[REG_SCC] >> LANE_SCALAR & 1)) {
    const Instruction *signal = &walk->listing->instructions.items[scc->cause];
    bool both_named = ((signal->flags & HAS_NO_ID) || signal->value > 0) && instruction->value > 0;
    if (signal->kind == KIND_SIGNAL && (signal->value == instruction->value || both_named)) {
      board->tracks[REG_SCC] = 0;
    }
  } else if (instruction->special >= OP_UNKNOWN_CODE) { // it may be any wait, or padding
    forget_all(board, (1U << WAITED_LANES) - 1);
  } else if (instruction->special == OP_UNKNOWN_VALU || instruction->special == OP_UNKNOWN_WORK) {
    pass_slot(board);
    board->watches[WATCH_CMPX] = SPS_NONE;
  } else if (instruction->special == OP_NOP) { // AMD's own kernels pad with these too
    board->watches[WATCH_NOPS_OWED] = MAX(board->watches[WATCH_NOPS_OWED] - 1, SPS_NONE);
  } else if (writes_hwreg(instruction, HWREG_MODE)) {
    if (board->watches[WATCH_NOPS_OWED] != SPS_NONE) {
      note_shortfall(walk, UNPADDED_MODE_WRITE, DISPUTED, WATCH_NOPS_OWED);
    }
    board->watches[WATCH_MODE_WRITE] = walk->index;
  }
}

static bool reads_scratch_base(const Instruction *instruction) {
  int32_t hwreg = instruction->special == OP_GETREG ? instruction->value & 63 : 0;
  return instruction->special == OP_SCRATCH_BASE || hwreg == HWREG_SCRATCH_BASE_LO ||
         hwreg == HWREG_SCRATCH_BASE_HI;
}

static void watch_scratch_base(Walk *walk) {
  const Instruction *instruction = walk->instruction;
  int32_t *owed = &walk->board->watches[WATCH_WRITES_OWED];
  if (reads_scratch_base(instruction) && *owed != SPS_NONE) {
    note_shortfall(walk, EARLY_SCRATCH_BASE, CERTAIN, WATCH_WRITES_OWED);
  }
  const Operand *result = operands_of(walk->listing, instruction);
  if (instruction->operand_count && (result->access & ACCESS_WRITE) && result->first >= REG_S0 &&
      result->first < REG_VCC_LO) {
    bool hits =
        result->first < REG_SCRATCH_BASE + 2 && result->first + result->count > REG_SCRATCH_BASE;
    *owed = hits ? SCRATCH_BASE_WRITES - 1 : MAX(*owed - (instruction->kind < KIND_SMEM), SPS_NONE);
  }
}

// In single-group mode, any instruction but an access or a hint ends the run.
static void watch_group(Walk *walk) {
  Scoreboard *board = walk->board;
  int32_t *watches = board->watches;
  Kind kind = walk->instruction->kind;
  if (kind == KIND_BANKS) {
    bool in_run = is_busy(board, LANE_VMEM_ADDRESS) || is_busy(board, LANE_SMEM_ADDRESS);
    watches[WATCH_SWITCH] = in_run ? watches[WATCH_GROUP] : SPS_NONE;
  } else if (is_memory(kind)) {
    watches[WATCH_SWITCH] = SPS_NONE;
  } else if (kind != KIND_DELAY && kind != KIND_CLAUSE) {
    if (watches[WATCH_SWITCH] != SPS_NONE) {
      note_fault(walk, SWITCH_IN_GROUP, DISPUTED, watches[WATCH_SWITCH]);
    }
    watches[WATCH_SWITCH] = watches[WATCH_GROUP] = watches[WATCH_SELF_WRITE] = SPS_NONE;
    finish_all_but(board, ADDRESS_TRACKS, 0);
  }
}

static void run_instruction(Walk *walk) {
  const Instruction *instruction = walk->instruction;
  Scoreboard *board = walk->board;
  Kind kind = instruction->kind;
  if (kind == KIND_BANKS && board->watches[WATCH_MODE_WRITE] != SPS_NONE) {
    note_fault(walk, DROPPED_SWITCH, CERTAIN, board->watches[WATCH_MODE_WRITE]);
  }
  board->watches[WATCH_MODE_WRITE] = SPS_NONE;
  if (instruction->flags & IS_OPAQUE) {
    test_everything(walk);
  }
  if (board->watches[WATCH_GROUP] != SPS_NONE) {
    watch_group(walk);
  }
  if (instruction->flags & DRAINS_XCNT) {
    finish_all_but(board, ADDRESS_TRACKS, 0);
  }
  if (instruction->operand_count) {
    test_operands(walk);
  }
  if (walk->uses_scratch_base) {
    watch_scratch_base(walk);
  }
  if (kind == KIND_VNOP) {
    pass_slot(board);
    board->watches[WATCH_NOPS_OWED] = MAX(board->watches[WATCH_NOPS_OWED] - 1, SPS_NONE);
  } else if (is_valu_slot(kind)) {
    run_valu(walk);
  } else if (is_memory(kind)) {
    run_memory(walk);
  } else if (kind == KIND_WAIT) {
    run_wait(board, instruction);
  } else if (kind > KIND_TENSOR && kind < KIND_WAIT) {
    run_other(walk);
  }
}

static int32_t time_taken(Kind kind) {
  return is_matrix(kind) || kind == KIND_BARRIER_WAIT ? LONG_PAUSE : kind < KIND_DELAY;
}

static void run_block(Walk *walk, int32_t number) {
  const Block *block = &walk->listing->blocks.items[number];
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    walk->instruction = &walk->listing->instructions.items[index];
    walk->index = walk->anchor = index;
    if (walk->instruction->kind != KIND_DIRECTIVE) {
      run_instruction(walk);
      walk->board->time += time_taken(walk->instruction->kind);
    }
  }
  if (leads_elsewhere(walk->listing, block) && !(walk->instruction->flags & IS_OPAQUE)) {
    walk->anchor = -1 - number;
    test_everything(walk);
  }
}

static bool uses_scratch_base(const Listing *listing) {
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    if (reads_scratch_base(&listing->instructions.items[index])) {
      return true;
    }
  }
  return false;
}

typedef struct Visit {
  Board entry;
  int32_t first_finding;
  int32_t end_finding;
} Visit;

struct Survey {
  Walk walk;
  const FlowGraph *graph;
  Visit *visits;
  Findings on_path;
  Board carried;
  Board spare;
};

// A taken branch drains xcnt. By the convention, a callee waits for all but stores.
static bool leave_block(Survey *survey, EdgeKind kind, Board *into) {
  Scoreboard *board = survey->walk.board;
  uint32_t all = (1U << WAITED_LANES) - 1;
  if (kind == IS_TAKEN) {
    finish_all_but(board, ADDRESS_TRACKS, 0);
  } else if (kind != FALLS_THROUGH) {
    forget_all(board, kind == BY_CONVENTION ? RESULT_TRACKS | (all & ~DATA_TRACKS) : all);
  }
  return join_board(survey->walk.arena, board, into, &survey->spare);
}

static void visit_node(Survey *survey, int32_t node, Worklist *work) {
  Walk *walk = &survey->walk;
  Visit *visits = survey->visits;
  load_board(walk->board, &visits[node].entry);
  visits[node].first_finding = walk->findings.count;
  run_block(walk, work->graph->nodes.items[node].block);
  visits[node].end_finding = walk->findings.count;
  EACH_EDGE_OUT(edge, work->graph, node) {
    if (leave_block(survey, edge->kind, &visits[edge->to].entry)) {
      revisit(work, edge);
    }
  }
}

Survey *survey_listing(Arena *arena, const Listing *listing, const FlowGraph *graph) {
  Survey *survey = ZERO_ARRAY(arena, Survey, 1);
  survey->walk = (Walk){arena, listing, create_scoreboard(arena),
                        .uses_scratch_base = uses_scratch_base(listing)};
  survey->graph = graph;
  survey->visits = ZERO_ARRAY(arena, Visit, graph->nodes.count);
  for (int32_t node = 0; node < graph->nodes.count; node++) {
    if (graph->nodes.items[node].is_root) {
      survey->visits[node].entry = idle_board();
    }
  }
  Worklist work = start_work(arena, graph, AT_ROOTS);
  for (int32_t node = 0; (node = next_node(&work)) != SPS_NONE;) {
    visit_node(survey, node, &work);
  }
  return survey;
}

Findings find_faults(const Survey *survey) {
  const Walk *walk = &survey->walk;
  Findings findings = {0};
  for (int32_t node = 0; walk->findings.count && node < survey->graph->nodes.count; node++) {
    const Visit *visit = &survey->visits[node];
    for (int32_t index = visit->first_finding; index < visit->end_finding; index++) {
      VEC_PUSH(walk->arena, &findings, walk->findings.items[index]);
      VEC_LAST(&findings).node = node;
    }
  }
  find_broken_groups(walk->arena, walk->listing, &findings);
  return findings;
}

// Ages the scoreboard as an edge does, but joins no other path to it.
static void follow_edge(Survey *survey, EdgeKind kind) {
  Board *carried = &survey->carried;
  carried->stamps.count = 0;
  carried->is_reached = true;
  memset(carried->depths, 0, sizeof carried->depths);
  memset(carried->watches, 0xff, sizeof carried->watches);
  (void)leave_block(survey, kind, carried);
  load_board(survey->walk.board, carried);
}

Findings find_faults_on(Survey *survey, const Path *path, Start start) {
  Walk walk = survey->walk;
  Board idle = idle_board();
  walk.findings = survey->on_path;
  load_board(walk.board, start == FROM_IDLE ? &idle : &survey->visits[path->node].entry);
  for (; path; path = path->rest) {
    walk.findings.count = 0;
    run_block(&walk, survey->graph->nodes.items[path->node].block);
    if (path->rest) {
      follow_edge(survey, path->way_on);
    }
  }
  return survey->on_path = walk.findings;
}
