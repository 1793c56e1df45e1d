// One step of a double-buffered GEMM. The barrier pairs for LDS buffers 0 and 1 are nested on id -1,
// which allows one signal at a time: on hardware this races or hangs.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	.text
gemm_step:
	tensor_load_to_lds s[12:15], s[4:11]      // st.token:1
	ds_load_b128 v[8:11], v1                  // st.token:0
	ds_load_b128 v[12:15], v1 offset:16       // st.token:0
	s_wait_tensorcnt 0
	s_barrier_signal -1                       // st.token:1 (buffer 1 is full)
	s_wait_dscnt 0
	s_barrier_signal -1                       // st.token:0 (buffer 0 has been read)
	v_wmma_f32_16x16x32_bf16 v[32:39], v[8:15], v[24:31], v[32:39]
	s_barrier_wait -1                         // st.token:0
	tensor_load_to_lds s[16:19], s[4:11]      // st.token:0
	s_barrier_wait -1                         // st.token:1
	ds_load_b128 v[16:19], v2                 // st.token:1
	ds_load_b128 v[20:23], v2 offset:16       // st.token:1
	s_wait_dscnt 0
	v_wmma_f32_16x16x32_bf16 v[32:39], v[16:23], v[24:31], v[32:39]
	global_store_b128 v0, v[32:35], s[0:1]
	global_store_b128 v0, v[36:39], s[0:1] offset:16
	s_wait_tensorcnt 0
	s_endpgm
