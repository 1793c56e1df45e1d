#include "gfx1250-schedule/random_kernel.h"

#include "support/random.h"

enum { BANK_COUNT = 2, BANK_VGPRS = 48, FIRST_SGPR = BANK_COUNT * BANK_VGPRS, SGPRS = 24 };
enum { REGISTERS = FIRST_SGPR + SGPRS, TOKENS = 3, MAX_OPERANDS = 8 };
enum { LOADS, LDS, SCALARS, ADDRESSES, TENSORS, STORES, ASYNC, COUNTERS };
enum { UNCOUNTED = COUNTERS };

static const char *const WAITS[] = {"loadcnt",   "dscnt",    "kmcnt",   "xcnt",
                                    "tensorcnt", "storecnt", "asynccnt"};

// "%" starts an operand: V or S if it is written, v or s if read; its width; its bank field.
typedef struct Form {
  int32_t weight;
  int counter;
  bool is_translated;
  const char *text;
} Form;

static const Form FORMS[] = {
    {10, UNCOUNTED, false, "v_add_f32 %V13, %v10, %v11"},
    {3, UNCOUNTED, false, "v_fma_f32 %V13, %v10, %s1-, %v12"},
    {3, UNCOUNTED, false, "v_fmac_f32 %V13, %v10, %v11"},
    {3, UNCOUNTED, false, "v_pk_mul_f32 %V23, %v20, %v21"},
    {1, UNCOUNTED, false, "v_add_f64 %V23, %v20, %v21"},
    {4, UNCOUNTED, false, "v_exp_f32 %V13, %v10"},
    {2, UNCOUNTED, false, "v_cmp_lt_i32 vcc_lo, %v10, %v11"},
    {2, UNCOUNTED, false, "v_cndmask_b32 %V13, %v10, %v11, vcc_lo"},
    {1, UNCOUNTED, false, "v_readfirstlane_b32 %S1-, %v10"},
    {1, UNCOUNTED, false, "v_permlanex16_b32 %V13, %v10, s30, s31"},
    {6, UNCOUNTED, false, "v_wmma_f32_16x16x32_bf16 %V83, %v80, %v81, %v82"},
    {1, UNCOUNTED, false, "v_wmma_i32_16x16x64_iu8 %V83, %v80, %v81, %v82"},
    {4, UNCOUNTED, false, "s_add_co_i32 %S1-, %s1-, 4"},
    {1, UNCOUNTED, false, "s_add_co_ci_u32 %S1-, %s1-, 0"},
    {2, UNCOUNTED, false, "s_mov_b64 %S2-, %s2-"},
    {1, UNCOUNTED, false, "s_cmp_lt_i32 %s1-, 9"},
    {2, UNCOUNTED, false, "s_cselect_b32 %S1-, %s1-, 0"},
    {6, LDS, false, "ds_load_b128 %V43, %v10"},
    {3, LDS, false, "ds_load_b32 %V13, %v10 offset:4"},
    {3, LDS, false, "ds_store_b64 %v10, %v21"},
    {1, LDS, false, "ds_bpermute_b32 %V13, %v10, %v11"},
    {3, LOADS, true, "global_load_b64 %V23, %v10, %s2-"},
    {1, LOADS, true, "buffer_load_b32 %V13, %v10, %s4-, null offen"},
    {2, STORES, true, "global_store_b32 %v10, %v11, %s2-"},
    {2, SCALARS, true, "s_load_b32 %S1-, s[32:33], 0x8"},
    {1, SCALARS, true, "s_load_b64 %S2-, %s2-, 0x0"},
    {1, ASYNC, true, "global_load_async_to_lds_b32 %v13, %v10, %s2-"},
    {1, ASYNC, true, "global_store_async_from_lds_b32 %v10, %v11, %s2-"},
    {1, LOADS, true, "scratch_load_b32 %V13, %v10, off"},
    {1, LOADS, true, "scratch_load_b32 %V13, %v10, off th:TH_LOAD_LU"},
    {2, LOADS, true, "global_load_b128 %V43, %v10, %s2-"},
    {2, LDS, false, "ds_load_tr16_b128 %V43, %v10"},
    {1, STORES, true, "scratch_store_b32 %v10, %v11, off"},
    {1, UNCOUNTED, false, "global_prefetch_b8 %v10, %s2-"},
    {1, UNCOUNTED, false, "v_swmmac_f32_16x16x64_bf16 %V83, %v80, v[64:79], %v12"},
    {1, UNCOUNTED, false, "v_wmma_f32_16x16x4_f32 %V83, %v20, %v21, %v82"},
    {1, TENSORS, false, "tensor_load_to_lds %s4-, s[40:47]"}};

