// Flags and barriers between the cores of an Ascend launch, lowered to the events of parties.
#ifndef SPS_TARGETS_ASCEND_CROSS_CORE_H
#define SPS_TARGETS_ASCEND_CROSS_CORE_H

#include "targets/ascend/ascend.h"
#include "text/parties_events.h"

// For the targets' `describe`.
extern const struct Dialect A3_DIALECT;
extern const struct Dialect A5_DIALECT;

enum { FLAG_IDS = 16 };

typedef enum FlagMode { SAME_KIND = 0, SAME_BLOCK = 1, OTHER_KIND = 2, PARTNER = 4 } FlagMode;

// Cores are numbered with the cube cores first. Vector cores go to the blocks in order.
typedef struct AscendLaunch {
  AscendChip chip;
  int32_t cubes;
  int32_t vectors;
  bool is_plain;      // not of a "mix" type, so the unit that collects the reports is off
  int32_t chip_cubes; // the cube cores that the chip has, each with two vector cores; 0: enough
  bool needs_all;     // the runtime's barrier awaits every core of the chip
  uint8_t modes[FLAG_IDS]; // by id: a bit for each mode that it may be set in
} AscendLaunch;

// To be called before lowering, for each set that may run. A barrier counts as one in mode 0.
static inline void announce_set(AscendLaunch *launch, FlagMode mode, int64_t id) {
  launch->modes[id & (FLAG_IDS - 1)] |= mode == PARTNER ? 0 : 1U << mode;
}

// Who meets at a barrier; the order is that of ALL_MODE_NAMES.
typedef enum AllMode { ALL_CORES, ALL_CUBES, ALL_VECTORS } AllMode;
extern const char *const ALL_MODE_NAMES[];

typedef struct CrossCore CrossCore;

// Who performs an operation: a core, and the party that stands for it or for one of its pipes.
typedef struct Actor {
  int32_t core;
  sps_party party;
  const Site *site;
} Actor;

// `names` is by core, and must last.
CrossCore *cross_core_create(Lowering *lowering, AscendLaunch launch, const char *const *names);
void cross_core_set(CrossCore *cross, Actor actor, FlagMode mode, int64_t id);
void cross_core_wait(CrossCore *cross, Actor actor, bool from_partner, int64_t id);
// `id` is SPS_NONE for a barrier that has flags of its own.
void cross_core_barrier(CrossCore *cross, Actor actor, AllMode mode, int64_t id);

// Whether the launch lets the operation work at all. If not, that is reported.
bool cross_core_can_set(CrossCore *cross, Actor actor, FlagMode mode);
bool cross_core_can_wait(CrossCore *cross, Actor actor, bool from_partner);
bool cross_core_can_meet(CrossCore *cross, Actor actor, AllMode mode);

// `is_whole` says that every core's operations are known to their end.
void cross_core_finish(CrossCore *cross, bool is_whole);

#endif
