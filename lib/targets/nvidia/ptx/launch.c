#include "targets/nvidia/ptx/launch.h"

#include "targets/nvidia/barriers/events.h"
#include "targets/nvidia/ptx/lexer.h"

enum { DEFAULT_STEPS = 50000000, MAX_CLUSTER_SIZE = 16 };

const Option PTX_OPTIONS[] = {
    {"kernel", "NAME", "check only the kernels with NAME in their name", 1 << CHECK},
    {"block", "X[,Y[,Z]]", "the threads of a block, where there is no .reqntid", 1 << CHECK},
    {"cluster", "X[,Y[,Z]]", "the blocks of a cluster, where there is no .reqnctapercluster",
     1 << CHECK},
    {"grid", "X[,Y[,Z]]", "the blocks of the grid, where barriers depend on them", 1 << CHECK},
    {"param", "P[+OFFSET]=N", "the value of parameter P (its name, or its number from 0)",
     1 << CHECK},
    {"tensor-bytes", "[P[+OFFSET]=|line:L=]N",
     "the bytes of one tensor copy: through map P, on line L, or of all others", 1 << CHECK},
    {"value", "L=N[,N...]", "what line L yields each time a thread runs it; the last repeats",
     1 << CHECK},
    {"thread-value", "L=N[,N...]", "what line L yields in threads 0, 1, ...; the last repeats",
     1 << CHECK},
    {"registers", "N", "the registers that ptxas -v reports, where setmaxnreg depends on them",
     1 << CHECK},
    {"steps", "N", "the most instructions to evaluate, counted by warp (default 50000000)",
     1 << CHECK},
    {"allow-peer-exit", NULL, "accept a block that may exit while a peer still arrives on it",
     1 << CHECK},
    {"allow-spin", NULL, "take a loop that may never end, such as a lock's, to end", 1 << CHECK},
    {"allow-unknown-inval", NULL, "leave unchecked an mbarrier.inval behind an unknown branch",
     1 << CHECK},
    {"allow-unknown-store", NULL, "take a store whose address is not known to miss the mbarriers",
     1 << CHECK},
    {0}};

typedef struct Reading {
  const Job *job;
  const Kernel *kernel;
  const Setting *setting;
  Launch launch;
} Reading;

static _Noreturn void reject_setting(const Reading *reading, const char *why) {
  reject(reading->job->context, &BAD_ARGUMENT, NOWHERE, "--%s %s: %s", reading->setting->name,
         reading->setting->value, why);
}

static uint64_t read_number(const Reading *reading, Span text, int64_t least, int64_t most) {
  int64_t number = 0;
  uint64_t bits = 0;
  text = span_trim(text);
  if (span_to_integer(text, &number) && number >= least && number <= most) {
    return (uint64_t)number;
  }
  if (least < 0 && text.length != 0 && number_bits(text, &bits)) {
    return bits;
  }
  reject_setting(reading, least < 0 ? "expected an integer"
                                    : arena_format(reading->job->arena,
                                                   "expected an integer from %lld to %lld",
                                                   (long long)least, (long long)most));
}

static void read_shape(const Reading *reading, uint32_t shape[3], const uint32_t fixed[3],
                       uint64_t most) {
  Span rest = span_of(reading->setting->value);
  uint64_t total = 1;
  for (int axis = 0; axis < 3; axis++) {
    shape[axis] = axis > 0 && rest.length == 0
                      ? 1
                      : (uint32_t)read_number(reading, span_cut(&rest, ','), 1, INT32_MAX);
    total *= shape[axis];
    if (total > most) {
      reject_setting(reading, arena_format(reading->job->arena, "at most %llu in all",
                                           (unsigned long long)most));
    }
  }
  if (rest.length != 0) {
    reject_setting(reading, "a shape has at most three sizes");
  }
  if (fixed && fixed[0] != 0 && memcmp(shape, fixed, 3 * sizeof *shape) != 0) {
    reject_setting(reading,
                   arena_format(reading->job->arena, "%.*s requires %u,%u,%u",
                                SPAN_ARGS(reading->kernel->name), fixed[0], fixed[1], fixed[2]));
  }
}

// False if this kernel has no such parameter.
static bool find_param(const Reading *reading, Span text, uint32_t *offset) {
  const Variables *params = &reading->kernel->params;
  Span name = span_trim(span_cut(&text, '+'));
  uint64_t within = text.length ? read_number(reading, text, 0, INT32_MAX) : 0;
  int64_t number = SPS_NONE;
  bool numbered = span_to_integer(name, &number);
  for (int32_t i = 0; i < params->count; i++) {
    if (numbered ? i == number : span_equal(params->items[i].name, name)) {
      *offset = params->items[i].offset + (uint32_t)within;
      return within < params->items[i].size;
    }
  }
  return false;
}

static Span read_key(const Reading *reading, Span *rest) {
  if (!span_find(*rest, "=")) {
    reject_setting(reading, "expected '=' and a value");
  }
  return span_cut(rest, '=');
}

static bool read_param(Reading *reading) {
  Span rest = span_of(reading->setting->value);
  Span key = read_key(reading, &rest);
  Given given = {.value = read_number(reading, rest, INT64_MIN, INT64_MAX)};
  if (!find_param(reading, key, &given.where)) {
    return false;
  }
  uint32_t size = variable_at(&reading->kernel->params, given.where)->size;
  int64_t top = size < 8 ? (int64_t)given.value >> (size * 8 - 1) : 0;
  if (top < -1 || top > 1) {
    reject_setting(reading, arena_format(reading->job->arena, "does not fit in %u bytes", size));
  }
  VEC_PUSH(reading->job->arena, &reading->launch.params, given);
  return true;
}

