// Reorderings that look harmless and are not, beside their harmless twins. A case is the verdict,
// the result, and its original.
#include "gfx1250/verdicts.h"

#define LOAD "global_load_b32 v1, v0, s[0:1]"
#define STORE "global_store_b32 v0, v2, s[0:1]"
#define LDS_LOAD "ds_load_b32 v3, v0"
#define WIDE_LOAD "global_load_b128 v[12:15], v0, s[0:1]"
#define WIDE_LDS_LOAD "ds_load_b128 v[16:19], v0"
#define TRANSPOSE "ds_load_tr16_b128 v[24:27], v0"
#define LDS_STORE "ds_store_b32 v0, v4"
#define COPY_IN "global_load_async_to_lds_b32 v5, v0, s[0:1]"
#define COPY_OUT "global_store_async_from_lds_b32 v0, v6, s[0:1]"
#define TAGGED_PAIR(token)                                                                         \
  SIGNAL TAG(token)                                                                                \
  WAIT TAG(token)
#define SWAP(verdict, a, b) {verdict, b "|" a END, a "|" b END}
#define DROP(verdict, before, line, after) {verdict, before "|" after, before "|" line "|" after}

TEST(values) {
  static const Case cases[] = {
      SWAP("", "v_mov_b32 v0, v1", "v_mov_b32 v2, v1"),
      SWAP("changed-value", "v_mov_b32 v0, v1", "v_mov_b32 v2, v0"),
      SWAP("changed-value", "v_mov_b32 v0, v1", "v_mov_b32 v1, 0"),
      SWAP("changed-value", "v_mov_b32 v0, 1", "v_mov_b32 v0, 2"),
      SWAP("changed-value", "s_mov_b32 exec_lo, 1", "v_mov_b32 v0, 2"),
      SWAP("changed-value", "v_cmpx_eq_u32 v5, v6", LDS_STORE),
      SWAP("changed-value", "v_cmp_eq_u32 v0, v1", "v_cndmask_b32 v2, v3, v4"),
      SWAP("changed-value", "s_mov_b32 m0, 1", "ds_load_addtid_b32 v0"),
      SWAP("changed-value", "v_swap_b32 v0, v1", "v_mov_b32 v2, v1"),
      SWAP("changed-value", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2", "v_mov_b32 v4, v3"),
      SWAP("", "s_add_co_u32 s0, s0, 1", "s_add_co_u32 s1, s1, 1"),
      {"changed-value", "s_add_u32 s1, s1, 1|s_add_u32 s0, s0, 1|.L:|s_cbranch_scc1 .L" END,
       "s_add_u32 s0, s0, 1|s_add_u32 s1, s1, 1|.L:|s_cbranch_scc1 .L" END},
      SWAP("changed-code", "s_round_mode 1", "v_add_f32 v0, v1, v2"),
      SWAP("changed-code", "s_nop 0|v_future_b32 v9", "s_mov_b32 s0, 0"),
      {"changed-code", "v_add_f16 v1, v2.h, v3" END, "v_add_f16 v1, v2, v3.h" END},
      {"changed-code", "ds_load_b32 v1, v0 offset:4" END, "ds_load_b32 v1, v0 offset:8" END},
      {"changed-code", "s_nop 0|" STORE "|" STORE END, "s_nop 0|" STORE END},
      {"changed-code", "s_nop 0" END, "s_nop 0|" STORE END},
      {"changed-flow", ".La:|s_nop 0|.Lb:|s_cbranch_scc0 .La|s_branch .Lb",
       ".La:|s_nop 0|.Lb:|s_cbranch_scc0 .Lb|s_branch .La"},
      DROP("changed-bank", "s_nop 0", "s_set_vgpr_msb 1", "v_mov_b32 v0, v1" END),
      DROP("", "s_nop 0", "s_set_vgpr_msb 4", "v_mov_b32 v0, v1" END),
      DROP("changed-bank", "s_nop 0", "s_set_vgpr_msb 1", "s_swap_pc_i64 s[30:31], s[0:1]" END),
      {"split-group", "s_get_pc_i64 s[0:1]|v_nop|s_add_u32 s0, s0, x@rel32@lo+4" END,
       "s_get_pc_i64 s[0:1]|s_add_u32 s0, s0, x@rel32@lo+4" END},
      DROP("changed-code", "s_get_pc_i64 s[0:1]|s_load_b32 s2, s[0:1], 64", "v_nop", "s_endpgm"),
      DROP("", "s_get_pc_i64 s[0:1]|s_prefetch_inst s[0:1], 0, null, 31|s_mov_b32 s0, 0", "v_nop",
           "s_endpgm"),
      DROP("changed-code", "s_nop 0", "v_nop", "s_nop 0|.long 0xbfa00001|s_nop 0" END),
      {"changed-code", ".long 0xd0310000|s_mov_b32 s0, 0|v_mov_b32 v0, 0" END,
       ".long 0xd0310000|v_mov_b32 v0, 0|s_mov_b32 s0, 0" END},
      {"split-group", ".long 0xd0310000|v_nop|v_mov_b32 v0, 0" END,
       ".long 0xd0310000|v_mov_b32 v0, 0" END}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

TEST(memory_order) {
  static const Case cases[] = {
      SWAP("changed-order", LOAD, "global_load_b32 v7, v0, s[2:3]"),
      SWAP("", LOAD, WIDE_LOAD),
      SWAP("", LOAD, LDS_LOAD),
      SWAP("changed-order", LDS_LOAD, "ds_load_b32 v7, v0"),
      SWAP("changed-order", WIDE_LDS_LOAD, "ds_load_b128 v[20:23], v0"),
      SWAP("changed-order", LDS_LOAD, TRANSPOSE),
      SWAP("", WIDE_LDS_LOAD, TRANSPOSE),
      SWAP("", LDS_LOAD TAG(0), "ds_load_b32 v7, v0" TAG(1)),
      SWAP("", "scratch_load_b32 v1, off, off", "scratch_load_b32 v2, off, off"),
      SWAP("changed-order", "scratch_load_b32 v1, off, off",
           "scratch_load_b32 v2, off, off th:TH_LOAD_LU"),
      SWAP("changed-order", WIDE_LOAD " th:TH_LOAD_LU", LOAD),
      SWAP("changed-order", TAGGED_PAIR(0), COPY_IN TAG(1)),
      SWAP("changed-order", COPY_IN TAG(1), TAGGED_PAIR(0)),
      SWAP("", COPY_IN TAG(1), LDS_LOAD TAG(0)),
      SWAP("changed-order", STORE, LOAD),
      SWAP("changed-order", STORE, "s_load_b32 s4, s[2:3], 0"),
      SWAP("changed-order", LOAD " scope:SCOPE_DEV", LDS_LOAD),
      SWAP("changed-order", LDS_STORE, "flat_load_b32 v7, v[8:9]"),
      SWAP("changed-order", LDS_LOAD, LDS_STORE),
      SWAP("", LDS_LOAD TAG(0), LDS_STORE TAG(1)),
      SWAP("changed-order", LDS_LOAD TAG(0), LDS_STORE),
      SWAP("changed-order", LDS_LOAD " ; st.token:0", LDS_STORE " ; st.token:1"),
      SWAP("", PAIR, "v_mov_b32 v0, 0"),
      SWAP("changed-order", PAIR, LDS_LOAD),
      SWAP("changed-order", TAGGED_PAIR(0), LOAD),
      SWAP("", TAGGED_PAIR(0), LDS_LOAD TAG(1)),
      SWAP("changed-order", TAGGED_PAIR(0), COPY_OUT TAG(1)),
      SWAP("changed-order", TAGGED_PAIR(0), "flat_load_b32 v7, v[8:9]" TAG(1))};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

TEST(completion) {
#define FLAG_USE "v_cmp_eq_u32 0, v3"
#define ACQUIRED LDS_LOAD "|s_wait_loadcnt_dscnt 0|v_add_nc_u32 v1, v1, v3" END
  static const Case cases[] = {
      DROP("weakened-wait", LDS_STORE, "s_wait_dscnt 0", PAIR END),
      DROP("weakened-wait", LDS_LOAD, "s_wait_dscnt 0", ".L:|" PAIR "|s_cbranch_scc1 .L" END),
      DROP("weakened-wait", STORE, "s_wait_storecnt 0", LDS_STORE END),
      DROP("weakened-wait", COPY_IN, "s_wait_asynccnt 0", LDS_LOAD END),
      DROP("weakened-wait", LDS_LOAD, "s_wait_dscnt 0", COPY_IN END),
      DROP("weakened-wait", LOAD, "s_wait_loadcnt 0", "global_inv scope:SCOPE_DEV" END),
      DROP("weakened-wait", MULTI_GROUP LOAD, "s_wait_loadcnt 0", ACQUIRED),
      DROP("weakened-wait", MULTI_GROUP LOAD "|v_mov_b32 v9, 0", "s_wait_loadcnt 0", ACQUIRED),
      {"overwritten-address",
       MULTI_GROUP "flat_load_b32 v4, v[8:9]|s_wait_dscnt 0|v_mov_b32 v8, 0" END,
       MULTI_GROUP "flat_load_b32 v4, v[8:9]|s_wait_dscnt 0|s_wait_xcnt 0|v_mov_b32 v8, 0" END},
      DROP("weakened-wait", LOAD, "s_wait_loadcnt 0", ACQUIRED),
      DROP("weakened-wait", LOAD "|" WIDE_LOAD, "s_wait_loadcnt 1", TRANSPOSE END),
      DROP("weakened-wait", LDS_LOAD "|s_branch .L|.L:", "s_wait_dscnt 0", WIDE_LOAD END),
      DROP("weakened-wait", WIDE_LDS_LOAD, "s_wait_dscnt 0", WIDE_LOAD END),
      DROP("", WIDE_LDS_LOAD, "s_wait_dscnt 0", TRANSPOSE "|s_wait_dscnt 0" END),
      DROP("", WIDE_LOAD, "s_wait_loadcnt 0", ACQUIRED),
      DROP("weakened-wait", LDS_LOAD TAG(0), "s_wait_dscnt 0", COPY_IN TAG(1) "s_wait_dscnt 0" END),
      DROP("weakened-wait", COPY_IN TAG(1), "s_wait_asynccnt 0",
           TAGGED_PAIR(0) "s_wait_asynccnt 0" END),
      DROP("weakened-wait", MULTI_GROUP "ds_load_b64 v[8:9], v0|" LDS_LOAD, "s_wait_dscnt 0",
           LOAD "|s_wait_dscnt 0|v_mov_b32 v9, v3" END),
      {"changed-order", MULTI_GROUP "ds_load_b32 v7, v0|" LDS_LOAD "|s_wait_dscnt 0|" FLAG_USE END,
       MULTI_GROUP LDS_LOAD "|s_wait_dscnt 0|" FLAG_USE "|ds_load_b32 v7, v0" END},
      DROP("weakened-wait", LDS_STORE, "s_wait_dscnt 0", LDS_LOAD "|s_wait_dscnt 0" END),
      DROP("", COPY_IN TAG(0), "s_wait_asynccnt 0", LDS_LOAD TAG(1) "s_wait_asynccnt 0" END),
      DROP("weakened-wait", COPY_OUT TAG(0), "s_wait_asynccnt 0",
           COPY_IN TAG(1) "s_wait_asynccnt 0" END),
      {"weakened-wait", COPY_IN TAG(1) COPY_IN TAG(0) "s_wait_asynccnt 1|" LDS_LOAD TAG(0) END,
       COPY_IN TAG(0) COPY_IN TAG(1) "s_wait_asynccnt 1|" LDS_LOAD TAG(0) END}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

// Code that returns or runs off its end has a caller, whose modes and accesses are not in the file.
TEST(callees_and_fragments) {
  static const Case cases[] = {
      DROP("changed-code", "f:", "s_wait_loadcnt 0", "v_mov_b32 v0, v1|s_set_pc_i64 s[30:31]"),
      DROP("changed-code", "f:", "s_wait_loadcnt 0", "v_mov_b32 v0, v1" END),
      DROP("overwritten-address", "s_wait_xcnt 0|" LOAD, "s_wait_xcnt 0",
           "v_mov_b32 v0, 0|s_set_pc_i64 s[30:31]"),
      {"expert-valu-result",
       "v_mov_b32 v7, 0|v_mov_b32 v4, 0|s_wait_alu depctr_va_vdst(1)|" LDS_STORE,
       "v_mov_b32 v4, 0|v_mov_b32 v7, 0|s_wait_alu depctr_va_vdst(1)|" LDS_STORE}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

TEST(pairs) {
#define IN_ORDER TAGGED_PAIR(0) TAGGED_PAIR(1)
#define SWAPPED TAGGED_PAIR(1) TAGGED_PAIR(0)
#define GUARDED(label, code) "s_cbranch_scc1 " label "|" code label ":|"
#define IF GUARDED(".Lif", "v_mov_b32 v9, 0|")
  static const Case cases[] = {
      {"", SWAPPED END, IN_ORDER END},
      {"", IN_ORDER GUARDED(".L", SWAPPED) END, IN_ORDER GUARDED(".L", IN_ORDER) END},
      {"", GUARDED(".La", IN_ORDER) SWAPPED GUARDED(".Lb", IN_ORDER) END,
       GUARDED(".La", IN_ORDER) IN_ORDER GUARDED(".Lb", IN_ORDER) END},
      {"unsound-swap", GUARDED(".La", SWAPPED) GUARDED(".Lb", IN_ORDER) END,
       GUARDED(".La", IN_ORDER) GUARDED(".Lb", IN_ORDER) END},
      {"unsound-swap", GUARDED(".L", IN_ORDER "s_endpgm|") SWAPPED END,
       GUARDED(".L", IN_ORDER "s_endpgm|") IN_ORDER END},
      {"", PAIR "|" LDS_LOAD "|" IF PAIR END, SIGNAL "|" LDS_LOAD "|" IF PAIR "|" WAIT END},
      {"changed-order", SIGNAL "|" LDS_LOAD "|" IF WAIT "|" PAIR END,
       SIGNAL "|" LDS_LOAD "|" IF PAIR "|" WAIT END},
      {"changed-order", PAIR "|" IF END, SIGNAL "|" IF WAIT END},
      {"changed-order", SIGNAL "|" IF WAIT END, PAIR "|" IF END},
      {"", PAIR "|" LDS_LOAD "|" PAIR END, SIGNAL "|" LDS_LOAD "|" PAIR "|" WAIT END},
      {"changed-order", SIGNAL "|" LDS_LOAD "|" WAIT "|" PAIR END,
       SIGNAL "|" LDS_LOAD "|" PAIR "|" WAIT END}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

// A wait leaves its stretch only if it closed nothing there.
TEST(lifts_across_blocks) {
#define LOOP(code) ".L:|" code "|s_cbranch_scc1 .L|"
#define ELECT(label) GUARDED(label, "s_barrier_signal -3|")
#define WAIT_3 "s_barrier_wait -3"
#define ELSE(one, other) "s_cbranch_scc1 .Lelse|" one "|s_branch .Lend|.Lelse:|" other "|.Lend:|"
  static const Case cases[] = {
      {"", PAIR "|" LOOP(PAIR) END, SIGNAL "|" LOOP(PAIR "|" WAIT) END},
      {"", PAIR "|" LOOP(PAIR) END, SIGNAL "|" LOOP(PAIR) WAIT END},
      {"", PAIR "|" LOOP(LDS_LOAD "|s_wait_dscnt 0") PAIR END,
       SIGNAL "|" LOOP(LDS_LOAD "|s_wait_dscnt 0") PAIR "|" WAIT END},
      {"changed-order", SIGNAL "|" LDS_LOAD "|" WAIT "|" LOOP(PAIR) END,
       SIGNAL "|" LDS_LOAD "|" LOOP(PAIR) WAIT END},
      {"changed-pair", PAIR "|" LOOP("s_nop 0") END, SIGNAL "|" LOOP("s_nop 0") WAIT END},
      {"changed-pair", SIGNAL "|" LOOP("s_nop 0") WAIT END, PAIR "|" LOOP("s_nop 0") END},
      {"changed-pair", ELSE(PAIR, PAIR) END, ELSE(SIGNAL, SIGNAL) WAIT END},
      {"", ELECT(".La") WAIT_3 "|" PAIR "|" ELECT(".Lb") WAIT_3 END,
       ELECT(".La") PAIR "|" ELECT(".Lb") WAIT_3 "|" WAIT_3 END},
      {"changed-order", ELECT(".La") WAIT_3 "|" PAIR END, ELECT(".La") PAIR "|" WAIT_3 END},
      {"changed-order", ELECT(".La") LDS_LOAD "|" WAIT_3 END,
       ELECT(".La") WAIT_3 "|" LDS_LOAD END}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

TEST(only_a_warning_may_be_inherited) {
  static const Case cases[] = {
      DROP("trans-to-valu", "v_exp_f32 v1, v0", "v_nop", "v_mov_b32 v2, v1" END),
      DROP("matrix-to-valu", WMMA "|v_nop", "v_nop", "v_mov_b32 v0, v8" END),
      {"matrix-to-valu", WMMA "|v_nop|v_mov_b32 v0, v8" END, WMMA "|v_mov_b32 v0, v8" END},
      {"warning: trans-to-valu", "v_exp_f32 v1, v0|v_mov_b32 v2, v1" END,
       "v_exp_f32 v1, v0|v_mov_b32 v2, v1" END},
      {"missing-wait", LOAD "|v_mov_b32 v2, v1" END, LOAD "|v_mov_b32 v2, v1" END},
      {"stale-reuse", WMMA "|" WMMA " matrix_a_reuse" END, WMMA "|" WMMA END}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

#define EXP "v_exp_f32 v1, v0|"
#define ARMS(one, other, use) "s_cbranch_scc0 .Lb|" one "s_branch .Lc|.Lb:|" other ".Lc:|" use END
#define FAR_USE "s_cbranch_scc1 .Ld|s_mov_b32 s0, 0|.Ld:|v_mov_b32 v2, v1"
#define NOP "v_nop|"

TEST(a_hazard_is_inherited_only_on_its_own_path) {
  static const Case cases[] = {
      {"trans-to-valu", ARMS(EXP, EXP, "v_mov_b32 v2, v1"), ARMS(EXP, EXP NOP, "v_mov_b32 v2, v1")},
      {"trans-to-valu", ARMS(EXP, EXP, FAR_USE), ARMS(EXP NOP, EXP, FAR_USE)},
      {"trans-to-valu", ARMS(EXP NOP, EXP, FAR_USE), ARMS(EXP, EXP NOP, FAR_USE)},
      {"warning: trans-to-valu", ARMS(EXP NOP, EXP, FAR_USE), ARMS(EXP, EXP, FAR_USE)},
      {"matrix-to-valu", ARMS(WMMA "|", WMMA "|" NOP, "v_mov_b32 v0, v8"),
       ARMS(WMMA "|", WMMA "|" NOP NOP, "v_mov_b32 v0, v8")},
      // The original has it only on the way into the loop.
      {"trans-to-valu", EXP ".La:|v_mov_b32 v2, v1|" EXP "s_cbranch_scc0 .La" END,
       EXP ".La:|v_mov_b32 v2, v1|" EXP NOP "s_cbranch_scc0 .La" END}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

#define WRITE_MODE "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 1), 1"
#define MAKE "v_mov_b32 v0, 0|"
#define SCALAR "s_mov_b32 s0, 0|"
#define PAUSE PAIR "|"
#define OTHER "v_mov_b32 v5, 0|"

TEST(an_inherited_gap_may_not_shrink) {
  static const Case cases[] = {
      {"unpadded-mode-write", MAKE SCALAR WRITE_MODE END, MAKE NOP SCALAR WRITE_MODE END},
      {"warning: unpadded-mode-write", MAKE NOP SCALAR WRITE_MODE END, MAKE SCALAR WRITE_MODE END},
      {"expert-valu-result", EXPERT OTHER MAKE PAUSE LOAD END, EXPERT MAKE OTHER PAUSE LOAD END},
      {"warning: expert-valu-result", EXPERT MAKE OTHER PAUSE LOAD END,
       EXPERT OTHER MAKE PAUSE LOAD END}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

#define JOINED "s_mov_b32 m0, 0x20001|s_barrier_init m0|s_barrier_join 1|"
#define SIGNAL_1 "s_barrier_signal 1|"
#define LDS_READ "ds_load_b32 v1, v0"
#define WAIT_1 "s_barrier_wait 1|"

TEST(a_named_wait_rises_only_out_of_a_plain_nest) {
  static const Case cases[] = {{"", JOINED SIGNAL_1 WAIT_1 LDS_READ "|" SIGNAL_1 WAIT_1 END,
                                JOINED SIGNAL_1 LDS_READ "|" SIGNAL_1 WAIT_1 WAIT_1 END},
                               {"changed-order",
                                JOINED SIGNAL_1 LDS_READ "|" WAIT_1 SIGNAL_1 WAIT_1 END,
                                JOINED SIGNAL_1 LDS_READ "|" SIGNAL_1 WAIT_1 WAIT_1 END},
                               {"changed-code", JOINED SIGNAL_1 WAIT_1 PAIR "|" SIGNAL_1 WAIT_1 END,
                                JOINED SIGNAL_1 PAIR "|" SIGNAL_1 WAIT_1 WAIT_1 END},
                               {"changed-code", JOINED SIGNAL_1 WAIT_1 LDS_READ END,
                                JOINED SIGNAL_1 LDS_READ "|" WAIT_1 END}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

#define CALL "s_call_i64 s[12:13], .Lf"
#define ROUTINE(code) END "|.Lf:|" code "|s_set_pc_i64 s[12:13]"
#define POINTER "s_swap_pc_i64 s[30:31], s[10:11]"
#define USE "v_mov_b32 v0, v8"

TEST(calls) {
  static const Case cases[] = {
      DROP("changed-bank", CALL, "s_set_vgpr_msb 0", USE ROUTINE("s_set_vgpr_msb 0x40")),
      DROP("", CALL, "s_set_vgpr_msb 0", USE ROUTINE("s_set_vgpr_msb 0")),
      DROP("changed-bank", "s_set_vgpr_msb 1|" CALL END "|.Lf:", "s_set_vgpr_msb 0",
           USE "|s_set_vgpr_msb 0|s_set_pc_i64 s[12:13]"),
      DROP("matrix-to-valu", CALL "|" NOP NOP "v_nop", "v_nop", USE ROUTINE(WMMA)),
      DROP("matrix-to-valu", WMMA "|" CALL END "|.Lf:|" NOP NOP "v_nop", "v_nop",
           USE "|s_set_pc_i64 s[12:13]"),
      DROP("changed-code", POINTER, "s_set_vgpr_msb 0", USE END),
      DROP("changed-code", POINTER, "v_nop", USE END),
      DROP("changed-code", POINTER, "s_wait_loadcnt 0", USE END),
      DROP("changed-code", "f:", "s_set_vgpr_msb 0", USE "|s_set_pc_i64 s[30:31]"),
      DROP("changed-code", "f:", "v_nop", USE "|s_set_pc_i64 s[30:31]"),
      {"unsound-swap", GUARDED(".L", CALL "|s_endpgm|") IN_ORDER ROUTINE(SWAPPED),
       GUARDED(".L", CALL "|s_endpgm|") IN_ORDER ROUTINE(IN_ORDER)}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

#define FILLER(count, line) ".rept " #count "|" line "|.endr|"
#define BACK(added, filler) ".L:|" added SCALAR filler "s_cbranch_scc0 .L" END
#define OVER(added, filler) "s_cbranch_scc0 .L|" added filler ".L:" END
#define GROW(verdict, shape, filler) {verdict, shape(NOP, filler), shape("", filler)}

TEST(reach) {
  static const Case cases[] = {
      GROW("", BACK, FILLER(32765, "s_nop 0")),
      GROW("branch-out-of-range", BACK, FILLER(32766, "s_nop 0")),
      GROW("", OVER, FILLER(16383, "s_mov_b32 s0, 100")),
      GROW("branch-out-of-range", OVER, SCALAR FILLER(16383, "s_mov_b32 s0, 100")),
      GROW("branch-out-of-range", OVER, FILLER(20000, "v_add_f32 v0, v1, v2")),
      GROW("", OVER, FILLER(20000, "v_add_f32_e32 v0, v1, v2")),
      {"", OVER("", FILLER(20000, "v_add_f32 v0, v1, v2")),
       OVER(NOP, FILLER(20000, "v_add_f32 v0, v1, v2"))}};
  assert_verdicts(context, cases, COUNT_OF(cases));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(values),
                                     cmocka_unit_test(memory_order),
                                     cmocka_unit_test(completion),
                                     cmocka_unit_test(callees_and_fragments),
                                     cmocka_unit_test(pairs),
                                     cmocka_unit_test(lifts_across_blocks),
                                     cmocka_unit_test(a_hazard_is_inherited_only_on_its_own_path),
                                     cmocka_unit_test(an_inherited_gap_may_not_shrink),
                                     cmocka_unit_test(a_named_wait_rises_only_out_of_a_plain_nest),
                                     cmocka_unit_test(only_a_warning_may_be_inherited),
                                     cmocka_unit_test(calls),
                                     cmocka_unit_test(reach)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
