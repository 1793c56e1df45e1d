// Notes what a core does with the memory that it shares, as its part is run.
#include "targets/ascend/pto/cross_core.h"
#include "targets/ascend/pto/lower.h"

static const Rule USED_AFTER_FREE = {"used-after-free", "free the slot after the tile's last use"};

static void add_act(const CoreRun *run, const PtoOp *op, Deed deed, AscendPipe pipe, FlagMode mode,
                    int64_t id) {
  if (run->trace) {
    Act act = {(int32_t)(op - run->plan->file->ops.items), (int16_t)id, (uint8_t)deed,
               (uint8_t)MIN(pipe, PIPE_ALL), (uint8_t)mode};
    VEC_PUSH(run->plan->arena, &run->trace->acts, act);
  }
}

static void check_loan(CoreRun *run, const PtoOp *op, Areas areas) {
  const Module *module = run->plan->module;
  int32_t tile = areas.count == 1 ? areas.items->owner : SPS_NONE;
  if (tile == SPS_NONE || !(module->traits[tile] & IS_LENT)) {
    return;
  }
  Loan loan = run->loans[tile];
  if (loan.pop && loan.fifo < run->fifos.count && run->fifos.items[loan.fifo].frees >= loan.pop) {
    Site site = site_of(run, op);
    if (is_new_fault(run->lowering, &site, &USED_AFTER_FREE)) {
      add_finding(run->lowering, SPS_ERROR, &USED_AFTER_FREE, &site,
                  "%s uses a popped tile whose slot the other core may already be filling again",
                  site.title);
    }
  }
}

void trace_work(CoreRun *run, int32_t first, int32_t last) {
  const Module *module = run->plan->module;
  if (!run->trace && !run->loans) {
    return;
  }
  run->steps_left -= last - first;
  for (int32_t index = first; index <= last; index++) {
    const PtoOp *op = pto_op(module, index);
    if (op->core != ANY_CORE && op->core != run->kind) {
      continue;
    }
    bool uses_tiles = pto_runs_on_pipe(op) && op->code != PTO_POP && op->code != PTO_FREE;
    for (int32_t i = 0; run->loans && uses_tiles && i < op->operand_count; i++) {
      check_loan(run, op, operand_areas(module, op, i));
    }
    if (!run->trace) {
      continue;
    }
    bool shares = module->shares[index].count > 0;
    run->trace->is_rough |= first < last && (shares || pto_is_flag(op) || op->code == PTO_BARRIER);
    run->trace->is_rough |= pto_is_unknown_wait(module, op);
    Phases phases = shares ? pto_phases_or_fence(module, run->plan->launch.chip, op) : (Phases){0};
    for (int32_t i = 0; i < phases.count; i++) {
      add_act(run, op, USES_SHARED, phases.pipes[i] == PIPE_ALL ? PIPE_S : phases.pipes[i], 0, 0);
    }
  }
}

void trace_within(const CoreRun *run, const PtoOp *op) {
  if (!run->trace) {
    return;
  }
  PtoNumber id = pto_event_id(run->plan->file, op, run->numbers);
  bool is_known =
      op->code == PTO_BARRIER || (pto_is_constant(id) && id.low >= 0 && id.low < ASCEND_EVENT_IDS &&
                                  MAX(op->from, op->to) < PIPE_ALL);
  if (run->guesses || !is_known) {
    run->trace->is_rough = true;
  } else if (pto_is_flag(op)) {
    bool sets = op->code == PTO_SET_FLAG;
    add_act(run, op, sets ? SETS_EVENT : AWAITS_EVENT, sets ? op->from : op->to, 0,
            flag_pool(op) * (int64_t)ASCEND_EVENT_IDS + id.low);
  } else if (op->from == PIPE_ALL) {
    add_act(run, op, FENCES, PIPE_ALL, 0, 0);
  }
}

void trace_flag(const CoreRun *run, const PtoOp *op, bool sets, AscendPipe pipe, FlagMode mode,
                int64_t id) {
  bool stops_core = !sets && (run->plan->launch.chip == ASCEND_A3 || pipe == PIPE_S);
  add_act(run, op, sets ? SETS_FLAG : AWAITS_FLAG, stops_core ? PIPE_ALL : pipe, mode, id);
}

// Each core drains its pipes first. Then the vector cores meet, and the kinds tell each other.
void trace_barrier(const CoreRun *run, const PtoOp *op, AllMode mode) {
  add_act(run, op, FENCES, PIPE_ALL, 0, 0);
  if (mode == ALL_CORES || mode == (run->kind == CUBE_CORE ? ALL_CUBES : ALL_VECTORS)) {
    add_act(run, op, SETS_FLAG, PIPE_ALL, SAME_KIND, BARRIER_FLAG);
    add_act(run, op, AWAITS_FLAG, PIPE_ALL, SAME_KIND, BARRIER_FLAG);
  }
  if (mode == ALL_CORES) {
    add_act(run, op, SETS_FLAG, PIPE_ALL, OTHER_KIND, BARRIER_FLAG);
    add_act(run, op, AWAITS_FLAG, PIPE_ALL, OTHER_KIND, BARRIER_FLAG);
  }
}
