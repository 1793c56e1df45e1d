// The flags inside the FIFO operations, as pto-isa's TPush.hpp, TPop.hpp and TFree.hpp use them.
//
// Each direction has a flag for tiles, and the next one for credits. Versions of the library return
// a credit for each slot, for half the ring, or for all of it. The last blocks the most, and the
// first orders the least.
#include "targets/ascend/pto/cross_core.h"
#include "targets/ascend/pto/fifo.h"

static Fifo read_fifo(const PtoOp *opener) {
  return (Fifo){.opener = opener,
                .first_flag = pto_integer_attribute(opener, "flag_base", SPS_NONE),
                .slots = pto_integer_attribute(opener, "slot_num", 0),
                .directions = pto_integer_attribute(opener, "dir_mask", 0)};
}

static bool is_readable(const Fifo *fifo) {
  int64_t flags = fifo->directions == BOTH_WAYS ? 4 : 2;
  return fifo->first_flag >= 0 && fifo->first_flag <= FLAG_IDS - flags && fifo->slots > 0 &&
         fifo->directions >= TO_VECTOR && fifo->directions <= BOTH_WAYS;
}

// SPS_NONE unless the operation opens or uses a FIFO.
static int64_t first_flag_of(const PtoFile *file, const PtoOp *op) {
  if (op->code != PTO_OPEN_FIFO && (op->code == PTO_UNKNOWN || !pto_is_fifo_operation(op))) {
    return SPS_NONE;
  }
  return read_fifo(op->code == PTO_OPEN_FIFO ? op : pto_fifo_opener(file, op)).first_flag &
         (FLAG_IDS - 1);
}

const PtoOp *find_loose_end(const PtoFile *file) {
  enum { BOTH_KINDS = 1 << CUBE_CORE | 1 << VECTOR_CORE };
  unsigned kinds[FLAG_IDS] = {0};
  const PtoOp *end = file->ops.items + file->ops.count;
  for (const PtoOp *op = file->ops.items; op < end; op++) {
    int64_t flag = first_flag_of(file, op);
    if (flag != SPS_NONE) {
      kinds[flag] |= op->core == ANY_CORE ? BOTH_KINDS : 1U << op->core;
    }
  }
  for (const PtoOp *op = file->ops.items; op < end; op++) {
    int64_t flag = op->code == PTO_OPEN_FIFO ? SPS_NONE : first_flag_of(file, op);
    if (flag != SPS_NONE && kinds[flag] != BOTH_KINDS) {
      return op;
    }
  }
  return NULL;
}

static bool is_unsplit(const PtoOp *op) {
  return op->code == PTO_OPEN_FIFO ? span_is(pto_attribute(op, "nosplit"), "true")
                                   : pto_integer_attribute(op, "split", 0) == 0;
}

// On A5, ptoas keeps the second vector core out of code that passes whole tiles, unless that code
// asks which core it is on.
static bool is_for_first_vector(const PtoFile *file, const PtoOp *head) {
  bool has_unsplit = false;
  for (const PtoOp *op = head; op < &file->ops.items[head->next]; op++) {
    if (span_starts(op->name, "pto.get_subblock_")) {
      return false;
    }
    has_unsplit |= pto_is_fifo_operation(op) && is_unsplit(op);
  }
  return has_unsplit;
}

void survey_fifos(CrossPlan *plan) {
  const PtoFile *file = plan->file;
  bool is_a5 = plan->launch.chip == ASCEND_A5;
  plan->is_for_first_vector = ZERO_ARRAY(plan->arena, bool, file->ops.count);
  for (int32_t index = 0; index < file->ops.count; index++) {
    const PtoOp *op = &file->ops.items[index];
    if (is_a5 && (op->code == PTO_FUNCTION ? op->core == VECTOR_CORE : op->code == PTO_SECTION)) {
      plan->is_for_first_vector[index] = is_for_first_vector(file, op);
    } else if (!is_a5 && op->code == PTO_OPEN_FIFO) {
      Fifo fifo = read_fifo(op);
      for (int32_t id = 0; is_readable(&fifo) && id < (fifo.directions == BOTH_WAYS ? 4 : 2);
           id++) {
        announce_set(&plan->launch, OTHER_KIND, fifo.first_flag + id);
      }
    }
  }
}

void open_fifo(CoreRun *run, const PtoOp *op) {
  if (op->result_count) {
    run->numbers[op->first_value] = pto_exactly(run->fifos.count);
    VEC_PUSH(run->lowering->arena, &run->fifos, read_fifo(op));
  }
}

static int64_t direction_of(const CoreRun *run, bool pushes) {
  return pushes == (run->kind == CUBE_CORE) ? TO_VECTOR : TO_CUBE;
}

static bool trace_only(CoreRun *run, const PtoOp *op, bool sets, AscendPipe pipe, FlagMode mode,
                       int64_t id) {
  trace_flag(run, op, sets, pipe, mode, id);
  return true;
}

typedef bool FlagUser(CoreRun *run, const PtoOp *op, bool sets, AscendPipe pipe, FlagMode mode,
                      int64_t id);

