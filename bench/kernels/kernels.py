"""The project's own gfx1250 kernels, compiled on demand.

As a program: kernels.py FOLDER writes each kernel's .ll and .s there, and prints their sizes.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

LLVM = Path("/usr/lib/llvm-22/bin")
SOURCES = Path(__file__).resolve().parent
LLC = [str(LLVM / "llc"), "-O3", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1250"]
CLANG = [str(LLVM / "clang"), "-O3", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1250", "-nogpulib",
         "-cl-std=CL2.0", "-mllvm", "-amdgpu-internalize-symbols"]
PASS = "Machine Instruction Scheduler"
INSTRUCTION = re.compile(r"^\t[a-z]+_\w+", re.MULTILINE)


@dataclass(frozen=True)
class Kernel:
    source: str
    parameters: str
    held_out: bool = False  # never looked at while tuning

    @property
    def name(self) -> str:
        values = [setting.split("=")[1] for setting in self.parameters.split()]
        return f"{self.source}_{'x'.join(values)}"

    def ir(self, folder: Path) -> Path:
        """The optimised LLVM IR, as a file in `folder`."""
        path = folder / f"{self.name}.ll"
        defines = [f"-D{setting}" for setting in self.parameters.split()]
        return make(path, [*CLANG, *defines, "-S", "-emit-llvm", f"{SOURCES / self.source}.cl"])

    def assembly(self, folder: Path) -> Path:
        """What llc makes of it with its default scheduler, as a file in `folder`."""
        return make(folder / f"{self.name}.s", [*LLC, str(self.ir(folder))])


KERNELS = [
    Kernel("gemm", "M=4 N=4 K=2 STEPS=2"),
    Kernel("gemm", "M=2 N=4 K=4 STEPS=4", held_out=True),
    Kernel("gemm", "M=8 N=4 K=2 STEPS=8"),
    Kernel("gemm", "M=4 N=8 K=4 STEPS=15", held_out=True),
    Kernel("attention", "Q=2 HEAD=64 KEYS=64 STEPS=1"),
    Kernel("attention", "Q=2 HEAD=64 KEYS=32 STEPS=3", held_out=True),
    Kernel("attention", "Q=2 HEAD=128 KEYS=64 STEPS=2"),
    Kernel("attention", "Q=2 HEAD=128 KEYS=128 STEPS=5", held_out=True),
    Kernel("stencil", "RADIUS=2 ROWS=14 STEPS=1"),
    Kernel("stencil", "RADIUS=1 ROWS=16 STEPS=4", held_out=True),
    Kernel("stencil", "RADIUS=3 ROWS=16 STEPS=6"),
    Kernel("stencil", "RADIUS=4 ROWS=8 STEPS=4", held_out=True),
]


def make(path: Path, command: list[str]) -> Path:
    """Runs `command` to write `path`, unless that is newer than all of the sources."""
    newest = max(source.stat().st_mtime for source in [Path(__file__), *SOURCES.glob("*.cl")])
    if not path.exists() or path.stat().st_mtime < newest:
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*command, "-o", str(path)], check=True)
    return path


def count_instructions(assembly: str) -> int:
    return len(INSTRUCTION.findall(assembly))


def pass_seconds(command: Sequence[str]) -> float:
    """How long an llc command spends in PASS. -time-passes would round it to 0.1 ms."""
    with tempfile.NamedTemporaryFile("r") as trace:
        subprocess.run([*command, "-stop-after=machine-scheduler", "-filetype=null", "-time-trace",
                        "-time-trace-granularity=0", f"-time-trace-file={trace.name}"], check=True)
        events = json.loads(Path(trace.name).read_text())["traceEvents"]
    return float(sum(e["dur"] for e in events if e.get("args", {}).get("detail") == PASS)) / 1e6


if __name__ == "__main__":
    for kernel in KERNELS:
        print(kernel.name, count_instructions(kernel.assembly(Path(sys.argv[1])).read_text()))
