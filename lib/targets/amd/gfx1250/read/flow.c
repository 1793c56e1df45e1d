// Branch targets, blocks and functions. Until this pass ends, `value` links a label's holder and a
// branch to their symbol: it is the symbol's number plus one.
#include "targets/amd/gfx1250/read/reader.h"

enum { LONGEST_FAR_BRANCH = 16 };

static Symbol *symbol_of(const Reader *reader, const Instruction *instruction) {
  bool links = instruction->kind == KIND_DIRECTIVE || instruction->kind == KIND_BRANCH;
  return links && instruction->value ? &reader->symbols.items[instruction->value - 1] : NULL;
}

_Noreturn static void give_up(const Reader *reader, const Instruction *branch) {
  report_error(reader->context, &UNKNOWN_TARGET, place_of(reader->listing, branch),
               "cannot tell where this branch leads");
  unwind(reader->context, SPS_UNDECIDED);
}

// s_get_pc, adds that name a label, then s_set_pc of the same registers. Links each such s_set_pc.
static bool link_far_branches(const Reader *reader, const Reference *reference) {
  const Listing *listing = reader->listing;
  Instruction *instructions = listing->instructions.items;
  int32_t start = reference->instruction;
  while (start > MAX(reference->instruction - LONGEST_FAR_BRANCH, 0) &&
         instructions[start].special != OP_GET_PC) {
    start--;
  }
  if (instructions[start].special != OP_GET_PC || !instructions[start].operand_count) {
    return false;
  }
  bool linked = false;
  int32_t pending = 1; // a branch on the distance's sign means one more s_set_pc
  int32_t end = MIN(reference->instruction + LONGEST_FAR_BRANCH, listing->instructions.count);
  for (int32_t at = reference->instruction + 1; at < end && pending > 0; at++) {
    Instruction *jump = &instructions[at];
    if (jump->special == OP_GET_PC || jump->kind == KIND_CALL || jump->kind == KIND_END) {
      break;
    }
    if (jump->special == OP_SET_PC && jump->operand_count && !jump->value &&
        operands_of(listing, jump)->first == operands_of(listing, &instructions[start])->first) {
      jump->value = reference->symbol + 1;
      linked = true;
    }
    if (jump->kind == KIND_BRANCH) {
      pending += jump->flags & IS_CONDITIONAL ? 1 : -1;
    }
  }
  return linked;
}

static void link_reference(const Reader *reader, const Reference *reference) {
  Instruction *user = &reader->listing->instructions.items[reference->instruction];
  Symbol *symbol = &reader->symbols.items[reference->symbol];
  if (user->kind == KIND_BRANCH && user->special != OP_SET_PC) {
    if (symbol->label == SPS_NONE) {
      reject(reader->context, &TRUNCATED_ASSEMBLY, place_of(reader->listing, user),
             "there is no label `%.*s`", SPAN_ARGS(symbol->name));
    }
    if (!reference->is_plain && user->special != OP_ADD_PC) {
      give_up(reader, user);
    }
    user->value = reference->symbol + 1;
    symbol->is_target = true;
  } else if (symbol->label != SPS_NONE && !symbol->is_function) {
    *(link_far_branches(reader, reference) ? &symbol->is_target : &symbol->is_taken) = true;
  }
}

static bool starts_block(const Reader *reader, const Instruction *instruction, bool after_code) {
  const Symbol *label = instruction->kind == KIND_DIRECTIVE ? symbol_of(reader, instruction) : NULL;
  return label && (label->is_target || label->is_taken || label->is_function || !after_code);
}

static bool ends_block(const Instruction *instruction) {
  return instruction->kind == KIND_BRANCH || instruction->kind == KIND_END;
}

static bool falls_through(const Instruction *last) {
  return !ends_block(last) || (last->flags & IS_CONDITIONAL);
}

// Gives each symbol's block.
static int32_t *cut_blocks(const Reader *reader) {
  Listing *listing = reader->listing;
  int32_t *blocks = NONE_ARRAY(reader->arena, int32_t, reader->symbols.count);
  bool is_open = false;
  bool after_code = false; // the last instruction falls through to here
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    bool is_labelled = starts_block(reader, instruction, after_code);
    if (!is_open || is_labelled) {
      Span label = is_labelled ? symbol_of(reader, instruction)->name : (Span){0};
      if (is_labelled) {
        blocks[instruction->value - 1] = listing->blocks.count;
      }
      VEC_PUSH(reader->arena, &listing->blocks,
               (Block){label, index, 0, SPS_NONE, SPS_NONE, SPS_NONE, false});
    }
    VEC_LAST(&listing->blocks).count++;
    is_open = !ends_block(instruction);
    if (instruction->kind != KIND_DIRECTIVE) {
      bool may_be_padding = instruction->kind == KIND_UNKNOWN || instruction->special == OP_NOP;
      after_code = falls_through(instruction) && (after_code || !may_be_padding);
    }
  }
  return blocks;
}

