// The reader: banks against llc's own comments, old names, expressions and limits.
#include "gfx1250/harness.h"

static const Instruction *first_real(const Listing *listing) {
  const Instruction *instruction = listing->instructions.items;
  while (instruction->kind == KIND_DIRECTIVE) {
    instruction++;
  }
  return instruction;
}

static bool starts_an_operand(const Listing *listing, const Instruction *instruction, long reg) {
  for (int32_t at = 0; at < instruction->operand_count; at++) {
    if (operands_of(listing, instruction)[at].first == reg) {
      return true;
    }
  }
  return false;
}

// llc writes /*v258*/ after each operand outside bank 0.
static void compare_banks(sps_context *context, const char *name, Span text) {
  const Listing *listing = read_span(&context->scratch, text, NULL);
  size_t length = listing->tail.length;
  for (const Instruction *at = listing->instructions.items; at <= &VEC_LAST(&listing->instructions);
       at++) {
    int32_t unexplained = 0;
    for (int32_t operand = 0; operand < at->operand_count; operand++) {
      uint16_t first = operands_of(listing, at)[operand].first;
      unexplained += first >= BANK_SIZE && first < VGPR_COUNT;
    }
    Span line = own_line(at);
    for (const char *mark = NULL; (mark = span_find(line, "/*v")) != NULL; unexplained--) {
      if (!starts_an_operand(listing, at, strtol(mark + 3 + (mark[3] == '['), NULL, 10))) {
        fail_msg("%s:%u", name, at->line);
      }
      line = span_between(mark + 1, span_end(line));
    }
    assert_int_equal(unexplained, 0);
    length += at->text.length;
  }
  assert_int_equal(length, text.length);
  assert_int_equal(listing->unknown_count, 0);
}

TEST(banks_agree_with_the_corpus_comments) { for_each_corpus_file(context, "*.s", compare_banks); }

TEST(old_names_lead_to_new_ones) {
  static const char *const pairs[][2] = {{"s_add_u32", "s_add_co_u32"},
                                         {"s_subb_u32", "s_sub_co_ci_u32"},
                                         {"s_andn2_b32", "s_and_not1_b32"},
                                         {"s_setpc_b64", "s_set_pc_i64"},
                                         {"ds_read2st64_b64", "ds_load_2addr_stride64_b64"},
                                         {"v_add_u32", "v_add_nc_u32"},
                                         {"v_pk_max_f16", "v_pk_max_num_f16"},
                                         {"s_load_dwordx16", "s_load_b512"},
                                         {"buffer_store_dwordx3", "buffer_store_b96"},
                                         {"buffer_store_short", "buffer_store_b16"}};
  const Mnemonics *mnemonics = list_mnemonics(&context->scratch);
  for (size_t at = 0; at < COUNT_OF(pairs); at++) {
    const Mnemonic *mnemonic =
        get_mnemonic(mnemonics, find_mnemonic(mnemonics, span_of(pairs[at][0])));
    assert_true(mnemonic && span_is(mnemonic->name, pairs[at][1]));
  }
}

TEST(expressions_follow_the_assembler) {
  static const struct {
    const char *text;
    int32_t value;
  } cases[] = {{"1+2*3", 7},  {"1|2+4", 7},   {"8-2-1", 5},      {"-(1==1)", 1},
               {"010", 8},    {"0b101", 5},   {"1<<2+1", 5},     {"~-4", 3},
               {"17/5%2", 1}, {"late*2", 10}, {"!0 + (2>3)", 1}, {"1 /* one */ + 1", 2},
               {"twice", 2}};
  for (size_t at = 0; at < COUNT_OF(cases); at++) {
    const char *text = arena_format(&context->scratch,
                                    ".set late, later+1\nlater = 4\n.set twice, 1\n"
                                    ".set twice, twice+1\nv_mov_b32 v[%s], 0\n",
                                    cases[at].text);
    const Listing *listing = read_span(&context->scratch, span_of(text), NULL);
    assert_int_equal(operands_of(listing, first_real(listing))->first, cases[at].value);
  }
}

TEST(spellings_have_one_signature) {
  const char *text = "v_add_nc_u32_e32 v1, 0x10, v2\nV_ADD_U32 v[0+1] 16 v[2:2] // same\n"
                     "v_add_nc_u32 v1, 17, v2\nv_add_nc_u32 v1, v2, 16\n"
                     "v_add_nc_u32 v1, 16, v2 clamp\nv_add_nc_u32 v1, -16, v2\n"
                     "v_add_f32 v1, -v2, v3\nv_add_f32 v1, v2, -v3\nv_add_f32 v1, -|v2|, v3\n"
                     "v_add_f16 v1, v2.h, v3\nv_add_f16 v1, v2, v3.h\n";
  const Listing *listing = read_span(&context->scratch, span_of(text), NULL);
  const Instruction *instructions = listing->instructions.items;
  assert_int_equal(instructions[0].signature, instructions[1].signature);
  for (int32_t one = 1; one < listing->instructions.count; one++) {
    for (int32_t other = 1; other < one; other++) {
      assert_int_not_equal(instructions[one].signature, instructions[other].signature);
    }
  }
}

