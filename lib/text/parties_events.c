#include "text/parties_events.h"

#include <stdio.h>

Lowering lowering_create(Arena *arena, sps_program *program) {
  return (Lowering){sps_program_context(program), program, arena, {.arena = arena}};
}

sps_event_info event_of(sps_action action, sps_object object, int64_t value) {
  sps_event_info info;
  sps_event_init(&info);
  info.action = action;
  info.object = object;
  info.value = value;
  return info;
}

sps_event emit(Lowering *lowering, sps_party party, const Site *site, sps_event_info info) {
  info.node = site->node;
  info.label = site->label;
  info.line = site->place.line;
  info.column = site->place.column;
  sps_event event = SPS_NONE;
  must(lowering->context, sps_add_event(lowering->program, party, &info, &event));
  return event;
}

void emit_unknown(Lowering *lowering, sps_party party, const Site *site, const char *reason) {
  Site labelled = *site;
  must(lowering->context,
       sps_add_label(lowering->program, reason, site->place.file, &labelled.label));
  emit(lowering, party, &labelled, event_of(SPS_UNKNOWN, SPS_NONE, 0));
}

bool is_new_fault(Lowering *lowering, const Site *site, const Rule *rule) {
  uintptr_t key[] = {(uintptr_t)rule, (uintptr_t)site->place.file, site->place.line};
  int32_t *seen = table_slot(&lowering->faults, KEY_OF(key));
  bool is_new = *seen == SPS_NONE;
  *seen = 0;
  return is_new;
}

void add_finding(Lowering *lowering, sps_severity severity, const Rule *rule, const Site *site,
                 const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  sps_diagnostic finding = {.severity = severity,
                            .name = rule ? rule->name : "note",
                            .message = message,
                            .hint = rule ? rule->hint : NULL,
                            .place = site->place,
                            .node = site->node,
                            .other = SPS_NONE};
  must(lowering->context, sps_add_finding(lowering->program, &finding));
}
