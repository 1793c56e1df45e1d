// Which numbers and which bytes each value may stand for.
#include "targets/ascend/pto/kernel.h"

enum { MAX_AREAS = 64, MAX_PASSES = 64 };

static const Rule UNKNOWN_TYPE = {"unknown-type",
                                  "give the text that `ptoas --emit-pto-ir` prints"};

static Areas one_area(const Module *module, Area area) {
  return (Areas){COPY_ARRAY(module->arena, Area, &area, 1), 1};
}

static Area anywhere_in(Space space) { return (Area){.space = space, .owner = SPS_NONE}; }

static bool covers(Area a, Area b) {
  return a.space == b.space &&
         (!a.size || (a.owner == b.owner && a.size == b.size && a.pitch == b.pitch &&
                      a.width == b.width && a.address.low == b.address.low &&
                      a.address.high == b.address.high && a.address.stride == b.address.stride));
}

Areas pto_joined(const Module *module, Areas known, Areas more) {
  if (!known.count) {
    return more;
  }
  for (int32_t i = 0; i < more.count; i++) {
    int32_t at = 0;
    while (at < known.count && !covers(known.items[at], more.items[i])) {
      at++;
    }
    if (at == known.count) {
      Area *items = NEW_ARRAY(module->arena, Area, at + 1);
      memcpy(items, known.items, (size_t)at * sizeof(Area));
      items[at] = at < MAX_AREAS ? more.items[i] : anywhere_in(more.items[i].space);
      known = (Areas){items, at + 1};
    }
  }
  return known;
}

bool pto_areas_meet(const Area *a, const Area *b) {
  return a->space == b->space && (!a->size || !b->size ||
                                  (a->address.low < b->address.high + b->size &&
                                   b->address.low < a->address.high + a->size));
}

bool pto_operand_type(const Module *module, const PtoOp *op, int32_t index, TileType *type) {
  const PtoFile *file = module->file;
  const PtoOp *source = pto_op(module, file->values.items[pto_operand(file, op, index)].op);
  bool names_it = source->code >= PTO_SELECT && source->code <= PTO_VIEW;
  return read_tile_type(names_it ? last_pto_type(source->text) : span_of(""), type);
}

static bool is_global_type(Span type) {
  Span name = span_trim(span_cut(&type, '<'));
  Span fields = span_cut(&type, '>');
  if (span_is(name, "!pto.ptr")) {
    return !span_find(fields, ",") || span_find(fields, "gm");
  }
  return span_starts(name, "!pto.") && span_ends(name, "tensor_view");
}

// All that a value of this type could be; `owner` if it is global memory of its own.
static Areas areas_of_type(const Module *module, Span text, int32_t owner) {
  TileType type;
  if (read_tile_type(text, &type)) {
    return one_area(module, anywhere_in(type.space));
  }
  if (is_global_type(text)) {
    return one_area(module, (Area){.space = SPACE_GM, .owner = owner, .size = owner != SPS_NONE});
  }
  return (Areas){0};
}

static TileType result_type(const Module *module, const PtoOp *op) {
  TileType type;
  if (!read_tile_type(last_pto_type(op->text), &type)) {
    reject(module->file->context, &UNKNOWN_TYPE, pto_place(module->file, op),
           "'%.*s' does not give a !pto.tile_buf in a known space", SPAN_ARGS(op->name));
  }
  return type;
}

// A subview has its parent's shape, and its own as the valid part.
static void narrow_to_subview(const Module *module, const PtoOp *op, const TileType *type,
                              Area *area) {
  int64_t size[2];
  for (int side = 0; side < 2; side++) {
    bool is_given = op->operand_count == 3 && !(module->traits[op->first_value] & IS_RESHAPED);
    int64_t most = is_given ? operand_number(module, op, 1 + side).high : type->shape[side];
    size[side] = MAX(1, MIN(type->valid[side] ? type->valid[side] : most, type->shape[side]));
  }
  area->size = corner_bytes(type, size);
  int outer = type->is_column_major;
  size[outer] = 1;
  int64_t width = corner_bytes(type, size);
  size[outer] = 2;
  int64_t pitch = corner_bytes(type, size) - width;
  if (!type->is_boxed && width < pitch && width % BLOCK_BYTES == 0 && pitch % BLOCK_BYTES == 0) {
    area->pitch = (int32_t)pitch;
    area->width = (int32_t)width;
  }
}

