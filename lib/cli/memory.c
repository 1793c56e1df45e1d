#include "cli/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/context.h"

enum { HEAP_STEP = 32 << 20, OWN_MAPPING = 4 << 20 };

// Whole pages, so that a mapping stays in one piece and realloc can still move it without a copy.
static void prefer_huge_pages(char *start, size_t size) {
  size_t into_page = (uintptr_t)start % (size_t)getpagesize();
  (void)madvise(start - into_page, size + into_page, MADV_HUGEPAGE);
}

void prepare_heap(void) {
#if defined(M_TOP_PAD) && !defined(SPS_SANITIZE)
  (void)mallopt(M_TOP_PAD, HEAP_STEP);
  (void)mallopt(M_MMAP_THRESHOLD, OWN_MAPPING);
  char *first = calloc(1, 1);
  prefer_huge_pages(first, HEAP_STEP);
  free(first);
#endif
}

void *resize_memory(void *user, void *memory, size_t old_size, size_t new_size) {
  void *resized = libc_allocator(user, memory, old_size, new_size);
  if (resized && new_size >= OWN_MAPPING) {
    prefer_huge_pages(resized, malloc_usable_size(resized));
  }
  return resized;
}
