#include "targets/nvidia/ptx/messages.h"

static const Rule UNKNOWN_VALUE = {"unknown-value", NULL};
static const Rule NOT_MODELLED = {"not-modelled", NULL};
static const Rule OUT_OF_STEPS = {"out-of-steps",
                                  "give smaller launch values, or raise the limit with --steps"};
static const Rule DIVERGED = {"divergent-barrier",
                              "all live lanes of a warp, or of the member mask, must come to it"};
static const Rule IDLE_WAIT = {"uncommitted-copy", "put a commit_group before the wait"};

static sps_place place_of(const Subject *subject, int32_t pc) {
  return (sps_place){subject->module->path, subject->kernel->code.items[pc].line, 0};
}

// Leaves out the modifiers that say nothing about barriers.
static void add_short_name(Text *text, Span name) {
  static const char *const DULL[] = {"shared",  "global",     "b64",     "b32",
                                     "cta",     "acquire",    "release", "relaxed",
                                     "aligned", "mbarrier::", "tile",    "L2::"};
  text_add_span(text, span_trim(span_cut(&name, '.')));
  bool is_barrier = span_is(text_span(text), "mbarrier") || span_is(text_span(text), "cp");
  while (name.length != 0) {
    Span word = span_trim(span_cut(&name, '.'));
    bool is_dull = is_barrier && span_is(word, "cluster");
    for (size_t i = 0; is_barrier && i < COUNT_OF(DULL); i++) {
      is_dull |= span_starts(word, DULL[i]);
    }
    if (!is_dull) {
      text_format(text, ".%.*s", SPAN_ARGS(word));
    }
  }
}

static Span file_name(const Module *module, const Origin *origin) {
  for (int32_t i = 0; origin->line != 0 && i < module->files.count; i++) {
    if (module->files.items[i].number == origin->file) {
      return module->files.items[i].name;
    }
  }
  return span_of("");
}

// The innermost place outside the headers of libraries, or failing that the innermost of all.
static const Origin *choose_origin(const Module *module, const Instruction *instruction) {
  const Origin *innermost = NULL;
  for (; instruction; instruction = instruction->call) {
    for (const Origin *origin = instruction->origin; origin; origin = origin->inlined_at) {
      Span name = file_name(module, origin);
      if (name.length != 0 && !span_find(name, "/include/")) {
        return origin;
      }
      innermost = innermost || name.length == 0 ? innermost : origin;
    }
  }
  return innermost;
}

const char *describe_ptx_site(void *subject, Arena *arena, int32_t pc) {
  const Module *module = ((Subject *)subject)->module;
  const Instruction *instruction = &((Subject *)subject)->kernel->code.items[pc];
  const Origin *origin = choose_origin(module, instruction);
  Text text = {.arena = arena};
  add_short_name(&text, instruction->name);
  if (origin) {
    text_format(&text, " (%.*s:%u)", SPAN_ARGS(file_name(module, origin)), origin->line);
  }
  return text_string(&text);
}

// C++ ends the name of a function's static variable with 'E', a length and the name in the source.
static Span source_name(Span name) {
  for (const char *at = name.start; span_starts(name, "_ZZ") && at + 1 < span_end(name); at++) {
    const char *end = at + 1;
    while (end < span_end(name) && is_digit(*end)) {
      end++;
    }
    int64_t length = 0;
    if (*at == 'E' && span_to_integer(span_between(at + 1, end), &length) &&
        length == span_end(name) - end) {
      return span_between(end, span_end(name));
    }
  }
  return name;
}

const char *describe_shared_mbarrier(void *subject, Arena *arena, uint32_t address) {
  const Subject *about = subject;
  const Variable *variable = variable_at(&about->kernel->shared, address_offset(address));
  const char *owner = about->log->cta_names[address_rank(address)];
  if (!variable) {
    return arena_format(arena, "mbarrier 0x%x%s", address_offset(address), owner);
  }
  uint32_t offset = address_offset(address) - variable->offset;
  Span name = source_name(variable->name);
  return offset == 0 ? arena_format(arena, "mbarrier %.*s%s", SPAN_ARGS(name), owner)
                     : arena_format(arena, "mbarrier %.*s+%u%s", SPAN_ARGS(name), offset, owner);
}

static const char *describe(Subject *subject, int32_t pc) {
  return describe_ptx_site(subject, &subject->context->scratch, pc);
}

// As --param and --tensor-bytes take it; NULL if no parameter lies there.
static const char *param_key(const Subject *subject, uint32_t offset) {
  const Variables *params = &subject->kernel->params;
  const Variable *param = variable_at(params, offset);
  Arena *arena = &subject->context->scratch;
  if (!param) {
    return NULL;
  }
  int number = (int)(param - params->items);
  return offset == param->offset ? arena_format(arena, "%d", number)
                                 : arena_format(arena, "%d+%u", number, offset - param->offset);
}