static Area allocated(const Module *module, const PtoOp *op) {
  TileType type = result_type(module, op);
  PtoNumber address = op->operand_count && pto_is_placed(module->file, op)
                          ? operand_number(module, op, 0)
                          : ANY_NUMBER;
  if (address.low < 0 || address.high > UINT32_MAX ||
      (module->traits[op->first_value] & (IS_REBOUND | IS_SCALE))) {
    return anywhere_in(type.space);
  }
  Area area = {
      .space = type.space, .owner = SPS_NONE, .address = address, .size = tile_bytes(&type)};
  if (span_find(op->text, "pto.view_semantics")) {
    narrow_to_subview(module, op, &type, &area);
  }
  return area;
}

static Areas declared(const Module *module, const PtoOp *op) {
  Space space = result_type(module, op).space;
  bool is_popped = (module->traits[op->first_value] & (IS_POPPED | IS_REBOUND)) == IS_POPPED;
  if (is_popped && module->rings[op->first_value].count) {
    return module->rings[op->first_value];
  }
  return one_area(module, is_popped ? (Area){.space = space, .owner = op->first_value, .size = 1}
                                    : anywhere_in(space));
}

// The scales of the left and of the right operand have memories of their own, laid out as theirs.
static void bind_scale(Module *module, const PtoOp *op) {
  enum { MEMORY_BITS = 40 };
  Areas tiles = operand_areas(module, op, 0);
  int32_t scale = pto_operand(module->file, op, 1);
  Area area = anywhere_in(SPACE_SCALING);
  if (tiles.count == 1 && tiles.items->size && !(module->traits[scale] & IS_REBOUND)) {
    area.address =
        pto_sum(tiles.items->address, pto_exactly((int64_t)tiles.items->space << MEMORY_BITS));
    area.size = tiles.items->size;
  }
  module->areas[scale] = one_area(module, area);
}

static Areas selected(const Module *module, const PtoOp *op) {
  Areas first = operand_areas(module, op, 1);
  Areas second = operand_areas(module, op, 2);
  PtoNumber condition = operand_number(module, op, 0);
  if (pto_is_constant(condition)) {
    return condition.low ? first : second;
  }
  return pto_joined(module, first, second);
}

static Areas result_areas(const Module *module, const PtoOp *op) {
  switch (op->code) {
  case PTO_ALLOCATE:
    return one_area(module, allocated(module, op));
  case PTO_DECLARE:
    return declared(module, op);
  case PTO_SELECT:
    return selected(module, op);
  case PTO_VIEW:
    if (operand_areas(module, op, 0).count) {
      return operand_areas(module, op, 0);
    }
    break;
  default:
    if (op->code > PTO_PURE && op->code != PTO_CALL && op->code != PTO_STATEFUL) {
      return (Areas){0};
    }
  }
  return span_ends(op->text, ">") ? areas_of_type(module, last_pto_type(op->text), SPS_NONE)
                                  : (Areas){0};
}

void pto_evaluate(Module *module, const PtoOp *op) {
  if (op->code == PTO_BIND_SCALE) {
    bind_scale(module, op);
  }
  for (int32_t value = op->first_value; value < op->first_value + op->result_count; value++) {
    module->numbers[value] =
        pto_is_arithmetic(op) ? pto_compute(module->file, op, module->numbers) : ANY_NUMBER;
    module->areas[value] = op->result_count == 1 ? result_areas(module, op) : (Areas){0};
  }
}

int64_t pto_count_trips(const Module *module, const PtoOp *loop) {
  PtoNumber from = operand_number(module, loop, 0);
  PtoNumber to = operand_number(module, loop, 1);
  PtoNumber step = operand_number(module, loop, 2);
  if (!pto_is_constant(from) || !pto_is_constant(to) || !pto_is_constant(step) || step.low <= 0) {
    return -1;
  }
  return to.low > from.low ? (to.low - from.low - 1) / step.low + 1 : 0;
}

