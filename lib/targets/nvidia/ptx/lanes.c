// The instructions that work across the lanes of a member mask.
#include "targets/nvidia/ptx/machine.h"

uint32_t awaited_lanes(const Step *step) {
  if (!has_member_mask(step->instruction->op)) {
    return step->warp->live;
  }
  Value room;
  const Value *masks = read_argument(step, mask_argument(step->instruction), &room);
  uint32_t awaited = step->lanes;
  FOR_EACH_BIT(lane, step->lanes & masks->known) { awaited |= (uint32_t)lane_bits(masks, lane); }
  return awaited & step->warp->live;
}

// A join right after another one, or at the start, orders nothing new.
void log_join(const Step *step, uint32_t lanes, uint32_t awaited) {
  const WarpLog *log = step->warp->log;
  const WarpEvent *last = log->events.count ? &VEC_LAST(&log->events) : NULL;
  bool is_alone = (awaited & log->lanes & (awaited - 1)) == 0;
  if (last && !is_alone &&
      !(last->lanes == lanes &&
        (last->kind == EVENT_BAR_SYNC || (last->kind == EVENT_JOIN && last->object == awaited)))) {
    log_event(step, (WarpEvent){EVENT_JOIN, .lanes = lanes, .object = awaited});
  }
}

static bool find_source_lane(Mode mode, uint32_t lane, uint32_t b, uint32_t c, uint32_t *source) {
  int segment = (int)(c >> 8 & 31);
  int base = (int)lane & segment;
  int bound = base | ((int)c & 31 & ~segment);
  int offset = (int)(b & 31);
  int other = base | (offset & ~segment);
  if (mode == MODE_UP || mode == MODE_DOWN) {
    other = (int)lane + (mode == MODE_UP ? -offset : offset);
  } else if (mode == MODE_BUTTERFLY) {
    other = (int)lane ^ offset;
  }
  bool in_range = mode == MODE_UP ? other >= bound : other <= bound;
  *source = in_range ? (uint32_t)other : lane;
  return in_range;
}

static void shuffle(const Step *step) {
  Value rooms[3];
  const Value *data = read_argument(step, 1, &rooms[0]);
  const Value *selectors = read_argument(step, 2, &rooms[1]);
  const Value *bounds = read_argument(step, 3, &rooms[2]);
  if (step->lanes & ~(selectors->known & bounds->known)) {
    forget_results(step, (step->lanes & ~selectors->known) ? selectors->cause : bounds->cause);
    return;
  }
  Value moved;
  Value in_range;
  set_varied(&moved);
  set_varied(&in_range);
  moved.cause = (step->lanes & ~data->known) ? data->cause : own_result(step);
  FOR_EACH_BIT(lane, step->lanes) {
    uint32_t source = 0;
    bool found =
        find_source_lane(step->instruction->mode, lane, (uint32_t)lane_bits(selectors, lane),
                         (uint32_t)lane_bits(bounds, lane), &source);
    bool takes_part = step->lanes >> source & 1;
    set_lane(&in_range, lane, (uint64_t)found, true);
    set_lane(&moved, lane, takes_part ? lane_bits(data, source) : 0,
             takes_part && (data->known >> source & 1));
  }
  write_ptx_result(step, 0, &moved);
  write_ptx_result(step, 1, &in_range);
}

static void vote(const Step *step, const Value *predicate) {
  uint32_t ballot = 0;
  FOR_EACH_BIT(lane, step->lanes) { ballot |= (uint32_t)(lane_bits(predicate, lane) & 1) << lane; }
  Mode mode = step->instruction->mode;
  bool holds = mode == MODE_ANY ? ballot != 0
                                : ballot == step->lanes || (mode == MODE_UNIFORM && ballot == 0);
  Value result;
  write_ptx_result(step, 0, set_known(&result, mode == MODE_BALLOT ? ballot : holds));
}

