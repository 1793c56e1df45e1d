// Carries the banks and the modes along every path, and adds its bank to each VGPR operand.
#include "targets/amd/gfx1250/read/reader.h"
#include "targets/amd/gfx1250/worklist.h"

static const Rule UNKNOWN_BANK = {"unknown-bank", "put s_set_vgpr_msb after the label"};

enum { ALL_COUNTERS = (1 << COUNTER_COUNT) - 1, REPLAY_MODE_BIT = 25, BANKS_SHIFT = 12 };

typedef struct Modes {
  uint32_t flags;        // IN_EXPERT_MODE and IN_MULTI_GROUP_MODE, if on some path
  uint16_t foreign;      // counters that may hold an operation of unknown code
  uint8_t banks;         // 0 where unknown
  uint8_t unknown_banks; // the bits on which paths disagree
  uint8_t padding;       // slots that may still be there for an instruction's sake
  bool is_reached;
} Modes;

static void write_field(Modes *modes, const Instruction *setreg, int32_t bit, uint32_t flag) {
  int32_t offset = setreg->value >> 6 & 31;
  int32_t size = (setreg->value >> 11 & 31) + 1;
  if (bit >= offset && bit < offset + size) {
    bool on = setreg->special == OP_SETREG || (setreg->written >> (bit - offset) & 1);
    modes->flags = (modes->flags & ~(flag | IN_ASSUMED_MODE)) | (on ? flag : 0);
  }
}

static void write_mode(Modes *modes, const Instruction *setreg) {
  write_field(modes, setreg, REPLAY_MODE_BIT, IN_MULTI_GROUP_MODE);
  int32_t offset = setreg->value >> 6 & 31;
  if (setreg->special == OP_SETREG_IMMEDIATE) {
    uint8_t bits = (uint8_t)(setreg->written >> BANKS_SHIFT); // here dst comes first
    modes->banks = (uint8_t)(bits >> 2 | bits << 6);
    modes->unknown_banks = 0;
  } else if (offset < BANKS_SHIFT + 8 && offset + (setreg->value >> 11 & 31) >= BANKS_SHIFT) {
    modes->banks = 0;
    modes->unknown_banks = UINT8_MAX;
  }
}

static void pass_setreg(Modes *modes, const Instruction *instruction) {
  if (writes_hwreg(instruction, HWREG_MODE)) {
    write_mode(modes, instruction);
  } else if (writes_hwreg(instruction, HWREG_SCHED_MODE)) {
    write_field(modes, instruction, 1, IN_EXPERT_MODE);
  }
}

// Outside expert mode, s_wait_alu is there for a reason that is not modelled.
static void pass_wait(Modes *modes, Instruction *wait) {
  wait->flags |= wait->special == OP_WAIT_ALU && !(modes->flags & IN_EXPERT_MODE) ? IS_FENCE : 0;
  for (int32_t counter = 0; counter < COUNTER_COUNT; counter++) {
    if ((modes->foreign >> counter & 1) && wait->waits[counter] != NO_WAIT) {
      wait->flags |= IS_FENCE;
      modes->foreign &= (uint16_t)~((wait->waits[counter] == 0) << counter);
    }
  }
}

static void pass_rare(Modes *modes, Instruction *instruction) {
  if (modes->padding && is_valu_slot(instruction->kind)) {
    instruction->flags |= IS_FENCE;
    modes->padding--;
  }
  if (instruction->flags & IS_OPAQUE) {
    bool is_valu = instruction->kind == KIND_UNKNOWN && instruction->value;
    modes->foreign |= is_valu ? 1 << VA_VDST : ALL_COUNTERS;
    modes->padding = is_valu ? LONGEST_GAP : modes->padding;
  } else if (instruction->special == OP_PERM_PK16) {
    instruction->flags |= IS_FENCE;
    modes->padding = MAX(modes->padding, 1);
  } else if (instruction->kind == KIND_WAIT) {
    pass_wait(modes, instruction);
  } else {
    pass_setreg(modes, instruction);
  }
}

static void require_banks(const Reader *reader, const Modes *modes, Instruction *instruction) {
  instruction->flags |= IS_FENCE;
  if (instruction->kind != KIND_UNKNOWN && (instruction->banks_used & modes->unknown_banks)) {
    report_error(reader->context, &UNKNOWN_BANK, place_of(reader->listing, instruction),
                 "the bank of an operand depends on the path that leads here");
    unwind(reader->context, SPS_UNDECIDED);
  }
}

static Modes pass_block(const Reader *reader, const Block *block, Modes modes) {
  Instruction *instruction = &reader->listing->instructions.items[block->first];
  for (const Instruction *end = instruction + block->count; instruction < end; instruction++) {
    instruction->flags |= modes.flags;
    instruction->banks = modes.banks;
    if (modes.unknown_banks) {
      require_banks(reader, &modes, instruction);
    }
    if (instruction->kind == KIND_BANKS) {
      modes.banks = (uint8_t)instruction->value;
      modes.unknown_banks = 0;
    } else if (instruction->special || modes.padding || modes.foreign ||
               (instruction->flags & IS_OPAQUE)) {
      pass_rare(&modes, instruction);
    }
    instruction->banks_after = modes.banks;
  }
  return modes;
}

