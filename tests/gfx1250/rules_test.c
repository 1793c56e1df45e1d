// Each rule of `check`, just broken and just kept.
#include "gfx1250/verdicts.h"

#define ELECT(label) "s_cbranch_scc0 " label "|s_barrier_signal -3|" label ":|"
#define INIT "s_mov_b32 m0, 0x40001|s_barrier_init m0|"
#define NOPS2 "|v_nop|v_nop"
#define NOPS4 NOPS2 NOPS2
#define IU8 "v_wmma_i32_16x16x64_iu8 v[8:15], v[16:23], v[24:31], v[8:15]"
#define USES_PRODUCT "|v_wmma_f32_16x16x32_bf16 v[40:47], v[8:15], v[24:31], 0"
#define WORK(count) ".rept " #count "|v_mov_b32 v100, 0|.endr|"
#define CALLEE(body) "f:|s_wait_alu depctr_va_vdst(0)|" body "|s_wait_dscnt 0|s_set_pc_i64 s[30:31]"
#define TENSOR "tensor_load_to_lds s[0:3], s[4:11]|"

static void assert_rules(sps_context *context, const char *const rules[][2], size_t count) {
  for (size_t at = 0; at < count; at++) {
    assert_verdicts(context, &(Case){rules[at][0], rules[at][1], NULL}, 1);
  }
}

TEST(barriers) {
  static const char *const rules[][2] = {
      {"", PAIR "|" PAIR END},
      {"", SIGNAL "|s_barrier_wait 0xffff" END},
      {"nested-signal", SIGNAL "|" PAIR "|" WAIT END},
      {"nested-signal", ".L:|" SIGNAL "|s_cbranch_scc1 .L|" WAIT END},
      {"nested-signal", ".macro sync|" PAIR "|.endm|" SIGNAL "|sync|" WAIT END},
      {"unprimed-wait", WAIT END},
      {"left-open", SIGNAL END},
      {"unprimed-wait", "a:|s_endpgm|s_nop 0|s_nop 0|0000000000000100 <b>:|" WAIT END},
      {"reserved-barrier", "s_barrier_signal -2" END},
      {"", ELECT(".L") PAIR "|s_barrier_wait -3" END},
      {"warning: unelected-signal", "s_barrier_signal -3|s_barrier_wait -3" END},
      {"", ELECT(".La") "s_barrier_wait -3|" PAIR "|" ELECT(".Lb") "s_barrier_wait -3" END},
      {"cluster-runs-ahead",
       ELECT(".La") SIGNAL "|s_barrier_wait -3|" WAIT "|" ELECT(".Lb") "s_barrier_wait -3" END},
      {"unproved-pairing",
       "s_cbranch_vccz .La|" PAIR "|" ELECT(".Le") ".La:|s_cbranch_vccz .Lb|"
                                                   "s_barrier_wait -3|.Lb:" END},
      {"", INIT "s_barrier_join 1|s_barrier_signal 1|s_barrier_wait 1" END},
      {"uninitialised-barrier", "s_barrier_join 1|s_barrier_signal 1|s_barrier_wait 1" END},
      {"unjoined-barrier", INIT "s_barrier_signal 1|s_barrier_wait 1" END},
      {"unprimed-wait", INIT "s_barrier_signal 1|s_barrier_join 1|s_barrier_wait 1" END},
      {"", "s_barrier_signal_isfirst -1|" WAIT "|s_cselect_b32 s0, 1, 0" END},
      {"", "s_barrier_signal_isfirst -1|s_wait_kmcnt 0|s_cselect_b32 s0, 1, 0|" WAIT END},
      {"early-isfirst", "s_barrier_signal_isfirst -1|s_cselect_b32 s0, 1, 0|" WAIT END},
      {"cluster-isfirst", "s_barrier_signal_isfirst -3|s_barrier_wait -3" END},
      {"", "ds_store_b32 v0, v1" TAG(1) SIGNAL TAG(0) WAIT END},
      {"in-flight-at-signal", "ds_store_b32 v0, v1" TAG(0) SIGNAL TAG(0) WAIT END},
      {"in-flight-at-signal",
       "global_store_async_from_lds_b32 v[0:1], v2, off" TAG(0) SIGNAL TAG(0) WAIT END}};
  assert_rules(context, rules, COUNT_OF(rules));
}

