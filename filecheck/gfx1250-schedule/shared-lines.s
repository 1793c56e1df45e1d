# Nests whose instructions come from macros or follow a label on their line.
# RUN: exits 1 splitsched check %s
# RUN: %S/Inputs/code %s | FileCheck %s
# RUN: splitsched schedule %s -o %t.s 2> %t.log
# RUN: exits 1 grep unproved-schedule %t.log
# RUN: sed 's/$/\r/' %s | splitsched schedule - --format gfx1250 | cmp - <(sed 's/$/\r/' %t.s)

.macro WAIT id=-1
	s_barrier_wait \id
.endm
.macro OPEN to
	s_barrier_signal -1
	ds_load_b32 \to, v0 // in the macro
.endm
.macro CLOSE
	WAIT
	v_mov_b32 v9, 0
.endm

.macro TRIP waits
.if \waits
	s_barrier_signal -1
.endif
label_trip_\waits: ds_load_b32 v\waits, v0
.set trips, 1
.endm
.macro PAD
	v_nop
.endm

# CHECK-LABEL: labelled:
# CHECK-NEXT: s_barrier_signal
# CHECK-NEXT: s_barrier_wait -1 // outer
# CHECK-NEXT: ds_load_b32
# CHECK:      {{^}}label_done:{{$}}
# CHECK-NOT:  s_barrier
labelled:
	s_barrier_signal -1
	ds_load_b32 v1, v0
	s_barrier_signal -1
	s_barrier_wait -1
	s_cbranch_scc0 label_done
	v_mov_b32 v2, 0
label_done: s_barrier_wait -1 // outer
	s_endpgm

# Only the calls that the repair must part are written out.
# CHECK-LABEL: called:
# CHECK-NEXT: // OPEN v1 // first
# CHECK-NEXT: s_barrier_signal -1
# CHECK-NEXT: s_barrier_wait -1
# CHECK-NEXT: ds_load_b32 v1, v0 // in the macro
# CHECK-NEXT: {{^}}	OPEN v2
# CHECK-NEXT: {{^}}	WAIT
# CHECK-NEXT: label_last: // CLOSE /* two
# CHECK-NEXT: // lines */
# CHECK-NOT:  s_barrier
# CHECK:      v_mov_b32 v9, 0
called:
	OPEN v1 // first
	OPEN v2
	WAIT
label_last: CLOSE /* two
lines */
	s_endpgm

# CHECK-LABEL: alone:
# CHECK-NEXT: s_barrier_signal
# CHECK-NEXT: s_barrier_wait -1
# CHECK-NEXT: ds_load_b32
# CHECK:      // WAIT -1
alone:
	s_barrier_signal -1
	ds_load_b32 v1, v0
	s_barrier_signal -1
	WAIT
	WAIT -1
	s_endpgm

# CHECK-LABEL: conditional:
# CHECK-NEXT: // TRIP 1
# CHECK-NEXT: .if 1
# CHECK-NEXT: s_barrier_signal
# CHECK-NEXT: s_barrier_wait -1 ; outer
# CHECK-NEXT: .endif
# CHECK-NEXT: label_trip_1:
# CHECK-NEXT: ds_load_b32
# CHECK-NEXT: .set trips, 1
# CHECK-NEXT: .set after, 2
# CHECK-NEXT: {{^}}	TRIP 2
conditional:
	TRIP 1
.set after, 2
	TRIP 2
	s_barrier_wait -1
	s_barrier_wait -1 ; outer
	s_endpgm

# The proof must not take the written v_nop, which may rise, for the macro's.
twins:
	v_wmma_f32_16x16x32_bf16 v[32:39], v[40:47], v[24:31], v[16:23]
	scratch_load_b32 v15, v22, off
	s_wait_loadcnt 0
	v_nop
	PAD
	s_endpgm
