// The FIFOs between a cube core and its vector cores, as pto-isa's TPush.hpp implements them.
#ifndef SPS_TARGETS_PTO_FIFO_H
#define SPS_TARGETS_PTO_FIFO_H

#include "targets/ascend/pto/kernel.h"

enum { TO_VECTOR = 1, TO_CUBE = 2, BOTH_WAYS = TO_VECTOR | TO_CUBE }; // a dir_mask

// A push is the first two, a pop the third, and a free the last.
typedef enum FifoMove { AWAIT_CREDIT, SEND_TILE, AWAIT_TILE, SEND_CREDIT } FifoMove;

// Of a push, a pop or a free: its FIFO, and what defines that.
int32_t pto_fifo_value(const PtoFile *file, const PtoOp *op);
const PtoOp *pto_fifo_opener(const PtoFile *file, const PtoOp *op);

// Whether a push writes straight into the other core's memory. A pop then only waits, and lends
// the slot until a free. Otherwise a pop copies the tile from global memory.
bool pto_fifo_is_local(AscendChip chip, const PtoOp *opener);

// The slots that it has in the memory of the core that pops.
int64_t pto_fifo_local_slots(AscendChip chip, const PtoOp *opener);

AscendPipe pto_fifo_pipe(AscendChip chip, const PtoOp *opener, bool on_cube, FifoMove move);

// Whether both may use one FIFO on one core.
bool pto_share_fifo(const PtoFile *file, const PtoOp *a, const PtoOp *b);

// Fills in `rings`, `intruders` and IS_LENT for the kernel's popped tiles. True if an area has
// changed.
bool pto_place_rings(Module *module, const Kernel *kernel);

// An operation that uses the tensor in which a FIFO keeps its slots, or NULL.
const PtoOp *pto_find_slot_user(const Module *module);

// Fills in `overwrites` for the kernel's frees.
void pto_match_frees(Module *module, const Kernel *kernel);

#endif
