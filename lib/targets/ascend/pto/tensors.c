// Which arguments the calls of a file make one tensor.
#include "targets/ascend/pto/tensors.h"

void pto_unite(int32_t *sets, int32_t a, int32_t b) {
  a = find_root(sets, a);
  b = find_root(sets, b);
  sets[MAX(a, b)] = MIN(a, b);
}

void pto_unite_with_arguments(const Module *module, int32_t *sets, int32_t value,
                              const Kernel *kernel) {
  const PtoOp *head = pto_op(module, kernel->function->op);
  for (int32_t i = 0; i < head->argument_count; i++) {
    if (module->areas[pto_argument(head, i)].count) {
      pto_unite(sets, value, pto_argument(head, i));
    }
  }
}

static void bind_call(const Module *module, const PtoOp *call, const Kernel *callee) {
  const PtoOp *head = pto_op(module, callee->function->op);
  for (int32_t i = 0; i < MIN(call->operand_count, head->argument_count); i++) {
    Areas areas = operand_areas(module, call, i);
    for (int32_t at = 0; at < areas.count && areas.items[at].space == SPACE_GM; at++) {
      if (areas.items[at].owner == SPS_NONE) {
        pto_unite_with_arguments(module, module->tensor_of, pto_argument(head, i), callee);
      } else {
        pto_unite(module->tensor_of, pto_argument(head, i), areas.items[at].owner);
      }
    }
  }
}

void pto_bind_tensors(Module *module) {
  const PtoFile *file = module->file;
  module->tensor_of = NEW_ARRAY(module->arena, int32_t, file->values.count);
  for (int32_t value = 0; value < file->values.count; value++) {
    module->tensor_of[value] = value;
  }
  for (int32_t index = 0; index < file->ops.count; index++) {
    const PtoOp *op = pto_op(module, index);
    const Kernel *callee = pto_callee(module, op);
    if (callee) {
      bind_call(module, op, callee);
    }
  }
  for (int32_t value = 0; value < file->values.count; value++) {
    module->tensor_of[value] = module->tensor_of[module->tensor_of[value]];
  }
}