static const Symbol *label_of(const Reader *reader, const Block *block) {
  return block->label.length ? symbol_of(reader, &reader->listing->instructions.items[block->first])
                             : NULL;
}

static void link_blocks(const Reader *reader, const int32_t *symbol_blocks) {
  Listing *listing = reader->listing;
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    Block *block = &listing->blocks.items[index];
    Instruction *last = &listing->instructions.items[block->first + block->count - 1];
    if (falls_through(last) && index + 1 < listing->blocks.count) {
      const Symbol *next = label_of(reader, block + 1);
      block->next = next && next->is_function ? SPS_NONE : index + 1;
    }
    if (last->kind != KIND_BRANCH) {
      continue;
    }
    block->target = last->value ? symbol_blocks[last->value - 1] : SPS_NONE;
    if (block->target == SPS_NONE && last->special != OP_SET_PC) {
      give_up(reader, last);
    }
    last->flags |= block->target == SPS_NONE ? IS_OPAQUE : 0;
  }
}

static void add_function(const Reader *reader, int32_t entry, IntVec *stack) {
  Listing *listing = reader->listing;
  Block *blocks = listing->blocks.items;
  blocks[entry].is_entry = true;
  VEC_PUSH(reader->arena, stack, entry);
  while (stack->count) {
    int32_t index = VEC_POP(stack);
    if (index != SPS_NONE && blocks[index].function == SPS_NONE) {
      blocks[index].function = listing->functions.count;
      VEC_PUSH(reader->arena, stack, blocks[index].next);
      VEC_PUSH(reader->arena, stack, blocks[index].target);
    }
  }
  VEC_PUSH(reader->arena, &listing->functions, (Function){blocks[entry].label, entry});
}

static bool holds_code(const Listing *listing, const Block *block) {
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    if (listing->instructions.items[index].mnemonic != SPS_NONE) {
      return true;
    }
  }
  return false;
}

// Whether code may come to a label from outside the file, though nothing declares it a function.
static bool may_be_entry(Span name) {
  bool is_dump_label = name.length > 1 && name.start[0] == 'L' && is_digit(name.start[1]);
  return name.length && !is_dump_label && !span_starts(name, ".L") && !span_starts(name, "label_");
}

static void find_functions(const Reader *reader) {
  const Listing *listing = reader->listing;
  IntVec stack = {0};
  int32_t named = SPS_NONE; // the first of the labels that lead to this block
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    const Block *block = &listing->blocks.items[index];
    const Symbol *label = label_of(reader, block);
    if (named == SPS_NONE && (may_be_entry(block->label) || (label && label->is_taken))) {
      named = index;
    }
    if (label && (label->is_function || (label->is_taken && block->function != SPS_NONE))) {
      add_function(reader, index, &stack);
    } else if (!holds_code(listing, block)) {
      named = block->next == SPS_NONE ? SPS_NONE : named;
      continue;
    } else if (block->function == SPS_NONE && (named != SPS_NONE || !listing->functions.count)) {
      add_function(reader, named == SPS_NONE ? index : named, &stack);
    }
    named = SPS_NONE;
  }
}

// A declared function ends with a branch, s_endpgm or at least a directive.
static void require_whole(const Reader *reader) {
  const Listing *listing = reader->listing;
  if (!listing->functions.count) {
    reject(reader->context, &BAD_ASSEMBLY, (sps_place){listing->source->path, 1, 1},
           "the file holds no gfx1250 instruction");
  }
  const Block *block = &VEC_LAST(&listing->blocks);
  const Instruction *last = last_of(listing, block);
  if (block->function == SPS_NONE || !falls_through(last)) {
    return;
  }
  const Block *entry = &listing->blocks.items[listing->functions.items[block->function].entry];
  bool is_declared = entry->label.length && label_of(reader, entry)->is_function;
  bool is_closed = last->kind == KIND_DIRECTIVE &&
                   span_find(span_between(listing->instructions.items[block->first].text.start,
                                          span_end(listing->text)),
                             ".size");
  bool is_cut = last->kind == KIND_UNKNOWN && !span_ends(listing->source->text, "\n");
  if ((is_declared && !is_closed) || is_cut) {
    reject(reader->context, &TRUNCATED_ASSEMBLY, place_of(listing, last),
           "the file ends in the middle of a function");
  }
}

void find_blocks(Reader *reader) {
  for (int32_t index = 0; index < reader->references.count; index++) {
    link_reference(reader, &reader->references.items[index]);
  }
  link_blocks(reader, cut_blocks(reader));
  find_functions(reader);
  require_whole(reader);
}
