// The context, and how errors travel: work runs under `protect`, and `unwind` leaves it from any
// depth. All memory is in arenas, so nothing has to be cleaned up on the way.
#ifndef SPS_SUPPORT_CONTEXT_H
#define SPS_SUPPORT_CONTEXT_H

#include <setjmp.h>

#include "support/arena.h"

// Something that dies with the context, unless it is destroyed first.
typedef struct Dependent Dependent;
struct Dependent {
  Dependent *next;
  Dependent **link;
  void (*destroy)(Dependent *self);
};

typedef struct Report Report;

struct sps_context {
  sps_allocator allocator;
  void *allocator_user;
  Arena scratch; // `protect` releases what its work took
  Dependent *dependents;
  jmp_buf *landing;
  sps_status unwinding;
  sps_progress progress;
  void *progress_user;

  Arena report_arena;
  Arena report_list_arena;
  VEC(Report *) reports;
  Arena text_arena;
  bool report_lost;
  sps_diagnostic lost_report; // stands in for one that there was no memory for
};

// The default sps_allocator.
void *libc_allocator(void *user, void *memory, size_t old_size, size_t new_size);

void *context_resize(sps_context *context, void *memory, size_t old_size, size_t new_size);
void context_adopt(sps_context *context, Dependent *dependent);
void context_disown(Dependent *dependent);

// An arena that outlives `protect`, until `arena_dispose` or the end of the context. Unwinds.
Arena *arena_create(sps_context *context);
void arena_dispose(Arena *arena);

// Calls may nest. Work that takes more than memory (a file, a program) frees it outside the call.
sps_status protect(sps_context *context, sps_status (*work)(void *argument), void *argument);
_Noreturn void unwind(sps_context *context, sps_status status);

static inline void must(sps_context *context, sps_status status) {
  if (status != SPS_OK) {
    unwind(context, status);
  }
}

// The status that matters more: any failure to answer, then illegal, then undecided.
sps_status worse_status(sps_status a, sps_status b);

static inline void report_progress(const sps_context *context, const char *stage, uint64_t done,
                                   uint64_t total) {
  if (context->progress) {
    context->progress(context->progress_user, stage, done, total);
  }
}

#endif
