// The checker's analyses. Each runs under `protect`, reports its faults, and returns the verdict.
// They are written from the definition of legal, and share no logic with the passes they judge.
#ifndef SPS_CHECK_ANALYSES_H
#define SPS_CHECK_ANALYSES_H

#include "graph/program.h"

// The order is a permutation of each block that keeps every dependence.
sps_status check_dependences(const sps_program *program, const sps_node *order);

// On every path, the signals and waits on each id alternate, and no node that hides an id finds
// it open.
sps_status check_pairing(const sps_program *program, const Arrangement *arrangement);

// Accesses that conflict across pipes are ordered. Runs once pairing holds, if there are pipes or
// marks.
sps_status check_ordering(const sps_program *program, const Arrangement *arrangement);

// The parties cannot hang each other. Runs once pairing holds, if there are parties.
sps_status check_progress(const sps_program *program, const Arrangement *arrangement);

// All that apply, for an order that is known to keep the dependences.
sps_status check_arrangement(const sps_program *program, const Arrangement *arrangement);

// The pool of a signal or a wait, if it connects pipes; else NULL.
const sps_pool_info *pipe_pool_of(const sps_program *program, sps_node node);

// By block, in the scratch arena.
IntVec *block_predecessors(const sps_program *program);

// Adds notes that show a way through the blocks.
void note_path(const sps_program *program, const sps_block *blocks, int32_t count);

#endif
