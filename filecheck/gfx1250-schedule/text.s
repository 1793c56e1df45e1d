# RUN: %S/Inputs/code %s | FileCheck %s

# Line ends, a byte-order mark and a missing last line end change nothing else.
# RUN: splitsched schedule %s -o %t.s
# RUN: sed 's/$/\r/' %s | splitsched schedule - --format gfx1250 | cmp - <(sed 's/$/\r/' %t.s)
# RUN: head -c -1 %s | splitsched schedule - --format gfx1250 | cmp - <(head -c -1 %t.s)
# RUN: cat <(printf '\xef\xbb\xbf') %s | splitsched schedule - --format gfx1250 \
# RUN:   | cmp - <(printf '\xef\xbb\xbf'; cat %t.s)

# What cannot be improved comes out byte for byte.
# RUN: splitsched schedule %t.s | cmp - %t.s

# RUN: splitsched schedule %s --explain -o %t.s 2>&1 | FileCheck %s --check-prefix=EXPLAIN
# EXPLAIN: ds_load_b32
# EXPLAIN: s_mov_b32
# EXPLAIN: v_add_f32
# RUN: splitsched view %s | grep -q ds_load_b32

# Comments and source locations move with their instructions, and debug labels keep their order.
# CHECK-LABEL: located:
# CHECK-NEXT: .file 2 "b.cl"
# CHECK-NEXT: .Ltmp0:
# CHECK-NEXT: .loc 2 20 1
# CHECK-NEXT: ; données
# CHECK-NEXT: ds_load_b32 v1, v0 ; the load
# CHECK-NEXT: .Ltmp1:
# CHECK-NEXT: .loc 1 10 1
# CHECK-NEXT: s_mov_b32 s0, 0
# CHECK-NEXT: .loc 2 20 1
# CHECK-NEXT: /* the
# CHECK-NEXT: .sum */
# CHECK-NEXT: s_wait_dscnt 0x0
# CHECK-NEXT: v_add_f32 v2, v1, v1
	.file 1 "a.cl"
located:
.Ltmp0:
	.loc 1 10 1
	s_mov_b32 s0, 0
.Ltmp1:
	.file 2 "b.cl"
	.loc 2 20 1
	; données
	ds_load_b32 v1, v0 ; the load
	/* the
	.sum */
	s_wait_dscnt 0
	v_add_f32 v2, v1, v1
	s_endpgm
