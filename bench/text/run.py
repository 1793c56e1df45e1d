"""How `splitsched schedule` on .sps grows from 100,000 nodes to a million."""
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from common import duration, folders, peak_bytes, print_table, time_commands


def all_ready(count: int) -> Iterator[str]:
    return (f"n{node}: op latency={1 + node % 7}" for node in range(count))


def one_chain(count: int) -> Iterator[str]:
    yield "n0: op"
    yield from (f"n{node}: op latency=2 after=n{node - 1}" for node in range(1, count))


def many_readers(count: int) -> Iterator[str]:
    yield "first: load latency=20 writes=x"
    yield from (f"n{node}: op reads=x writes=t{node}" for node in range(count - 2))
    yield "last: store writes=x"


def one_id(count: int) -> Iterator[str]:
    for pair in range(count // 2):
        yield f"s{pair}: signal id=0 latency={1 + pair % 5}"
        yield f"w{pair}: wait for=s{pair}"


def mixed(count: int) -> Iterator[str]:
    dice = random.Random(1)
    yield "unit lds 1\nunit mma 1\npool events 4"
    for step in range(count // 5):
        tile, register = dice.randrange(16), dice.randrange(200)
        yield f"put{step}: store unit=lds latency=20 busy=2 reads=v{register} writes=tile{tile}"
        yield f"s{step}: signal pool=events latency=8 reads=tile{tile}"
        yield f"w{step}: wait for=s{step} writes=tile{tile}"
        yield f"get{step}: load unit=lds latency=20 busy=2 reads=tile{tile} writes=a{step % 24}"
        yield f"m{step}: mma unit=mma latency=8 busy=4 reads=a{step % 24} writes=v{register}"


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    "Every node ready at once": all_ready, "One chain": one_chain,
    "One token, all reading it": many_readers, "All signals on one id": one_id,
    "Loads, pooled pairs and matrix work": mixed}


def measure(program: Path, folder: Path, shape: str) -> list[object]:
    commands: list[list[str | Path]] = []
    for count in (100_000, 1_000_000):
        file = folder / f"{count}.sps"
        file.write_text("\n".join(SHAPES[shape](count)) + "\n")
        commands.append([program, "schedule", file])
    small, large = (timing.cpu for timing in time_commands(*commands))
    least, most = map(peak_bytes, commands)
    return [shape, duration(small), duration(large), large / small, f"{most / 1e6:.0f} MB",
            most / least]


def main() -> None:
    build, _ = folders()
    print("## A million nodes through the program\n\n"
          "`splitsched schedule` on generated `.sps`, at the default effort: the least CPU time of "
          "three runs,\nand the peak resident memory, which holds the text and its result too.")
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Shape", "100,000 nodes", "1,000,000 nodes", "Time grows by", "Peak memory",
                     "Memory grows by"],
                    (measure(build / "splitsched", Path(folder), shape) for shape in SHAPES))


if __name__ == "__main__":
    main()
