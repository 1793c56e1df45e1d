// What a reader needs to lower its operations to the events of parties. All of it unwinds.
#ifndef SPS_TEXT_PARTIES_EVENTS_H
#define SPS_TEXT_PARTIES_EVENTS_H

#include "support/report.h"
#include "support/table.h"

// Where an operation stands in the user's source.
typedef struct Site {
  sps_node node; // this and the label may be SPS_NONE
  sps_label label;
  sps_place place;
  const char *title;
} Site;

typedef struct Lowering {
  sps_context *context;
  sps_program *program;
  Arena *arena; // lasts until all is lowered
  Table faults; // those that have been reported
} Lowering;

Lowering lowering_create(Arena *arena, sps_program *program);

// An event for `emit`, with its other fields as sps_event_init leaves them.
sps_event_info event_of(sps_action action, sps_object object, int64_t value);
sps_event emit(Lowering *lowering, sps_party party, const Site *site, sps_event_info info);

// From here on, what the party does is not known.
void emit_unknown(Lowering *lowering, sps_party party, const Site *site, const char *reason);

// Loops and copies meet one fault many times; this is true the first time for a rule and a place.
bool is_new_fault(Lowering *lowering, const Site *site, const Rule *rule);

// Leaves a diagnostic for the checker to report. A note has no rule.
void add_finding(Lowering *lowering, sps_severity severity, const Rule *rule, const Site *site,
                 const char *format, ...) PRINTF_LIKE(5);

#endif
