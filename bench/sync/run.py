"""Inserted sync against what the dependences alone allow, and the time that inserting it takes."""
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from common import duration, folders, output_of, print_table, time_commands

PIPES = ("load", "math", "store", "move")
NESTS = 500


def report_nests(build: Path) -> None:
    print(f"Each row is {NESTS} random loop nests with branches, on four pipes. An operation reads "
          "up to two tokens and writes one. Run time is modelled: one unit for each operation, "
          "sync free, 20 random paths, 0 to 5 trips of each loop. It is given as the geometric "
          "mean of the excess over what the dependences alone allow.")
    rows = []
    for tokens in (4, 8, 16, 32):
        for longest_run, depth in ((3, 3), (6, 3), (4, 5), (12, 2)):
            results = [output_of([build / "bench/sync/sync_survey", *map(
                str, (NESTS, ids, tokens, longest_run, depth, causal))]).split()
                for ids, causal in ((8, 0), (8, 1), (2, 0))]
            rows.append([tokens, depth, longest_run, int(results[0][1]), int(results[0][2]),
                         *(f"{float(result[0]) - 1:.1%}" for result in results)])
    print_table(["Tokens", "Depth", "Longest run", "Operations", "Signals", "8 ids",
                 "8 ids, causal rule", "2 ids"], rows)


def group(tile: object) -> list[str]:
    return [f"load reads=in writes=x{tile}", f"load reads=in writes=y{tile}",
            f"math reads=x{tile},y{tile} writes=z{tile}", f"math reads=z{tile} writes=z{tile}",
            f"store reads=z{tile} writes=out"]


def rotating(size: int) -> list[str]:
    return [line for number in range(size // 5) for line in group(number % 4)]


def phases(size: int) -> list[str]:
    return [f"{pipe} {key}=t{number}" for pipe, key in (("load", "writes"), ("math", "reads"))
            for number in range(size // 2)]


def scattered(size: int) -> list[str]:
    choose = random.Random(1)
    return [f"{choose.choice(PIPES)} reads=t{choose.randrange(200)} "
            f"writes=t{choose.randrange(200)}" for _ in range(size)]


def in_loop(lines: list[str], name: object = "") -> list[str]:
    return [f"block in{name} -> head{name}", f"block head{name} -> body{name} out{name}",
            f"block body{name} -> head{name}", *lines, f"block out{name}"]


def one_after_another(parts: list[list[str]]) -> list[str]:
    for part, following in zip(parts, parts[1:]):
        part[-1] += f" -> {following[0].split()[1]}"
    return [line for part in parts for line in part]


def loops(size: int) -> list[str]:
    return one_after_another([in_loop(rotating(10), number) for number in range(size // 10)])


def branches(size: int) -> list[str]:
    return one_after_another(
        [[f"block if{number} -> then{number} end{number}", f"block then{number} -> end{number}",
          *group(number % 4), f"block end{number}"] for number in range(size // 5)])


SHAPES: dict[str, Callable[[int], list[str]]] = {
    "Four sets of tiles in turn": rotating,
    "The same, in a loop": lambda size: in_loop(rotating(size)),
    "All loads, then all uses": phases,
    "The same, in one loop": lambda size: in_loop(phases(size)),
    "200 tokens at random, in a loop": lambda size: in_loop(scattered(size)),
    "Loops of 10 operations": loops,
    "Branches of 5 operations": branches}


def text_of(lines: list[str], strict: bool) -> Iterator[str]:
    yield from (f"pipe {pipe}{' overlaps' * strict}\n" for pipe in PIPES)
    yield "rule causal\n" * strict
    for number, line in enumerate(lines):
        yield f"{line}\n" if line.startswith("block") else f"n{number}: op pipe={line}\n"


def report_scaling(build: Path, folder: Path) -> None:
    print("The whole of `splitsched sync` on `.sps`, the check of its result included, by the "
          "number of operations. Strict adds the causal rule and barriers within every pipe. "
          "The excess is modelled as above, at 10,000 operations.")
    rows = []
    for name, shape in SHAPES.items():
        for strict in (False, True):
            paths = {size: folder / f"{size}.sps" for size in (1_000, 10_000, 100_000)}
            for size, path in paths.items():
                path.write_text("".join(text_of(shape(size), strict)))
            times = [timing.wall for timing in time_commands(
                *((build / "splitsched", "sync", path) for path in paths.values()))]
            survey = subprocess.run([build / "bench/sync/sync_survey"], check=True,
                                    input=paths[10_000].read_bytes(), capture_output=True)
            rows.append([name, "strict" if strict else "generic", *map(duration, times),
                         f"{times[2] / times[1]:.1f}",
                         f"{float(survey.stdout.split()[0]) - 1:.1%}"])
    print_table(["Shape", "Rules", "1,000", "10,000", "100,000", "Last growth", "Excess"], rows)


def main() -> None:
    build, _ = folders()
    print("## Inserting sync\n")
    report_nests(build)
    with tempfile.TemporaryDirectory() as folder:
        report_scaling(build, Path(folder))


if __name__ == "__main__":
    main()
