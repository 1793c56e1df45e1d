// All of a shared tensor is one place, so a cube core and a vector core must take turns at it.
// Cores of one kind are taken to keep to their own parts of it between the flags that join them:
// what any of them does before such a flag must be over before what any does after it. A core also
// stands in for its like in other blocks, through its echo: what those flags told it of itself.
#include "targets/ascend/pto/cross_core_data.h"

static const Rule CROSS_CORE_RACE = {
    "cross-core-race",
    "set a flag between the cores on the pipe of the first, and await it before the second"};

enum { ECHO = BLOCK_CORES, EVENTS = ASCEND_PIPES * ASCEND_PIPES * ASCEND_EVENT_IDS };
enum { WITHIN_KIND, BETWEEN_KINDS, WITH_PARTNER, SCOPES };

// Up to which of its acts, counted from 1, each pipe's work is known to be over.
typedef struct Clock {
  int32_t times[BLOCK_CORES + 1][ASCEND_PIPES];
} Clock;

typedef struct Report {
  Clock clock;
  AscendPipe pipe;
} Report;

typedef struct Channel {
  VEC(Report) reports;
  int32_t taken[BLOCK_CORES];
} Channel;

// The latest read and write of one place by each pipe.
typedef struct Latest {
  int32_t times[ASCEND_PIPES][2];
} Latest;

typedef struct Core {
  const Trace *trace;
  int32_t time;
  Clock pipes[ASCEND_PIPES];
  Clock events[EVENTS];
  Channel channels[SCOPES][TRACED_FLAGS];
  Latest *now;              // by place
  Latest *reported;         // as of its last set within its kind
  Latest *due[BLOCK_CORES]; // what each core had reported at this one's last such wait
} Core;

typedef struct Block {
  const Module *module;
  Core cores[BLOCK_CORES];
  sps_status status;
} Block;

static void learn(Clock *clock, const Clock *from) {
  for (int32_t core = 0; core <= ECHO; core++) {
    for (int32_t pipe = 0; pipe < ASCEND_PIPES; pipe++) {
      clock->times[core][pipe] = MAX(clock->times[core][pipe], from->times[core][pipe]);
    }
  }
}

static void teach_pipes(Core *core, AscendPipe only, const Clock *from) {
  for (AscendPipe pipe = PIPE_S; pipe < PIPE_ALL; pipe++) {
    if (only == pipe || only >= PIPE_ALL) {
      learn(&core->pipes[pipe], from);
    }
  }
}

// What a signal from that pipe, or a fence, would tell.
static Clock news_of(const Block *block, int32_t index, AscendPipe only) {
  const Core *core = &block->cores[index];
  Clock clock = {0};
  for (AscendPipe pipe = PIPE_S; pipe < PIPE_ALL; pipe++) {
    if (only == pipe || only >= PIPE_ALL) {
      learn(&clock, &core->pipes[pipe]);
      clock.times[index][pipe] = core->time;
    }
  }
  return clock;
}

// Shared places -----------------------------------------------------------------------------------

// Whether both name one view, which is made once for all cores.
static bool have_one_view(const Module *module, const PtoOp *a, const PtoOp *b) {
  const PtoFile *file = module->file;
  if (a->code != PTO_DATA || b->code != PTO_DATA || a->operand_count != 2 ||
      b->operand_count != 2) {
    return false;
  }
  int32_t view = pto_operand(file, a, pto_space(module, a, 0) != SPACE_GM);
  const PtoOp *source = pto_op(module, file->values.items[view].op);
  return view == pto_operand(file, b, pto_space(module, b, 0) != SPACE_GM) &&
         module->areas[view].count == 1 && module->areas[view].items->space == SPACE_GM &&
         (source->code == PTO_FUNCTION || pto_op(module, source->parent)->code == PTO_FUNCTION) &&
         !span_find(a->text, "atomic") && !span_find(b->text, "atomic");
}

