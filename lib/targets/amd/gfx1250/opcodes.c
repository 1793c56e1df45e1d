// A shape has one letter for each operand, and a slash between alternatives:
//   D  written, in the destination's bank    0 1 2  read, in the bank of that source
//   X  the same, and also read               Y      read and written, in the bank of source 0
//   d  read, in the destination's bank       r      read; a VGPR is in bank 0
//   S  written, scalar                       M      read and written, scalar
//   V  vcc_lo written, v read: these two are implicit, and stand for no written operand
// The reader turns a VMEM atomic into its returning form.
#include "targets/amd/gfx1250/opcodes.h"

#define ROW(KIND, FLAGS, COUNTERS, SPECIAL, SHAPE, NAMES)                                          \
  {NAMES, SHAPE, FLAGS, KIND, SPECIAL, COUNTERS, 0, 0}
#define ON(counter) (1 << (counter))
#define SALU(flags, shape, names) ROW(KIND_SALU, flags, 0, OP_ORDINARY, shape, names)
#define VALU(flags, shape, names) ROW(KIND_VALU, READS_EXEC | (flags), 0, OP_ORDINARY, shape, names)
#define DOUBLE(flags, shape, names)                                                                \
  ROW(KIND_DOUBLE, READS_EXEC | (flags), 0, OP_ORDINARY, shape, names)
#define XDL(flags, special, gap, cycles, shape, names)                                             \
  {names, shape, READS_EXEC | (flags), KIND_XDL, special, 0, gap, cycles}
#define DS(flags, shape, names)                                                                    \
  ROW(KIND_DS, READS_EXEC | (flags), ON(DSCNT), OP_ORDINARY, shape, names)
#define VMEM(kind, flags, counters, shape, names)                                                  \
  ROW(kind, READS_EXEC | (flags), counters, OP_ORDINARY, shape, names)
#define CONTROL(flags, counters, special, shape, names)                                            \
  ROW(KIND_CONTROL, IS_FENCE | (flags), counters, special, shape, names)
#define BRANCH(flags, special, names) ROW(KIND_BRANCH, IS_FENCE | (flags), 0, special, "r", names)
#define WAIT(counters, names) ROW(KIND_WAIT, 0, counters, OP_ORDINARY, "r", names)

#define ORDERED "{lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt}"
#define INTEGER "{lt,eq,le,gt,ne,ge}"
#define WIDTHS "{b32,b64,b96,b128,u8,i8,u16,i16}"
#define TRANSPOSES "{tr4_b64,tr6_b96,tr8_b64,tr16_b128}"
#define HALF_LOADS "load_d16_{,hi_}{u8,i8,b16}"
#define STORES "store_{b8,b16,b32,b64,b96,b128,d16_hi_b8,d16_hi_b16}"
#define ATOMICS(space)                                                                             \
  space "_atomic_{swap,cmpswap,and,or,xor}_b{32,64} " space                                        \
        "_atomic_{add,sub,inc,dec,min,max}_u{32,64} " space "_atomic_{min,max}_i{32,64} " space    \
        "_atomic_{add,min_num,max_num}_f{32,64} " space                                            \
        "_atomic_{pk_add_f16,pk_add_bf16,cond_sub_u32,sub_clamp_u32}"
#define DS_ATOMICS(rtn)                                                                            \
  "ds_{add,sub,rsub,inc,dec,min,max}_" rtn "u{32,64} ds_{min,max}_" rtn "i{32,64} "                \
  "ds_{and,or,xor}_" rtn "b{32,64} ds_{add,min_num,max_num}_" rtn "f{32,64} "                      \
  "ds_pk_add_" rtn "{f16,bf16} ds_{cond_sub,sub_clamp}_" rtn "u32 "

enum {
  LDS_ATOMIC = TOUCHES_LDS | IS_ATOMIC,
  GLOBAL_ATOMIC = READS_GLOBAL | WRITES_GLOBAL | IS_ATOMIC,
  TO_LDS = READS_GLOBAL | WRITES_LDS,
  FROM_LDS = READS_LDS | WRITES_GLOBAL
};

