// Two tiles go through LDS, each behind its own barrier pair. The pairs share an id, and nest.
unit lds 1
unit mma 1

put_a: ds_store unit=lds latency=12 busy=4 writes=a
put_b: ds_store unit=lds latency=12 busy=4 writes=b
sig_a: signal id=-1 latency=6 reads=a writes=a
sig_b: signal id=-1 latency=6 reads=b writes=b
end_b: wait for=sig_b writes=b
end_a: wait for=sig_a writes=a
get_a: ds_load unit=lds latency=12 busy=4 reads=a writes=x
mul_a: wmma unit=mma latency=8 busy=8 reads=x,sum writes=sum
get_b: ds_load unit=lds latency=12 busy=4 reads=b writes=y
mul_b: wmma unit=mma latency=8 busy=8 reads=y,sum writes=sum
old_c: wmma unit=mma latency=8 busy=8 reads=c writes=c
old_d: wmma unit=mma latency=8 busy=8 reads=d writes=d
