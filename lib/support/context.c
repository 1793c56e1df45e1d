#include "support/context.h"

#include <stdlib.h>

#include "support/report.h"

const char *sps_version(void) { return SPS_VERSION; }

void *libc_allocator(void *user, void *memory, size_t old_size, size_t new_size) {
  (void)user;
  (void)old_size;
  if (new_size == 0) {
    free(memory);
    return NULL;
  }
  return realloc(memory, new_size);
}

void *context_resize(sps_context *context, void *memory, size_t old_size, size_t new_size) {
  return context->allocator(context->allocator_user, memory, old_size, new_size);
}

sps_status sps_context_create(sps_allocator allocator, void *user, sps_context **context) {
  if (!context) {
    return SPS_BAD_INPUT;
  }
  allocator = allocator ? allocator : libc_allocator;
  sps_context *made = allocator(user, NULL, 0, sizeof *made);
  *context = made;
  if (!made) {
    return SPS_NO_MEMORY;
  }
  Arena empty = {.context = made};
  *made = (sps_context){.allocator = allocator,
                        .allocator_user = user,
                        .scratch = empty,
                        .report_arena = empty,
                        .report_list_arena = empty,
                        .text_arena = empty};
  return SPS_OK;
}

void sps_context_destroy(sps_context *context) {
  if (!context) {
    return;
  }
  while (context->dependents) {
    context->dependents->destroy(context->dependents);
  }
  arena_destroy(&context->scratch);
  arena_destroy(&context->report_arena);
  arena_destroy(&context->report_list_arena);
  arena_destroy(&context->text_arena);
  context_resize(context, context, sizeof *context, 0);
}

void sps_set_progress(sps_context *context, sps_progress progress, void *user) {
  context->progress = progress;
  context->progress_user = user;
}

void context_adopt(sps_context *context, Dependent *dependent) {
  dependent->next = context->dependents;
  dependent->link = &context->dependents;
  if (dependent->next) {
    dependent->next->link = &dependent->next;
  }
  context->dependents = dependent;
}

void context_disown(Dependent *dependent) {
  *dependent->link = dependent->next;
  if (dependent->next) {
    dependent->next->link = dependent->link;
  }
}

typedef struct OwnedArena {
  Dependent dependent;
  Arena arena;
} OwnedArena;

static void destroy_owned_arena(Dependent *dependent) {
  OwnedArena *owned = (OwnedArena *)dependent;
  context_disown(dependent);
  arena_destroy(&owned->arena);
  context_resize(owned->arena.context, owned, sizeof *owned, 0);
}

Arena *arena_create(sps_context *context) {
  OwnedArena *owned = context_resize(context, NULL, 0, sizeof *owned);
  if (!owned) {
    unwind(context, SPS_NO_MEMORY);
  }
  *owned = (OwnedArena){.dependent.destroy = destroy_owned_arena, .arena.context = context};
  context_adopt(context, &owned->dependent);
  return &owned->arena;
}

void arena_dispose(Arena *arena) {
  destroy_owned_arena((void *)((char *)arena - offsetof(OwnedArena, arena)));
}

sps_status protect(sps_context *context, sps_status (*work)(void *argument), void *argument) {
  jmp_buf landing;
  jmp_buf *outer = context->landing;
  ArenaMark mark = arena_mark(&context->scratch);
  context->landing = &landing;
  if (setjmp(landing) == 0) {
    context->unwinding = work(argument);
  }
  context->landing = outer;
  arena_release(&context->scratch, mark);
  return settle_status(context, context->unwinding);
}

void unwind(sps_context *context, sps_status status) {
  context->unwinding = status;
  longjmp(*context->landing, 1);
}

sps_status worse_status(sps_status a, sps_status b) {
  static const int weight[] = {[SPS_OK] = 0,        [SPS_UNDECIDED] = 1, [SPS_ILLEGAL] = 2,
                               [SPS_BAD_INPUT] = 3, [SPS_INTERNAL] = 4,  [SPS_NO_MEMORY] = 5};
  return weight[a] >= weight[b] ? a : b;
}