TEST(waits) {
  static const char *const rules[][2] = {
      {"", "ds_load_b32 v1, v0|ds_load_b32 v2, v0|s_wait_dscnt 1|v_mov_b32 v3, v1" END},
      {"missing-wait", "ds_load_b32 v1, v0|ds_load_b32 v2, v0|s_wait_dscnt 1|v_mov_b32 v3, v2" END},
      {"missing-wait", "ds_load_b32 v1, v0|v_mov_b32 v1, 0" END},
      {"missing-wait", ".L:|v_mov_b32 v2, v1|ds_load_b32 v1, v0|s_cbranch_scc1 .L" END},
      {"missing-wait", "ds_load_b32 v1, v0|s_cbranch_scc1 .L|ds_load_b32 v2, v0|.L:|"
                       "s_wait_dscnt 1|v_mov_b32 v3, v1" END},
      {"missing-wait", "s_load_b32 s2, s[0:1], 0|s_load_b32 s3, s[0:1], 4|s_wait_kmcnt 1|"
                       "s_mov_b32 s4, s2" END},
      {"missing-wait", "flat_load_b32 v2, v[0:1]|s_wait_loadcnt 0|v_mov_b32 v3, v2" END},
      {"", "s_set_vgpr_msb 0x40|ds_load_b32 v1, v0|v_mov_b32 v2, v1" END},
      {"missing-wait", "s_set_vgpr_msb 0x40|ds_load_b32 v1, v0|v_fmac_f32 v1, v2, v3" END},
      {"unknown-bank", "s_cbranch_scc1 .L|s_set_vgpr_msb 1|.L:|v_mov_b32 v0, v1" END},
      {"", "global_load_b32 v1, v0, s[0:1]|v_mov_b32 v0, 0" END},
      {"overwritten-address", MULTI_GROUP "global_load_b32 v1, v0, s[0:1]|v_mov_b32 v0, 0" END},
      {"", MULTI_GROUP "global_load_b32 v1, v0, s[0:1]|s_wait_xcnt 0|v_mov_b32 v0, 0" END},
      {"warning: overwritten-address",
       MULTI_GROUP "global_load_async_to_lds_b32 v1, v0, s[0:1]|v_mov_b32 v0, 0" END},
      {"warning: overwritten-address", "s_load_b64 s[0:1], s[0:1], 0|s_load_b32 s2, s[4:5], 0" END},
      {"warning: missing-wait", "ds_load_b32 v1, v0|ds_load_b32 v1, v0" END},
      {"missing-wait", "ds_load_b32 v1, v0|ds_load_b32 v1, v1" END},
      {"missing-wait", "global_load_b32 v1, v0, s[0:1]|ds_load_b32 v1, v0" END},
      {"warning: switch-in-group",
       "global_load_b32 v1, v0, s[0:1]|s_set_vgpr_msb 1|v_mov_b32 v2, 0" END},
      {"expert-valu-result", EXPERT "v_mov_b32 v0, 0|ds_load_b32 v1, v0" END},
      {"", EXPERT "v_mov_b32 v0, 0|s_wait_alu depctr_va_vdst(0)|ds_load_b32 v1, v0" END},
      {"expert-valu-result", EXPERT "v_exp_f32 v0, 0|v_mov_b32 v2, 0|s_wait_alu depctr_va_vdst(1)|"
                                    "ds_load_b32 v1, v0" END},
      {"warning: expert-valu-result", EXPERT "v_mov_b32 v0, 0|v_cmp_eq_u64 0, v[2:3]|"
                                             "s_wait_alu depctr_va_vdst(1)|ds_load_b32 v1, v0" END},
      {"expert-valu-source", EXPERT "v_mov_b32 v2, v1|ds_load_b32 v1, v0" END},
      {"expert-valu-source", EXPERT WMMA "|ds_load_b32 v16, v0" END},
      {"expert-valu-source", EXPERT "v_mov_b32 v2, v1|" WORK(4) "ds_load_b32 v1, v0" END},
      {"unknown-mode", CALLEE("v_mov_b32 v0, 0|ds_load_b32 v1, v0")},
      {"unknown-mode", CALLEE("v_mov_b32 v2, v1|ds_load_b32 v1, v0")},
      {"unknown-mode", CALLEE("ds_store_b32 v0, v1|v_mov_b32 v1, 0")},
      {"", CALLEE("v_mov_b32 v0, 0|s_wait_alu depctr_va_vdst(0)|ds_load_b32 v1, v0")},
      {"unknown-mode",
       CALLEE("s_wait_xcnt 0|v_nop|global_store_b32 v[0:1], v2, off|v_mov_b32 v0, 0")},
      {"warning: expert-valu-source", EXPERT "v_mov_b32 v2, v1|" WORK(5) "ds_load_b32 v1, v0" END},
      {"", EXPERT "v_mov_b32 v2, v1|" WORK(12) "ds_load_b32 v1, v0" END},
      {"expert-valu-result", EXPERT "v_exp_f32 v0, 0|" WORK(14) "ds_load_b32 v1, v0" END},
      {"warning: expert-valu-result", EXPERT "v_mov_b32 v0, 0|" WORK(20) "ds_load_b32 v1, v0" END},
      {"", EXPERT "v_mov_b32 v0, 0|" WORK(21) "ds_load_b32 v1, v0" END},
      {"expert-valu-result", EXPERT "v_mov_b32 v0, 0|s_branch .L|.L:|ds_load_b32 v1, v0" END},
      {"expert-valu-result",
       EXPERT "v_mov_b32 v0, 0|global_load_async_to_lds_b32 v1, v0, s[0:1]" END},
      {"warning: expert-memory-source", EXPERT "ds_store_b32 v0, v1|" WMMA "|v_mov_b32 v1, 0" END},
      {"", EXPERT "global_load_b32 v2, v0, s[0:1]|global_store_b32 v0, v1, s[0:1]|"
                  "s_wait_storecnt 0|v_mov_b32 v1, 0" END},
      {"", EXPERT "global_store_b32 v0, v1, s[0:1]|global_load_b32 v2, v0, s[0:1]|s_branch .L|.L:|"
                  "s_wait_storecnt 0|v_mov_b32 v1, 0" END},
      {"warning: expert-memory-source",
       EXPERT "global_prefetch_b8 v2, s[0:1]|s_wait_loadcnt 0|v_mov_b32 v2, 0" END},
      {"expert-memory-source", EXPERT "ds_store_b32 v0, v1|v_mov_b32 v1, 0" END},
      {"expert-memory-source", EXPERT "global_load_b32 v1, v0, s[0:1]|global_prefetch_b8 v2, s[0:1]"
                                      "|s_wait_loadcnt 1|s_nop 0|v_mov_b32 v0, 0" END},
      {"expert-memory-source", EXPERT "ds_store_b32 v0, v1|s_wait_loadcnt 0|v_mov_b32 v1, 0" END}};
  assert_rules(context, rules, COUNT_OF(rules));
}

