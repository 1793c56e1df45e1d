// Ascend's launch, flags and barriers between cores in .sps.
#include "targets/ascend/cross_core.h"
#include "text/parties.h"

typedef enum Code { SET, WAIT, BARRIER } Code;

static const char *const OPERATIONS[] = {"sync_block_set", "sync_block_wait", "sync_block_all",
                                         NULL};
static const char *const PREFIXES[] = {"sync_block_", NULL};

typedef struct Detail {
  Code code;
  int32_t mode;
  int64_t id;
} Detail;

typedef struct State {
  Lowering *lowering;
  AscendLaunch launch;
  bool has_launch_line;
  AscendCore kind;    // the target's, if it is for one kind of core
  IntVec kinds;       // by `party` line
  IntVec first_cores; // likewise, counted within the kind
  CrossCore *cross;
  bool is_whole;
} State;

static State *create(Reader *reader, Lowering *lowering, AscendChip chip) {
  sps_program_info info;
  sps_get_program(reader->program, &info);
  State state = {.lowering = lowering, .launch.chip = chip, .is_whole = true};
  state.kind = span_ends(span_of(info.target), "-cube") ? CUBE_CORE : state.kind;
  state.kind = span_ends(span_of(info.target), "-vector") ? VECTOR_CORE : state.kind;
  return COPY_ARRAY(reader->arena, State, &state, 1);
}

static void *create_a3(Reader *reader, Lowering *lowering) {
  return create(reader, lowering, ASCEND_A3);
}

static void *create_a5(Reader *reader, Lowering *lowering) {
  return create(reader, lowering, ASCEND_A5);
}

static bool declare(Reader *reader, void *argument) {
  static const char *const types[] = {"mix", "plain", NULL};
  State *state = argument;
  if (!span_is(reader->head, "launch")) {
    return false;
  }
  if (state->has_launch_line) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, reader->head),
           "there is already a 'launch' line");
  }
  state->has_launch_line = true;
  state->launch.is_plain = take_choice(reader, "type", types, 0);
  state->launch.needs_all = take_yes(reader, "needs_all");
  state->launch.chip_cubes =
      (int32_t)(state->launch.needs_all ? need_number(reader, "cores", 1, SPS_MAX_PARTIES)
                                        : take_integer(reader, "cores", 1, SPS_MAX_PARTIES, 0));
  return true;
}

static int32_t read_party(Reader *reader, void *argument, int32_t copies) {
  static const char *const kinds[] = {"cube", "vector", NULL};
  State *state = argument;
  AscendCore kind =
      CUBE_CORE + take_choice(reader, "kind", kinds, (int32_t)state->kind - CUBE_CORE);
  int32_t *count = kind == CUBE_CORE ? &state->launch.cubes : &state->launch.vectors;
  VEC_PUSH(reader->arena, &state->kinds, kind);
  VEC_PUSH(reader->arena, &state->first_cores, *count);
  *count += copies;
  return copies;
}

static const void *read_operation(Reader *reader, void *argument, const sps_node_info *info) {
  static const char *const modes[] = {"0", "1", "2", "4", NULL};
  static const FlagMode mode_values[] = {SAME_KIND, SAME_BLOCK, OTHER_KIND, PARTNER};
  State *state = argument;
  int32_t code = find_name(OPERATIONS, span_of(info->operation));
  if (code == SPS_NONE) {
    return NULL;
  }
  Detail detail = {.code = code, .id = need_number(reader, "id", 0, UINT16_MAX)};
  detail.mode = code == BARRIER ? take_choice(reader, "mode", ALL_MODE_NAMES, SPS_NONE)
                                : (int32_t)mode_values[take_choice(reader, "mode", modes, 2)];
  if (code != WAIT) {
    announce_set(&state->launch, code == SET ? detail.mode : SAME_KIND, detail.id);
  }
  return COPY_ARRAY(reader->arena, Detail, &detail, 1);
}

static int32_t core_of(const State *state, const Member *member) {
  int32_t first = state->kinds.items[member->statement] == CUBE_CORE ? 0 : state->launch.cubes;
  return first + state->first_cores.items[member->statement] + member->copy;
}

static void prepare(void *argument, const Member *members, int32_t count) {
  State *state = argument;
  const char **names = NEW_ARRAY(state->lowering->arena, const char *, count);
  for (const Member *member = members; member < members + count; member++) {
    names[core_of(state, member)] = member->name;
    state->is_whole &= member->is_whole;
  }
  state->cross = cross_core_create(state->lowering, state->launch, names);
}

static void lower(void *argument, const Member *member, int32_t step) {
  State *state = argument;
  const Operation *operation = operation_at(member, step);
  const Detail *detail = operation->detail;
  Actor actor = {core_of(state, member), member->party, &operation->site};
  if (detail->code == SET) {
    cross_core_set(state->cross, actor, detail->mode, detail->id);
  } else if (detail->code == WAIT) {
    cross_core_wait(state->cross, actor, detail->mode == PARTNER, detail->id);
  } else {
    cross_core_barrier(state->cross, actor, detail->mode, detail->id);
  }
}

static bool judge_alone(void *argument, const Member *member, const Operation *operation) {
  State *state = argument;
  const Detail *detail = operation->detail;
  Actor actor = {core_of(state, member), member->party, &operation->site};
  if (detail->code == SET) {
    cross_core_can_set(state->cross, actor, detail->mode);
  } else if (detail->code == WAIT) {
    cross_core_can_wait(state->cross, actor, detail->mode == PARTNER);
  } else {
    cross_core_can_meet(state->cross, actor, detail->mode);
  }
  return false;
}

static void finish(void *argument) {
  State *state = argument;
  cross_core_finish(state->cross, state->is_whole);
}

const Dialect A3_DIALECT = {PREFIXES,       create_a3, declare, read_party,  NULL,
                            read_operation, prepare,   lower,   judge_alone, finish};
const Dialect A5_DIALECT = {PREFIXES,       create_a5, declare, read_party,  NULL,
                            read_operation, prepare,   lower,   judge_alone, finish};
