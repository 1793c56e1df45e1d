// Over its register limit as written.
class vgpr 4
token a,b,c,d class=vgpr size=2
live-out d
la: load latency=9 writes=a
lb: load latency=9 writes=b
lc: load latency=9 writes=c
ua: store reads=a
ub: store reads=b
uc: add reads=c writes=d