static const char *explain_cause(Subject *subject, Cause cause) {
  Arena *arena = &subject->context->scratch;
  uint32_t line = place_of(subject, cause.pc).line;
  const char *key = cause.kind == CAUSE_PARAM ? param_key(subject, cause.detail) : NULL;
  if (key) {
    return arena_format(arena, "parameter %s; give --param %s=N", key, key);
  }
  switch (cause.kind) {
  case CAUSE_UNSET:
    return "a register that nothing has written";
  case CAUSE_GRID:
    return "the grid; give --grid X,Y,Z";
  case CAUSE_CLUSTER:
    return "the cluster's shape; give --cluster X,Y,Z";
  case CAUSE_REGISTERS:
    return "the registers at the start, which no directive bounds; give --registers N";
  case CAUSE_POLL:
    return arena_format(arena, "when the poll on line %u succeeds, which no option settles", line);
  case CAUSE_TOKEN:
    return arena_format(arena, "the bits of the state from line %u, which no option settles", line);
  default:
    return arena_format(arena, "%s on line %u; give --value %u=N or --thread-value %u=N,...",
                        cause.kind == CAUSE_RACE ? "a load, in a race with a store," : "the result",
                        line, line, line);
  }
}

static void report_decided(Subject *subject, int32_t pc, bool is_overwrite) {
  Op op = subject->kernel->code.items[pc].op;
  static const char *const SPINS[] = {[SPIN_ON_MEMORY] =
                                          "repeats until another thread stores something",
                                      [SPIN_UNPROVED] = "repeats, and nothing is sure to end that",
                                      [SPIN_ENDLESS] = "may lead to a loop that has no exit"};
  if (subject->flow->spins[pc]) {
    report_note(subject->context, place_of(subject, pc), "%s %s; --allow-spin takes it to end",
                describe(subject, pc), SPINS[subject->flow->spins[pc]]);
  } else if (is_overwrite) {
    report_note(subject->context, place_of(subject, pc),
                "%s may land on one; --allow-unknown-store takes it to miss",
                describe(subject, pc));
  } else {
    report_note(subject->context, place_of(subject, pc), "it decides whether %s runs%s",
                describe(subject, pc),
                op == OP_INVAL ? "; --allow-unknown-inval leaves that unchecked" : "");
  }
}

static void report_unknown_value(Subject *subject, const Doubt *doubt) {
  sps_context *context = subject->context;
  report_error(context, &UNKNOWN_VALUE, place_of(subject, doubt->pc), "undecided: %s depends on %s",
               doubt->what, explain_cause(subject, doubt->cause));
  if (doubt->other != SPS_NONE) {
    report_decided(subject, doubt->other, doubt->what == OVERWRITE_DOUBT);
  }
  if (doubt->cause.kind != CAUSE_UNSET && doubt->cause.pc != doubt->pc) {
    report_note(context, place_of(subject, doubt->cause.pc), "the value comes from %s",
                describe(subject, doubt->cause.pc));
  }
}

static void report_tensor_bytes(Subject *subject, const Doubt *doubt) {
  sps_place place = place_of(subject, doubt->pc);
  const char *key =
      doubt->cause.kind == CAUSE_PARAM ? param_key(subject, doubt->cause.detail) : NULL;
  report_error(subject->context, &UNKNOWN_VALUE, place,
               "undecided: the size of %s is in its tensor map; give --tensor-bytes %s=N",
               describe(subject, doubt->pc),
               key ? key : arena_format(&subject->context->scratch, "line:%u", place.line));
}

static void report_divergence(Subject *subject, const Doubt *doubt) {
  const WarpLog *warp = &subject->log->warps[doubt->warp];
  const char *fault = "wait for other lanes, which never come, at";
  if (doubt->other == SPS_NONE || doubt->other == doubt->pc) {
    fault = doubt->other == SPS_NONE ? "are missing from their own member mask at"
                                     : "disagree on the id or the count of";
  }
  report_error(subject->context, &DIVERGED, place_of(subject, doubt->pc),
               "lanes of warp %u%s %s %s", warp->number, subject->log->cta_names[warp->rank], fault,
               describe(subject, doubt->pc));
  if (doubt->other != SPS_NONE && doubt->other != doubt->pc) {
    report_note(subject->context, place_of(subject, doubt->other), "other lanes wait at %s",
                describe(subject, doubt->other));
  }
}

sps_status report_doubt(Subject *subject, const Doubt *doubt) {
  sps_place place = place_of(subject, doubt->pc);
  switch (doubt->kind) {
  case DOUBT_DIVERGED:
    report_divergence(subject, doubt);
    return SPS_ILLEGAL;
  case DOUBT_VALUE:
    report_unknown_value(subject, doubt);
    break;
  case DOUBT_TENSOR_BYTES:
    report_tensor_bytes(subject, doubt);
    break;
  case DOUBT_STEPS:
    report_error(subject->context, &OUT_OF_STEPS, place,
                 "undecided: the kernel is still running here when the steps run out");
    break;
  default:
    report_error(subject->context, &NOT_MODELLED, place, "undecided: %s %s",
                 describe(subject, doubt->pc), doubt->what);
  }
  return SPS_UNDECIDED;
}

sps_status report_missing_shape(const Subject *subject, bool of_cluster) {
  const Kernel *kernel = subject->kernel;
  report_error(subject->context, &UNKNOWN_VALUE,
               (sps_place){subject->module->path, kernel->line, 0},
               "undecided: the kernel has no %s; give --%s X,Y,Z",
               of_cluster ? ".reqnctapercluster" : ".reqntid", of_cluster ? "cluster" : "block");
  return SPS_UNDECIDED;
}

void report_idle_wait(Subject *subject, int32_t pc) {
  report_warning(subject->context, &IDLE_WAIT, place_of(subject, pc),
                 "%s does not wait for the copies before it: they are never committed to a group",
                 describe(subject, pc));
}
