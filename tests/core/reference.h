// The rules of one block, read as plainly as possible. Slow, and shares nothing with the library.
#ifndef SPS_TESTS_CORE_REFERENCE_H
#define SPS_TESTS_CORE_REFERENCE_H

#include "core/sample.h"

bool keeps_dependences(const Sample *sample, const sps_node *order);

// With `ids`, by node, for the signals that leave the choice open; NULL tries every choice.
bool pairs_alternate(const Sample *sample, const sps_node *order, const int64_t *ids);

// The order's length; fills in `starts`, by node.
uint32_t time_order(const Sample *sample, const sps_node *order, uint32_t *starts);

// Both try every order. The second gives UINT32_MAX if none is legal.
bool has_legal_order(const Sample *sample);
uint32_t shortest_length(const Sample *sample);

#endif