TEST(hazards) {
  static const char *const rules[][2] = {
      {"", WMMA "|" WMMA END},
      {"matrix-to-matrix", WMMA NOPS4 USES_PRODUCT END},
      {"", WMMA NOPS4 "|v_nop" USES_PRODUCT END},
      {"matrix-to-valu", WMMA NOPS2 "|v_nop|s_nop 7|v_mov_b32 v0, v8" END},
      {"matrix-to-valu", WMMA "|v_mov_b32 v16, 0" END},
      {"matrix-to-valu", ".L:|v_mov_b32 v0, v8|" WMMA "|s_cbranch_scc1 .L" END},
      {"", WMMA NOPS4 "|v_mov_b32 v0, v8" END},
      {"matrix-to-valu", IU8 NOPS4 "|v_mov_b32 v0, v8" END},
      {"matrix-to-valu", IU8 "|" WMMA "|v_mov_b32 v0, v8" END},
      {"warning: matrix-to-valu", IU8 "|" WMMA NOPS4 "|v_mov_b32 v0, v8" END},
      {"matrix-to-valu", WMMA "|v_exp_f32 v0, v8" END},
      {"matrix-to-valu", WMMA "|v_dual_mov_b32 v16, 0 :: v_dual_mov_b32 v1, 0" END},
      {"matrix-to-valu", WMMA NOPS2 "|v_nop|" TENSOR "v_mov_b32 v0, v8" END},
      {"matrix-to-valu", "v_wmma_f32_16x16x32_bf16 v[8:15], v[16:23], v[24:31], v[32:39]|"
                         "v_mov_b32 v32, 0" END},
      {"warning: trans-to-valu", "v_exp_f32 v1, v0|v_mov_b32 v2, v1" END},
      {"trans-to-valu", "v_exp_f32 v16, v0|" WMMA END},
      {"cmpx-to-permlane", "v_cmpx_eq_u32 v0, v1|v_nop|v_permlane16_b32 v2, v3, s0, s1" END},
      {"dropped-bank-switch", MULTI_GROUP "s_set_vgpr_msb 1" END},
      {"", MULTI_GROUP "s_nop 0|s_set_vgpr_msb 1" END},
      {"", ".rept 11|" TENSOR ".endr" END},
      {"too-many-tensors", ".rept 12|" TENSOR ".endr" END},
      {"warning: unpadded-mode-write", "v_mov_b32 v0, 0|" MULTI_GROUP END},
      {"unpadded-status-read", "s_getreg_b32 s0, hwreg(HW_REG_STATUS)" END},
      {"unpadded-arrive", "ds_atomic_async_barrier_arrive_b64 v0" END},
      {"early-scratch-base", "s_mov_b32 s102, 0|s_mov_b32 s0, src_flat_scratch_base_lo" END},
      {"early-scratch-base",
       "s_mov_b32 s102, 0|s_getreg_b32 s0, hwreg(HW_REG_SCRATCH_BASE_LO)" END},
      {"warning: broken-clause", "s_clause 1|global_load_b32 v1, v0, s[0:1]|v_nop" END}};
  assert_rules(context, rules, COUNT_OF(rules));
}