static const Form FENCES[] = {
    {1, UNCOUNTED, false, "s_setprio 1"},
    {1, UNCOUNTED, false, "s_nop 1"},
    {1, UNCOUNTED, false, "v_nop\n\tv_nop"},
    {1, UNCOUNTED, false, "s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 2), %s1-\n\ts_nop 0"},
    {1, UNCOUNTED, false, "v_unheard_of v60, v61"},
    {1, UNCOUNTED, false, "unheard_of v60, v61"},
    {1, UNCOUNTED, false, "s_wait_xcnt 0\n\ts_or_saveexec_b32 %S1-, %s1-"},
    {1, UNCOUNTED, false, "s_wait_xcnt 0\n\tv_cmpx_lt_i32 %v10, %v11"},
    {1, UNCOUNTED, false, "s_wait_xcnt 0\n\ts_mov_b32 exec_lo, %s1-"},
    {1, STORES, true, "s_nop 0\n\ts_wait_xcnt 0\n\tglobal_atomic_add_u32 %v10, %v11, %s2-"},
    {1, LOADS, true, "s_nop 0\n\tglobal_load_b32 %V13, %v10, %s2- scope:SCOPE_SYS"}};

typedef struct Use {
  int first;
  int count;
  bool is_written;
} Use;

typedef struct Kernel {
  Text *text;
  Random random;
  bool is_tagged;
  bool is_expert;
  bool is_single_group;
  int32_t bank_count;
  int32_t banks;
  int32_t labels;
  int32_t routine_banks; // that it returns with, or SPS_NONE if there is none to call
  int32_t open_token;    // of the open signal, or SPS_NONE
  int32_t issued[COUNTERS];
  int32_t done[COUNTERS];
  int32_t last_use[COUNTERS][REGISTERS];
} Kernel;

static void add_line(Kernel *kernel, const char *line) {
  text_format(kernel->text, "\t%s\n", line);
}

static void wait_for(Kernel *kernel, int counter, int32_t place) {
  if (place > kernel->done[counter]) {
    bool exact = counter != SCALARS && counter != ADDRESSES && random_percent(&kernel->random, 80);
    int32_t count = exact ? MIN(kernel->issued[counter] - place, 20) : 0;
    text_format(kernel->text, "\ts_wait_%s %d\n", WAITS[counter], count);
    kernel->done[counter] = kernel->issued[counter] - count;
  }
}

static void drain(Kernel *kernel, int counter) {
  wait_for(kernel, counter, kernel->issued[counter]);
}

static void set_banks(Kernel *kernel, int32_t banks) {
  if (banks != kernel->banks) {
    if (kernel->is_single_group) {
      drain(kernel, ADDRESSES);
    }
    text_format(kernel->text, "\ts_set_vgpr_msb %d\n", banks);
    kernel->banks = banks;
  }
}

// Any register may be busy where paths meet.
static void forget(Kernel *kernel) {
  for (int counter = 0; counter < COUNTERS; counter++) {
    int32_t place = ++kernel->issued[counter];
    for (int reg = 0; reg < REGISTERS; reg++) {
      bool fits = counter == ADDRESSES || (counter == SCALARS) == (reg >= FIRST_SGPR);
      kernel->last_use[counter][reg] = fits ? place : 0;
    }
  }
}

static Use add_operand(Kernel *kernel, Text *line, const char *code, int32_t *banks) {
  bool is_vector = code[0] == 'v' || code[0] == 'V';
  int count = code[1] - '0';
  int number = count * random_below(&kernel->random, (is_vector ? BANK_VGPRS : SGPRS) / count);
  text_format(line, "%c[%d:%d]", is_vector ? 'v' : 's', number, number + count - 1);
  int base = FIRST_SGPR;
  if (is_vector) {
    int shift = 2 * (code[2] - '0');
    int bank = random_below(&kernel->random, kernel->bank_count);
    *banks = (*banks & ~(3 << shift)) | bank << shift;
    base = bank * BANK_VGPRS;
  }
  return (Use){base + number, count, code[0] < 'a'};
}

