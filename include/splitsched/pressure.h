// A section of splitsched.h; include that.
//
// Register pressure. A token with a class takes room in it while it holds a value: from the node
// that writes the value, or the block's start, to the last node that reads it, or the block's end
// if the token is live-out. A node frees the values that it reads last before it takes room for
// its own. A block's pressure is the most that is taken at its start or just after any node.
//
// sps_schedule keeps a block within the limits if it finds an order that does, and shortens it as
// far as they allow. Otherwise it takes the order that exceeds them least. So a legal block gets
// longer only if it exceeds a limit as written, and then only to exceed it less. A client's own
// picker is not bound by the limits. sps_program_clear drops the classes and the costs of runs too.
#ifndef SPLITSCHED_PRESSURE_H
#define SPLITSCHED_PRESSURE_H

#include "../splitsched.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t sps_class;

enum {
  SPS_MAX_CLASSES = 32,
  SPS_MAX_PRESSURE = 1 << 28 // a limit, and the sizes of all tokens together
};

SPS_API sps_status sps_add_class(sps_program *program, const char *name, uint32_t limit,
                                 sps_class *added);
SPS_API sps_status sps_set_limit(sps_program *program, sps_class register_class, uint32_t limit);

// A token starts with no class, and takes no room.
SPS_API sps_status sps_set_token_class(sps_program *program, sps_token token,
                                       sps_class register_class, uint32_t size);

// Each block has its own two sets; a fragment is block 0. A token that is read before it is
// written, or is live-out and never written, is live-in without being named.
typedef enum sps_side { SPS_LIVE_IN = 0, SPS_LIVE_OUT = 1 } sps_side;
SPS_API sps_status sps_add_live(sps_program *program, sps_block block, sps_side side,
                                sps_token token);

// Asks for a unit's nodes to go in unbroken runs, as loads that a GPU sends as one clause. Each run
// after its first counts as `cycles` more when two orders are compared, though not in a block's
// length. Runs take registers, so the limits come first. 0, the default, is no preference.
SPS_API sps_status sps_set_run_cost(sps_program *program, sps_unit unit, uint32_t cycles);
SPS_API uint32_t sps_run_cost(const sps_program *program, sps_unit unit);

// These two fill in `peaks`, which has an entry for each class.
SPS_API sps_status sps_get_pressure(const sps_program *program, sps_block block,
                                    sps_which_order which, uint32_t *peaks);
// The pressure of the order that exceeds the limits least, of those that the scheduler starts
// from. It helps to choose limits: if only one class is short of room, and no barrier, oracle
// or operation in parts is in the way, sps_schedule can keep that class within its peak here. It is
// no lower bound.
SPS_API sps_status sps_get_low_pressure(const sps_program *program, sps_block block,
                                        uint32_t *peaks);

typedef struct sps_class_info {
  const char *name;
  uint32_t limit;
} sps_class_info;

SPS_API int32_t sps_class_count(const sps_program *program);
SPS_API const sps_class_info *sps_get_class(const sps_program *program, sps_class register_class);
// SPS_NONE if the token has none. `size` may be NULL.
SPS_API sps_class sps_token_class(const sps_program *program, sps_token token, uint32_t *size);
// The tokens that were named, in that order.
SPS_API const sps_token *sps_get_live(const sps_program *program, sps_block block, sps_side side,
                                      int32_t *count);

#ifdef __cplusplus
}
#endif

#endif
