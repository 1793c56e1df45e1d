// Finding a built-in target by name.
#include "graph/undo.h"
#include "targets/target.h"

static const Rule UNKNOWN_TARGET = {"unknown-target", "name one of the built-in targets"};

static const Target GENERIC_TARGET = {"generic", NULL};

static const Target *target_at(size_t index) {
  static const Target *const lists[] = {AMD_TARGETS, ASCEND_TARGETS, TENSTORRENT_TARGETS};
  if (index-- == 0) {
    return &GENERIC_TARGET;
  }
  for (size_t list = 0; list < COUNT_OF(lists); list++) {
    for (const Target *target = lists[list]; target->name; target++) {
      if (index-- == 0) {
        return target;
      }
    }
  }
  return NULL;
}

const char *sps_target_name(size_t index) {
  const Target *target = target_at(index);
  return target ? target->name : NULL;
}

typedef struct Choice {
  sps_program *program;
  const char *name;
  const Target *target;
} Choice;

static sps_status describe_target(void *argument) {
  const Choice *choice = argument;
  Machine *machine = &choice->program->machine;
  int32_t client_ranges = machine->allowed_ids.count;
  if (choice->target->describe) {
    choice->target->describe(choice->program);
  }
  for (int32_t index = client_ranges; index < machine->allowed_ids.count; index++) {
    machine->allowed_ids.items[index].is_from_target = true;
  }
  machine->target = choice->target->name;
  return SPS_OK;
}

static sps_status use_target(void *argument) {
  Choice *choice = argument;
  sps_program *program = choice->program;
  Text known = {.arena = &program->context->scratch};
  const Target *target = NULL;
  for (size_t index = 0; (target = target_at(index)) != NULL; index++) {
    if (strcmp(target->name, choice->name) == 0) {
      choice->target = target;
      return describe_or_undo(program, describe_target, choice);
    }
    text_add(&known, index ? ", " : "");
    text_add(&known, target->name);
  }
  return refuse(program->context, &UNKNOWN_TARGET, NOWHERE, "unknown target '%.*s'; there are %s",
                SPAN_ARGS(span_of(choice->name)), text_string(&known));
}

sps_status sps_use_target(sps_program *program, const char *name) {
  if (!name || program->machine.target || program->nodes.count) {
    return refuse(program->context, &BAD_ARGUMENT, NOWHERE,
                  "a target is named once, before any node");
  }
  return protect(program->context, use_target, &(Choice){program, name, NULL});
}

void set_target_dialect(sps_program *program, const struct Dialect *dialect) {
  program->machine.dialect = dialect;
}

const struct Dialect *target_dialect(const sps_program *program) {
  return program->machine.dialect;
}
