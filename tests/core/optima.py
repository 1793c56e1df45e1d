"""Blocks with known optima. `optima.py SPLITSCHED SHARED` checks each effort on them."""
import csv
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

SKIPPED = 77


@dataclass
class Case:
    path: Path
    optimum: int


def table(folder: Path) -> list[dict[str, str]]:
    return list(csv.DictReader((folder / "OPTIMA.tsv").read_text().splitlines(), delimiter="\t"))


def block_cases(shared: Path) -> list[Case]:
    folder = shared / "corpus" / "optimal"
    return [Case(folder / row["file"], int(row["optimum"])) for row in table(folder)]


def task_graph_as_sps(text: str, processors: str) -> str:
    """The count, and the entry and exit tasks, which take no time, are left out."""
    rows = [line.split() for line in text.splitlines() if line.strip() and line[0] != "#"]
    lines = [f"issue {processors}", f"unit cpu {processors}"]
    for task, cycles, _, *preds in rows[2:-1]:
        after = ",".join(f"t{pred}" for pred in preds if pred != "0")
        lines.append(f"t{task}: task unit=cpu latency={cycles} busy={cycles}"
                     + (f" after={after}" if after else ""))
    return "\n".join(lines) + "\n"


def task_graph_cases(shared: Path, scratch: Path) -> list[Case]:
    folder = shared / "corpus" / "stg"
    cases = []
    for row in table(folder):
        path = scratch / f"{row['file']}.{row['processors']}.sps"
        path.write_text(task_graph_as_sps((folder / row["file"]).read_text(), row["processors"]))
        cases.append(Case(path, int(row["optimum"])))
    return cases


def reached(program: Path, case: Case, effort: str) -> tuple[int, float]:
    """The length and the seconds taken. The bound and the length must bracket the optimum."""
    start = time.perf_counter()
    summary = subprocess.run([program, "schedule", case.path, "--effort", effort],
                             capture_output=True, text=True, check=True).stderr
    seconds = time.perf_counter() - start
    length, bound = map(int, re.findall(r"(\d+) reached, lower bound (\d+)", summary)[0])
    assert bound <= case.optimum <= length, f"{case}: {summary}"
    return length, seconds


def excess(program: Path, cases: list[Case], effort: str) -> list[float]:
    return [reached(program, case, effort)[0] / case.optimum - 1 for case in cases]


def main() -> None:
    program, shared = map(Path, sys.argv[1:])
    if not (shared / "corpus").exists():
        print("skipped: the corpus is not here")
        sys.exit(SKIPPED)
    blocks = block_cases(shared)
    assert mean(excess(program, blocks, "normal")) <= 0.005
    assert excess(program, blocks, "best").count(0) >= 0.95 * len(blocks)
    with tempfile.TemporaryDirectory() as scratch:
        assert excess(program, task_graph_cases(shared, Path(scratch)), "best").count(0) >= 36


if __name__ == "__main__":
    main()