static void report_race(Block *block, int32_t index, Act act, int32_t other, int32_t time) {
  const Module *module = block->module;
  const PtoFile *file = module->file;
  Act earlier = block->cores[other].trace->acts.items[time - 1];
  const PtoOp *first = pto_op(module, earlier.op);
  const PtoOp *second = pto_op(module, act.op);
  bool is_sure = index + other == 1 && !block->cores[index].trace->is_rough &&
                 !block->cores[other].trace->is_rough && have_one_view(module, first, second);
  report_error(file->context, &CROSS_CORE_RACE, pto_place(file, second),
               "%s'%.*s' on PIPE_%s of a %s core %s memory with '%.*s' on line %u, on PIPE_%s of "
               "%s %s core, and no flag orders the two",
               is_sure ? "" : "undecided: ", SPAN_ARGS(second->name), ASCEND_PIPE_NAMES[act.pipe],
               index ? "vector" : "cube", is_sure ? "shares" : "may share", SPAN_ARGS(first->name),
               first->line, ASCEND_PIPE_NAMES[earlier.pipe], !index == !other ? "another" : "a",
               other ? "vector" : "cube");
  block->status = is_sure ? SPS_ILLEGAL : SPS_UNDECIDED;
}

static void judge_use(Block *block, int32_t index, Act act, int32_t place, bool writes) {
  const Clock *clock = &block->cores[index].pipes[act.pipe];
  for (int32_t other = 0; other < BLOCK_CORES; other++) {
    const Core *core = &block->cores[other];
    const Latest *latest =
        !index == !other ? &block->cores[index].due[other][place] : &core->now[place];
    const int32_t *known = clock->times[other == index ? ECHO : other];
    for (int32_t pipe = 0; pipe < ASCEND_PIPES && block->status == SPS_OK; pipe++) {
      int32_t time = MAX(latest->times[pipe][true], writes ? latest->times[pipe][false] : 0);
      if (time > known[pipe]) {
        report_race(block, index, act, other, time);
      }
    }
  }
}

static void use_shared(Block *block, int32_t index, Act act) {
  Core *core = &block->cores[index];
  IntVec shares = block->module->shares[act.op];
  for (int32_t i = 0; i < shares.count; i++) {
    int32_t place = shares.items[i] / 2;
    bool writes = shares.items[i] % 2;
    judge_use(block, index, act, place, writes);
    core->now[place].times[act.pipe][writes] = core->time;
  }
}

// Flags between cores -----------------------------------------------------------------------------

static void copy_places(const Block *block, Latest *to, const Latest *from) {
  memcpy(to, from, (size_t)block->module->shared_count * sizeof(Latest));
}

static void set_flag(Block *block, int32_t index, Act act) {
  Core *core = &block->cores[index];
  int32_t scope = act.mode == OTHER_KIND ? BETWEEN_KINDS : WITH_PARTNER;
  if (act.mode < OTHER_KIND) {
    scope = WITHIN_KIND;
    copy_places(block, core->reported, core->now);
  }
  Report report = {news_of(block, index, act.pipe), act.pipe};
  memset(report.clock.times[ECHO], 0, sizeof report.clock.times[ECHO]);
  VEC_PUSH(block->module->arena, &core->channels[scope][act.id].reports, report);
}

// Sets on different pipes may land in either order, so a wait learns only what all of them tell.
static Clock take_report(Channel *channel, int32_t taker) {
  const Report *first = &channel->reports.items[channel->taken[taker]++];
  const Report *end = channel->reports.items + channel->reports.count;
  Clock clock = first->clock;
  for (const Report *later = first + 1; later < end && later - first < FLAG_IDS; later++) {
    for (int32_t core = 0; later->pipe != first->pipe && core < BLOCK_CORES; core++) {
      for (int32_t pipe = 0; pipe < ASCEND_PIPES; pipe++) {
        clock.times[core][pipe] = MIN(clock.times[core][pipe], later->clock.times[core][pipe]);
      }
    }
  }
  return clock;
}

// NULL unless this wait needs a set from that core.
static Channel *channel_for(Block *block, int32_t index, Act act, int32_t scope, int32_t setter) {
  Core *core = &block->cores[setter];
  if (!core->trace->acts.count || (!index == !setter) != (scope == WITHIN_KIND)) {
    return NULL;
  }
  if (scope != WITH_PARTNER) {
    return &core->channels[scope][act.id];
  }
  if (index) {
    return &core->channels[scope][act.id + ((index - 1) * FLAG_IDS)];
  }
  return setter - 1 == act.id / FLAG_IDS ? &core->channels[scope][act.id % FLAG_IDS] : NULL;
}

