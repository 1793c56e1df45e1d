"""nest.py KERNEL FOLDER: writes KERNEL once for each wait that can be moved down past the next pair
of its block."""
import re
import sys
from pathlib import Path

lines = Path(sys.argv[1]).read_text().splitlines(keepends=True)
marks = [(number, found[0].strip()) for number, line in enumerate(lines) if (found := re.match(
    r"\ts_barrier_(signal|wait) -1|\ts_c?branch|\ts_endpgm|\ts_s\w+_pc|(\.LBB)?\w+:", line))]
SIGNAL, WAIT = "s_barrier_signal -1", "s_barrier_wait -1"
for at in range(len(marks) - 3):
    if [text for _, text in marks[at:at + 4]] == [SIGNAL, WAIT, SIGNAL, WAIT]:
        wait, last = marks[at + 1][0], marks[at + 3][0]
        moved = [*lines[:wait], *lines[wait + 1:last + 1], lines[wait], *lines[last + 1:]]
        Path(sys.argv[2], f"{Path(sys.argv[1]).stem}-{wait}.s").write_text("".join(moved))