static void wait_for_use(Kernel *kernel, Use use) {
  for (int counter = LOADS; counter <= (use.is_written ? ADDRESSES : SCALARS); counter++) {
    for (int reg = use.first; reg < use.first + use.count; reg++) {
      wait_for(kernel, counter, kernel->last_use[counter][reg]);
    }
  }
}

static void count_use(Kernel *kernel, const Form *form, Use use) {
  int counter = use.is_written ? form->counter : ADDRESSES;
  for (int i = 0; i < use.count && counter != UNCOUNTED; i++) {
    if (use.is_written || form->is_translated) {
      kernel->last_use[counter][use.first + i] = kernel->issued[counter];
    }
  }
}

static void add_padding(Kernel *kernel) {
  for (int i = random_percent(&kernel->random, 15) ? 4 : 0; i > 0; i--) {
    add_line(kernel, "v_nop");
  }
  if (kernel->is_expert && random_percent(&kernel->random, 25)) {
    int32_t count = random_below(&kernel->random, 3);
    text_format(kernel->text, "\ts_wait_alu depctr_%s(%d)\n",
                random_percent(&kernel->random, 50) ? "va_vdst" : "vm_vsrc", count);
  }
  if (random_percent(&kernel->random, 5)) {
    int counter = random_below(&kernel->random, COUNTERS);
    wait_for(kernel, counter, kernel->issued[counter] - random_below(&kernel->random, 3));
  }
}

static void add_instruction(Kernel *kernel, const Form *form) {
  Text line = {.arena = kernel->text->arena};
  Use uses[MAX_OPERANDS];
  int count = 0;
  int32_t banks = kernel->banks;
  for (const char *at = form->text; *at; at++) {
    if (*at == '%') {
      uses[count] = add_operand(kernel, &line, at + 1, &banks);
      wait_for_use(kernel, uses[count++]);
      at += 3;
    } else {
      text_add_char(&line, *at);
    }
  }
  bool touches_lds = form->counter == LDS || form->counter == TENSORS || form->counter == ASYNC;
  if (kernel->is_tagged && touches_lds && random_percent(&kernel->random, 90)) {
    text_format(&line, " // st.token:%d", random_below(&kernel->random, TOKENS));
  }
  if (form->counter == TENSORS) {
    wait_for(kernel, TENSORS, kernel->issued[TENSORS] - 4);
  }
  bool stands_alone = kernel->is_single_group && form->counter == SCALARS;
  if (stands_alone) {
    drain(kernel, ADDRESSES);
  }
  add_padding(kernel);
  set_banks(kernel, banks);
  add_line(kernel, text_string(&line));
  if (form->counter != UNCOUNTED) {
    kernel->issued[form->counter]++;
  }
  kernel->issued[ADDRESSES] += form->is_translated;
  for (int i = 0; i < count; i++) {
    count_use(kernel, form, uses[i]);
  }
  if (stands_alone) {
    drain(kernel, ADDRESSES);
  }
}

static const Form *choose_form(Kernel *kernel, const Form *forms, size_t count) {
  int32_t total = 0;
  for (size_t i = 0; i < count; i++) {
    total += forms[i].weight;
  }
  for (total = random_below(&kernel->random, total); total >= forms->weight; forms++) {
    total -= forms->weight;
  }
  return forms;
}

static void add_barrier(Kernel *kernel) {
  bool signals = kernel->open_token == SPS_NONE;
  int32_t token = signals ? random_below(&kernel->random, TOKENS) : kernel->open_token;
  if (signals && (kernel->is_tagged || random_percent(&kernel->random, 50))) {
    drain(kernel, LDS);
    drain(kernel, TENSORS);
    drain(kernel, ASYNC);
  }
  text_format(kernel->text, "\ts_barrier_%s -1", signals ? "signal" : "wait");
  if (kernel->is_tagged) {
    text_format(kernel->text, " // st.token:%d", token);
  }
  text_add_char(kernel->text, '\n');
  kernel->open_token = signals ? token : SPS_NONE;
}