static bool has_report(const Channel *channel, int32_t taker) {
  return channel->taken[taker] < channel->reports.count;
}

// False if it must wait. A wait goes first to the core's own sets within its kind.
static bool await_flag(Block *block, int32_t index, Act act) {
  Core *core = &block->cores[index];
  int32_t scope =
      has_report(&core->channels[WITHIN_KIND][act.id], index) ? WITHIN_KIND : BETWEEN_KINDS;
  scope = act.mode == PARTNER ? WITH_PARTNER : scope;
  Channel *channels[BLOCK_CORES];
  for (int32_t setter = 0; setter < BLOCK_CORES; setter++) {
    channels[setter] = channel_for(block, index, act, scope, setter);
    if (channels[setter] && !has_report(channels[setter], index)) {
      return false;
    }
  }
  for (int32_t setter = 0; setter < BLOCK_CORES; setter++) {
    if (!channels[setter]) {
      continue;
    }
    Clock clock = take_report(channels[setter], index);
    if (setter == index) {
      memcpy(clock.times[ECHO], clock.times[index], sizeof clock.times[ECHO]);
    }
    if (scope == WITHIN_KIND) {
      copy_places(block, core->due[setter], block->cores[setter].reported);
    }
    teach_pipes(core, act.pipe, &clock);
  }
  return true;
}

static bool perform(Block *block, int32_t index, Act act) {
  Core *core = &block->cores[index];
  switch ((Deed)act.deed) {
  case USES_SHARED:
    use_shared(block, index, act);
    break;
  case SETS_EVENT:
    core->events[act.id] = news_of(block, index, act.pipe);
    break;
  case AWAITS_EVENT:
    teach_pipes(core, act.pipe, &core->events[act.id]);
    break;
  case FENCES: {
    Clock all = news_of(block, index, PIPE_ALL);
    teach_pipes(core, PIPE_ALL, &all);
    break;
  }
  case SETS_FLAG:
    set_flag(block, index, act);
    break;
  case AWAITS_FLAG:
    return await_flag(block, index, act);
  }
  return true;
}

// Returns whether the core got any further.
static bool advance(Block *block, int32_t index) {
  Core *core = &block->cores[index];
  int32_t start = core->time;
  while (core->time < core->trace->acts.count && block->status == SPS_OK) {
    if (!perform(block, index, core->trace->acts.items[core->time++])) {
      core->time--;
      break;
    }
  }
  return core->time > start;
}

sps_status pto_check_shares(const Module *module, const Trace traces[BLOCK_CORES]) {
  Block *block = ZERO_ARRAY(module->arena, Block, 1);
  block->module = module;
  for (int32_t index = 0; index < BLOCK_CORES; index++) {
    Core *core = &block->cores[index];
    core->trace = &traces[index];
    core->now = ZERO_ARRAY(module->arena, Latest, module->shared_count);
    core->reported = ZERO_ARRAY(module->arena, Latest, module->shared_count);
    for (int32_t other = 0; other < BLOCK_CORES; other++) {
      core->due[other] = ZERO_ARRAY(module->arena, Latest, module->shared_count);
    }
  }
  for (bool goes_on = true; goes_on;) {
    goes_on = false;
    for (int32_t index = 0; index < BLOCK_CORES; index++) {
      goes_on |= advance(block, index);
    }
  }
  for (int32_t index = 0; index < BLOCK_CORES && block->status == SPS_OK; index++) {
    const Core *core = &block->cores[index];
    if (core->time < core->trace->acts.count) {
      const PtoOp *wait = pto_op(module, core->trace->acts.items[core->time].op);
      report_error(module->file->context, &CROSS_CORE_RACE, pto_place(module->file, wait),
                   "undecided: shared memory cannot be followed past this wait, which only other "
                   "pipes overtake");
      block->status = SPS_UNDECIDED;
    }
  }
  return block->status;
}