// The words are llvm-mc's for the text, less the bits that AMD's assembler leaves out.
TEST(raw_words_mean_what_their_text_does) {
  static const char *const pairs[] = {
      "v_pk_fma_f32 v[2:3], s[80:81], v[2:3], v[92:93]\n.long 0xcc1f4402, 0x9d720450\n",
      "tensor_store_from_lds s[4:7], s[8:15], s[16:19], s[20:23] scope:SCOPE_SE\n"
      ".long 0xd0314000, 0x00040000, 0x14100804\n",
      "tensor_load_to_lds s[4:7], s[8:15] th:TH_LOAD_LU\n.long 0xd0310000, 0x00300000, "
      "0x7c7c0804\n",
      "v_wmma_f32_32x16x128_f4 v[4:19], v[0:15], v[2:9], v[4:19]\n.long 0xcc880004, 0x1c120500\n",
      "v_wmma_scale_f32_32x16x128_f4 v[0:15], v[8:23], v[0:7], v[0:15], v1, s2 matrix_a_reuse\n"
      ".long 0xcc352000, 0x00000501, 0xcc880000, 0x1c020108\n",
      "v_wmma_scale16_f32_32x16x128_f4 v[0:15], v[8:23], v[0:7], v[0:15], v[2:3], s[2:3] "
      "matrix_b_reuse\n.long 0xcc3a4000, 0x00000502, 0xcc880000, 0x1c020108\n",
      "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:19], v[24:31], 1.0, v1, v2 "
      "matrix_a_fmt:MATRIX_FMT_BF6 matrix_b_fmt:MATRIX_FMT_FP4\n"
      ".long 0xcc350000, 0x00020501, 0xcc335800, 0x03ca3108\n"};
  for (size_t at = 0; at < COUNT_OF(pairs); at++) {
    const Listing *listing = read_span(&context->scratch, span_of(pairs[at]), NULL);
    const Instruction *text = listing->instructions.items;
    const Instruction *words = text + 1;
    assert_int_equal(words->mnemonic, text->mnemonic);
    assert_int_equal(words->flags, text->flags);
    assert_int_equal(words->matrix_gap, text->matrix_gap);
    assert_int_equal(words->operand_count, text->operand_count);
    assert_memory_equal(operands_of(listing, words), operands_of(listing, text),
                        text->operand_count * sizeof(Operand));
  }
}

// A disassembly gives each line's true size, as the words in its comment.
static void compare_sizes(sps_context *context, const char *name, Span text) {
  const Listing *listing = read_span(&context->scratch, text, NULL);
  int32_t exact = 0;
  for (const Instruction *at = listing->instructions.items; at <= &VEC_LAST(&listing->instructions);
       at++) {
    const char *address = span_find(own_line(at), "// 0000");
    int32_t words = address ? (int32_t)strspn(address + 16, " 0123456789ABCDEF") / 9 : at->words;
    if (words < at->words || words > at->words + at->spare_words) {
      fail_msg("%s:%u has %d words", name, at->line, words);
    }
    exact += !at->spare_words;
  }
  assert_true(exact > listing->instructions.count / 2);
}

TEST(sizes_bound_the_true_ones) { for_each_corpus_file(context, "handwritten/*.s", compare_sizes); }

typedef struct Attempt {
  sps_context *context;
  Span text;
} Attempt;

static sps_status try_reading(void *argument) {
  const Attempt *attempt = argument;
  (void)read_span(&attempt->context->scratch, attempt->text, NULL);
  return SPS_OK;
}

static void assert_refused(sps_context *context, Span text, const char *rule) {
  sps_drop_diagnostics(context, 0);
  assert_int_equal(protect(context, try_reading, &(Attempt){context, text}), SPS_BAD_INPUT);
  assert_true(sps_get_diagnostic(context, 0)->place.line > 0);
  if (rule) {
    assert_string_equal(sps_get_diagnostic(context, 0)->name, rule);
  }
}

TEST(input_past_a_limit_is_refused) {
  Text deep = {.arena = &context->scratch};
  text_add(&deep, "s_mov_b32 s0, ");
  for (int32_t depth = 0; depth < 300; depth++) {
    text_add_char(&deep, '(');
  }
  assert_refused(context, text_span(&deep), "past-limit");
  assert_refused(context, span_of(".macro m\nm\n.endm\nm\n"), "past-limit");
  assert_refused(context, span_of(".rept 2000000000\ns_nop 0\n.endr\n"), "past-limit");
  assert_refused(context,
                 span_of(".set a, b\n.set b, a+0\n.set c, d\n.set d, 1+e\n.set e, f\n"
                         ".set f, 0\n.set g, h\n.set h, i\n.set i, j+g\nv_mov_b32 v[g], 0\n"),
                 "past-limit");
}

// Wherever a declared function is cut, the file is refused.
static void cut_short(sps_context *context, const char *name, Span text) {
  (void)name;
  const char *start = span_find(text, "\ts_");
  const char *end = span_find(text, "s_endpgm");
  for (int32_t piece = 1; piece < 20; piece++) {
    assert_refused(context, span_between(text.start, start + ((end - start) * piece / 20)), NULL);
  }
}

TEST(truncated_corpus_kernels_are_refused) { for_each_corpus_file(context, "*.s", cut_short); }

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(old_names_lead_to_new_ones),
                                     cmocka_unit_test(expressions_follow_the_assembler),
                                     cmocka_unit_test(spellings_have_one_signature),
                                     cmocka_unit_test(input_past_a_limit_is_refused),
                                     cmocka_unit_test(raw_words_mean_what_their_text_does),
                                     cmocka_unit_test(sizes_bound_the_true_ones),
                                     cmocka_unit_test(banks_agree_with_the_corpus_comments),
                                     cmocka_unit_test(truncated_corpus_kernels_are_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