TEST(unknown_instructions) {
  static const char *const rules[][2] = {
      {"warning: unknown-instruction", "s_nop 0|v_future_b32 v0, v1" END},
      {"warning: unknown-instruction", "v_movrels_b32 v0, v1|v_mov_b32 v2, v0" END},
      {"unknown-instruction", "ds_load_b32 v1, v0|v_future_b32 v0, v1" END},
      {"unknown-instruction", EXPERT "v_future_b32 v0, v1" END},
      {"unknown-instruction", "v_wmma_future v[0:7], v[8:15]|v_mov_b32 v9, v0" END},
      {"unknown-instruction", "global_load_future v1, v0|v_mov_b32 v2, v1" END},
      {"unknown-instruction", "s_future 1" END},
      {"unknown-instruction", ".long 0xbe804ec1|" WAIT END},
      {"unknown-instruction", SIGNAL "|.long 0xbf94ffff" END},
      {"unknown-instruction", "ds_load_b32 v1, v0|.long 0xbfc60000|v_mov_b32 v2, v1" END},
      {"nested-signal", ".long 0|" SIGNAL "|" PAIR END},
      {"", "s_endpgm|.long 0xbe804ec1"},
      {"missing-wait", "ds_load_b32 v173, v0|.long 0xcc2800aa, 0x1c001dac" END},
      {"", "ds_load_b32 v174, v0|.long 0xcc2800aa, 0x1c001dac" END}};
  assert_rules(context, rules, COUNT_OF(rules));
}

