// What the numbers in barriers, waits, switches and mode writes mean.
#include "targets/amd/gfx1250/read/part.h"

static int32_t immediate(const Part *part, int32_t position, int64_t least, int64_t most) {
  const Written *written = &part->written[position];
  if (!written->is_known || written->number < least || written->number > most) {
    reject_operands(part, arena_format(part->reader->arena, "needs a number from %lld to %lld",
                                       (long long)least, (long long)most));
  }
  return (int32_t)(uint32_t)written->number;
}

static void decode_barrier(Part *part) {
  Instruction *instruction = part->instruction;
  const Operand *range = &part->written[0].range;
  if (range->count && range->first == REG_M0 && instruction->kind != KIND_BARRIER_WAIT) {
    instruction->flags |= HAS_NO_ID | IS_FENCE;
    return;
  }
  int32_t id = immediate(part, 0, INT16_MIN, UINT32_MAX);
  id = id > INT16_MAX && id <= UINT16_MAX ? id - (1 << 16) : id;
  if (id < -4 || id > LAST_NAMED_BARRIER) {
    reject_operands(part, "needs a barrier id from -4 to 16");
  }
  instruction->value = id;
  instruction->flags |= id == WORKGROUP_BARRIER || id == CLUSTER_BARRIER ? 0 : IS_FENCE;
}

static void set_wait(Instruction *instruction, Counter counter, int32_t count, int32_t most) {
  count &= most + 1;
  instruction->waits[counter] = count > most ? NO_WAIT : (uint8_t)count;
}

static void decode_wait(Part *part) {
  Instruction *instruction = part->instruction;
  uint32_t counters = instruction->counters;
  bool is_idle = instruction->special == OP_WAIT_IDLE;
  instruction->counters = 0;
  memset(instruction->waits, is_idle ? 0 : NO_WAIT, sizeof instruction->waits);
  int32_t value = is_idle ? 0 : immediate(part, 0, INT16_MIN, UINT16_MAX) & UINT16_MAX;
  int32_t used = 0x3f;
  instruction->value = value;
  if (instruction->special == OP_WAIT_ALU) {
    set_wait(instruction, VA_VDST, value >> 12, MAX_VA_VDST_WAIT);
    set_wait(instruction, VM_VSRC, value >> 2, MAX_VM_VSRC_WAIT);
    value = ~value & 0xf03; // the fields that are not modelled
    used = 0;
  } else if (counters == 1 << KMCNT) {
    set_wait(instruction, KMCNT, value, MAX_KMCNT_WAIT);
    used = 0x1f;
  } else if (!is_idle && (counters & (counters - 1))) {
    set_wait(instruction, DSCNT, value, MAX_WAIT);
    set_wait(instruction, (Counter)__builtin_ctz(counters), value >> 8, MAX_WAIT);
    used = 0x3f3f;
  } else if (!is_idle) {
    set_wait(instruction, (Counter)__builtin_ctz(counters), value, MAX_WAIT);
  }
  bool holds_count = instruction->special == OP_WAIT_ALU && !(instruction->value & 0x80);
  instruction->flags |= (value & ~used) || holds_count ? IS_FENCE : 0;
}

// depctr_va_vdst(3) depctr_vm_vsrc(0), as the number that it stands for.
void read_alu_fields(Part *part) {
  static const struct {
    const char *name;
    int32_t shift;
    int32_t most;
  } fields[] = {{"depctr_va_vdst", 12, 15}, {"depctr_vm_vsrc", 2, 7},  {"depctr_va_sdst", 9, 7},
                {"depctr_va_ssrc", 8, 1},   {"depctr_hold_cnt", 7, 1}, {"depctr_va_vcc", 1, 1},
                {"depctr_sa_sdst", 0, 1}};
  Reader *reader = part->reader;
  int64_t value = 0xff9f;
  while (!at_statement_end(reader)) {
    Span name = take_name(reader);
    size_t index = 0;
    while (!span_is(name, fields[index].name)) {
      if (++index == COUNT_OF(fields)) {
        reject_operands(part, "has no such field");
      }
    }
    expect(reader, '(');
    int64_t count = read_number(reader, 0, fields[index].most, "this count");
    value = (value & ~(fields[index].most << fields[index].shift)) | count << fields[index].shift;
    expect(reader, ')');
    (void)(accept(reader, '&') || accept(reader, ','));
  }
  part->written[part->count++] = (Written){.is_known = true, .number = value};
  reader->hash = hash_number(reader->hash, (uint64_t)value);
}

// Leaves a distance in words.
static void decode_distance(Part *part) {
  Instruction *instruction = part->instruction;
  int32_t position = instruction->kind == KIND_CALL;
  if (!part->written[position].is_known || instruction->special == OP_SET_PC) {
    return;
  }
  if (instruction->special == OP_ADD_PC) { // in bytes; a 32-bit literal has a sign
    int32_t bytes = immediate(part, 0, INT32_MIN, UINT32_MAX);
    if (bytes % 4) {
      reject_operands(part, "needs a multiple of 4");
    }
    instruction->value = bytes / 4;
  } else {
    instruction->value = (int16_t)immediate(part, position, INT16_MIN, UINT16_MAX);
  }
  instruction->flags |= HAS_OFFSET_TARGET;
  part->reader->has_offset_targets = true;
}

void decode_immediates(Part *part) {
  Instruction *instruction = part->instruction;
  Special special = instruction->special;
  if (is_barrier(instruction->kind) || special == OP_BARRIER_INIT || special == OP_BARRIER_JOIN) {
    decode_barrier(part);
  } else if (instruction->kind == KIND_WAIT) {
    decode_wait(part);
  } else if (instruction->kind == KIND_BANKS || instruction->kind == KIND_CLAUSE) {
    instruction->value = immediate(part, 0, INT16_MIN, UINT16_MAX);
    part->reader->switches_banks |= instruction->kind == KIND_BANKS;
  } else if (special == OP_SETREG || special == OP_SETREG_IMMEDIATE || special == OP_GETREG) {
    instruction->value = immediate(part, special == OP_GETREG, 0, UINT16_MAX);
    if (special == OP_SETREG_IMMEDIATE) {
      instruction->written = (uint32_t)immediate(part, 1, INT32_MIN, UINT32_MAX);
    }
  } else if (instruction->kind == KIND_BRANCH || instruction->kind == KIND_CALL) {
    decode_distance(part);
  } else if (special == OP_GET_PC) {
    part->reader->reads_pc = true;
  } else if (instruction->kind == KIND_SALU) {
    if (span_starts(part->mnemonic->name, "s_mov") && part->written[1].is_known) {
      instruction->special = OP_SET_M0;
      instruction->value = (int32_t)(uint32_t)part->written[1].number;
    }
  } else if (special == OP_NOP || special == OP_TRAP) {
    instruction->value = (int32_t)(part->written[0].number & UINT16_MAX);
  } else if (special == OP_MIXED_FORMATS && part->narrow_inputs == 3) {
    instruction->matrix_gap = NARROW_MATRIX_GAP;
    instruction->matrix_cycles = NARROW_MATRIX_CYCLES;
  }
}
