// Why each node of a schedule went where it did.
#ifndef SPS_VIEW_EXPLAIN_H
#define SPS_VIEW_EXPLAIN_H

#include "support/text.h"

typedef VEC(sps_pick) Picks;

Picks collect_picks(Arena *arena, const sps_program *program, sps_which_order which);

// Its name; for a node without one, its operation and its line.
void add_label(Text *text, const sps_program *program, sps_node node);

// What held the node back, as a phrase. Adds nothing if it did not stall.
void describe_stall(Text *text, const sps_program *program, const sps_pick *pick);

// A line for each pick.
void write_explanation(Text *text, const sps_program *program);

// A JSON object for each pick, with commas between them and after any that `text` has.
void list_explanation(Text *text, const sps_program *program);

#endif
