#define SIGNAL(id) __builtin_amdgcn_s_barrier_signal(id)
#define WAIT(id) __builtin_amdgcn_s_barrier_wait(id)
#define LANE __builtin_amdgcn_workitem_id_x()
#define WAVE __builtin_amdgcn_readfirstlane(LANE / 32)

// Stores that differ keep LLVM from merging the waits of several arms.
#define WAIT_AMID(arm)                                                                             \
  out[arm] = arm;                                                                                  \
  WAIT(-1);                                                                                        \
  _Pragma("unroll") for (int store = 0; store < (arm); store++) { out[8 * (arm) + store] = arm; }
// Each trip waits for the signal of the one before.
#define PIPELINE(has_next)                                                                         \
  if (count > 0) {                                                                                 \
    SIGNAL(-1);                                                                                    \
  }                                                                                                \
  _Pragma("nounroll") for (int index = 0; index < count; index++) {                                \
    WAIT(-1);                                                                                      \
    if (has_next) {                                                                                \
      SIGNAL(-1);                                                                                  \
    }                                                                                              \
    out[index] = 1;                                                                                \
  }
#define ASSERT(condition)                                                                          \
  if (!(condition)) {                                                                              \
    __builtin_trap();                                                                              \
  }