#define CALL "s_call_i64 s[12:13], .Lf|"
#define RETURN "|s_set_pc_i64 s[12:13]"
#define ROUTINE(code) END "|.Lf:|" code RETURN
#define ADDRESS(label)                                                                             \
  "s_getpc_b64 s[10:11]|s_add_i32 s14, " label ", 4|s_add_u32 s10, s10, s14|s_addc_u32 s11, s11, " \
  "0|"
#define POINTER(link) "s_swap_pc_i64 " link ", s[10:11]|"
#define FUNCTION ".type f,@function|f:|"

TEST(calls) {
  static const char *const rules[][2] = {
      {"nested-signal", SIGNAL "|" CALL WAIT ROUTINE(PAIR)},
      {"", SIGNAL "|" CALL PAIR ROUTINE(WAIT)},
      {"", SIGNAL "|" CALL WAIT "|" CALL PAIR ROUTINE("s_nop 0")},
      {"left-open", CALL "s_nop 0" ROUTINE(SIGNAL)},
      {"missing-wait", "ds_load_b32 v1, v0|" CALL "s_nop 0" ROUTINE("v_mov_b32 v2, v1")},
      {"missing-wait", "ds_load_b32 v1, v0|" CALL "v_mov_b32 v2, v1" ROUTINE("s_nop 0")},
      {"missing-wait", CALL "v_mov_b32 v2, v1" ROUTINE("ds_load_b32 v1, v0")},
      {"", "ds_load_b32 v1, v0|" CALL "s_wait_dscnt 0|" CALL "v_mov_b32 v2, v1" ROUTINE("s_nop 0")},
      {"matrix-to-valu", CALL "v_mov_b32 v0, v8" ROUTINE(WMMA)},
      {"matrix-to-valu", WMMA "|" CALL "s_nop 0" ROUTINE("v_mov_b32 v0, v8")},
      {"", "ds_load_b32 v1, v0|" CALL "v_mov_b32 v2, v1" ROUTINE("s_set_vgpr_msb 1")},
      {"unknown-bank", CALL "s_set_vgpr_msb 1|" CALL "s_nop 0" ROUTINE("v_mov_b32 v0, v1")},
      {"expert-valu-result", EXPERT CALL "s_nop 0" ROUTINE("v_mov_b32 v0, 0|ds_load_b32 v1, v0")},
      {"nested-signal",
       ADDRESS(".Lg") "s_cbranch_scc1 .L|" ADDRESS(".Lf") ".L:|" SIGNAL "|" POINTER("s[12:13]")
           WAIT ROUTINE(PAIR) "|.Lg:" RETURN},
      {"nested-signal",
       "s_get_pc_i64 s[10:11]|s_add_nc_u64 s[10:11], s[10:11], f@rel64+4|" SIGNAL
       "|" POINTER("s[30:31]") WAIT END "|" FUNCTION PAIR "|s_set_pc_i64 s[30:31]"},
      {"", CALL "s_nop 0" ROUTINE("s_cbranch_scc1 .L|s_call_i64 s[30:31], .Lf|.L:")},
      {"", POINTER("s[30:31]") PAIR END},
      {"", SIGNAL "|" FUNCTION WAIT END},
      {"missing-wait", "ds_load_b32 v1, v0|" FUNCTION "v_mov_b32 v2, v1" END},
      {"", "s_trap 2|.Lfunc_end0:|.fill 96, 4, 3214868480"},
      {"", "s_nop 0" ROUTINE("s_nop 0") "|.Lunused:|" CALL "s_set_pc_i64 s[14:15]"},
      {"unknown-target", "v_nop|.pushsection .text.cold|s_endpgm|.popsection" END},
      {"unknown-callee", POINTER("s[12:13]") PAIR END},
      {"unproved-pairing", SIGNAL "|" POINTER("s[30:31]") WAIT END},
      {"unknown-bank", "s_set_vgpr_msb 1|" POINTER("s[30:31]") "v_mov_b32 v0, v1" END},
      {"unproved-pairing", FUNCTION WAIT "|s_set_pc_i64 s[30:31]"},
      {"unproved-pairing", FUNCTION SIGNAL "|s_set_pc_i64 s[30:31]"}};
  assert_rules(context, rules, COUNT_OF(rules));
}

