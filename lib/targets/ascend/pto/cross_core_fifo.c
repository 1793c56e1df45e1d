// The flags inside the FIFO operations, as pto-isa's TPush.hpp, TPop.hpp and TFree.hpp use them.
//
// Each direction has a flag for tiles, and the next one for credits. Versions of the library return
// a credit for each slot, for half the ring, or for all of it. The last blocks the most, and is the
// one that is modelled.
#include "targets/ascend/pto/cross_core.h"

enum { TO_VECTOR = 1, TO_CUBE = 2, BOTH_WAYS = TO_VECTOR | TO_CUBE };

bool is_fifo_operation(const PtoOp *op) {
  if (op->code != PTO_UNKNOWN) {
    return op->code == PTO_PUSH || op->code == PTO_POP || op->code == PTO_FREE;
  }
  return span_starts(op->name, "pto.tpush") || span_starts(op->name, "pto.tpop") ||
         span_starts(op->name, "pto.tfree") || span_starts(op->name, "pto.talloc");
}

static Fifo read_fifo(const PtoOp *opener) {
  return (Fifo){.opener = opener,
                .first_flag = pto_integer_attribute(opener, "flag_base", SPS_NONE),
                .slots = pto_integer_attribute(opener, "slot_num", 0),
                .directions = pto_integer_attribute(opener, "dir_mask", 0)};
}

static bool is_readable(const Fifo *fifo) {
  return fifo->first_flag >= 0 && fifo->first_flag < FLAG_IDS && fifo->slots > 0 &&
         fifo->directions >= TO_VECTOR && fifo->directions <= BOTH_WAYS;
}

static int32_t fifo_value(const PtoFile *file, const PtoOp *op) {
  return pto_operand(file, op, op->code == PTO_FREE ? op->operand_count - 1 : 1);
}

bool has_whole_fifos(const PtoFile *file) {
  enum { PUSHED = 1, POPPED = 2, ON_CUBE = 4, ON_VECTOR = 8, WHOLE = 15 };
  uint8_t uses[FLAG_IDS] = {0};
  for (const PtoOp *op = file->ops.items; op < file->ops.items + file->ops.count; op++) {
    if (op->code == PTO_PUSH || op->code == PTO_POP) {
      Fifo fifo = read_fifo(&file->ops.items[file->values.items[fifo_value(file, op)].op]);
      uses[fifo.first_flag & (FLAG_IDS - 1)] |= (op->code == PTO_PUSH ? PUSHED : POPPED) |
                                                (op->core == VECTOR_CORE ? 0 : ON_CUBE) |
                                                (op->core == CUBE_CORE ? 0 : ON_VECTOR);
    }
  }
  bool is_whole = true;
  for (int32_t id = 0; id < FLAG_IDS; id++) {
    is_whole &= uses[id] == 0 || uses[id] == WHOLE;
  }
  return is_whole;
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
    has_unsplit |= is_fifo_operation(op) && is_unsplit(op);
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

static bool is_in_global_memory(const Fifo *fifo) {
  return !span_is(fifo->opener->name, "pto.initialize_l2l_pipe");
}

typedef enum Move { AWAIT_CREDIT, SEND_TILE, AWAIT_TILE, SEND_CREDIT } Move;

static AscendPipe pipe_of(const CoreRun *run, const Fifo *fifo, Move move) {
  bool on_cube = run->kind == CUBE_CORE;
  if (move <= SEND_TILE) {
    return on_cube ? PIPE_FIX : PIPE_MTE3;
  }
  if (is_in_global_memory(fifo) && !(on_cube && move == SEND_CREDIT)) {
    return PIPE_MTE2;
  }
  return on_cube ? PIPE_MTE1 : PIPE_V;
}

// On A5 the cube core has a flag for each vector core, and a whole tile concerns only the first.
static bool make_move(CoreRun *run, const Fifo *fifo, const PtoOp *op, Move move) {
  bool is_second_way =
      fifo->directions == BOTH_WAYS && direction_of(run, move <= SEND_TILE) == TO_CUBE;
  int64_t id =
      fifo->first_flag + (is_second_way ? 2 : 0) + (move == AWAIT_CREDIT || move == SEND_CREDIT);
  bool sets = move == SEND_TILE || move == SEND_CREDIT;
  AscendPipe pipe = pipe_of(run, fifo, move);
  if (run->plan->launch.chip != ASCEND_A5) {
    return use_flag(run, op, sets, pipe, OTHER_KIND, id);
  }
  return use_flag(run, op, sets, pipe, PARTNER, id) &&
         (run->kind != CUBE_CORE || is_unsplit(op) ||
          use_flag(run, op, sets, pipe, PARTNER, id + FLAG_IDS));
}

static bool await_credit_if_full(CoreRun *run, const Fifo *fifo, const PtoOp *op) {
  return fifo->pushes == 0 || fifo->pushes % fifo->slots || make_move(run, fifo, op, AWAIT_CREDIT);
}

static bool push(CoreRun *run, Fifo *fifo, const PtoOp *op) {
  bool goes_on = await_credit_if_full(run, fifo, op) && make_move(run, fifo, op, SEND_TILE);
  fifo->pushes++;
  return goes_on;
}

// With no slot held it does nothing.
static bool free_slot(CoreRun *run, Fifo *fifo, const PtoOp *op) {
  if (fifo->frees == fifo->pops) {
    return true;
  }
  fifo->frees++;
  return fifo->frees % fifo->slots || make_move(run, fifo, op, SEND_CREDIT);
}

// A pop from global memory copies the tile, and frees its slot at once.
static bool pop(CoreRun *run, Fifo *fifo, const PtoOp *op) {
  fifo->pops++;
  return make_move(run, fifo, op, AWAIT_TILE) &&
         (!is_in_global_memory(fifo) || free_slot(run, fifo, op));
}

bool perform_fifo(CoreRun *run, const PtoOp *op) {
  if (op->code == PTO_UNKNOWN || (op->code != PTO_FREE && !span_find(op->text, "tile_buf"))) {
    return give_up(run, op, "only pto.tpush, pto.tpop and pto.tfree of a tile are modelled");
  }
  PtoNumber number = run->numbers[fifo_value(run->plan->file, op)];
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

// The producer takes the credit for a last full ring, so that the flag ends at 0.
bool close_fifos(CoreRun *run, const PtoOp *end) {
  const PtoOp *ops = run->plan->file->ops.items;
  while (run->fifos.count) {
    const Fifo *fifo = &VEC_LAST(&run->fifos);
    int32_t region = fifo->opener->parent;
    bool is_marker = end->code == PTO_ELSE || end->code == PTO_END;
    if (is_marker ? end != &ops[ops[region].next] : end->parent != region) {
      return true;
    }
    run->fifos.count--;
    if (!await_credit_if_full(run, fifo, fifo->opener)) {
      return false;
    }
  }
  return true;
}
