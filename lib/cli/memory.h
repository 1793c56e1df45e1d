// The program's memory, on huge pages where the system has them: on small ones, page faults are a
// fifth of a run on a real kernel.
#ifndef SPS_CLI_MEMORY_H
#define SPS_CLI_MEMORY_H

#include <stddef.h>

// Call it before anything is allocated.
void prepare_heap(void);

// An sps_allocator.
void *resize_memory(void *user, void *memory, size_t old_size, size_t new_size);

#endif
