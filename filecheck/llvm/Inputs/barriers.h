#define SIGNAL(id) __builtin_amdgcn_s_barrier_signal(id)
#define WAIT(id) __builtin_amdgcn_s_barrier_wait(id)
#define LANE __builtin_amdgcn_workitem_id_x()
#define WAVE __builtin_amdgcn_readfirstlane(LANE / 32)
