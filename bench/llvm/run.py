"""The plugin against LLVM's own machine schedulers, on gfx1250."""
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from common import duration, folders, print_table

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "kernels"))
from kernels import KERNELS, LLC, LLVM, PASS, Kernel, count_instructions, pass_seconds  # noqa: E402

MCA = [str(LLVM / "llvm-mca"), "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1250", "-all-views=false",
       "-summary-view"]
MORE_SHAPES = [
    Kernel("gemm", "M=4 N=2 K=4 STEPS=5"),
    Kernel("gemm", "M=6 N=6 K=2 STEPS=5"),
    Kernel("attention", "Q=1 HEAD=128 KEYS=128 STEPS=3"),
    Kernel("attention", "Q=4 HEAD=64 KEYS=32 STEPS=3"),
    Kernel("stencil", "RADIUS=1 ROWS=18 STEPS=3"),
    Kernel("stencil", "RADIUS=2 ROWS=16 STEPS=4"),
]
ITERATIONS = 3
ROUNDS = 3
METHOD = f"""\
Each file goes through `llc -O3 -mcpu=gfx1250` with LLVM's default scheduler, with the plugin, and
with `-amdgpu-sched-strategy=max-ilp`. Time is that of the "{PASS}" pass, from `-time-trace`, the
least of {ROUNDS} runs in turn; it includes building the graph and updating liveness. Cycles are
modelled by llvm-mca, for one iteration of the largest innermost loop, or for the whole file if it
has no loop (marked †). Barrier instructions are taken out first, as llvm-mca charges 2,000 cycles
for each. The plugin was tuned on these kernels, among others. It left those marked ‡ to LLVM's
scheduler, and its time includes that."""


@dataclass
class Outcome:
    instructions: int
    has_loop: bool
    cycles: float
    occupancies: list[int]  # by kernel
    scratch_sizes: list[int]
    is_handed_over: bool
    seconds: float = float("inf")


def main_loop(assembly: str) -> str:
    """The blocks of the largest innermost loop, going by llc's comments; empty if there is none."""
    loops: dict[str, str] = {}
    blocks = re.split(r"^(?=\.LBB|; %bb\.|\.Lfunc_end)", assembly, flags=re.MULTILINE)
    for block in blocks:
        if "This Inner Loop Header" in block and (label := re.match(r"\.L(BB\w+)", block)):
            loops[label[1]] = ""
    for block in blocks:
        found = re.search(r"in Loop: Header=(BB\w+)", block) or re.match(r"\.L(BB\w+)", block)
        if found and found[1] in loops:
            loops[found[1]] += block
    return max(loops.values(), key=count_instructions, default="")


def modelled_cycles(code: str) -> float:
    lines = re.findall(r"^\t(?!s_barrier|s_code_end)[a-z]+_\w+.*\n", code, re.MULTILINE)
    report = subprocess.run([*MCA, f"-iterations={ITERATIONS}"], input="".join(lines), text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True).stdout
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / ITERATIONS


def compile_once(command: Sequence[str]) -> Outcome:
    done = subprocess.run([*command, "-pass-remarks-missed=splitsched", "-o", "-"], text=True,
                          capture_output=True, check=True)
    assembly = done.stdout
    loop = main_loop(assembly)
    # A kernel that calls an unknown function has formulas here, and is left out.
    kernels = re.findall(r"; ScratchSize: (\d+)\n(?:;.*\n)*?; Occupancy: (\d+)", assembly)
    return Outcome(count_instructions(assembly), bool(loop), modelled_cycles(loop or assembly),
                   [int(waves) for _, waves in kernels], [int(size) for size, _ in kernels],
                   "left to LLVM" in done.stderr)


def measure(path: Path, plugin: Path) -> list[Outcome]:
    """With the default, the plugin and max-ilp."""
    schedulers: list[list[str]] = [[], ["-load", str(plugin), "-misched=splitsched"],
                                   ["-amdgpu-sched-strategy=max-ilp"]]
    commands = [[*LLC, *flags, str(path)] for flags in schedulers]
    outcomes = [compile_once(command) for command in commands]
    for _ in range(ROUNDS):
        for outcome, command in zip(outcomes, commands):
            outcome.seconds = min(outcome.seconds, pass_seconds(command))
    return outcomes


def count_worse(outcome: Outcome, default: Outcome) -> int:
    return sum(waves < default_waves or scratch > default_scratch
               for waves, default_waves, scratch, default_scratch
               in zip(outcome.occupancies, default.occupancies, outcome.scratch_sizes,
                      default.scratch_sizes, strict=True))


def print_files(results: dict[str, list[Outcome]]) -> None:
    print("Each cell is default / plugin / max-ilp. A file of several kernels shows its worst.")
    print_table(
        ["File", "Instructions", "Pass time", "Times as fast", "Cycles", "Occupancy", "Scratch"],
        [[name + " †" * (not row[0].has_loop) + " ‡" * row[1].is_handed_over, row[0].instructions,
          " / ".join(duration(outcome.seconds) for outcome in row), row[0].seconds / row[1].seconds,
          " / ".join(f"{outcome.cycles:,.0f}" for outcome in row),
          " / ".join(str(min(outcome.occupancies)) for outcome in row),
          " / ".join(str(max(outcome.scratch_sizes)) for outcome in row)]
         for name, row in results.items()])


def print_summary(results: dict[str, list[Outcome]]) -> None:
    groups = {"All files": list(results.values()),
              "With a loop": [row for row in results.values() if row[0].has_loop],
              "500 instructions or more": [r for r in results.values() if r[0].instructions >= 500],
              "Under 500": [r for r in results.values() if r[0].instructions < 500]}
    print("Against the default, as geometric means. The targets are 3 times as fast, cycles of at "
          "most 1.00 (0.90 is the aim), and no kernel worse.")
    print_table(
        ["Files", "Scheduler", "Times as fast", "Cycles", "Kernels worse in occupancy or scratch"],
        [[f"{group} ({len(rows)})", scheduler,
          geometric_mean(row[0].seconds / row[at].seconds for row in rows),
          geometric_mean(row[at].cycles / row[0].cycles for row in rows),
          sum(count_worse(row[at], row[0]) for row in rows)]
         for group, rows in groups.items() if rows
         for at, scheduler in ((1, "plugin"), (2, "max-ilp"))])


def main() -> None:
    build, shared = folders()
    plugin = build / "libsplitsched-llvm.so"
    print("## The LLVM plugin\n")
    if not plugin.exists():
        print("Skipped: the plugin was not built.\n")
        return
    print(METHOD + "\n")
    files = {kernel.name: kernel.ir(build / "kernels") for kernel in [*KERNELS, *MORE_SHAPES]}
    corpus = sorted(shared.glob("corpus/gfx1250/*.ll"))
    if not corpus:
        print("The corpus was not found, so only the project's own kernels are measured.\n")
    files |= {path.stem: path for path in corpus}
    results = {name: measure(path, plugin) for name, path in files.items()}
    print_summary(results)
    print_files(results)


if __name__ == "__main__":
    main()