#define THROUGH_LANE "v_writelane_b32 v1, s12, 0|s_mov_b32 s12, 0|v_readlane_b32 s12, v1, 0"
#define JUMP "s_setpc_b64 s[10:11]|"

TEST(computed_jumps) {
  static const char *const rules[][2] = {
      {"unprimed-wait", ADDRESS(".L") JUMP SIGNAL "|.L:|" WAIT END},
      {"unknown-target", ADDRESS(".L") "s_add_u32 s10, s10, s0|" JUMP ".L:|v_nop" END},
      {"unknown-target", "s_getpc_b64 s[10:11]|s_add_u32 s10, s10, LATER|" JUMP ".set LATER, 12"},
      {"unknown-target", ADDRESS(".L+4") JUMP ".L:|v_nop" END},
      {"unknown-target", "s_getpc_b64 s[10:11]|s_add_u32 s10, s10, 12|" JUMP "v_nop" END},
      {"unknown-target", "s_load_b64 s[10:11], s[0:1], 0|s_wait_kmcnt 0|" JUMP ".L:|v_nop" END},
      {"unknown-target", CALL "s_nop 0" ROUTINE("s_add_u32 s12, s12, 4")},
      {"", CALL "s_nop 0" ROUTINE(THROUGH_LANE)},
      {"unknown-target", CALL "s_nop 0" ROUTINE(THROUGH_LANE "|s_add_u32 s12, s12, 4")},
      {"unprimed-wait", "s_add_pc_i64 .L-.Lbase|.Lbase:|" SIGNAL "|.L:|" WAIT END},
      {"unprimed-wait", "s_add_pc_i64 4|" SIGNAL "|" WAIT END},
      {"unknown-target", "s_add_pc_i64 .L-.Lbase+4|.Lbase:|v_nop|.L:|v_nop" END}};
  assert_rules(context, rules, COUNT_OF(rules));
}

#define INDEX "s_bfe_u32 s4, ttmp8, 0x50019|"
#define UNLESS(test, label) "s_cmp_" test "|s_cbranch_scc0 " label "|"
#define SIGNAL_3 "s_barrier_signal -3|"
#define WAIT_3 "s_barrier_wait -3|"
#define ROLES(first, others)                                                                       \
  UNLESS("eq_u32 s4, 0", ".Lothers")                                                               \
  PAIR "|" first "s_endpgm|.Lothers:|" PAIR "|" others "s_"                                        \
       "endpgm"
#define LOOP(label, bound, code)                                                                   \
  "s_mov_b32 s5, 0|" label ":|" PAIR "|" code "s_add_co_u32 s5, s5, 1|s_cmp_lt_u32 s5, " bound     \
  "|s_cbranch_scc1 " label "|"
#define SIZE(threads)                                                                              \
  "|.amdgpu_metadata|  - .max_flat_workgroup_size: " #threads "|.end_amdgpu_metadata"
#define FROM_ID "v_readfirstlane_b32 s4, v0|s_ashr_i32 s4, s4, 5|"
#define IDS(last) "|.amdhsa_kernel k|.amdhsa_system_vgpr_workitem_id " #last "|.end_amdhsa_kernel"
#define FIRST(label) "s_barrier_signal_isfirst -1|" WAIT "|" ELECT(label) WAIT_3
#define KERNELS(own, other)                                                                        \
  "|.amdgpu_metadata|- .max_flat_workgroup_size: " #own "|  .symbol: k.kd|- .symbol: 'other.kd'|"  \
  "  .max_flat_workgroup_size: " #other "|.end_amdgpu_metadata"
