// Makes fences of the instructions that belong to a neighbour, or to a place in the code.
#include "targets/amd/gfx1250/read/reader.h"

enum { LONGEST_GROUP = 8 };

static void pin(const Listing *listing, int32_t first, int32_t last, uint32_t glue) {
  for (int32_t index = first; index <= last; index++) {
    listing->instructions.items[index].flags |= IS_FENCE | (index > first ? glue : 0);
  }
}

// Mode writes, and v_nop beside a dummy prefetch.
static void pin_entry(const Listing *listing, int32_t first) {
  const Instruction *instructions = listing->instructions.items;
  int32_t end = MIN(first + 2 * LONGEST_GROUP, listing->instructions.count);
  for (int32_t index = first + 1; index < end && instructions[index].kind != KIND_END; index++) {
    const Instruction *a = &instructions[index - 1];
    const Instruction *b = &instructions[index];
    if ((a->kind == KIND_VNOP && (b->flags & IS_PREFETCH)) ||
        (b->kind == KIND_VNOP && (a->flags & IS_PREFETCH))) {
      pin(listing, first, index, 0);
      return;
    }
  }
}

// The adds after s_get_pc name a symbol, relative to their own place.
static void pin_distances(const Reader *reader) {
  const Listing *listing = reader->listing;
  const Instruction *instructions = listing->instructions.items;
  const Reference *reference = reader->references.items;
  int32_t left = reader->references.count;
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    if (instructions[index].special != OP_GET_PC) {
      continue;
    }
    int32_t last = index;
    for (; left > 0 && reference->instruction <= index + LONGEST_GROUP; reference++, left--) {
      if (instructions[reference->instruction].kind == KIND_SALU) {
        last = MAX(last, reference->instruction);
      }
    }
    while (last + 1 < listing->instructions.count && last < index + LONGEST_GROUP &&
           instructions[last + 1].kind == KIND_SALU && (instructions[last + 1].flags & READS_SCC)) {
      last++;
    }
    pin(listing, index, last, IS_GLUED);
  }
}

// Raw words may be the start of an instruction, whose other words a disassembler has taken for the
// next, and so on. Only a label is sure to be in step again.
static void pin_raw_words(const Reader *reader, const Block *block) {
  Instruction *instructions = reader->listing->instructions.items;
  int32_t last = block->first + block->count - 1;
  bool is_pinned = false;
  for (int32_t index = block->first; index <= last; index++) {
    Instruction *unknown = &instructions[index];
    if (unknown->kind != KIND_UNKNOWN) {
      continue;
    }
    if (unknown->value) {
      freeze(reader, unknown, "this line is not understood, and may hold a branch");
    }
    if (unknown->special == OP_RAW_WORDS && !is_pinned) {
      pin(reader->listing, index, last, IS_GLUED);
      is_pinned = true;
    }
  }
}

// Pins from the wait for `counter` to be 0, if one is among the bookkeeping on that side.
static void pin_wait(const Listing *listing, int32_t index, int32_t step, Counter counter) {
  const Instruction *instructions = listing->instructions.items;
  for (int32_t at = index + step;
       at >= 0 && at < listing->instructions.count && instructions[at].kind >= KIND_WAIT;
       at += step) {
    if (instructions[at].kind == KIND_WAIT && instructions[at].waits[counter] == 0) {
      pin(listing, MIN(at, index), MAX(at, index), 0);
      return;
    }
  }
}

static void pin_nops(const Listing *listing, int32_t index) {
  const Instruction *instructions = listing->instructions.items;
  for (int32_t at = index - 1; at >= 0 && instructions[at].kind >= KIND_WAIT; at--) {
    if (instructions[at].kind == KIND_VNOP) {
      pin(listing, at, at, 0);
    }
  }
}

static void pin_neighbours(const Listing *listing, int32_t index) {
  const Instruction *instruction = &listing->instructions.items[index];
  bool is_scalar_prefetch = instruction->kind == KIND_CONTROL && (instruction->flags & IS_PREFETCH);
  if ((instruction->flags & (IS_ATOMIC | IS_COHERENT)) || is_scalar_prefetch ||
      instruction->special == OP_SLEEP) {
    pin_wait(listing, index, -1, XCNT);
  }
  if (instruction->special == OP_ASYNC_ARRIVE) {
    pin_wait(listing, index, -1, VM_VSRC);
    pin_wait(listing, index, 1, VM_VSRC);
  } else if (writes_hwreg(instruction, HWREG_MODE)) {
    pin_nops(listing, index);
  } else if (instruction->kind == KIND_END && index > 0 && instruction[-1].special == OP_SENDMSG) {
    pin(listing, index - 1, index, IS_GLUED);
  }
}

void pin_groups(Reader *reader) {
  const Listing *listing = reader->listing;
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    const Block *block = &listing->blocks.items[index];
    if (block->function == SPS_NONE) {
      pin(listing, block->first, block->first + block->count - 1, 0);
      continue;
    }
    if (block->is_entry) {
      pin_entry(listing, block->first);
    }
    if (reader->has_unknown) {
      pin_raw_words(reader, block);
    }
  }
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    if (instruction->special || (instruction->flags & (IS_ATOMIC | IS_COHERENT | IS_FENCE))) {
      pin_neighbours(listing, index);
    }
  }
  if (reader->reads_pc) {
    pin_distances(reader);
  }
  if (listing->freeze.reason) {
    pin(listing, 0, listing->instructions.count - 1, IS_GLUED);
  }
}
