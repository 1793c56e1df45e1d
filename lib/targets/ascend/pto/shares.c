// Which memory passes from one core to another.
#include "targets/ascend/pto/cross_core.h"
#include "targets/ascend/pto/lower.h"
#include "targets/ascend/pto/tensors.h"

enum { WRITTEN = 1, ON_CUBE = 1 << CUBE_CORE, ON_VECTOR = 1 << VECTOR_CORE };
enum { MAX_REMOTE_TILES = 64 };

typedef struct Sharing {
  Module *module;
  int32_t *tensors; // sets of values
  uint8_t *uses;    // by tensor
  int32_t *places;  // by tensor: its number, if it is shared
  VEC(Area) remote; // tiles that one kind of core writes in the other's memory; the first places
  bool *is_alone;   // by function
  bool has_flags;   // other than those of FIFOs and barriers
  bool has_flags_within_kind;
} Sharing;

static void note_flags(Sharing *sharing) {
  const PtoFile *file = sharing->module->file;
  for (const PtoOp *op = file->ops.items; op < file->ops.items + file->ops.count; op++) {
    if (op->code == PTO_CROSS_CORE && pto_is_cross_set(op)) {
      sharing->has_flags = true;
      sharing->has_flags_within_kind |= flag_mode(file, op) < OTHER_KIND;
    }
  }
}

static bool meets_others(const Module *module, const Kernel *kernel) {
  const PtoOp *op = pto_op(module, kernel->first);
  while (op < pto_op(module, kernel->end) && !pto_is_crossing(op) && !pto_is_fifo_operation(op)) {
    op++;
  }
  return op < pto_op(module, kernel->end);
}

// Parts that no function calls are launched with the same arguments. Those of one name are the
// same, and where flags show that memory passes between the parts, so are those in one position.
static void bind_parts(const Sharing *sharing) {
  const Module *module = sharing->module;
  const PtoFile *file = module->file;
  bool *is_called = pto_find_called(module);
  Table firsts = {.arena = module->arena};
  for (int32_t index = 0; index < file->functions.count; index++) {
    const PtoOp *head = pto_op(module, file->functions.items[index].op);
    bool meets = meets_others(module, &module->kernels[index]);
    sharing->is_alone[index] = !meets && !is_called[index] && !module->kernels[index].has_calls;
    if (is_called[index] || !meets) {
      continue;
    }
    for (int32_t i = 0; i < head->argument_count; i++) {
      int32_t value = pto_argument(head, i);
      int32_t position[] = {0, i};
      Span keys[] = {file->values.items[value].name, KEY_OF(position)};
      for (int32_t key = 0; module->areas[value].count && key <= sharing->has_flags; key++) {
        int32_t *first = table_slot(&firsts, keys[key]);
        *first = *first == SPS_NONE ? value : *first;
        pto_unite(sharing->tensors, *first, value);
      }
    }
  }
}

static void note_remote(Sharing *sharing, const Area *area) {
  for (int32_t i = 0; i < sharing->remote.count; i++) {
    Area *known = &sharing->remote.items[i];
    if (known->space == area->space && sharing->remote.count >= MAX_REMOTE_TILES) {
      known->size = 0;
    }
    if (known->space == area->space &&
        (!known->size || (known->size == area->size && known->address.low == area->address.low &&
                          known->address.high == area->address.high))) {
      return;
    }
  }
  VEC_PUSH(sharing->module->arena, &sharing->remote, *area);
}

typedef struct Use {
  const Kernel *kernel;
  const PtoOp *op;
  int32_t operand;
  const Area *area;
} Use;

// Global memory of unknown origin may be any of the function's.
static int32_t tensor_for(const Sharing *sharing, Use use) {
  int32_t owner = use.area->owner;
  return find_root(sharing->tensors, owner == SPS_NONE ? use.kernel->function->first_value : owner);
}

static void bind_unknown(Sharing *sharing, Use use) {
  if (use.area->space == SPACE_GM && use.area->owner == SPS_NONE) {
    pto_unite_with_arguments(sharing->module, sharing->tensors, tensor_for(sharing, use),
                             use.kernel);
  }
}

