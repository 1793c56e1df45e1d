"""Timing and tables for the benchmarks. bench/run puts this package on the path."""
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass
class Timing:
    """The least of several runs, in seconds."""
    wall: float
    cpu: float


def folders() -> tuple[Path, Path]:
    """The build folder and the shared folder, from the command line."""
    build, shared = sys.argv[1:3]
    return Path(build).resolve(), Path(shared).resolve()


def output_of(command: Command, statuses: Collection[int] = (0,)) -> str:
    """Standard output, then standard error."""
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode not in statuses:
        sys.exit(f"{' '.join(map(str, command))}: exit {result.returncode}\n{result.stderr}")
    return result.stdout + result.stderr


def time_once(command: Command, statuses: Collection[int] = (0,)) -> Timing:
    words = list(map(str, command))
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    environment = dict(os.environ)
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(words[0], words, environment,
                                                file_actions=silence), 0)
    wall = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in statuses:
        sys.exit(f"{' '.join(words)}: exit {os.waitstatus_to_exitcode(status)}")
    return Timing(wall, usage.ru_utime + usage.ru_stime)


def time_commands(*commands: Command, statuses: Collection[int] = (0,),
                  seconds: float = 0.3) -> list[Timing]:
    """Runs the commands in turn, so that noise hits all alike: 3 times, or for `seconds`."""
    rounds: list[list[Timing]] = []
    end = time.perf_counter() + seconds
    while len(rounds) < 3 or time.perf_counter() < end:
        rounds.append([time_once(command, statuses) for command in commands])
    return [Timing(min(run.wall for run in runs), min(run.cpu for run in runs))
            for runs in zip(*rounds)]


def peak_bytes(command: Command, statuses: Collection[int] = (0,)) -> int:
    """Through GNU time, as a child of ours would start with Python's peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        time_once(["/usr/bin/time", "-qf", "%M", "-o", report.name, *command], statuses)
        return int(report.read()) * 1024


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown. Integers get commas, and other numbers two decimals."""
    def cell(value: object) -> str:
        return format(value, {int: ",", float: ",.2f"}.get(type(value), ""))

    print(f"\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |")
    print(flush=True)
