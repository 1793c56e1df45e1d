// Turns a region into nodes and edges for the library.
#ifndef SPS_GFX1250_LOWER_H
#define SPS_GFX1250_LOWER_H

#include "targets/amd/gfx1250/schedule/region.h"

typedef struct Lowering Lowering;

Lowering *create_lowering(Arena *arena, sps_program *program, Traits traits);

// Replaces the program's nodes with the region's, and runs `region->written` through it.
void lower_region(Lowering *lowering, Region *region);

// All but its edges and the signal that it waits for.
void describe_instruction(const Instruction *instruction, sps_node_info *info);

#endif