#define TWO_NAMED                                                                                  \
  INDEX "s_cmp_eq_u32 s4, 1|s_cbranch_scc1 .L1|" SIGNAL_3 WAIT_3 "s_endpgm|.L1:|" WAIT_3 "s_"      \
        "endpgm"

TEST(roles) {
  static const char *const rules[][2] = {
      {"", INDEX ROLES(SIGNAL_3 WAIT_3, WAIT_3)},
      {"", "k:|" FROM_ID ROLES(SIGNAL_3 WAIT_3, WAIT_3) IDS(0)},
      {"unproved-pairing", "k:|" FROM_ID ROLES(SIGNAL_3 WAIT_3, WAIT_3) IDS(1)},
      {"unproved-pairing", FROM_ID ROLES(SIGNAL_3 WAIT_3, WAIT_3)},
      {"",
       "k:|v_dual_mov_b32 v2, 1 :: v_dual_lshrrev_b32 v1, 5, v0|v_readlane_b32 s4, v1, 3|" ROLES(
           SIGNAL_3 WAIT_3, WAIT_3) IDS(0)},
      {"", "s_barrier_signal_isfirst -1|" WAIT "|" ELECT(".L") WAIT_3 "s_endpgm"},
      {"", INDEX ROLES(FIRST(".La"), FIRST(".Lb"))},
      {"", "k:|" TWO_NAMED "|other:" END KERNELS(64, 256)},
      {"nested-signal", "k:|" TWO_NAMED "|other:" END KERNELS(256, 64)},
      {"crossed-waits", INDEX ROLES(PAIR "|" SIGNAL_3 WAIT_3, WAIT_3 PAIR "|")},
      {"unproved-pairing",
       INDEX "s_min_u32 s4, s4, 1|" UNLESS("eq_u32 s4, 1", ".L") SIGNAL_3 ".L:|" WAIT_3 "s_endpgm"},
      {"unproved-pairing", UNLESS("eq_u32 ttmp9, 0", ".L") SIGNAL_3 ".L:|" WAIT_3 "s_endpgm"},
      {"unproved-pairing",
       INDEX LOOP(".La", "s4", UNLESS("eq_u32 s4, 0", ".L") SIGNAL_3 ".L:|" WAIT_3) "s_endpgm"},
      {"", "v_and_b32 v1, 0x3ff, v0|v_lshrrev_b32 v1, 5, v1|v_readfirstlane_b32 s4, v1|" ROLES(
               SIGNAL_3 WAIT_3, WAIT_3)},
      {"nested-signal", INDEX ROLES(SIGNAL_3 WAIT_3, SIGNAL_3 WAIT_3)},
      {"nested-signal", INDEX ROLES(WAIT_3, SIGNAL_3 WAIT_3)},
      {"unprimed-wait", INDEX ROLES(WAIT_3, WAIT_3)},
      {"unprimed-wait", INDEX ROLES(SIGNAL_3 WAIT_3, WAIT_3 WAIT_3)},
      {"left-open", INDEX ROLES(SIGNAL_3 WAIT_3, "")},
      {"left-open", INDEX ROLES(SIGNAL_3, WAIT_3)},
      {"", INDEX ROLES(SIGNAL_3 WAIT_3 PAIR "|" WAIT_3, WAIT_3 PAIR "|" SIGNAL_3 WAIT_3) SIZE(64)},
      {"cluster-runs-ahead", INDEX ROLES(SIGNAL_3 WAIT_3 SIGNAL_3 WAIT_3, WAIT_3 WAIT_3)},
      {"", INDEX ROLES(LOOP(".La", "s0", SIGNAL_3 WAIT_3), LOOP(".Lb", "s0", WAIT_3))},
      {"unproved-pairing",
       INDEX ROLES(LOOP(".La", "s0", SIGNAL_3 WAIT_3), LOOP(".Lb", "s1", WAIT_3))},
      {"unproved-pairing",
       INDEX ROLES(LOOP(".La", "4", SIGNAL_3 WAIT_3), LOOP(".Lb", "3", WAIT_3))},
      {"", INDEX ROLES(SIGNAL_3 WAIT_3,
                       ".L:|s_add_co_u32 s4, s4, 1|s_cmp_lt_u32 s4, 40|s_cbranch_scc1 .L|" WAIT_3)},
      {"", INDEX UNLESS("eq_u32 s4, 0", ".L") SIGNAL_3 ".L:|" WAIT_3 "s_endpgm"},
      {"nested-signal", INDEX UNLESS("lg_u32 s4, 0", ".L") SIGNAL_3 ".L:|" WAIT_3 "s_endpgm"},
      {"nested-signal", INDEX UNLESS("lt_u32 s4, 2", ".L") SIGNAL_3 ".L:|" WAIT_3 "s_endpgm"},
      {"unprimed-wait",
       INDEX UNLESS("eq_u32 s4, 4", ".L") SIGNAL_3 ".L:|" WAIT_3 "s_endpgm" SIZE(128)},
      {"", INDEX UNLESS("lt_u32 s4, 2", ".Lidle") ROLES(SIGNAL_3 WAIT_3, WAIT_3) "|.Lidle:" END},
      {"warning: too-many-waves",
       INDEX "s_cmp_eq_u32 s4, 0|s_cbranch_scc1 .L0|s_cmp_eq_u32 s4, 1|"
             "s_cbranch_scc1 .L1|.L0:|" SIGNAL_3 ".L1:|" WAIT_3 "s_endpgm"},
      {"", TWO_NAMED SIZE(64)},
      {"nested-signal", TWO_NAMED SIZE(128)},
      {"", INDEX UNLESS("eq_u32 s4, 0", ".La") "ds_load_b32 v1, v0|.La:|" UNLESS(
               "eq_u32 s4, 1", ".Lb") "v_mov_b32 v2, v1|.Lb:" END}};
  assert_rules(context, rules, COUNT_OF(rules));
}