static bool merge(Modes *into, Modes from) {
  Modes old = *into;
  if (old.is_reached) {
    from.unknown_banks |= old.unknown_banks | (old.banks ^ from.banks);
    from.banks &= (uint8_t)~from.unknown_banks;
    from.flags |= old.flags;
    from.foreign |= old.foreign;
    from.padding = MAX(from.padding, old.padding);
  }
  *into = from;
  return !old.is_reached || from.unknown_banks != old.unknown_banks || from.flags != old.flags ||
         from.foreign != old.foreign || from.padding != old.padding;
}

// The mode that an instruction sets, or without which it would be of no use.
static uint32_t mode_suggested(const Instruction *instruction) {
  Modes modes = {0};
  if (instruction->kind != KIND_WAIT) {
    pass_setreg(&modes, instruction);
    return modes.flags;
  }
  if (instruction->flags & IS_FENCE) {
    return 0;
  }
  const uint8_t *waits = instruction->waits;
  if (waits[VA_VDST] != NO_WAIT || (waits[VM_VSRC] != NO_WAIT && waits[VM_VSRC] > 0)) {
    return IN_EXPERT_MODE;
  }
  return waits[XCNT] != NO_WAIT && instruction[1].kind < KIND_SMEM ? IN_MULTI_GROUP_MODE : 0;
}

static uint32_t assume_modes(const Listing *listing) {
  uint32_t flags = IN_ASSUMED_MODE;
  for (int32_t index = 0; index + 1 < listing->instructions.count; index++) {
    flags |= mode_suggested(&listing->instructions.items[index]);
  }
  return flags;
}

static bool starts_with_wait(const Listing *listing, int32_t entry) {
  int32_t index = listing->blocks.items[entry].first;
  while (index + 1 < listing->instructions.count &&
         listing->instructions.items[index].kind == KIND_DIRECTIVE) {
    index++;
  }
  return listing->instructions.items[index].kind == KIND_WAIT;
}

// Code that returns, runs off the end or starts with a wait was entered from other code, with
// operations in flight. Compilers set the replay mode in kernels alone, and count on it in what
// they call.
static Modes *modes_at_entries(const Reader *reader) {
  Listing *listing = reader->listing;
  Modes *modes = ZERO_ARRAY(reader->arena, Modes, listing->blocks.count);
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    const Block *block = &listing->blocks.items[index];
    modes[index].is_reached |= block->is_entry;
    bool returns = block->function != SPS_NONE && leads_elsewhere(listing, block);
    if (returns || (block->is_entry && starts_with_wait(listing, index))) {
      const Function *function = &listing->functions.items[block->function];
      int32_t symbol = table_get(&reader->symbol_numbers, function->name);
      bool is_declared = symbol != SPS_NONE && reader->symbols.items[symbol].is_function;
      if (!listing->assumed_modes) {
        listing->assumed_modes = assume_modes(listing);
      }
      modes[function->entry].foreign = ALL_COUNTERS;
      modes[function->entry].flags =
          is_declared && returns ? IN_MULTI_GROUP_MODE : listing->assumed_modes;
    }
  }
  return modes;
}

static void add_banks(const Reader *reader, const Block *block) {
  Listing *listing = reader->listing;
  for (int32_t index = block->first; index < block->first + block->count; index++) {
    const Instruction *instruction = &listing->instructions.items[index];
    listing->unknown_count += instruction->kind == KIND_UNKNOWN && block->function != SPS_NONE;
    if (!(instruction->banks & instruction->banks_used)) {
      continue;
    }
    Operand *operand = &listing->operands.items[instruction->operands];
    for (const Operand *end = operand + instruction->operand_count; operand < end; operand++) {
      operand->first += (uint16_t)((instruction->banks >> (2 * operand->field) & 3) * BANK_SIZE);
      if (operand->field != FIELD_NONE && operand->first + operand->count > VGPR_COUNT) {
        reject(reader->context, &BAD_ASSEMBLY, place_of(listing, instruction),
               "this range runs past the last VGPR");
      }
    }
  }
}

void resolve_modes(Reader *reader) {
  Listing *listing = reader->listing;
  Modes *modes = modes_at_entries(reader);
  Worklist work = start_at_entries(reader->arena, listing);
  for (int32_t index = 0; (index = next_block(&work)) != SPS_NONE;) {
    const Block *block = &listing->blocks.items[index];
    Modes after = pass_block(reader, block, modes[index]);
    if (block->next != SPS_NONE && merge(&modes[block->next], after)) {
      revisit(&work, block->next);
    }
    if (block->target != SPS_NONE && merge(&modes[block->target], after)) {
      revisit(&work, block->target);
    }
  }
  for (int32_t index = 0; index < listing->blocks.count; index++) {
    add_banks(reader, &listing->blocks.items[index]);
  }
}