static void add_call(Kernel *kernel) {
  set_banks(kernel, 0);
  add_line(kernel, "s_call_i64 s[34:35], .Lroutine");
  kernel->banks = kernel->routine_banks;
  forget(kernel);
}

static void add_stretch(Kernel *kernel, int32_t size) {
  for (int32_t i = 0; i < size; i++) {
    int32_t roll = random_below(&kernel->random, 100);
    if (roll < 7) {
      add_barrier(kernel);
    } else if (roll == 99 && kernel->routine_banks != SPS_NONE) {
      add_call(kernel);
    } else if (roll < 9) {
      add_instruction(kernel, choose_form(kernel, FENCES, COUNT_OF(FENCES)));
    } else {
      add_instruction(kernel, choose_form(kernel, FORMS, COUNT_OF(FORMS)));
    }
  }
}

// A loop, or a stretch that may be skipped. It ends with the banks and the barrier as it began.
static void add_branch(Kernel *kernel, int32_t size) {
  bool is_loop = random_percent(&kernel->random, 60);
  int32_t label = kernel->labels++;
  int32_t banks = kernel->banks;
  bool was_open = kernel->open_token != SPS_NONE;
  text_format(kernel->text, is_loop ? ".L%d:\n" : "\ts_cbranch_vccz .L%d\n", label);
  forget(kernel);
  add_stretch(kernel, size);
  if ((kernel->open_token != SPS_NONE) != was_open) {
    add_barrier(kernel);
  }
  set_banks(kernel, banks);
  text_format(kernel->text, is_loop ? "\ts_cbranch_scc1 .L%d\n" : ".L%d:\n", label);
  forget(kernel);
}

// It follows no convention: it may return with any banks, and with accesses and gaps under way.
static Span make_routine(Kernel *kernel) {
  Text *kernel_text = kernel->text;
  Text text = {.arena = kernel_text->arena};
  kernel->text = &text;
  text_add(&text, ".Lroutine:\n");
  forget(kernel);
  for (int32_t left = 1 + random_below(&kernel->random, 12); left > 0; left--) {
    add_instruction(kernel, choose_form(kernel, FORMS, COUNT_OF(FORMS)));
  }
  add_line(kernel, "s_set_pc_i64 s[34:35]");
  kernel->routine_banks = kernel->banks;
  kernel->banks = 0;
  kernel->text = kernel_text;
  return text_span(&text);
}

void add_random_kernel(Text *text, uint64_t seed, int32_t size) {
  Kernel *kernel = ZERO_ARRAY(text->arena, Kernel, 1);
  *kernel =
      (Kernel){.text = text, .random = {seed}, .routine_banks = SPS_NONE, .open_token = SPS_NONE};
  kernel->is_tagged = random_percent(&kernel->random, 40);
  kernel->is_expert = random_percent(&kernel->random, 30);
  kernel->is_single_group = random_percent(&kernel->random, 30);
  kernel->bank_count = 1 + random_below(&kernel->random, BANK_COUNT);
  Span routine = random_percent(&kernel->random, 30) ? make_routine(kernel) : (Span){0};
  text_add(text, "\t.text\nkernel:\n");
  if (!kernel->is_single_group) {
    add_line(kernel, "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1\n\ts_nop 0");
  }
  if (kernel->is_expert) {
    add_line(kernel, "s_setreg_imm32_b32 hwreg(26, 0, 2), 2");
  }
  add_line(kernel, "s_delay_alu instid0(SALU_CYCLE_1)");
  for (int32_t left = size, part = 0; left > 0; left -= part) {
    part = 1 + random_below(&kernel->random, left);
    (random_percent(&kernel->random, 50) ? add_branch : add_stretch)(kernel, part);
  }
  if (kernel->open_token != SPS_NONE) {
    add_barrier(kernel);
  }
  add_line(kernel, "s_endpgm");
  text_add_span(text, routine);
  text_add(text, "\t.amdhsa_kernel kernel\n\t\t.amdhsa_next_free_vgpr 512\n"
                 "\t\t.amdhsa_next_free_sgpr 48\n\t.end_amdhsa_kernel\n");
}
