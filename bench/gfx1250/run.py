"""`splitsched schedule` on gfx1250 kernels: main-loop cycles by llvm-mca, and its own speed."""
import json
import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from common import duration, folders, output_of, print_table, time_commands

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "kernels"))
from kernels import CLANG, KERNELS, LLC, LLVM, count_instructions  # noqa: E402

TARGET = ["amdgcn-amd-amdhsa", "-mcpu=gfx1250"]
ITERATIONS = 4
LARGE = 100_000
VARIANTS = {"byte_gemm": ["M=2 N=4", "M=4 N=4", "M=8 N=4"],
            "plain_gemm": ["M=4 N=4 REAL=float", "M=8 N=8 REAL=float", "M=4 N=2 REAL=double"],
            "causal": ["HEAD=16 KEYS=8", "HEAD=32 KEYS=16"],
            "diffusion": ["ROWS=8 REAL=float", "ROWS=32 REAL=float", "ROWS=16 REAL=double"]}
METHOD = f"""\
All cycles are modelled; nothing has run on hardware. A main loop is the longest stretch from a
label to a branch back to it. llvm-mca runs it {ITERATIONS} times without its barrier instructions,
and the table gives cycles a trip. It charges over 300 cycles for an `s_clause` between two loads,
which flatters us, so "No clauses" gives the change with those left out too. "Own model" covers the
whole file, each block once. The project's kernels are `llc -O3` output. The held-out ones are other
sizes of those used in tuning, and the fresh ones are other programs. Times are the least of several
runs of the whole command at default effort, the proof included, in turn with
`llvm-mc -filetype=obj`. The largest file is one kernel with its loop body repeated.
The `aiter` kernels are hand-written, and come as disassemblies, so `llvm-mc` gets their results."""


@dataclass
class Input:
    path: Path
    origin: str

    @property
    def is_llc(self) -> bool:
        return self.origin != "corpus, Triton or FlyDSL"


def compile_variant(source: str, parameters: str, scratch: Path) -> Input:
    settings = parameters.split()
    name = f"{source}_{'x'.join(setting.split('=')[1] for setting in settings)}"
    ir, assembly = scratch / f"{name}.ll", scratch / f"{name}.s"
    output_of([*CLANG, *(f"-D{setting}" for setting in settings), "-S", "-emit-llvm",
               Path(__file__).with_name(f"{source}.cl"), "-o", ir])
    output_of([*LLC, ir, "-o", assembly])
    return Input(assembly, "fresh")


def loop_bounds(lines: list[str]) -> tuple[int, int]:
    """The lines of the main loop, without its label and with its branch; empty if it has none."""
    labels: dict[str, int] = {}
    best = (0, 0)
    for number, line in enumerate(lines):
        if label := re.match(r"(\.LBB\w+):", line):
            labels[label[1]] = number + 1
        elif (branch := re.match(r"\ts_c?branch\w* (\S+)", line)) and branch[1] in labels:
            start = labels[branch[1]]
            leaves = any("s_endpgm" in inner for inner in lines[start:number])
            if not leaves and number + 1 - start > best[1] - best[0]:
                best = (start, number + 1)
    return best


def loop_cycles(path: Path, scratch: Path, omitted: str = "s_barrier") -> float | None:
    lines = path.read_text().splitlines()
    start, end = loop_bounds(lines)
    body = [line for line in lines[start:end] if re.match(rf"\t(?!{omitted})[a-z]", line)]
    if not body:
        return None
    loop = scratch / "loop.s"
    loop.write_text("\n".join(body) + "\n")
    report = output_of([LLVM / "llvm-mca", f"-mtriple={TARGET[0]}", TARGET[1], "-all-views=false",
                        "-summary-view", f"-iterations={ITERATIONS}", loop])
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / ITERATIONS


def own_cycles(program: Path, path: Path, result: Path) -> tuple[int, int]:
    report = output_of([program, "schedule", path, "-o", result, "--json"])
    before, after = (json.loads(re.findall(rf'"cycles_{when}": *(\d+)', report)[0])
                     for when in ("before", "after"))
    return before, after


def mean_and_worst(ratios: Sequence[float]) -> list[str]:
    return [f"{geometric_mean(ratios) - 1:+.1%}", f"{max(ratios) - 1:+.1%}"]