static void note_use(Sharing *sharing, Use use) {
  const Module *module = sharing->module;
  const Kernel *kernel = use.kernel;
  Space space = use.area->space;
  if (space == SPACE_GM) {
    bool on_both = kernel->has_sections ||
                   (kernel->cores[0] == ANY_CORE && !sharing->is_alone[kernel - module->kernels]);
    unsigned cores = on_both ? ON_CUBE | ON_VECTOR : 1U << MAX(kernel->cores[0], CUBE_CORE);
    sharing->uses[tensor_for(sharing, use)] |=
        (uint8_t)((use.op->core == ANY_CORE ? cores : 1U << use.op->core) |
                  pto_may_write(module, kernel->function->chip, use.op, use.operand));
    return;
  }
  Space from = pto_space(module, use.op, 0);
  if (use.op->code == PTO_DATA && use.operand >= use.op->in_count && from != SPACE_GM &&
      (from == SPACE_VEC) != (space == SPACE_VEC)) {
    note_remote(sharing, use.area);
  }
}

static void add_share(Sharing *sharing, Use use, int32_t place) {
  Module *module = sharing->module;
  if (!module->shares) {
    module->shares = ZERO_ARRAY(module->arena, IntVec, module->file->ops.count);
  }
  int32_t share =
      (2 * place) + pto_may_write(module, use.kernel->function->chip, use.op, use.operand);
  VEC_PUSH(module->arena, &module->shares[use.op - module->file->ops.items], share);
}

static void add_shares(Sharing *sharing, Use use) {
  if (use.area->space != SPACE_GM) {
    for (int32_t i = 0; use.area->owner == SPS_NONE && i < sharing->remote.count; i++) {
      if (pto_areas_meet(use.area, &sharing->remote.items[i])) {
        add_share(sharing, use, i);
      }
    }
    return;
  }
  int32_t tensor = tensor_for(sharing, use);
  unsigned uses = sharing->uses[tensor];
  if (uses == (WRITTEN | ON_CUBE | ON_VECTOR) ||
      ((uses & WRITTEN) && sharing->has_flags_within_kind)) {
    if (sharing->places[tensor] == SPS_NONE) {
      sharing->places[tensor] = sharing->module->shared_count++;
    }
    add_share(sharing, use, sharing->places[tensor]);
  }
}

static void visit_uses(Sharing *sharing, void (*visit)(Sharing *, Use)) {
  const Module *module = sharing->module;
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    const Kernel *kernel = &module->kernels[index];
    for (const PtoOp *op = pto_op(module, kernel->first); op < pto_op(module, kernel->end); op++) {
      bool has_effects =
          (pto_runs_on_pipe(op) || op->code == PTO_UNKNOWN) && !pto_is_fifo_operation(op);
      for (int32_t operand = 0; has_effects && operand < op->operand_count; operand++) {
        Areas areas = operand_areas(module, op, operand);
        for (int32_t i = 0; i < areas.count; i++) {
          visit(sharing, (Use){kernel, op, operand, &areas.items[i]});
        }
      }
    }
  }
}

static bool has_both_kinds(const Module *module) {
  unsigned kinds = 0;
  for (int32_t index = 0; index < module->file->functions.count; index++) {
    for (int32_t i = 0; i < module->kernels[index].core_count; i++) {
      kinds |= 1U << module->kernels[index].cores[i];
    }
  }
  return (kinds & ON_CUBE) && (kinds & ON_VECTOR);
}

void pto_find_shares(Module *module) {
  int32_t count = module->file->values.count;
  Sharing sharing = {.module = module};
  note_flags(&sharing);
  if (!has_both_kinds(module) && !sharing.has_flags_within_kind) {
    return;
  }
  sharing.tensors = COPY_ARRAY(module->arena, int32_t, module->tensor_of, count);
  sharing.uses = ZERO_ARRAY(module->arena, uint8_t, count);
  sharing.places = NONE_ARRAY(module->arena, int32_t, count);
  sharing.is_alone = NEW_ARRAY(module->arena, bool, module->file->functions.count);
  bind_parts(&sharing);
  visit_uses(&sharing, bind_unknown);
  visit_uses(&sharing, note_use);
  module->shared_count = sharing.remote.count;
  visit_uses(&sharing, add_shares);
}
