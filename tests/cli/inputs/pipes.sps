// A loop over byte ranges that lacks its sync, and has too few ids.
pipe load
pipe math
events 1
block entry -> body
block body -> body exit
l0: copy pipe=load writes=tile[0:64]
l1: copy pipe=load writes=tile[64:128]
m0: matmul pipe=math reads=tile[0:32] writes=sum
m1: matmul pipe=math reads=tile[32:128] writes=sum
block exit
st: copy pipe=load reads=sum