PtoNumber pto_counter(const Module *module, const PtoOp *loop, int64_t first, int64_t period) {
  PtoNumber step = operand_number(module, loop, 2);
  step = step.low > 0 ? step : (PtoNumber){1, INT64_MAX, 1};
  PtoNumber trips = period ? (PtoNumber){first, INT64_MAX, period} : pto_exactly(first);
  PtoNumber counter = pto_sum(operand_number(module, loop, 0), pto_product(trips, step));
  int64_t limit = operand_number(module, loop, 1).high;
  if (counter.stride && counter.low != INT64_MIN && limit < counter.high) {
    int64_t steps = limit > counter.low ? (limit - 1 - counter.low) / counter.stride : 0;
    counter =
        (PtoNumber){counter.low, counter.low + steps * counter.stride, steps ? counter.stride : 0};
  }
  return counter;
}

// The operands of `op` from `first` on flow into `count` values from `target` on.
static void pass_areas(Module *module, const PtoOp *op, int32_t first, int32_t target,
                       int32_t count) {
  for (int32_t i = 0; i < MIN(count, op->operand_count - first); i++) {
    Areas *areas = &module->areas[target + i];
    int32_t before = areas->count;
    *areas = pto_joined(module, *areas, operand_areas(module, op, first + i));
    module->areas_grew = module->areas_grew || areas->count != before;
  }
}

static void settle_yield(Module *module, const PtoOp *op) {
  const PtoOp *region = pto_op(module, op->parent);
  const PtoOp *owner = region->code == PTO_ELSE ? pto_op(module, region->parent) : region;
  if (owner->code == PTO_IF || owner->code == PTO_FOR) {
    pass_areas(module, op, 0, owner->first_value, owner->result_count);
  }
  if (owner->code == PTO_FOR || owner->code == PTO_WHILE) {
    int32_t skipped = owner->code == PTO_FOR;
    pass_areas(module, op, 0, pto_argument(owner, skipped), owner->argument_count - skipped);
  }
  for (int32_t i = 0; owner->code == PTO_IF && i < MIN(op->operand_count, owner->result_count);
       i++) {
    PtoNumber *number = &module->numbers[owner->first_value + i];
    PtoNumber given = operand_number(module, op, i);
    *number = region == owner ? given : pto_either(*number, given);
  }
}

static void settle_op(Module *module, const PtoOp *op) {
  if (op->code == PTO_FOR) {
    module->numbers[pto_argument(op, 0)] = pto_counter(module, op, 0, 1);
    pass_areas(module, op, 3, pto_argument(op, 1), op->argument_count - 1);
    pass_areas(module, op, 3, op->first_value, op->result_count);
  } else if (op->code == PTO_WHILE) {
    pass_areas(module, op, 0, pto_argument(op, 0), op->argument_count);
  } else if (op->code == PTO_YIELD) {
    settle_yield(module, op);
  } else if (op->code == PTO_CONDITION && pto_op(module, op->parent)->code == PTO_WHILE) {
    const PtoOp *loop = pto_op(module, op->parent);
    const PtoOp *body = pto_op(module, loop->next);
    pass_areas(module, op, 1, pto_argument(body, 0), body->argument_count);
    pass_areas(module, op, 1, loop->first_value, loop->result_count);
  } else if (op->code != PTO_IF) {
    pto_evaluate(module, op);
  }
}

static void settle_arguments(Module *module, const PtoOp *function) {
  for (int32_t i = 0; i < function->argument_count; i++) {
    int32_t value = pto_argument(function, i);
    const char *start = span_end(module->file->values.items[value].name);
    const char *end = i + 1 < function->argument_count
                          ? module->file->values.items[value + 1].name.start
                          : span_end(function->text);
    Span type = span_between(start, end);
    span_cut(&type, ':');
    module->areas[value] = areas_of_type(module, type, value);
  }
}

void pto_settle_values(Module *module, const Kernel *kernel) {
  const PtoOp *function = pto_op(module, kernel->function->op);
  for (int32_t value = function->first_value; value < kernel->function->end_value; value++) {
    module->numbers[value] = ANY_NUMBER;
    module->areas[value] = (Areas){0};
  }
  settle_arguments(module, function);
  module->areas_grew = true;
  for (int pass = 0; module->areas_grew; pass++) {
    if (pass == MAX_PASSES) {
      reject(module->file->context, &PAST_LIMIT, pto_place(module->file, function),
             "a tile is handed through more than %d loop-carried values", MAX_PASSES - 2);
    }
    module->areas_grew = false;
    for (int32_t index = kernel->first; index < kernel->end; index++) {
      settle_op(module, pto_op(module, index));
    }
  }
}
