// The table of instruction facts against LLVM 22's description of each opcode.
#include "gfx1250/harness.h"
#include "gfx1250/llvm_opcodes.h"

typedef struct Comparison {
  sps_context *context;
  const Listing *like;
  const LlvmOpcode *opcode;
  bool *is_covered; // by mnemonic
  int32_t differences;
} Comparison;

static void differ(Comparison *comparison, const char *what) {
  print_error("%s (%s): %s\n", comparison->opcode->name, comparison->opcode->line, what);
  comparison->differences++;
}

static bool mentions(const Comparison *comparison, const char *word) {
  return strstr(comparison->opcode->line, word) != NULL;
}

// Reads that the hardware makes, or may make, and LLVM's tables leave out. More reads only order
// more.
static bool is_added_read(const Comparison *comparison, const Instruction *instruction, int32_t reg,
                          bool is_written) {
  if (reg == REG_EXEC_LO) {
    return instruction->kind == KIND_TENSOR;
  }
  return is_written && (mentions(comparison, "s_cmov") || mentions(comparison, "s_bitset") ||
                        mentions(comparison, "_d16") || mentions(comparison, "v_pk_fmac") ||
                        mentions(comparison, "v_cvt_pk_") || mentions(comparison, "v_cvt_sr_"));
}

static void compare_registers(Comparison *comparison, const Listing *listing) {
  const LlvmOpcode *opcode = comparison->opcode;
  const Instruction *instruction = listing->instructions.items;
  uint8_t ours[REGISTER_COUNT] = {0};
  uint8_t theirs[REGISTER_COUNT] = {0};
  for (const Operand *at = listing->operands.items;
       at < listing->operands.items + instruction->operand_count; at++) {
    for (int32_t reg = at->first; reg < at->first + at->count; reg++) {
      ours[reg == REG_EXEC_HI ? REG_EXEC_LO : reg] |= at->access;
    }
  }
  for (int32_t at = 0; at < opcode->read_count; at++) {
    theirs[opcode->reads[at]] |= ACCESS_READ;
  }
  for (int32_t at = 0; at < opcode->write_count; at++) {
    theirs[opcode->writes[at]] |= ACCESS_WRITE;
  }
  for (int32_t reg = 0; reg < REGISTER_COUNT && instruction->kind != KIND_VNOP; reg++) {
    bool adds_read = ours[reg] == (theirs[reg] | ACCESS_READ) &&
                     is_added_read(comparison, instruction, reg, theirs[reg] & ACCESS_WRITE);
    if (ours[reg] != theirs[reg] && !adds_read) {
      differ(comparison, arena_format(&comparison->context->scratch, "register %d: %d, not %d", reg,
                                      ours[reg], theirs[reg]));
      return;
    }
  }
}

// LLVM calls copies to and from the LDS VALU instructions, and lets prefetches and waits load and
// store.
static void compare_kind(Comparison *comparison, const Instruction *instruction) {
  const LlvmOpcode *opcode = comparison->opcode;
  Kind kind = instruction->kind;
  uint32_t flags = instruction->flags;
  bool is_copy = kind == KIND_TENSOR || (flags & IS_ASYNC);
  if ((is_valu_slot(kind) != opcode->is_valu && !is_copy) ||
      (kind == KIND_TRANS) != opcode->is_trans || is_matrix(kind) != opcode->is_matrix ||
      (opcode->is_branch && kind != KIND_BRANCH)) {
    differ(comparison, "its kind");
  }
  if (kind > KIND_TENSOR || (flags & IS_PREFETCH)) {
    return;
  }
  if (!(flags & (READS_LDS | READS_GLOBAL)) == opcode->may_load ||
      !(flags & (WRITES_LDS | WRITES_GLOBAL)) == opcode->may_store) {
    differ(comparison, "its memory access");
  }
  bool counts_on_vmem = instruction->counters & (1 << LOADCNT | 1 << STORECNT);
  bool counts_on_others = instruction->counters & (1 << DSCNT | 1 << KMCNT);
  if (!is_copy && (counts_on_vmem != opcode->counts_on_vmem ||
                   counts_on_others != opcode->counts_on_lds_or_scalar)) {
    differ(comparison, "its counters");
  }
}

// A branch needs a label, and a returning atomic says so in a modifier.
static Span as_assembly(Arena *arena, const LlvmOpcode *opcode) {
  Span line = span_trim(span_of(opcode->line));
  if (span_starts(line, "s_add_pc")) {
    return span_of("s_add_pc_i64 .L-.L\n.L:\ns_endpgm\n");
  }
  if (span_starts(line, "s_branch") || span_starts(line, "s_cbranch")) {
    Span mnemonic = span_cut(&line, ' ');
    return span_of(arena_format(arena, "%.*s .L\n.L:\ns_endpgm\n", SPAN_ARGS(mnemonic)));
  }
  bool returns =
      strstr(opcode->name, "_ATOMIC_") && strstr(opcode->name, "_RTN") && *opcode->name != 'D';
  return span_of(
      arena_format(arena, "%s%s\ns_endpgm\n", opcode->line, returns ? " th:TH_ATOMIC_RETURN" : ""));
}

static void cover(Comparison *comparison, Span text) {
  const char *second = span_find(text, ":: ");
  text = second ? span_between(second + 3, span_end(text)) : text;
  int32_t mnemonic = find_mnemonic(comparison->like->mnemonics, span_cut(&text, ' '));
  if (second && mnemonic != SPS_NONE) {
    comparison->is_covered[mnemonic] = true;
  }
}

static sps_status compare(void *argument) {
  Comparison *comparison = argument;
  Arena *arena = &comparison->context->scratch;
  const Listing *listing =
      read_span(arena, as_assembly(arena, comparison->opcode), comparison->like);
  const Instruction *instruction = listing->instructions.items;
  if (instruction->kind != KIND_UNKNOWN) {
    comparison->is_covered[instruction->mnemonic] = true;
    cover(comparison, listing->text);
    if (instruction->special != OP_ADD_PC) {
      compare_registers(comparison, listing);
    }
    compare_kind(comparison, instruction);
  }
  return SPS_OK;
}

static void visit(void *user, const LlvmOpcode *opcode) {
  Comparison *comparison = user;
  comparison->opcode = opcode;
  if (strstr(opcode->name, "_pad_s_nop") == NULL &&
      protect(comparison->context, compare, comparison) != SPS_OK) {
    differ(comparison, sps_diagnostics_text(comparison->context));
    sps_drop_diagnostics(comparison->context, 0);
  }
}

TEST(every_row_agrees_with_llvm) {
  Arena *arena = arena_create(context);
  Comparison comparison = {context, read_span(arena, span_of("s_endpgm\n"), NULL),
                           .is_covered = ZERO_ARRAY(arena, bool, INT16_MAX)};
  visit_llvm_opcodes(visit, &comparison);
  const Mnemonic *mnemonic = NULL;
  int32_t count = 0;
  for (; (mnemonic = get_mnemonic(comparison.like->mnemonics, count)) != NULL; count++) {
    if (!comparison.is_covered[count]) {
      print_error("LLVM has no %.*s\n", SPAN_ARGS(mnemonic->name));
      comparison.differences++;
    }
  }
  print_message("%d mnemonics\n", count);
  assert_int_equal(comparison.differences, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_agrees_with_llvm)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