static bool has_line(const Kernel *kernel, uint32_t line, bool copies) {
  for (int32_t pc = 0; pc < kernel->code.count; pc++) {
    const Instruction *instruction = &kernel->code.items[pc];
    Op op = instruction->op;
    if (instruction->line == line &&
        (copies ? op == OP_COPY && (instruction->flags & FLAG_TENSOR)
                : instruction->result_count > 0 && op != OP_POLL && op != OP_ARRIVE)) {
      return true;
    }
  }
  return false;
}

static bool read_tensor_bytes(Reading *reading) {
  Launch *launch = &reading->launch;
  Span rest = span_of(reading->setting->value);
  bool keyed = span_find(rest, "=");
  Span key = keyed ? span_cut(&rest, '=') : rest;
  Given given = {.value = read_number(reading, rest, 1, MBARRIER_LIMIT)};
  if (!keyed) {
    launch->tensor_bytes = (uint32_t)given.value;
    return true;
  }
  if (span_starts(key, "line:")) {
    span_cut(&key, ':');
    given.where = (uint32_t)read_number(reading, key, 1, UINT32_MAX);
    VEC_PUSH(reading->job->arena, &launch->line_bytes, given);
    return has_line(reading->kernel, given.where, true);
  }
  if (!find_param(reading, key, &given.where)) {
    return false;
  }
  VEC_PUSH(reading->job->arena, &launch->map_bytes, given);
  return true;
}

static bool read_override(Reading *reading, bool by_thread) {
  Arena *arena = reading->job->arena;
  Span rest = span_of(reading->setting->value);
  Override override = {
      (uint32_t)read_number(reading, read_key(reading, &rest), 1, UINT32_MAX), by_thread, {0}};
  do {
    VEC_PUSH(arena, &override.values,
             read_number(reading, span_cut(&rest, ','), INT64_MIN, INT64_MAX));
  } while (rest.length != 0);
  VEC_PUSH(arena, &reading->launch.overrides, override);
  return has_line(reading->kernel, override.line, false);
}

static bool read_setting(Reading *reading) {
  const Kernel *kernel = reading->kernel;
  Launch *launch = &reading->launch;
  Span name = span_of(reading->setting->name);
  if (span_is(name, "block")) {
    read_shape(reading, launch->block, kernel->block,
               kernel->most_threads ? MIN(kernel->most_threads, 1024) : 1024);
  } else if (span_is(name, "cluster")) {
    read_shape(reading, launch->cluster, kernel->cluster, MAX_CLUSTER_SIZE);
  } else if (span_is(name, "grid")) {
    read_shape(reading, launch->grid, NULL, UINT32_MAX);
  } else if (span_is(name, "registers")) {
    launch->registers = (uint32_t)read_number(reading, span_of(reading->setting->value), 1, 256);
  } else if (span_is(name, "steps")) {
    launch->steps = read_number(reading, span_of(reading->setting->value), 1, INT64_MAX);
  } else if (span_is(name, "allow-unknown-inval")) {
    launch->skips_invals = true;
  } else if (span_is(name, "allow-unknown-store")) {
    launch->trusts_stores = true;
  } else if (span_is(name, "param")) {
    return read_param(reading);
  } else if (span_is(name, "tensor-bytes")) {
    return read_tensor_bytes(reading);
  } else if (span_ends(name, "value")) {
    return read_override(reading, span_is(name, "thread-value"));
  }
  return true;
}

Launch read_ptx_launch(const Job *job, const Kernel *kernel, bool *used) {
  Reading reading = {job, kernel, .launch = {.steps = DEFAULT_STEPS}};
  Launch *launch = &reading.launch;
  sps_place place = {job->input.path, kernel->line, 0};
  if (volume(kernel->block) > 1024 || volume(kernel->cluster) > MAX_CLUSTER_SIZE) {
    reject(job->context, &PAST_LIMIT, place,
           "a block has at most 1024 threads, and a cluster at most %d blocks", MAX_CLUSTER_SIZE);
  }
  memcpy(launch->block, kernel->block, sizeof launch->block);
  memcpy(launch->cluster, kernel->cluster, sizeof launch->cluster);
  for (int32_t i = 0; i < job->settings.count; i++) {
    reading.setting = &job->settings.items[i];
    used[i] |= read_setting(&reading);
  }
  for (int axis = 0; axis < 3; axis++) {
    if (launch->grid[axis] % MAX(launch->cluster[axis], 1) != 0) {
      reject(job->context, &BAD_ARGUMENT, place,
             "--grid must be a multiple of the cluster %u,%u,%u", launch->cluster[0],
             launch->cluster[1], launch->cluster[2]);
    }
  }
  return *launch;
}

const Variable *variable_at(const Variables *variables, uint32_t offset) {
  for (int32_t i = 0; i < variables->count; i++) {
    const Variable *variable = &variables->items[i];
    if (offset >= variable->offset &&
        (variable->size == 0 || offset - variable->offset < variable->size)) {
      return variable;
    }
  }
  return NULL;
}
