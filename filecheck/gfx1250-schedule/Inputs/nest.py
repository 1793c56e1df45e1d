"""nest.py KERNEL FOLDER: writes KERNEL once for each wait, with that moved down past the next wait
of its function, whatever labels and branches lie between."""
import re
import sys
from pathlib import Path

lines = Path(sys.argv[1]).read_text().splitlines(keepends=True)
marks = [number for number, line in enumerate(lines)
         if re.match(r"\ts_barrier_wait -1|\.Lfunc_end", line)]
for wait, last in zip(marks, marks[1:]):
    if "s_barrier_wait" in lines[wait] and "s_barrier_wait" in lines[last]:
        moved = [*lines[:wait], *lines[wait + 1:last + 1], lines[wait], *lines[last + 1:]]
        Path(sys.argv[2], f"{Path(sys.argv[1]).stem}-{wait}.s").write_text("".join(moved))
