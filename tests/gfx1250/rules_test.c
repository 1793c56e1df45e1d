// Each rule of `check`, just broken and just kept.
#include "gfx1250/verdicts.h"

#define ELECT(label) "s_cbranch_scc0 " label "|s_barrier_signal -3|" label ":|"
#define INIT "s_mov_b32 m0, 0x40001|s_barrier_init m0|"
#define NOPS2 "|v_nop|v_nop"
#define NOPS4 NOPS2 NOPS2
#define IU8 "v_wmma_i32_16x16x64_iu8 v[8:15], v[16:23], v[24:31], v[8:15]"
#define USES_PRODUCT "|v_wmma_f32_16x16x32_bf16 v[40:47], v[8:15], v[24:31], 0"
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
      {"warning: switch-in-group",
       "global_load_b32 v1, v0, s[0:1]|s_set_vgpr_msb 1|v_mov_b32 v2, 0" END},
      {"expert-valu-result", EXPERT "v_mov_b32 v0, 0|ds_load_b32 v1, v0" END},
      {"", EXPERT "v_mov_b32 v0, 0|s_wait_alu depctr_va_vdst(0)|ds_load_b32 v1, v0" END},
      {"expert-valu-result", EXPERT "v_exp_f32 v0, 0|v_mov_b32 v2, 0|s_wait_alu depctr_va_vdst(1)|"
                                    "ds_load_b32 v1, v0" END},
      {"warning: expert-valu-result", EXPERT "v_mov_b32 v0, 0|v_cmp_eq_u64 0, v[2:3]|"
                                             "s_wait_alu depctr_va_vdst(1)|ds_load_b32 v1, v0" END},
      {"warning: expert-valu-source", EXPERT "v_mov_b32 v2, v1|ds_load_b32 v1, v0" END},
      {"", EXPERT "global_load_b32 v2, v0, s[0:1]|global_store_b32 v0, v1, s[0:1]|"
                  "s_wait_storecnt 0|v_mov_b32 v1, 0" END},
      {"", EXPERT "global_store_b32 v0, v1, s[0:1]|global_load_b32 v2, v0, s[0:1]|s_branch .L|.L:|"
                  "s_wait_storecnt 0|v_mov_b32 v1, 0" END},
      {"warning: expert-memory-source",
       EXPERT "global_prefetch_b8 v2, s[0:1]|s_wait_loadcnt 0|v_mov_b32 v2, 0" END},
      {"expert-memory-source", EXPERT "ds_store_b32 v0, v1|v_mov_b32 v1, 0" END},
      {"expert-memory-source", EXPERT "global_load_b32 v1, v0, s[0:1]|global_prefetch_b8 v2, s[0:1]"
                                      "|s_wait_loadcnt 1|s_nop 0|v_mov_b32 v0, 0" END},
      {"warning: expert-memory-source",
       EXPERT "ds_store_b32 v0, v1|s_wait_loadcnt 0|v_mov_b32 v1, 0" END}};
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
      {"warning: matrix-to-valu", WMMA "|v_exp_f32 v0, v8" END},
      {"warning: trans-to-valu", "v_exp_f32 v1, v0|v_mov_b32 v2, v1" END},
      {"trans-to-valu", "v_exp_f32 v16, v0|" WMMA END},
      {"cmpx-to-permlane", "v_cmpx_eq_u32 v0, v1|v_nop|v_permlane16_b32 v2, v3, s0, s1" END},
      {"dropped-bank-switch", MULTI_GROUP "s_set_vgpr_msb 1" END},
      {"", MULTI_GROUP "s_nop 0|s_set_vgpr_msb 1" END},
      {"", ".rept 11|" TENSOR ".endr" END},
      {"warning: too-many-tensors", ".rept 12|" TENSOR ".endr" END},
      {"warning: unpadded-mode-write", "v_mov_b32 v0, 0|" MULTI_GROUP END},
      {"unpadded-status-read", "s_getreg_b32 s0, hwreg(HW_REG_STATUS)" END},
      {"unpadded-arrive", "ds_atomic_async_barrier_arrive_b64 v0" END},
      {"early-scratch-base", "s_mov_b32 s102, 0|s_mov_b32 s0, src_flat_scratch_base_lo" END},
      {"early-scratch-base",
       "s_mov_b32 s102, 0|s_getreg_b32 s0, hwreg(HW_REG_SCRATCH_BASE_LO)" END},
      {"warning: broken-clause", "s_clause 1|global_load_b32 v1, v0, s[0:1]|v_nop" END},
      {"warning: unknown-instruction", "s_nop 0|v_future_b32 v0, v1" END}};
  assert_rules(context, rules, COUNT_OF(rules));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(barriers), cmocka_unit_test(waits),
                                     cmocka_unit_test(hazards)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
