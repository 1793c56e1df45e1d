// What a register holds in the 32 lanes of a warp. A lane's value is one of three:
//
// - known;
// - polled: known but for the outcome of one try_wait, so it has a value for each outcome;
// - unknown. Its bits are then a name, and two values of one name are equal. Names are how a
//   tensor map is found by its address, and an arrival by its token.
#ifndef SPS_TARGETS_NVIDIA_PTX_VALUE_H
#define SPS_TARGETS_NVIDIA_PTX_VALUE_H

#include "support/random.h"
#include "targets/nvidia/barriers/events.h"
#include "targets/nvidia/ptx/module.h"

typedef enum CauseKind {
  CAUSE_UNSET,
  CAUSE_RESULT,    // of the instruction at `pc`
  CAUSE_PARAM,     // at offset `detail`
  CAUSE_GRID,      // its shape, or the place in it
  CAUSE_CLUSTER,   // its shape
  CAUSE_REGISTERS, // how many a thread starts with
  CAUSE_UNWATCHED, // shared memory at address `detail`, to which stores were not followed
  CAUSE_RACE,
  CAUSE_POLL,
  CAUSE_TOKEN
} CauseKind;

// Why a value is not known.
typedef struct Cause {
  CauseKind kind;
  int32_t pc;
  uint32_t detail;
} Cause;

typedef struct Value {
  uint32_t known; // a bit for each lane
  uint32_t polled;
  bool uniform;        // all lanes are alike, and only the first of `bits` is kept
  bool is_from_launch; // alone, so lanes that have one name have one value
  Cause cause;
  uint64_t bits[32];
} Value;

static inline uint64_t lane_bits(const Value *value, uint32_t lane) {
  return value->bits[value->uniform ? 0 : lane];
}

static inline uint32_t first_lane(uint32_t lanes) { return (uint32_t)__builtin_ctz(lanes); }

static inline uint32_t alike_lanes(const Value *value, uint32_t lanes) {
  uint64_t first = lane_bits(value, first_lane(lanes));
  uint32_t alike = lanes;
  FOR_EACH_BIT(lane, value->uniform ? 0 : lanes) {
    alike &= ~((uint32_t)(value->bits[lane] != first) << lane);
  }
  return alike;
}

static inline const Value *set_known(Value *value, uint64_t bits) {
  value->known = ALL_LANES;
  value->polled = 0;
  value->uniform = true;
  value->is_from_launch = false;
  value->cause = (Cause){0};
  value->bits[0] = bits;
  return value;
}

static inline const Value *set_unknown(Value *value, uint64_t name, Cause cause) {
  set_known(value, name);
  value->known = 0;
  value->cause = cause;
  return value;
}

static inline const Value *set_from_launch(Value *value, uint64_t name, Cause cause) {
  set_unknown(value, name, cause);
  value->is_from_launch = true;
  return value;
}

static inline bool is_known_or_from_launch(const Value *value, uint32_t lanes) {
  return value->is_from_launch || (lanes & ~value->known) == 0;
}

// Starts a value that is then filled in by `set_lane`.
static inline void set_varied(Value *value) {
  value->known = value->polled = 0;
  value->uniform = value->is_from_launch = false;
  value->cause = (Cause){0};
}

static inline void set_lane(Value *value, uint32_t lane, uint64_t bits, bool known) {
  value->bits[lane] = bits;
  value->known |= (uint32_t)known << lane;
}

static inline uint64_t param_name(uint32_t offset) { return mix_bits(PARAM_WINDOW + offset); }

static inline uint64_t polled_bits(int32_t poll, uint64_t on_failure, uint64_t on_success) {
  return (uint64_t)poll << 32 | on_success << 16 | on_failure;
}
static inline int32_t poll_of(uint64_t bits) { return (int32_t)(bits >> 32); }
static inline uint64_t outcome_of(uint64_t bits, bool success) {
  return bits >> (success ? 16 : 0) & 0xffff;
}

// Cuts `bits` to the type's width, and widens it again by the type's sign.
static inline uint64_t extend(uint64_t bits, Type type) {
  int spare = (64 - type.bits) & 63;
  return type.is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}

enum { MAX_SOURCES = 4 };

// Result number `index` of an arithmetic instruction, in `lanes`.
void evaluate_lanes(const Instruction *instruction, int32_t pc, int index,
                    const Value *const sources[MAX_SOURCES], uint32_t lanes, Value *result);

#endif
