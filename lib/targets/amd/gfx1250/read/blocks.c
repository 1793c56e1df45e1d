// Branch targets and blocks. `value` links a label's holder, a branch and a call to their symbol:
// it is the symbol's number plus one.
#include "support/bisect.h"
#include "targets/amd/gfx1250/read/reader.h"

const Rule UNKNOWN_TARGET = {"unknown-target", "name the target with a label"};

static Symbol *symbol_of(const Reader *reader, const Instruction *instruction) {
  return instruction->value ? &reader->symbols.items[instruction->value - 1] : NULL;
}

void give_up_at(const Reader *reader, const Instruction *branch) {
  report_error(reader->context, &UNKNOWN_TARGET, place_of(reader->listing, branch),
               "cannot tell where %s",
               branch->kind == KIND_DIRECTIVE ? "the code before this change of section goes on"
                                              : "this branch leads");
  unwind(reader->context, SPS_UNDECIDED);
}

// s_add_pc counts from the next instruction, and its own literal lies just before that.
static bool names_its_target(const Reader *reader, const Reference *reference) {
  const Value *value = &reference->value;
  if (reader->listing->instructions.items[reference->instruction].special != OP_ADD_PC) {
    return value->is_plain;
  }
  int32_t base = value->base.length ? table_get(&reader->symbol_numbers, value->base) : SPS_NONE;
  return value->is_sum && value->addend == 0 && base != SPS_NONE &&
         reader->symbols.items[base].label == reference->instruction + 1;
}

static void link_reference(const Reader *reader, const Reference *reference) {
  Instruction *user = &reader->listing->instructions.items[reference->instruction];
  Symbol *symbol = &reader->symbols.items[reference->symbol];
  bool branches = user->kind == KIND_BRANCH && user->special != OP_SET_PC;
  if (branches && symbol->label == SPS_NONE) {
    reject(reader->context, &TRUNCATED_ASSEMBLY, place_of(reader->listing, user),
           "there is no label `%.*s`", SPAN_ARGS(symbol->name));
  }
  if (branches || user->kind == KIND_CALL) {
    if (!names_its_target(reader, reference)) {
      give_up_at(reader, user);
    }
    user->value = reference->symbol + 1;
  }
  *(branches ? &symbol->is_target : &symbol->is_taken) = true;
}

static bool starts_block(const Reader *reader, const Instruction *instruction, bool after_code) {
  const Symbol *label = instruction->kind == KIND_DIRECTIVE ? symbol_of(reader, instruction) : NULL;
  return label && (label->is_target || label->is_taken || label->is_function || !after_code);
}

static bool ends_block(const Instruction *instruction) {
  return (instruction->kind >= KIND_BRANCH && instruction->kind <= KIND_END) ||
         instruction->special == OP_FUNCTION_END;
}

static bool falls_through(const Instruction *last) {
  return !ends_block(last) || last->kind == KIND_CALL || (last->flags & IS_CONDITIONAL);
}

static void cut_blocks(const Reader *reader) {
  Listing *listing = reader->listing;
  bool is_open = false;
  bool after_code = false; // the last instruction falls through to here
  for (int32_t index = 0; index < listing->instructions.count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    bool is_labelled = starts_block(reader, instruction, after_code);
    if (!is_open || is_labelled) {
      Span label = is_labelled ? symbol_of(reader, instruction)->name : (Span){0};
      VEC_PUSH(reader->arena, &listing->blocks,
               (Block){label, index, 0, SPS_NONE, SPS_NONE, SPS_NONE, SPS_NONE, false});
    }
    VEC_LAST(&listing->blocks).count++;
    is_open = !ends_block(instruction);
    if (instruction->special == OP_NEW_SECTION && after_code) {
      give_up_at(reader, instruction);
    }
    if (instruction->kind != KIND_DIRECTIVE || !is_open) {
      bool may_be_padding = instruction->kind == KIND_UNKNOWN || instruction->special == OP_NOP;
      after_code = falls_through(instruction) && (after_code || !may_be_padding);
    }
  }
}

const Symbol *label_of(const Reader *reader, const Block *block) {
  return block->label.length ? symbol_of(reader, &reader->listing->instructions.items[block->first])
                             : NULL;
}

int32_t block_named(const Reader *reader, const Symbol *label) {
  const Listing *listing = reader->listing;
  if (label->label == SPS_NONE || !listing->instructions.items[label->label].value) {
    return SPS_NONE;
  }
  return FIRST_AT_LEAST(Block, first, listing->blocks.items, listing->blocks.count, label->label);
}

// Where an s_set_pc leads is found with the graph.
static void link_blocks(const Reader *reader) {
  Listing *listing = reader->listing;
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    Block *block = &listing->blocks.items[index];
    const Instruction *last = last_of(listing, block);
    if (falls_through(last) && index + 1 < listing->blocks.count) {
      const Symbol *next = label_of(reader, block + 1);
      block->next = next && next->is_kernel ? SPS_NONE : index + 1;
    }
    if (last->kind == KIND_BRANCH && last->special != OP_SET_PC) {
      block->target = last->value ? block_named(reader, symbol_of(reader, last)) : SPS_NONE;
      if (block->target == SPS_NONE) {
        give_up_at(reader, last);
      }
    } else if (last->kind == KIND_CALL && last->value) {
      block->callee = block_named(reader, symbol_of(reader, last));
    }
  }
}

void find_blocks(Reader *reader) {
  for (int32_t index = 0; index < reader->references.count; index++) {
    link_reference(reader, &reader->references.items[index]);
  }
  cut_blocks(reader);
  link_blocks(reader);
}