// On A5 the cube core has a flag for each vector core, and a whole tile concerns only the first.
static bool make_move(CoreRun *run, const Fifo *fifo, const PtoOp *op, FifoMove move,
                      FlagUser *use) {
  AscendChip chip = run->plan->launch.chip;
  bool is_second_way =
      fifo->directions == BOTH_WAYS && direction_of(run, move <= SEND_TILE) == TO_CUBE;
  int64_t id =
      fifo->first_flag + (is_second_way ? 2 : 0) + (move == AWAIT_CREDIT || move == SEND_CREDIT);
  bool sets = move == SEND_TILE || move == SEND_CREDIT;
  AscendPipe pipe = pto_fifo_pipe(chip, fifo->opener, run->kind == CUBE_CORE, move);
  if (chip != ASCEND_A5) {
    return use(run, op, sets, pipe, OTHER_KIND, id);
  }
  return use(run, op, sets, pipe, PARTNER, id) &&
         (run->kind != CUBE_CORE || is_unsplit(op) ||
          use(run, op, sets, pipe, PARTNER, id + FLAG_IDS));
}

static int64_t slots_per_credit(const CoreRun *run, const Fifo *fifo) {
  return run->plan->credits_by_halves && fifo->slots > 2 ? fifo->slots / 2 : fifo->slots;
}

static bool take_credit(CoreRun *run, Fifo *fifo, const PtoOp *op) {
  fifo->credits++;
  return make_move(run, fifo, op, AWAIT_CREDIT, use_flag);
}

static bool push(CoreRun *run, Fifo *fifo, const PtoOp *op) {
  bool is_full = fifo->pushes >= fifo->slots;
  if (is_full) {
    make_move(run, fifo, op, AWAIT_CREDIT, trace_only);
  }
  make_move(run, fifo, op, SEND_TILE, trace_only);
  bool needs_credit = fifo->pushes++ % slots_per_credit(run, fifo) == 0 && is_full;
  return (!needs_credit || take_credit(run, fifo, op)) &&
         make_move(run, fifo, op, SEND_TILE, use_flag);
}

// With no slot held it does nothing.
static bool free_slot(CoreRun *run, Fifo *fifo, const PtoOp *op) {
  if (fifo->frees == fifo->pops) {
    return true;
  }
  make_move(run, fifo, op, SEND_CREDIT, trace_only);
  return ++fifo->frees % slots_per_credit(run, fifo) ||
         make_move(run, fifo, op, SEND_CREDIT, use_flag);
}

// A pop from global memory copies the tile, and frees its slot at once.
static bool pop(CoreRun *run, Fifo *fifo, const PtoOp *op) {
  bool lends = pto_fifo_is_local(run->plan->launch.chip, fifo->opener);
  fifo->pops++;
  if (lends) {
    run->loans[pto_operand(run->plan->file, op, 0)] =
        (Loan){(int32_t)(fifo - run->fifos.items), fifo->pops};
  }
  make_move(run, fifo, op, AWAIT_TILE, trace_only);
  return make_move(run, fifo, op, AWAIT_TILE, use_flag) && (lends || free_slot(run, fifo, op));
}

bool perform_fifo(CoreRun *run, const PtoOp *op) {
  if (op->code == PTO_UNKNOWN || (op->code != PTO_FREE && !span_find(op->text, "tile_buf"))) {
    return give_up(run, op, "only pto.tpush, pto.tpop and pto.tfree of a tile are modelled");
  }
  PtoNumber number = run->numbers[pto_fifo_value(run->plan->file, op)];
  if (!pto_is_constant(number) || number.low < 0 || number.low >= run->fifos.count) {
    return give_up(run, op, "which FIFO it uses is not known");
  }
  Fifo *fifo = &run->fifos.items[number.low];
  if (!is_readable(fifo)) {
    return give_up(run, fifo->opener, "it needs a dir_mask, a slot_num and a flag_base in range");
  }
  if (!(fifo->directions & direction_of(run, op->code == PTO_PUSH))) {
    return give_up(run, op, "it goes against the FIFO's dir_mask");
  }
  if (op->code == PTO_FREE) {
    return free_slot(run, fifo, op);
  }
  return op->code == PTO_PUSH ? push(run, fifo, op) : pop(run, fifo, op);
}

// The producer takes the credits that are still to come, so that the flag ends at 0.
bool close_fifos(CoreRun *run, const PtoOp *end) {
  const PtoOp *ops = run->plan->file->ops.items;
  while (run->fifos.count) {
    Fifo *fifo = &VEC_LAST(&run->fifos);
    int32_t region = fifo->opener->parent;
    bool is_marker = end->code == PTO_ELSE || end->code == PTO_END;
    if (is_marker ? end != &ops[ops[region].next] : end->parent != region) {
      return true;
    }
    run->fifos.count--;
    while (fifo->pushes && fifo->credits < fifo->pushes / slots_per_credit(run, fifo)) {
      if (!take_credit(run, fifo, fifo->opener)) {
        return false;
      }
    }
  }
  return true;
}
