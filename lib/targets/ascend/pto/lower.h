// Lowers what one core runs of one function into a program.
#ifndef SPS_TARGETS_PTO_LOWER_H
#define SPS_TARGETS_PTO_LOWER_H

#include "targets/ascend/pto/kernel.h"

enum {
  WITH_FLAGS = 1,   // without them, their ids are reserved
  WITH_EFFECTS = 2, // the operations that touch memory
  UNROLLED = 4,     // follows counters into ids, conditions and addresses; parts a subview's rows
  WITH_BOUNDS = 8,  // a loop whose bounds say so runs at least once; guarded pops are exempt
  FOR_SYNC = 16,    // every function called will end in a fence
  FOR_ORDER = 32,   // no pipes, but a unit for each; only plain data operations can move
  ONLY_LOCKS = 64,  // nothing but the buffer locks, each as an id that is open while it is held
  AS_LISTED = 128   // without the parts on S of operations that are listed under V
};

enum { WHOLE = WITH_FLAGS | WITH_EFFECTS, EXACTLY = UNROLLED | WITH_BOUNDS };

// The operations before which a block's text starts and ends.
typedef struct Extent {
  int32_t start;
  int32_t end;
  sps_node end_node;
} Extent;

typedef struct PtoLowering {
  Module *module;
  const Kernel *kernel;
  AscendCore core;
  unsigned mode;
  sps_context *context;
  sps_program *program; // the caller destroys it
  sps_status status;    // a fault that lowering itself found, and reported
  bool has_unlisted_parts;
  bool m_keeps_order; // so a barrier is implied after each product
  IntVec op_of_node;
  IntVec free_branches; // those that unrolling did not fold
  VEC(Extent) extents;  // by block

  sps_pool pools[ASCEND_PIPES][ASCEND_PIPES];
  sps_token spaces[SPACE_COUNT];
  Table ranges;
  IntVec reads;
  IntVec writes;
  Text name;

  const PtoOp *only_pop; // if not NULL, only its tile is touched, and overwritten if `takes_slot`
  bool takes_slot;
} PtoLowering;

PtoLowering *pto_lower(Module *module, const Kernel *kernel, AscendCore core, unsigned mode);

// Checks its program. Unwinds only for lack of memory.
sps_status pto_judge(const PtoLowering *lowering);

// Lowers and checks, and reports nothing.
bool pto_passes(Module *module, const Kernel *kernel, AscendCore core, unsigned mode);

// The ids that do not pair up, if each may yet do so on all paths that can run; otherwise NULL.
// `mode` is WITH_FLAGS or ONLY_LOCKS.
const IdSet *pto_find_doubtful_ids(Module *module, const Kernel *kernel, AscendCore core,
                                   unsigned mode);

// For a core that was found illegal. If it has doubtful ids, the verdict and the diagnostics from
// that one on give way to undecided.
sps_status pto_review_pairing(Module *module, const Kernel *kernel, AscendCore core, unsigned mode,
                              size_t diagnostics);

// Sets `is_guarded` for the kernel's pops, by counting the pops along each path.
void pto_find_guarded_pops(Module *module, const Kernel *kernel, AscendCore core);
void pto_forget_guarded_pops(Module *module, const Kernel *kernel);

// Names each kind of operation that lowering makes opaque, once.
void pto_warn_of_unknowns(const Module *module);

// Reports the faults that no flag can mend: in locks, addresses, rings and the scalar cache.
sps_status pto_screen(Module *module);
sps_status pto_check_locks(Module *module, const Kernel *kernel, AscendCore core);
sps_status pto_check_scalar_cache(const Module *module, const Kernel *kernel, AscendCore core);

// A bit for each id that a get_buf or an rls_buf may name.
uint32_t pto_lock_ids(const Module *module, const PtoOp *op);

// Whether `schedule` may move it among its neighbours.
bool pto_is_movable(const Module *module, const Kernel *kernel, const PtoOp *op);

// For lower.c and rings.c, which make the blocks.
PtoLowering pto_new_lowering(Module *module, const Kernel *kernel, AscendCore core, unsigned mode);
void pto_lower_op(PtoLowering *lowering, int32_t index);

// For nodes.c and locks.c, which make the nodes.
sps_node_info pto_node_for(PtoLowering *lowering, const PtoOp *op);
sps_node pto_add_node(PtoLowering *lowering, const PtoOp *op, const sps_node_info *info);
void pto_add_lock_pools(const PtoLowering *lowering);
void pto_lower_lock(PtoLowering *lowering, const PtoOp *op);

// From effects.c.
enum { MAX_PHASES = 3 };
enum { MAX_HIDDEN_IDS = 3 }; // the library counts them from 0

typedef struct Phases {
  AscendPipe pipes[MAX_PHASES];
  int32_t count; // 0 if an operand's memory is not known
} Phases;

Phases pto_phases(const Module *module, AscendChip chip, const PtoOp *op);
// PIPE_ALL alone for an operation that is not known.
Phases pto_phases_or_fence(const Module *module, AscendChip chip, const PtoOp *op);
bool pto_writes(const Module *module, const PtoOp *op, AscendPipe pipe, int32_t operand);
bool pto_may_write(const Module *module, AscendChip chip, const PtoOp *op, int32_t operand);
bool pto_touches(const Module *module, AscendChip chip, const PtoOp *op, AscendPipe pipe,
                 int32_t operand);
bool pto_products_keep_order(const Module *module, const Kernel *kernel); // with no barrier on M
bool pto_uses_fixed_scratch(const Module *module, AscendChip chip, const PtoOp *op);
IdUse pto_hidden_ids(const Module *module, AscendChip chip, const PtoOp *op, Phases phases);

#endif
