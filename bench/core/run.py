"""The scheduler alone: how short its schedules are, and how fast it finds them."""
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, mean

from common import duration, folders, output_of, peak_bytes, print_table, time_commands

BENCH = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(BENCH / "kernels"), str(BENCH.parent / "tests" / "core")]
from kernels import KERNELS, LLC, pass_seconds  # noqa: E402
from optima import Case, block_cases, reached, task_graph_cases  # noqa: E402

EFFORTS = ["fast", "normal", "best"]
SHAPES = ["mixed", "all-ready", "one-id", "many-readers", "one-chain"]
SIZES = [100_000, 1_000_000]
PRESSURE_STATEMENTS = ("class ", "token ", "live-in ", "live-out ", "runs ")


def quality_row(program: Path, title: str, cases: list[Case], effort: str) -> list[object]:
    outcomes = [reached(program, case, effort) for case in cases]
    excess = [100 * (length / case.optimum - 1) for case, (length, _) in zip(cases, outcomes)]
    return [title, f"`{effort}`", f"{excess.count(0)} of {len(cases)}", f"{mean(excess):.2f}%",
            f"{max(excess):.1f}%", duration(max(seconds for _, seconds in outcomes))]


def print_quality(program: Path, shared: Path, scratch: Path) -> None:
    print("### Length against known optima\n")
    if not (shared / "corpus").exists():
        print("Skipped: the corpus was not found.\n")
        return
    print("Modelled cycles. The generated blocks have 28 to 256 nodes, and optima proved with "
          "CP-SAT. The task graphs are the cases of Tobita and Kasahara's Standard Task Graph Set "
          "that a plain critical-path scheduler misses. Time is the whole command's.")
    sets = {"Generated blocks": block_cases(shared),
            "Task graphs": task_graph_cases(shared, scratch)}
    print_table(["Set", "Effort", "Optimal", "Mean excess", "Worst excess", "Longest time"],
                [quality_row(program, title, cases, effort)
                 for title, cases in sets.items() for effort in EFFORTS])


def dump_regions(build: Path, ir: Path, folder: Path) -> list[Path]:
    folder.mkdir()
    output_of([*LLC, "-load", build / "libsplitsched-llvm.so", "-misched=splitsched",
               f"-splitsched-dump={folder}", "-stop-after=machine-scheduler", "-filetype=null", ir])
    for path in folder.iterdir():
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(ln for ln in lines if not ln.startswith(PRESSURE_STATEMENTS)))
    return sorted(folder.iterdir())


def print_against_llvm(build: Path, driver: Path, scratch: Path) -> None:
    print("### The C API against LLVM's machine scheduler\n")
    if not (build / "libsplitsched-llvm.so").exists():
        print("Skipped: the plugin, which dumps the graphs, was not built.\n")
        return
    print("Our time is for adding each region's nodes and edges, scheduling and checking, in a "
          "reused context; LLVM's is its \"Machine Instruction Scheduler\" pass on the same "
          "kernel. LLVM's pass also finds the dependences and tracks register pressure, so this "
          "is not like for like; the plugin's table is.")
    rows: list[list[object]] = []
    ratios: list[list[float]] = []
    for kernel in KERNELS:
        ir = kernel.ir(build / "kernels")
        regions = dump_regions(build, ir, scratch / kernel.name)
        llvm = min(pass_seconds([*LLC, str(ir)]) for _ in range(3))
        runs = [output_of([driver, "graphs", effort, *regions]).split() for effort in "01"]
        ratios.append([llvm / float(run[2]) for run in runs])
        rows.append([kernel.name, int(runs[0][0]), int(runs[0][1]), duration(llvm),
                     *(duration(float(run[2])) for run in runs),
                     *(round(ratio) for ratio in ratios[-1])])
    means = [round(geometric_mean(column)) for column in zip(*ratios)]
    print_table(["Kernel", "Nodes", "Edges", "LLVM", "`fast`", "`normal`", "Times as fast, `fast`",
                 "Times as fast, `normal`"], [*rows, ["Geometric mean", *[""] * 5, *means]])


def growth(sizes: list[tuple[float, int]]) -> list[object]:
    (small_time, small_bytes), (time, size) = sizes
    return [duration(time), round(size / SIZES[1]), f"{time / small_time:.1f}",
            f"{size / small_bytes:.1f}"]


def through_api(driver: Path, effort: int, shape: str, nodes: int) -> tuple[float, int]:
    command: list[str | Path] = [driver, "shape", str(effort), shape, str(nodes)]
    return min(float(output_of(command)) for _ in range(3)), peak_bytes(command)


def through_program(program: Path, path: Path) -> tuple[float, int]:
    command: list[str | Path] = [program, "schedule", path]
    return time_commands(command)[0].wall, peak_bytes(command)


def print_growth(program: Path, driver: Path, scratch: Path) -> None:
    print("### Growth\n\nTime and peak memory for a million nodes, and their ratios to those for "
          "100,000. Memory is the resident size; the program also holds the text in and out.")
    rows: list[list[object]] = []
    for shape in SHAPES:
        for effort in (0, 1):
            rows.append([shape, f"API, `{EFFORTS[effort]}`",
                         *growth([through_api(driver, effort, shape, nodes) for nodes in SIZES])])
        paths = [scratch / f"{nodes}.sps" for nodes in SIZES]
        for nodes, path in zip(SIZES, paths):
            path.write_text(output_of([driver, "write", "0", shape, str(nodes)]))
        rows.append([shape, "program, `normal`",
                     *growth([through_program(program, path) for path in paths])])
    print_table(["Shape", "Through", "Time", "Bytes a node", "Time ratio", "Memory ratio"], rows)


def print_tiny(driver: Path) -> None:
    print("### Tiny blocks\n\n20,000 different blocks of 10 nodes in one warm context, "
          "generating and building each included.")
    runs = [output_of([driver, "tiny", str(effort)]).split() for effort in (0, 1)]
    print_table(["Effort", "Time a block", "Allocations"],
                [[f"`{effort}`", duration(float(run[0])), int(run[1])]
                 for effort, run in zip(EFFORTS, runs)])


def main() -> None:
    build, shared = folders()
    program, driver = build / "splitsched", build / "bench" / "core" / "core_bench"
    print("## The scheduler\n")
    with tempfile.TemporaryDirectory() as scratch:
        print_quality(program, shared, Path(scratch))
        print_against_llvm(build, driver, Path(scratch))
        print_growth(program, driver, Path(scratch))
    print_tiny(driver)


if __name__ == "__main__":
    main()
