// This opens the file, and stays.
  // This belongs to the load,
  // and so does this.
  load: op unit=memory latency=30 writes=x cycle=0
late: op cycle=1 after=,   // déjà scheduled

// A blank line follows, so this stays.

unit memory 1
pool flags 1
set: signal pool=flags reads=x id=0 cycle=30// no space
end: wait for=set after=late:0 cycle=31