def compare_cycles(program: Path, inputs: list[Input], scratch: Path) -> None:
    rows = []
    groups: dict[str, list[list[float]]] = {}
    result = scratch / "result.s"
    for kernel in inputs:
        own_before, own_after = own_cycles(program, kernel.path, result)
        before, after, bare_before, bare_after = (
            loop_cycles(path, scratch, omitted)
            for omitted in ("s_barrier", "s_barrier|s_clause") for path in (kernel.path, result))
        if before and after and bare_before and bare_after:
            ratios = [after / before, bare_after / bare_before, own_after / own_before]
            for group in [kernel.origin, *["all llc output"] * kernel.is_llc]:
                groups.setdefault(group, []).append(ratios)
            rows.append([kernel.path.stem, kernel.origin, round(before), round(after),
                         *(f"{ratio - 1:+.1%}" for ratio in ratios)])
    print_table(["Kernel", "From", "llvm-mca before", "After", "Change", "No clauses", "Own model"],
                rows)
    print_table(["From", "Kernels", "llvm-mca, geometric mean", "Worst", "No clauses", "Worst",
                 "Own model", "Worst"],
                [[name, len(group), *(cell for one in zip(*group) for cell in mean_and_worst(one))]
                 for name, group in sorted(groups.items())])


def enlarge(path: Path, scratch: Path) -> Path:
    """Repeats the loop's body. The branches then reach too far, so they go."""
    lines = path.read_text().splitlines(keepends=True)
    start, end = loop_bounds(lines)
    body = lines[start:end - 1]
    copies = -(-LARGE // count_instructions("".join(body)))
    entry = [line for line in lines[:start] if "s_setreg" in line]
    large = scratch / f"{path.stem}_unrolled.s"
    large.write_text("".join(["large:\n", *entry, "\ts_barrier_signal -1\n", *body * copies,
                              "\ts_barrier_wait -1\n\ts_endpgm\n"]))
    return large


def compare_times(program: Path, paths: list[Path], scratch: Path) -> None:
    rows = []
    for count, path in sorted((count_instructions(path.read_text()), path) for path in paths):
        if count >= 500:
            source = scratch / "input.s"  # llvm-mc 22 does not know this directive
            source.write_text(re.sub(r".*\.amdhsa_tcp_split.*\n", "", path.read_text()))
            assembly = source
            if "Disassembly of section" in source.read_text():
                assembly = scratch / "assembly.s"
                output_of([program, "schedule", "-q", source, "-o", assembly])
            ours, theirs = time_commands(
                [program, "schedule", source, "-o", scratch / "result.s"],
                [LLVM / "llvm-mc", f"-triple={TARGET[0]}", TARGET[1], "-filetype=obj", assembly,
                 "-o", scratch / "result.o"])
            rows.append([path.stem, count, duration(ours.wall), duration(theirs.wall),
                         f"{theirs.wall / ours.wall:.1f}x", f"{theirs.cpu / ours.cpu:.1f}x"])
    print_table(["Kernel", "Instructions", "splitsched", "llvm-mc", "Faster", "By CPU time"], rows)


def main() -> None:
    build, shared = folders()
    inputs = [Input(kernel.assembly(build / "kernels"), "held out" if kernel.held_out else "own")
              for kernel in KERNELS]
    large = next(kernel.path for kernel in inputs if kernel.origin == "held out")
    for path in sorted((shared / "corpus/gfx1250").glob("*.s")):
        inputs.append(Input(path, "corpus, " + ("llc" if ".llc" in path.name
                                                else "Triton or FlyDSL")))
    print(f"## Scheduling gfx1250 assembly\n\n{METHOD}")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        inputs += [compile_variant(source, parameters, scratch)
                   for source, variants in VARIANTS.items() for parameters in variants]
        compare_cycles(build / "splitsched", inputs, scratch)
        paths = [kernel.path for kernel in inputs]
        paths += sorted((shared / "corpus/gfx1250/handwritten").glob("*.s"))
        compare_times(build / "splitsched", [*paths, enlarge(large, scratch)], scratch)


if __name__ == "__main__":
    main()
