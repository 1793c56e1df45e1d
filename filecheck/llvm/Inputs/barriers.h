#define SIGNAL(id) __builtin_amdgcn_s_barrier_signal(id)
#define WAIT(id) __builtin_amdgcn_s_barrier_wait(id)
#define LANE __builtin_amdgcn_workitem_id_x()
#define WAVE __builtin_amdgcn_readfirstlane(LANE / 32)

// Stores that differ keep LLVM from merging the waits of several arms.
#define WAIT_AMID(arm)                                                                             \
  out[arm] = arm;                                                                                  \
  WAIT(-1);                                                                                        \
  _Pragma("unroll") for (int store = 0; store < (arm); store++) { out[8 * (arm) + store] = arm; }
#define ASSERT(condition)                                                                          \
  if (!(condition)) {                                                                              \
    __builtin_trap();                                                                              \
  }
