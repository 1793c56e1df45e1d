"""How `splitsched check` on 140 parties grows from a million events to ten million."""
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from common import duration, folders, peak_bytes, print_table, time_commands

PARTIES = 140
COLUMNS = [*range(1, 8), *range(10, 17)]  # Blackhole's workers
ROWS = range(2, 12)


def party(head: str, rounds: int, *body: str) -> str:
    lines = (f"n{number}: {operation}" for number, operation in enumerate(body))
    return "\n".join([f"party {head}", f"repeat {rounds}", *lines, "end"])


def one_barrier(rounds: int) -> Iterator[str]:
    yield f"barrier all count={PARTIES}"
    yield party(f"p copies={PARTIES}", rounds, "barrier_arrive on=all", "barrier_wait on=all")


def one_late_party(rounds: int) -> Iterator[str]:
    yield f"barrier all count={PARTIES}"
    yield party(f"p copies={PARTIES - 1}", rounds, "barrier_sync on=all")
    yield party("short", rounds - 1, "barrier_sync on=all")


def ring(rounds: int) -> Iterator[str]:
    for at in range(PARTIES):
        yield f"counter full{at} limit=2\ncounter free{at} initial=2"
    for at in range(PARTIES):
        to = (at + 1) % PARTIES
        yield party(f"p{at}", rounds, f"counter_take on=free{to}", f"counter_add on=full{to}",
                    f"counter_take on=full{at}", f"counter_add on=free{at}")


def shared_operand(axis: int, sender: str, first: str, last: str, receivers: int,
                   sends: bool) -> list[str]:
    ready, flag, rectangle = 2 * axis, 2 * axis + 1, f"from={first} to={last} dests={receivers}"
    if sends:
        return [f"noc_semaphore_wait sem={ready} value={receivers}",
                f"noc_semaphore_set sem={ready} value=0", f"noc_write_multicast {rectangle}",
                f"noc_semaphore_set_multicast {rectangle} sem={flag} source=4"]
    return [f"noc_semaphore_set sem={flag} value=0", f"noc_semaphore_inc core={sender} sem={ready}",
            f"noc_semaphore_wait sem={flag} value=1"]


def matmul(rounds: int) -> Iterator[str]:
    yield "target blackhole\nsemaphore 4 initial=1"
    for x in COLUMNS:
        for y in ROWS:
            yield party(f"reader core={x},{y}", rounds,
                        *shared_operand(0, f"1,{y}", f"2,{y}", f"16,{y}", 13, x == 1),
                        *shared_operand(1, f"{x},2", f"{x},3", f"{x},11", 9, y == 2))
            yield "drain: noc_full_barrier"


def cube_and_vectors(rounds: int) -> Iterator[str]:
    everyone = "sync_block_all mode=all id=2"
    yield "target ascend910b"
    yield party("c kind=cube copies=47", rounds, "sync_block_set id=0", "sync_block_wait id=1",
                everyone)
    yield party("v kind=vector copies=94", rounds, "sync_block_wait id=0", "sync_block_set id=1",
                everyone)


@dataclass
class Shape:
    title: str
    write: Callable[[int], Iterator[str]]
    events_per_round: int
    status: int = 0


# A multicast of a semaphore is an event for each receiver, and one of data is none. On Ascend a
# barrier is two events, and a block's collector adds three to the seven of its flags.
RECEIVERS = 13 * len(ROWS) + 9 * len(COLUMNS)
SHAPES = [Shape("One barrier for all", one_barrier, 2 * PARTIES),
          Shape("The same, and one party leaves a round early", one_late_party, 2 * PARTIES, 1),
          Shape("A ring of two-slot queues", ring, 4 * PARTIES),
          Shape("Blackhole matmul, multicast along rows and columns", matmul,
                4 * RECEIVERS + 2 * (len(ROWS) + len(COLUMNS))),
          Shape("Ascend, 47 blocks (141 cores), flags and a barrier", cube_and_vectors, 47 * 16)]


def measure(program: Path, folder: Path, shape: Shape) -> list[object]:
    commands: list[list[str | Path]] = []
    for events in (1_000_000, 10_000_000):
        file = folder / f"{events}.sps"
        file.write_text("\n".join(shape.write(-(-events // shape.events_per_round))) + "\n")
        commands.append([program, "check", file])
    small, large = (timing.cpu for timing in time_commands(*commands, statuses=[shape.status]))
    least, most = (peak_bytes(command, [shape.status]) for command in commands)
    return [shape.title, "hangs" if shape.status else "safe", duration(small), duration(large),
            large / small, f"{most / 1e6:.0f} MB", most / least]


def main() -> None:
    build, _ = folders()
    print("## Parties\n\n"
          "`splitsched check` on generated `.sps` with 140 parties: the least CPU time of three "
          "runs, and the\npeak resident memory. *Safe* is a proof for every interleaving. No other "
          "tool is measured here.")
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Shape", "Verdict", "1,000,000 events", "10,000,000 events", "Time grows by",
                     "Peak memory", "Memory grows by"],
                    (measure(build / "splitsched", Path(folder), shape) for shape in SHAPES))


if __name__ == "__main__":
    main()
