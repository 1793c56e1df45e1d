// The classes under their later names, which older kernels may use for something else.
#include "../../dataflow_api.h"

using experimental::AllocatorBank, experimental::AllocatorBankType, experimental::CircularBuffer,
    experimental::CoreLocalMem, experimental::MulticastEndpoint, experimental::Noc,
    experimental::Semaphore, experimental::UnicastEndpoint, experimental::use;
