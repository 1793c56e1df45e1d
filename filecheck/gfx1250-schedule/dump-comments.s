# A numeric target becomes a label, and the comments round it stay. The addresses of dropped
# instructions go, but not what a user wrote after them.
# RUN: %S/Inputs/code %s | FileCheck %s --implicit-check-not=BFC60000

# CHECK:      /* skip */ s_cbranch_scc0 /* to */ .Lpc_[[END:[0-9]+]] /* the end */
# CHECK:      {{^}}	; mine
# CHECK:      .Lpc_[[END]]:
# CHECK-NEXT: s_endpgm
	/* skip */ s_cbranch_scc0 /* to */ 10/2 /* the end */ // 000000000000: BFA10005
	s_mov_b32 s0, 0      // 000000000004: BE800080
	ds_load_b32 v1, v0   // 000000000008: D8D80000 01000000
	s_wait_dscnt 0x0     // 000000000010: BFC60000 ; mine
	v_add_f32 v2, v1, v1 // 000000000014: 06040301
	s_endpgm             // 000000000018: BFB00000
