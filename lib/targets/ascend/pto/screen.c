// Faults that no flag can mend. `sync` refuses those that are sure.
#include "targets/ascend/pto/lower.h"

static const Rule MISALIGNED = {"misaligned-tile", "place the tile at a multiple of 32 bytes"};
static const Rule RING_OVERLAP = {"ring-overlap", "keep the FIFO's slots clear of other tiles"};

// Only S reaches single bytes; the other pipes fault or hang.
static bool is_misaligned(const Module *module, AscendChip chip, const PtoOp *op, int32_t operand) {
  Areas areas = operand_areas(module, op, operand);
  bool is_off = areas.count > 0;
  for (int32_t i = 0; i < areas.count; i++) {
    PtoNumber address = areas.items[i].address;
    is_off &= address.low % BLOCK_BYTES != 0 && address.stride % BLOCK_BYTES == 0;
  }
  if (!is_off || pto_ignores(module, chip, op, operand)) {
    return false;
  }
  Phases phases = pto_phases(module, chip, op);
  return phases.count == 1 && phases.pipes[0] != PIPE_S;
}

static sps_status screen_op(const Module *module, AscendChip chip, const PtoOp *op) {
  const PtoFile *file = module->file;
  for (int32_t i = 0; i < op->operand_count; i++) {
    if (is_misaligned(module, chip, op, i)) {
      report_error(file->context, &MISALIGNED, pto_place(file, op),
                   "'%.*s' uses '%.*s', whose address is not aligned", SPAN_ARGS(op->name),
                   SPAN_ARGS(file->values.items[pto_operand(file, op, i)].name));
      return SPS_ILLEGAL;
    }
  }
  Intruder intruder = op->code == PTO_POP ? module->intruders[op - file->ops.items] : (Intruder){0};
  if (!intruder.op) {
    return SPS_OK;
  }
  report_error(file->context, &RING_OVERLAP, pto_place(file, op),
               "%sthe other core may fill this FIFO's slots while '%.*s' on line %u %s their bytes",
               intruder.is_sure ? "" : "undecided: ", SPAN_ARGS(intruder.op->name),
               intruder.op->line, intruder.is_sure ? "uses" : "may use");
  return intruder.is_sure ? SPS_ILLEGAL : SPS_UNDECIDED;
}

sps_status pto_screen(Module *module) {
  sps_status verdict = SPS_OK;
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    const Kernel *kernel = &module->kernels[index];
    sps_status status = SPS_OK;
    for (int32_t at = kernel->first; at < kernel->end && status != SPS_ILLEGAL; at++) {
      const PtoOp *op = pto_op(module, at);
      if (pto_runs_on_pipe(op)) {
        status = worse_status(status, screen_op(module, kernel->function->chip, op));
      }
    }
    for (int32_t i = 0; i < kernel->core_count; i++) {
      status = worse_status(status, pto_check_locks(module, kernel, kernel->cores[i]));
      status = worse_status(status, pto_check_scalar_cache(module, kernel, kernel->cores[i]));
    }
    verdict = worse_status(verdict, status);
  }
  return verdict;
}