const Opcode OPCODES[] = {
    SALU(0, "Sr",
         "s_{mov,brev}_b{32,64} s_movk_i32 s_bitreplicate_b64_b32 s_sext_i32_i{8,16} "
         "s_{ceil,floor,rndne,trunc}_f{16,32} s_ctz_i32_b{32,64} s_clz_i32_u{32,64} "
         "s_cls_i32{,_i64} s_cvt_{f16_f32,f32_f16,f32_i32,f32_u32,hi_f32_f16,i32_f32,u32_f32}"),
    SALU(WRITES_SCC, "Sr", "s_abs_i32 s_bcnt{0,1}_i32_b{32,64} s_{not,quadmask,wqm}_b{32,64}"),
    SALU(0, "Mr", "s_bitset{0,1}_b{32,64} s_mulk_i32"),
    SALU(WRITES_SCC, "Mr", "s_addk_co_i32"),
    SALU(READS_SCC, "Mr", "s_cmov_b{32,64} s_cmovk_i32"),
    SALU(READS_EXEC | WRITES_EXEC | WRITES_SCC, "Sr",
         "s_{and,or,xor,nand,nor,xnor,and_not0,and_not1,or_not0,or_not1}_saveexec_b{32,64} "
         "s_and_not{0,1}_wrexec_b{32,64}"),
    SALU(WRITES_SCC, "rr",
         "s_bitcmp{0,1}_b{32,64} s_cmp_{eq,lg,gt,ge,lt,le}_{i32,u32} s_cmp_{eq,lg}_u64 "
         "s_cmp_" ORDERED "_f{16,32}"),
    SALU(0, "Srr",
         "s_{add,sub,mul,min_num,max_num,minimum,maximum}_f{16,32} s_{add,sub}_nc_u64 "
         "s_bfm_b{32,64} s_cvt_pk_rtz_f16_f32 s_mul_{i32,u64,hi_i32,hi_u32} "
         "s_pack_{ll,lh,hl,hh}_b32_b16"),
    SALU(WRITES_SCC, "Srr",
         "s_absdiff_i32 s_{add_co,sub_co,min,max}_{i32,u32} s_ashr_i{32,64} s_bfe_{i,u}{32,64} "
         "s_{and,or,xor,nand,nor,xnor,and_not1,or_not1,lshl,lshr}_b{32,64} "
         "s_lshl{1,2,3,4}_add_u32"),
    SALU(READS_SCC, "Srr", "s_cselect_b{32,64}"),
    SALU(READS_SCC | WRITES_SCC, "Srr", "s_{add,sub}_co_ci_u32"),
    SALU(0, "Mrr", "s_fmac_f{16,32}"),
    SALU(0, "Srrr", "s_fma{ak,mk}_f32"),

    VALU(0, "D0",
         "v_mov_b{32,64} v_not_b{16,32} v_bfrev_b32 v_cls_i32 v_clz_i32_u32 v_ctz_i32_b32 "
         "v_{ceil,floor,fract,rndne,trunc,frexp_mant}_f{16,32} v_frexp_exp_{i16_f16,i32_f32} "
         "v_cvt_f16_{bf8,fp8,f32,i16,u16} v_cvt_f32_{bf16,bf8,fp8,f16,i32,u32} "
         "v_cvt_f32_ubyte{0,1,2,3} v_cvt_{,floor_,nearest_}i32_f32 v_cvt_{,norm_}{i,u}16_f16 "
         "v_cvt_{i32_i16,u32_u16,u32_f32,off_f32_i4} v_cvt_pk_{bf8,fp8}_f16 "
         "v_cvt_pk_f{16,32}_{bf8,fp8} v_prng_b32 v_sat_{pk4_i4_i8,pk4_u4_u8,pk_u8_i16}"),
    VALU(0, "D01",
         "v_{add,sub,subrev,mul,ldexp,min_num,max_num,minimum,maximum}_f{16,32} "
         "v_{add,sub}_nc_{i16,i32,u16,u32,u64} v_subrev_nc_u32 v_{min,max}_{i,u}{16,32,64} "
         "v_{and,or,xor}_b{16,32} v_xnor_b32 v_ashrrev_i{16,32,64} v_lsh{l,r}rev_b{16,32,64} "
         "v_bcnt_u32_b32 v_bfm_b32 v_mbcnt_{lo,hi}_u32_b32 v_pack_b32_f16 "
         "v_mul_{dx9_zero_f32,hi_i32,hi_u32,lo_u16,lo_u32,u64} v_mul_{,hi_}{i32_i24,u32_u24} "
         "v_cvt_pk_{bf16,f16,rtz_f16,i16,u16}_f32 v_cvt_pk_{i16_i32,u16_u32} "
         "v_cvt_pk_norm_{i,u}16_f{16,32} "
         "v_cvt_scalef32_{pk16_bf6,pk16_fp6,pk8_bf8,pk8_fp4,pk8_fp8}_{bf16,f16,f32} "
         "v_cvt_scale_pk16_{bf16,f16,f32}_{bf6,fp6} v_cvt_scale_pk8_{bf16,f16,f32}_{bf8,fp4,fp8} "
         "v_pk_{add,mul}_{bf16,f16,f32} v_pk_{add,sub,min,max}_{i,u}16 v_pk_{min,max}imum_f16 "
         "v_pk_{min,max}_num_{bf16,f16} v_pk_{ashrrev_i16,lshlrev_b16,lshrrev_b16,mul_lo_u16}"),
    VALU(0, "D012",
         "v_{add3,add_lshl,lshl_add,xad,mad}_u32 v_lshl_add_u64 v_add_{min,max}_{i,u}32 "
         "v_{alignbit,alignbyte,and_or,bfi,lshl_or,or3,xor3,perm}_b32 v_bitop3_b{16,32} "
         "v_ashr_pk_{i,u}8_i32 v_bfe_{i,u}32 v_cube{id,ma,sc,tc}_f32 v_cvt_pk_u8_f32 "
         "v_cvt_scalef32_sr_{pk16_bf6,pk16_fp6,pk8_bf8,pk8_fp4,pk8_fp8}_{bf16,f16,f32} "
         "v_cvt_sr_pk_{bf16,f16}_f32 v_{fma,div_fixup}_f{16,32} v_fma_dx9_zero_f32 "
         "v_fma_mix_f32{,_bf16} v_dot4_{i32_iu8,u32_u8} v_dot8_{i32_iu4,u32_u4} v_lerp_u8 "
         "v_mad_{i16,u16,i32_i16,u32_u16,i32_i24,u32_u24,nc_i64_i32,nc_u64_u32} "
         "v_{min3,max3,med3}_{i16,i32,u16,u32,num_f16,num_f32} v_{min,max}imum3_f{16,32} "
         "v_{minimummaximum,maximumminimum}_f{16,32} v_{minmax,maxmin}_{i32,u32,num_f16,num_f32} "
         "v_sad_{u8,hi_u8,u16,u32} v_msad_u8 v_{,m}qsad_pk_u16_u8 v_mqsad_u32_u8 v_mullit_f32 "
         "v_pk_fma_{bf16,f16,f32} v_pk_{add_min,add_max,mad,min3,max3}_{i,u}16 "
         "v_pk_{min,max}{3_num,imum3}_f16"),
    ROW(KIND_VALU, READS_EXEC, 0, OP_PERM_PK16, "D012", "v_perm_pk16_b{4,6,8}_u4"),
    VALU(0, "X01",
         "v_fmac_f{16,32} v_pk_fmac_f16 v_cvt_pk_{bf8,fp8}_f32 v_cvt_sr_{bf8,fp8}_f{16,32}"),
    VALU(0, "X012", "v_fma_mix{lo,hi}_{bf16,f16}"),
    VALU(0, "D01r", "v_fmaak_f{16,32} v_cndmask_b16"),
    VALU(0, "D0r2", "v_fmamk_f{16,32}"),
    VALU(0, "D01r/D01v", "v_cndmask_b32"),
    VALU(READS_VCC, "D012", "v_div_fmas_f32"),
    VALU(0, "DS01", "v_{add,sub,subrev}_co_u32"),
    VALU(0, "DS01r/DV01v", "v_{add,sub,subrev}_co_ci_u32"),
    VALU(0, "DS012", "v_div_scale_f32 v_mad_co_{i64_i32,u64_u32}"),
    VALU(0, "S01/V01",
         "v_cmp_" ORDERED "_f{16,32} v_cmp_class_f{16,32} "
         "v_cmp_" INTEGER "_{i,u}{16,32}"),
    VALU(WRITES_EXEC, "01",
         "v_cmpx_" ORDERED "_f{16,32} v_cmpx_class_f{16,32} "
         "v_cmpx_" INTEGER "_{i,u}{16,32}"),
    VALU(0, "S0", "v_readfirstlane_b32"),
    ROW(KIND_VALU, 0, 0, OP_ORDINARY, "S0r", "v_readlane_b32"),
    ROW(KIND_VALU, 0, 0, OP_ORDINARY, "Xrr", "v_writelane_b32"),
    VALU(0, "XY", "v_swap_b32"),
    VALU(IS_PERMLANE, "XY", "v_permlane16_swap_b32"),
    VALU(IS_PERMLANE, "D0", "v_permlane64_b32"),
    VALU(IS_PERMLANE, "D0r", "v_permlane_idx_gen_b32"),
    VALU(IS_PERMLANE, "D0rr", "v_permlane_{bcast,down,up,xor}_b32"),
    VALU(IS_PERMLANE, "X0rr", "v_permlane{,x}16_b32"),
    VALU(IS_PERMLANE, "X01", "v_permlane{,x}16_var_b32"),

    VALU(IS_DUAL, "D0", "v_dual_mov_b32"),
    VALU(IS_DUAL, "D01",
         "v_dual_{add,sub,subrev,mul,mul_dx9_zero,min_num,max_num}_f32 v_dual_{add,sub}_nc_u32 "
         "v_dual_{and,bitop2,lshlrev,lshrrev}_b32 v_dual_{ashrrev,min,max}_i32"),
    VALU(IS_DUAL, "D012", "v_dual_fma_f32"),
    VALU(IS_DUAL, "X01", "v_dual_fmac_f32"),
    VALU(IS_DUAL, "D01r", "v_dual_fmaak_f32"),
    VALU(IS_DUAL, "D0r2", "v_dual_fmamk_f32"),
    VALU(IS_DUAL, "D01r/D01v", "v_dual_cndmask_b32"),
    DOUBLE(IS_DUAL, "D01", "v_dual_{add,mul,min_num,max_num}_f64"),
    DOUBLE(IS_DUAL, "D012", "v_dual_fma_f64"),

    DOUBLE(0, "D0",
           "v_{ceil,floor,fract,rndne,trunc,frexp_mant,frexp_exp_i32}_f64 "
           "v_cvt_{f32,i32,u32}_f64 v_cvt_f64_{f32,i32,u32}"),
    DOUBLE(0, "D01", "v_{add,mul,ldexp,min_num,max_num,minimum,maximum,trig_preop}_f64"),
    DOUBLE(0, "D012", "v_{fma,div_fixup}_f64"),
    DOUBLE(0, "X01", "v_fmac_f64"),
    DOUBLE(0, "D01r", "v_fmaak_f64"),
    DOUBLE(0, "D0r2", "v_fmamk_f64"),
    DOUBLE(READS_VCC, "D012", "v_div_fmas_f64"),
    DOUBLE(0, "DS012", "v_div_scale_f64"),
    DOUBLE(0, "S01/V01", "v_cmp_" ORDERED "_f64 v_cmp_class_f64 v_cmp_" INTEGER "_{i,u}64"),
    DOUBLE(WRITES_EXEC, "01", "v_cmpx_" ORDERED "_f64 v_cmpx_class_f64 v_cmpx_" INTEGER "_{i,u}64"),

    ROW(KIND_TRANS, READS_EXEC, 0, OP_ORDINARY, "D0",
        "v_{exp,log,rcp,rsq,sqrt,sin,cos,tanh}_{bf16,f16,f32} v_{rcp,rsq,sqrt}_f64 "
        "v_rcp_iflag_f32"),
    ROW(KIND_TRANS, READS_EXEC, 0, OP_ORDINARY, "Sr", "v_s_{exp,log,rcp,rsq,sqrt}_f{16,32}"),

    XDL(0, OP_ORDINARY, 5, 8, "D012",
        "v_wmma_{f32,bf16,bf16f32}_16x16x32_bf16 v_wmma_f{16,32}_16x16x32_f16 "
        "v_wmma_f{16,32}_16x16x{64,128}_{fp8,bf8}_{fp8,bf8} v_wmma_f32_32x16x128_f4"),
    XDL(0, OP_ORDINARY, 9, 16, "D012", "v_wmma_i32_16x16x64_iu8"),
    XDL(0, OP_MIXED_FORMATS, 9, 16, "D012", "v_wmma_f32_16x16x128_f8f6f4"),
    XDL(IS_SCALED, OP_MIXED_FORMATS, 9, 16, "D012rr", "v_wmma_scale{,16}_f32_16x16x128_f8f6f4"),
    XDL(IS_SCALED, OP_ORDINARY, 5, 8, "D012rr", "v_wmma_scale{,16}_f32_32x16x128_f4"),
    XDL(IS_SPARSE, OP_ORDINARY, 3, 8, "X012",
        "v_swmmac_{f32,bf16,bf16f32}_16x16x64_bf16 v_swmmac_f{16,32}_16x16x64_f16 "
        "v_swmmac_f{16,32}_16x16x128_{fp8,bf8}_{fp8,bf8}"),
    XDL(IS_SPARSE, OP_ORDINARY, 5, 16, "X012", "v_swmmac_i32_16x16x128_iu8"),
    {"v_wmma_f32_16x16x4_f32", "D012", READS_EXEC, KIND_MATRIX, OP_ORDINARY, 0, 1, 16},

    ROW(KIND_SMEM, READS_GLOBAL, ON(KMCNT), OP_ORDINARY, "Srr/Sr",
        "s_{,buffer_}load_" WIDTHS " s_{,buffer_}load_b{256,512}"),

    DS(READS_LDS, "D0", "ds_load_" WIDTHS " ds_load_2addr_{,stride64_}b{32,64}"),
    ROW(KIND_DS, READS_EXEC | READS_LDS, ON(DSCNT), OP_TRANSPOSE, "D0", "ds_load_" TRANSPOSES),
    DS(READS_LDS, "X0", "ds_load_{u8,i8,u16}_d16{,_hi}"),
    DS(WRITES_LDS, "01", "ds_store_b{8,16,32,64,96,128} ds_store_b{8,16}_d16_hi"),
    DS(WRITES_LDS, "012", "ds_store_2addr_{,stride64_}b{32,64}"),
    DS(READS_LDS | READS_M0, "D", "ds_load_addtid_b32"),
    DS(WRITES_LDS | READS_M0, "1", "ds_store_addtid_b32"),
    DS(LDS_ATOMIC, "01", DS_ATOMICS("")),
    DS(LDS_ATOMIC, "D01",
       DS_ATOMICS(
           "rtn_") "ds_storexchg_rtn_b{32,64} ds_{condxchg32,atomic_barrier_arrive}_rtn_b64"),
    DS(LDS_ATOMIC, "012", "ds_{cmpstore,mskor}_b{32,64}"),
    DS(LDS_ATOMIC, "D012",
       "ds_{cmpstore,mskor,storexchg_2addr,storexchg_2addr_stride64}_rtn_b{32,64}"),
    DS(LDS_ATOMIC | READS_M0, "D", "ds_append ds_consume"),
    DS(0, "D0", "ds_swizzle_b32"),
    DS(0, "D01", "ds_{,b}permute_b32"),
    DS(READS_M0, "D01", "ds_bpermute_fi_b32"),
    ROW(KIND_DS, READS_EXEC | LDS_ATOMIC | IS_ASYNC | IS_FENCE, ON(ASYNCCNT), OP_ASYNC_ARRIVE, "0",
        "ds_atomic_async_barrier_arrive_b64"),

    VMEM(KIND_GLOBAL, READS_GLOBAL, ON(LOADCNT), "D0r", "global_load_" WIDTHS),
    ROW(KIND_GLOBAL, READS_EXEC | READS_GLOBAL, ON(LOADCNT), OP_TRANSPOSE, "D0r",
        "global_load_" TRANSPOSES),
    VMEM(KIND_GLOBAL, READS_GLOBAL, ON(LOADCNT), "X0r", "global_" HALF_LOADS),
    VMEM(KIND_GLOBAL, READS_GLOBAL, ON(LOADCNT), "Dr", "global_load_addtid_b32"),
    VMEM(KIND_GLOBAL, READS_GLOBAL | READS_M0, ON(LOADCNT), "D0r", "cluster_load_b{32,64,128}"),
    VMEM(KIND_GLOBAL, WRITES_GLOBAL, ON(STORECNT), "01r", "global_" STORES),
    VMEM(KIND_GLOBAL, WRITES_GLOBAL, ON(STORECNT), "1r", "global_store_addtid_b32"),
    VMEM(KIND_GLOBAL, GLOBAL_ATOMIC, ON(STORECNT), "01r", ATOMICS("global")),
    VMEM(KIND_GLOBAL, IS_PREFETCH, 0, "0r", "global_prefetch_b8"),
    VMEM(KIND_GLOBAL, TO_LDS | IS_ASYNC, ON(ASYNCCNT), "d0r",
         "global_load_async_to_lds_b{8,32,64,128}"),
    VMEM(KIND_GLOBAL, TO_LDS | IS_ASYNC | READS_M0, ON(ASYNCCNT), "d0r",
         "cluster_load_async_to_lds_b{8,32,64,128}"),
    VMEM(KIND_GLOBAL, FROM_LDS | IS_ASYNC, ON(ASYNCCNT), "01r",
         "global_store_async_from_lds_b{8,32,64,128}"),
    VMEM(KIND_SCRATCH, READS_GLOBAL, ON(LOADCNT), "D0r", "scratch_load_" WIDTHS),
    VMEM(KIND_SCRATCH, READS_GLOBAL, ON(LOADCNT), "X0r", "scratch_" HALF_LOADS),
    VMEM(KIND_SCRATCH, WRITES_GLOBAL, ON(STORECNT), "01r", "scratch_" STORES),
    VMEM(KIND_FLAT, READS_GLOBAL | READS_LDS, ON(LOADCNT) | ON(DSCNT), "D0r/D0",
         "flat_load_" WIDTHS),
    VMEM(KIND_FLAT, READS_GLOBAL | READS_LDS, ON(LOADCNT) | ON(DSCNT), "X0r/X0",
         "flat_" HALF_LOADS),
    VMEM(KIND_FLAT, WRITES_GLOBAL | WRITES_LDS, ON(STORECNT) | ON(DSCNT), "01r/01", "flat_" STORES),
    VMEM(KIND_FLAT, GLOBAL_ATOMIC | LDS_ATOMIC, ON(STORECNT) | ON(DSCNT), "01r/01",
         ATOMICS("flat")),
    VMEM(KIND_FLAT, IS_PREFETCH, 0, "0r/0", "flat_prefetch_b8"),
    VMEM(KIND_BUFFER, READS_GLOBAL, ON(LOADCNT), "D0rr", "buffer_load_" WIDTHS),
    VMEM(KIND_BUFFER, READS_GLOBAL, ON(LOADCNT), "X0rr", "buffer_" HALF_LOADS),
    VMEM(KIND_BUFFER, WRITES_GLOBAL, ON(STORECNT), "d0rr", "buffer_" STORES),
    VMEM(KIND_BUFFER, GLOBAL_ATOMIC, ON(STORECNT), "d0rr", ATOMICS("buffer")),
    VMEM(KIND_TENSOR, TO_LDS, ON(TENSORCNT), "rr/rrrr", "tensor_load_to_lds"),
    VMEM(KIND_TENSOR, FROM_LDS, ON(TENSORCNT), "rr/rrrr", "tensor_store_from_lds"),

    ROW(KIND_SIGNAL, DRAINS_XCNT, 0, OP_ORDINARY, "r", "s_barrier_signal"),
    ROW(KIND_SIGNAL, DRAINS_XCNT | READS_SCC | WRITES_SCC, ON(KMCNT), OP_SIGNAL_ISFIRST, "r",
        "s_barrier_signal_isfirst"),
    ROW(KIND_BARRIER_WAIT, DRAINS_XCNT, 0, OP_ORDINARY, "r", "s_barrier_wait"),
    CONTROL(READS_M0, 0, OP_BARRIER_INIT, "r", "s_barrier_init"),
    CONTROL(0, 0, OP_BARRIER_JOIN, "r", "s_barrier_join"),
    CONTROL(WRITES_SCC, ON(KMCNT), OP_BARRIER_LEAVE, "", "s_barrier_leave"),
    CONTROL(0, ON(KMCNT), OP_ORDINARY, "Sr", "s_get_barrier_state"),

    BRANCH(0, OP_ORDINARY, "s_branch"),
    BRANCH(IS_CONDITIONAL | READS_SCC, OP_ORDINARY, "s_cbranch_scc{0,1}"),
    BRANCH(IS_CONDITIONAL | READS_VCC, OP_ORDINARY, "s_cbranch_vcc{z,nz}"),
    BRANCH(IS_CONDITIONAL | READS_EXEC, OP_ORDINARY, "s_cbranch_exec{z,nz}"),
    BRANCH(0, OP_SET_PC, "s_set_pc_i64 s_rfe_i64"),
    BRANCH(0, OP_ADD_PC, "s_add_pc_i64"),
    ROW(KIND_CALL, IS_FENCE | IS_OPAQUE, 0, OP_ORDINARY, "Sr", "s_swap_pc_i64 s_call_i64"),
    ROW(KIND_END, IS_FENCE, 0, OP_ORDINARY, "/r", "s_endpgm s_endpgm_saved s_code_end"),

    CONTROL(0, 0, OP_GET_PC, "S", "s_get_pc_i64"),
    CONTROL(DRAINS_XCNT, 0, OP_SETREG, "rr", "s_setreg_b32"),
    CONTROL(DRAINS_XCNT, 0, OP_SETREG_IMMEDIATE, "rr", "s_setreg_imm32_b32"),
    CONTROL(DRAINS_XCNT, 0, OP_GETREG, "Sr", "s_getreg_b32"),
    CONTROL(DRAINS_XCNT | READS_EXEC | READS_M0, ON(KMCNT), OP_SENDMSG, "r", "s_sendmsg{,halt}"),
    CONTROL(DRAINS_XCNT, ON(KMCNT), OP_SENDMSG, "Sr", "s_sendmsg_rtn_b{32,64}"),
    CONTROL(0, 0, OP_NOP, "r", "s_nop"),
    CONTROL(0, 0, OP_SLEEP, "r", "s_sleep s_sleep_var s_monitor_sleep"),
    CONTROL(0, 0, OP_TRAP, "r", "s_trap"),
    CONTROL(0, 0, OP_ORDINARY, "r",
            "s_setprio{,_inc_wg} s_{round,denorm}_mode s_sethalt s_ttracedata_imm "
            "s_{inc,dec}perflevel s_version s_wakeup_barrier"),
    CONTROL(0, 0, OP_ORDINARY, "", "s_wakeup s_icache_inv"),
    CONTROL(READS_M0, 0, OP_ORDINARY, "", "s_ttracedata"),
    CONTROL(0, 0, OP_ORDINARY, "S", "s_get_shader_cycles_u64"),
    CONTROL(IS_PREFETCH, 0, OP_ORDINARY, "rrr", "s_prefetch_{inst,data}_pc_rel"),
    CONTROL(IS_PREFETCH, 0, OP_ORDINARY, "rrrr", "s_prefetch_{inst,data} s_buffer_prefetch_data"),
    CONTROL(READS_EXEC, ON(LOADCNT), OP_ORDINARY, "", "global_inv"),
    CONTROL(READS_EXEC, ON(STORECNT), OP_ORDINARY, "", "global_wb global_wbinv"),

    WAIT(ON(LOADCNT), "s_wait_loadcnt"),
    WAIT(ON(STORECNT), "s_wait_storecnt"),
    WAIT(ON(DSCNT), "s_wait_dscnt"),
    WAIT(ON(KMCNT), "s_wait_kmcnt"),
    WAIT(ON(TENSORCNT), "s_wait_tensorcnt"),
    WAIT(ON(ASYNCCNT), "s_wait_asynccnt"),
    WAIT(ON(XCNT), "s_wait_xcnt"),
    WAIT(ON(LOADCNT) | ON(DSCNT), "s_wait_loadcnt_dscnt"),
    WAIT(ON(STORECNT) | ON(DSCNT), "s_wait_storecnt_dscnt"),
    ROW(KIND_WAIT, 0, ON(VA_VDST) | ON(VM_VSRC), OP_WAIT_ALU, "r", "s_wait_alu"),
    ROW(KIND_WAIT, IS_FENCE, ON(COUNTER_COUNT) - 1, OP_WAIT_IDLE, "", "s_wait_idle"),
    ROW(KIND_BANKS, 0, 0, OP_ORDINARY, "r", "s_set_vgpr_msb"),
    ROW(KIND_VNOP, 0, 0, OP_ORDINARY, "", "v_nop"),
    ROW(KIND_DELAY, 0, 0, OP_ORDINARY, "r", "s_delay_alu"),
    ROW(KIND_CLAUSE, 0, 0, OP_ORDINARY, "r", "s_clause"),
    {0}};

