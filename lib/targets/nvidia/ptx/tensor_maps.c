// The size of a tensor copy is in its tensor map. The user gives it for a map from the host. One
// that the kernel builds itself is followed from field to field, and found again by its address.
#include "targets/nvidia/ptx/machine.h"

enum { MAX_RANK = 5, MAP_BYTES = 128 };

// Each is one more than the field's value, and 0 while that is not known.
struct TensorMap {
  uint32_t last_axis;
  uint32_t element_type;
  uint32_t interleave;
  uint32_t box[MAX_RANK];
  uint32_t strides[MAX_RANK];
  uint32_t published_bytes; // UINT32_MAX once two sizes have been there
};

// 0 if it is not known.
static uint32_t box_bytes(const TensorMap *map) {
  static const uint8_t ELEMENT_BYTES[] = {0, 1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  if (map->last_axis == 0 || map->last_axis > MAX_RANK || map->interleave != 1 ||
      map->element_type >= COUNT_OF(ELEMENT_BYTES)) {
    return 0;
  }
  uint64_t bytes = ELEMENT_BYTES[map->element_type];
  for (uint32_t axis = 0; axis < map->last_axis; axis++) {
    uint64_t stride = axis == 0 ? 2 : map->strides[axis]; // the first axis has none
    if (map->box[axis] == 0 || stride < 2) {
      return 0;
    }
    bytes = MIN(bytes * ((map->box[axis] + stride - 3) / (stride - 1)), INT32_MAX);
  }
  return (uint32_t)bytes;
}

static int32_t map_at(const Step *step, int index, uint32_t lane) {
  Machine *machine = step->machine;
  Value room;
  const Value *address = read_argument(step, index, &room);
  uint64_t key[] = {address->known >> lane & 1, lane_bits(address, lane)};
  int32_t *slot = table_slot(&machine->map_numbers, KEY_OF(key));
  if (*slot == SPS_NONE) {
    *slot = machine->maps.count;
    VEC_PUSH(machine->arena, &machine->maps, (TensorMap){0});
  }
  return *slot;
}

static uint32_t read_field(const Step *step, int index, uint32_t lane) {
  Value room;
  const Value *value = read_argument(step, index, &room);
  return (value->known >> lane & 1) ? (uint32_t)lane_bits(value, lane) + 1 : 0;
}

static void replace_field(const Step *step, uint32_t lane) {
  const Instruction *instruction = step->instruction;
  int32_t number = map_at(step, 0, lane);
  TensorMap *map = &step->machine->maps.items[number];
  uint32_t axis = read_field(step, 1, lane) - 1;
  uint32_t value = read_field(step, instruction->argument_count - 1, lane);
  Mode mode = instruction->mode;
  if (mode == MODE_RANK) {
    map->last_axis = value;
  } else if (mode == MODE_ELEMENT) {
    map->element_type = value;
  } else if (mode == MODE_INTERLEAVE) {
    map->interleave = value;
  } else if ((mode == MODE_BOX || mode == MODE_STRIDE) && axis < MAX_RANK) {
    (mode == MODE_BOX ? map->box : map->strides)[axis] = value;
  }
  if (mode >= MODE_RANK && map->published_bytes != 0) {
    map->published_bytes = UINT32_MAX;
  }
}

static void publish(const Step *step, uint32_t lane) {
  int32_t to = map_at(step, 0, lane);
  int32_t from = map_at(step, 1, lane);
  TensorMap *maps = step->machine->maps.items;
  uint32_t bytes = box_bytes(&maps[from]);
  uint32_t before = maps[to].published_bytes;
  maps[to].published_bytes = bytes != 0 && (before == 0 || before == bytes) ? bytes : UINT32_MAX;
}

void run_tensor_map(const Step *step) {
  if (step->instruction->op == OP_MAP_COPY) {
    publish(step, first_lane(step->lanes));
    return;
  }
  FOR_EACH_BIT(lane, step->lanes) { replace_field(step, lane); }
  if (step->instruction->flags & FLAG_SHARED) {
    clobber_argument(step, 0, MAP_BYTES, own_result(step));
  }
}

// The parameter that is the map, or that points to it; CAUSE_UNSET if there is none.
static Cause find_param(const Step *step, uint32_t lane) {
  Value room;
  const Value *address = read_argument(step, 1, &room);
  uint64_t bits = lane_bits(address, lane);
  if (address->known >> lane & 1) {
    return (Cause){is_in_window(bits, PARAM_WINDOW) ? CAUSE_PARAM : CAUSE_UNSET, 0, (uint32_t)bits};
  }
  bool is_param = address->cause.kind == CAUSE_PARAM && bits == param_name(address->cause.detail);
  return is_param ? address->cause : (Cause){CAUSE_UNSET, 0, 0};
}

static uint32_t bytes_in_lane(const Step *step, uint32_t lane, Cause param) {
  Machine *machine = step->machine;
  const Launch *launch = machine->launch;
  const Given *given = find_given(&launch->line_bytes, step->instruction->line);
  if (!given && param.kind == CAUSE_PARAM) {
    given = find_given(&launch->map_bytes, param.detail);
  }
  if (given) {
    return (uint32_t)given->value;
  }
  int32_t number = map_at(step, 1, lane);
  uint32_t built = machine->maps.items[number].published_bytes;
  bool gathers = step->instruction->flags & FLAG_GATHERS;
  bool is_sure = built != 0 && built != UINT32_MAX && !machine->maps_unknown &&
                 (!gathers || span_find(step->instruction->name, "gather4"));
  return is_sure ? MIN(built, INT32_MAX / 4) * (gathers ? 4 : 1) : launch->tensor_bytes;
}

bool read_tensor_bytes(const Step *step, Value *bytes) {
  set_varied(bytes);
  FOR_EACH_BIT(lane, step->lanes) {
    Cause param = find_param(step, lane);
    set_lane(bytes, lane, bytes_in_lane(step, lane, param), true);
    if (bytes->bits[lane] == 0) {
      stop_warp(step, (Doubt){DOUBT_TENSOR_BYTES, .cause = param, SPS_NONE});
      return false;
    }
  }
  return true;
}
