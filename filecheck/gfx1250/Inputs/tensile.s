/* In the manner of Tensile: symbols, macros, old names, a far branch,
   and instructions in column 0. */
.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
.text
.set vgprA, vgprBase+8 /// defined below
.set vgprBase, 8
.set vgprC, 32
.set sgprCount, 12
.macro _s_barrier
s_barrier_signal -1
s_barrier_wait -1
.endm
Cijk:
s_setreg_IMM32_b32 hwreg(26,0,2), 2
label_LoopBegin:
ds_read_b128 v[vgprA+0:vgprA+0+3], v[vgprBase] offset:0 // L -> Reg
ds_load_b128_tr_b16 v[vgprA+4:vgprA+4+3], v[vgprBase] offset:16
s_wait_dscnt 0 // the last read
v_wmma_f32_16x16x32_bf16 v[vgprC:vgprC+7], v[vgprA:vgprA+7], v[24:31], v[vgprC:vgprC+7]
s_waitcnt_depctr depctr_va_vdst(0)
_s_barrier
s_sub_u32 s[sgprCount], s[sgprCount], 1
s_cmp_eq_u32 s[sgprCount], 0x0
s_cbranch_scc1 label_LoopEnd
s_getpc_b64 s[72:73]
s_add_i32 s74, label_LoopBegin, 4
s_add_u32 s72, s72, s74
s_addc_u32 s73, s73, 0
s_setpc_b64 s[72:73]
label_LoopEnd:
buffer_store_dwordx4 v[vgprC:vgprC+3], v0, s[4:7], null offen
s_endpgm
