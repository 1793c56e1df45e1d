// This opens the file, and stays.
late: op cycle=99 after=,   // déjà scheduled
  // This belongs to the load,
  // and so does this.
  load: op unit=memory latency=30 writes=x

// A blank line follows, so this stays.

unit memory 1
pool flags 1
set: signal pool=flags reads=x// no space
end: wait for=set after=late:0