// As compilers structure a switch and an assert.
TEST(paths_that_no_wave_takes) {
#define FLAGGED(value)                                                                             \
  SIGNAL "|s_mov_b32 s5, -1|s_cbranch_scc0 .La|" WAIT "|s_mov_b32 s5, " #value                     \
         "|.La:|s_and_not1_b32 vcc_lo, exec_lo, s5|s_cbranch_vccnz .Lb|" WAIT "|.Lb:" END
#define ASSERT(trap)                                                                               \
  SIGNAL "|s_mov_b32 s2, exec_lo|v_cmpx_lt_i32 -1, v1|s_xor_b32 s2, exec_lo, s2|"                  \
         "s_cbranch_execz .La|" WAIT "|.La:|s_and_not1_saveexec_b32 s0, s2|s_cbranch_execz .Lb|"   \
         "s_trap " #trap "|.Lb:" END
  static const char *const rules[][2] = {{"", FLAGGED(0)},
                                         {"nested-signal", SIGNAL
                                          "|s_cmp_eq_u32 exec_lo, -1|s_cbranch_scc1 .L|" SIGNAL
                                          "|.L:|" WAIT END},
                                         {"unprimed-wait", FLAGGED(-1)},
                                         {"", ASSERT(2)},
                                         {"left-open", ASSERT(3)}};
  assert_rules(context, rules, COUNT_OF(rules));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(barriers), cmocka_unit_test(waits),
      cmocka_unit_test(hazards),  cmocka_unit_test(unknown_instructions),
      cmocka_unit_test(calls),    cmocka_unit_test(computed_jumps),
      cmocka_unit_test(roles),    cmocka_unit_test(paths_that_no_wave_takes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
