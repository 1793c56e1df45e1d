"""Sync on Ascend kernels: counts and modelled run time against ptoas, and the command's speed."""
import csv
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

from common import duration, folders, output_of, print_table, time_commands

TILE = "!pto.tile_buf<vec, 16x64xf32>"
VIEW = "!pto.partition_tensor_view<16x64xf32>"
SIZES = (1_000, 10_000, 100_000)
COUNTS = ("pairs", "barriers", "fences", "clean")


def rows_of(lines: Iterable[str]) -> list[dict[str, str]]:
    return list(csv.DictReader(lines, delimiter="\t"))


def total(rows: list[dict[str, str]], column: str) -> int:
    return sum(int(row[column]) for row in rows)


def ratios(rows: list[dict[str, str]], top: str, bottom: str) -> list[float]:
    return [int(row[top]) / int(row[bottom]) for row in rows]


def report_corpus(build: Path, corpus: Path) -> None:
    stems = [str(path).removesuffix(".placed.pto") for path in sorted(corpus.glob("*.placed.pto"))]
    rows = rows_of(output_of([build / "bench/ascend/ascend_corpus", *stems]).splitlines())
    peer = rows_of((corpus / "PEER.tsv").read_text().splitlines())
    print(f"Static counts over {len(rows)} kernels from ptoas's tests, the inputs' own sync "
          "included. The counts and verdicts are of the sync within each core. "
          "The counts for ptoas 0.60 were recorded with the corpus.")
    print_table(
        ["", "Flag pairs", "Barriers on one pipe", "`PIPE_ALL`", "Files with no error or warning"],
        [[name, *(total(rows, f"{key}_{part}") for part in COUNTS)]
         for name, key in (("`splitsched sync`", "synced"), ("`splitsched schedule`", "scheduled"))]
        + [[name, *(total(peer, f"{key}_{part}") for part in ("set", "barrier", "pipe_all")), clean]
           for name, key, clean in (("ptoas, default pass", "insert", total(rows, "peer_clean")),
                                    ("ptoas, graph solver", "graph", "not checked"))])
    print(f"`sync` adds {total(rows, 'idle')} pairs that can be taken out with no error or "
          f"warning, and {total(rows, 'inner_fences')} `PIPE_ALL` before a kernel's end.\n")
    print("Run time is modelled: one unit for each operation, sync free, 200 random paths through "
          "each function, 0 to 8 trips of each loop. ptoas's default pass is compared only where "
          "its output passes `check` with no warning.")
    clean = [row for row in rows if row["peer_clean"] == "1" and row["peer_time"] != "0"]
    print_table(
        ["Modelled time", "Files", "Geometric mean", "Best", "Worst", "Files above 1"],
        [[name, len(each), f"{geometric_mean(each):.3f}", f"{min(each):.3f}", f"{max(each):.3f}",
          sum(ratio > 1 for ratio in each)]
         for name, each in (
             ("`sync` / ptoas", ratios(clean, "synced_time", "peer_time")),
             ("`sync` / the dependences alone", ratios(rows, "synced_time", "least_time")),
             ("`schedule` / `sync`", ratios(rows, "scheduled_time", "synced_time")))])


def kernel(operations: int, in_loop: bool) -> str:
    """Groups of five operations that rotate over four sets of three tiles."""
    lines = ['module attributes {pto.target_arch = "a3"} {',
             f"  func.func @f(%a: {VIEW}, %b: {VIEW}, %out: {VIEW}, %n: index) "
             "attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {",
             "    %c0 = arith.constant 0 : index", "    %c1 = arith.constant 1 : index"]
    for tile in range(12):
        lines += [f"    %at{tile} = arith.constant {tile * 4096} : i64",
                  f"    %t{tile} = pto.alloc_tile addr = %at{tile} : {TILE}"]
    lines += ["    scf.for %i = %c0 to %n step %c1 {"] * in_loop
    for group in range(operations // 5):
        x, y, z = (f"%t{group % 4 * 3 + tile}" for tile in range(3))
        lines += [f"    pto.tload ins(%a : {VIEW}) outs({x} : {TILE})",
                  f"    pto.tload ins(%b : {VIEW}) outs({y} : {TILE})",
                  f"    pto.tadd ins({x}, {y} : {TILE}, {TILE}) outs({z} : {TILE})",
                  f"    pto.texp ins({z} : {TILE}) outs({z} : {TILE})",
                  f"    pto.tstore ins({z} : {TILE}) outs(%out : {VIEW})"]
    return "\n".join(lines + ["    }"] * in_loop + ["    return", "  }", "}", ""])


def recorded_seconds(corpus: Path) -> dict[tuple[str, int], float]:
    scaling = corpus / "SCALING.tsv"
    rows = rows_of(scaling.read_text().splitlines()) if scaling.exists() else []
    return {(row["shape"], int(row["ops"])): float(row["pass_ms"]) / 1000 for row in rows
            if row["algorithm"] == "insert" and row["set"] != "-"}


def report_speed(build: Path, corpus: Path, folder: Path) -> None:
    print("The whole command, from start to exit, on a kernel that repeats two loads, an add, an "
          "exponential and a store over four sets of tiles. ptoas's time is that of its default "
          "pass alone. It is a baseline recorded with the corpus, on the same kind of machine, and "
          "was not measured in this run.")
    recorded = recorded_seconds(corpus)
    rows = []
    for shape in ("straight", "loop"):
        paths = [folder / f"{size}.pto" for size in SIZES]
        for size, path in zip(SIZES, paths):
            path.write_text(kernel(size, shape == "loop"))
        program = build / "splitsched"
        syncs = [timing.wall for timing in time_commands(
            *((program, "sync", path) for path in paths), seconds=3)]
        for size, path, sync, before in zip(SIZES, paths, syncs, [0.0, *syncs]):
            synced = folder / "synced.pto"
            output_of([program, "sync", path, "-o", synced])
            check, schedule = (timing.wall for timing in time_commands(
                [program, "check", synced], [program, "schedule", path]))
            peer = recorded.get((shape, size))
            rows.append([shape, size, duration(sync), f"{sync / before:.1f}" if before else "",
                         duration(peer) if peer else "", round(peer / sync) if peer else "",
                         duration(check), duration(schedule)])
    print_table(["Shape", "Operations", "`sync`", "Growth", "ptoas (recorded)", "Ratio", "`check`",
                 "`schedule`"], rows)


def main() -> None:
    build, shared = folders()
    corpus = shared / "corpus/ascend"
    print("## Ascend\n")
    if corpus.is_dir():
        report_corpus(build, corpus)
    with tempfile.TemporaryDirectory() as folder:
        report_speed(build, corpus, Path(folder))


if __name__ == "__main__":
    main()