static uint64_t reduce_pair(const Instruction *instruction, uint64_t a, uint64_t b) {
  if (instruction->flags & (FLAG_AND | FLAG_OR)) {
    return (instruction->flags & FLAG_AND) ? a & b : a | b;
  }
  if (span_find(instruction->name, ".min") || span_find(instruction->name, ".max")) {
    return ((int64_t)a < (int64_t)b) == !span_find(instruction->name, ".max") ? a : b;
  }
  return (instruction->flags & FLAG_XOR) ? a ^ b : a + b;
}

static void reduce(const Step *step, const Value *data) {
  Type type = step->instruction->types[0];
  uint64_t total = extend(lane_bits(data, first_lane(step->lanes)), type);
  FOR_EACH_BIT(lane, step->lanes & (step->lanes - 1)) {
    total = reduce_pair(step->instruction, total, extend(lane_bits(data, lane), type));
  }
  Value result;
  write_ptx_result(step, 0, set_known(&result, extend(total, type)));
}

static void match(const Step *step, const Value *data) {
  Type type = step->instruction->types[0];
  Value masks;
  Value all;
  set_varied(&masks);
  FOR_EACH_BIT(lane, step->lanes) {
    uint32_t alike = 0;
    FOR_EACH_BIT(other, step->lanes) {
      alike |= (uint32_t)(extend(lane_bits(data, lane) ^ lane_bits(data, other), type) == 0)
               << other;
    }
    set_known(&all, alike == step->lanes);
    set_lane(&masks, lane, step->instruction->mode == MODE_ANY || all.bits[0] ? alike : 0, true);
  }
  write_ptx_result(step, 0, &masks);
  write_ptx_result(step, 1, &all);
}

// The ISA promises only that a mask always elects the same lane; this takes the lowest.
static void elect(const Step *step) {
  Value leader;
  Value elected;
  set_varied(&elected);
  FOR_EACH_BIT(lane, step->lanes) {
    set_lane(&elected, lane, lane == first_lane(step->lanes), true);
  }
  if (step->instruction->result_count > 1) {
    write_ptx_result(step, 0, set_known(&leader, first_lane(step->lanes)));
  }
  write_ptx_result(step, step->instruction->result_count > 1, &elected);
}

static void combine(const Step *step) {
  Op op = step->instruction->op;
  Value room;
  const Value *data = read_argument(step, 1, &room);
  if (step->lanes & ~data->known) {
    forget_results(step, op == OP_VOTE ? data->cause : own_result(step));
  } else if (op == OP_VOTE) {
    vote(step, data);
  } else {
    (op == OP_REDUX ? reduce : match)(step, data);
  }
}

static void run_members(const Step *step, uint32_t mask) {
  if (step->lanes & ~mask) {
    stop_warp(step, (Doubt){DOUBT_DIVERGED, .other = SPS_NONE});
    return;
  }
  log_join(step, step->lanes, step->lanes | (mask & ~step->warp->live));
  switch (step->instruction->op) {
  case OP_SHUFFLE:
    shuffle(step);
    break;
  case OP_VOTE:
  case OP_REDUX:
  case OP_MATCH:
    combine(step);
    break;
  case OP_ELECT:
    elect(step);
    break;
  default:
    forget_results(step, own_result(step));
  }
}

void run_across_lanes(const Step *step) {
  Value room;
  Value masks = *read_argument(step, mask_argument(step->instruction), &room);
  if (step->lanes & ~masks.known) {
    if (is_meeting(step->machine->facts, step->pc)) {
      require_known(step, &masks, "this member mask");
    }
    forget_results(step, masks.cause);
    return;
  }
  Step members = *step;
  for (uint32_t left = step->lanes; left != 0; left &= ~members.lanes) {
    uint32_t mask = (uint32_t)lane_bits(&masks, first_lane(left));
    members.lanes = masks.uniform ? left : 0;
    FOR_EACH_BIT(lane, left & ~members.lanes) {
      members.lanes |= (uint32_t)((uint32_t)masks.bits[lane] == mask) << lane;
    }
    run_members(&members, mask);
  }
}