const OldName OLD_NAMES[] = {
    {"s_{add,sub}_{u32,i32}", "s_{add,sub}_co_{u32,i32}"},
    {"s_{addc,subb}_u32", "s_{add,sub}_co_ci_u32"},
    {"s_{add,sub}_u64 s_addk_i32", "s_{add,sub}_nc_u64 s_addk_co_i32"},
    {"s_{andn2,orn2}_{,saveexec_}b{32,64}", "s_{and_not1,or_not1}_{,saveexec_}b{32,64}"},
    {"s_{andn1,orn1}_saveexec_b{32,64}", "s_{and_not0,or_not0}_saveexec_b{32,64}"},
    {"s_ff1_i32_b{32,64} s_flbit_i32_b{32,64}", "s_ctz_i32_b{32,64} s_clz_i32_u{32,64}"},
    {"s_{min,max}_f{16,32}", "s_{min,max}_num_f{16,32}"},
    {"s_{get,set,swap}pc_b64 s_{call,rfe}_b64", "s_{get,set,swap}_pc_i64 s_{call,rfe}_i64"},
    {"s_{,buffer_}load_dword{,x2,x4,x8,x16}", "s_{,buffer_}load_b{32,64,128,256,512}"},
    {"s_waitcnt_depctr", "s_wait_alu"},
    {"v_{add,sub,subrev}_u32", "v_{add,sub,subrev}_nc_u32"},
    {"v_{add,sub}_i32 v_mad_{u64_u32,i64_i32}", "v_{add,sub}_nc_i32 v_mad_co_{u64_u32,i64_i32}"},
    {"v_{,dual_}{min,max}_f32 v_{min,max}_f{16,64} v_{min3,max3,med3}_f{16,32} v_pk_{min,max}_f16",
     "v_{,dual_}{min,max}_num_f32 v_{min,max}_num_f{16,64} v_{min3,max3,med3}_num_f{16,32} "
     "v_pk_{min,max}_num_f16"},
    {"v_ffbh_u32 v_ffbl_b32 v_cvt_pkrtz_f16_f32",
     "v_clz_i32_u32 v_ctz_i32_b32 v_cvt_pk_rtz_f16_f32"},
    {"ds_read_" WIDTHS " ds_read_{u8,i8,u16}_d16{,_hi} ds_read2{,st64}_b{32,64}",
     "ds_load_" WIDTHS " ds_load_{u8,i8,u16}_d16{,_hi} ds_load_2addr{,_stride64}_b{32,64}"},
    {"ds_write_b{8,16,32,64,96,128} ds_write_b{8,16}_d16_hi ds_write2{,st64}_b{32,64}",
     "ds_store_b{8,16,32,64,96,128} ds_store_b{8,16}_d16_hi ds_store_2addr{,_stride64}_b{32,64}"},
    {"{ds,global}_load_tr_b{64,128}", "{ds,global}_load_tr{8_b64,16_b128}"},
    {"{ds,global}_load_{b64_tr_b4,b96_tr_b6,b64_tr_b8,b128_tr_b16}",
     "{ds,global}_load_" TRANSPOSES},
    {"{global,flat,buffer}_atomic_{min,max}_f{32,64} v_fma_mix_f32_f16",
     "{global,flat,buffer}_atomic_{min,max}_num_f{32,64} v_fma_mix_f32"},
    {"{global,flat,buffer}_atomic_add ds_wrxchg{,2,2st64}_rtn_b{32,64} ds_{read,write}_addtid_b32",
     "{global,flat,buffer}_atomic_add_u32 ds_storexchg{,_2addr,_2addr_stride64}_rtn_b{32,64} "
     "ds_{load,store}_addtid_b32"},
    {"{global,flat,scratch,buffer}_{load,store}_dword{,x2,x3,x4}",
     "{global,flat,scratch,buffer}_{load,store}_b{32,64,96,128}"},
    {"{global,flat,scratch,buffer}_{load_ubyte,load_sbyte,load_ushort,load_sshort,store_byte,"
     "store_short}",
     "{global,flat,scratch,buffer}_{load_u8,load_i8,load_u16,load_i16,store_b8,store_b16}"},
    {NULL, NULL}};
