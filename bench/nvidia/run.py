"""Times `prune` and `check` on Accel-Sim traces, and `check` on real PTX against ptxas."""
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import (Command, duration, folders, output_of, peak_bytes, print_table, time_commands,
                    time_once)


@dataclass
class Kernel:
    file: str
    launch: str
    # Each is a pattern and what replaces its first match.
    count: tuple[str, str]
    parity: tuple[str, str]
    size: tuple[str, str]


INIT_PLUS_ONE = (r"(mbarrier\.init\S* \[\S+\]), 1;", r"\1, 2;")
FIXED_PARITY = (r"(try_wait\.parity\S* \w+, \[\S+\]), %r\d+;", r"\1, 1;")
MORE_BYTES = (r"(arrive\.expect_tx\S* _, \[\S+\]), \S+;", r"\1, 65536;")

KERNELS = [
    Kernel(f"matmul_tma_{version}.ptx", "--param 4=4096", INIT_PLUS_ONE, FIXED_PARITY, MORE_BYTES)
    for version in ("v33_sm90a", "v34_sm90a", "v35_sm90a", "sm120a")
] + [
    Kernel("fa_ws_pingpong_sm90a.ptx",
           "--param 24=4096 --tensor-bytes 4=8192 --tensor-bytes 9=16384 --tensor-bytes 14=16384",
           INIT_PLUS_ONE, FIXED_PARITY, MORE_BYTES),
    Kernel("fastcu_k12_sm90a.ptx",
           "--block 384 --param 2=4096 --tensor-bytes 4=16384 --tensor-bytes 5=32768 "
           "--thread-value 52=0,1,2,3,-1 --allow-peer-exit",
           (r"(mbarrier\.init\S* \[\S+\]), %r110;", r"\1, 5;"), FIXED_PARITY, MORE_BYTES),
]


def make_trace(build: Path, path: Path, megabytes: int, rounds: int = 16) -> float:
    with path.open("wb") as file:
        subprocess.run([build / "bench/nvidia/make_trace", str(megabytes), str(rounds)],
                       stdout=file, check=True)
    return path.stat().st_size / 1e6


def least_time(command: Command, result: Path) -> float:
    """Each run makes a new file, as replacing one makes some file systems write it out at once."""
    times = []
    for _ in range(3):
        result.unlink(missing_ok=True)
        times.append(time_once(command).wall)
    result.unlink(missing_ok=True)
    return min(times)


def time_traces(build: Path, folder: Path) -> None:
    print("A synthetic raw trace of a clustered matrix product, with the warps of 132 blocks "
          "interleaved at random. Each time is the least of three, with the trace in the page "
          "cache; `cp` copies the same file in the same run.")
    program, trace = build / "splitsched", folder / "kernel.trace"
    megabytes = make_trace(build, trace, 100)
    text, packed = folder / "out.traceg", folder / "out.tracez"
    jobs: list[tuple[str, Command, Path]] = [
        ("`cp`", ["cp", "--reflink=never", trace, text], text),
        ("`prune` to text", [program, "prune", trace, "-o", text], text),
        ("`prune` to `.tracez`", [program, "prune", trace, "-o", packed], packed),
        ("`check`", [program, "check", trace], text)]
    times = [least_time(command, result) for _, command, result in jobs]
    print_table([f"On {megabytes:.0f} MB", "Time", "MB/s", "Ratio to `cp`"],
                [(name, duration(time), round(megabytes / time), time / times[0])
                 for (name, _, _), time in zip(jobs, times)])

    rows = []
    for shape, size, rounds in (("", 60, 16), (", more blocks", 600, 16),
                                (", longer warps", 600, 160)):
        megabytes = make_trace(build, trace, size, rounds)
        peaks = [peak_bytes([program, "prune", trace, "-o", packed]),
                 peak_bytes([program, "check", trace])]
        rows.append([f"{megabytes:.0f} MB{shape}", *(f"{peak / 1e6:.1f} MB" for peak in peaks)])
    print_table(["Trace", "Peak memory of `prune`", "Of `check`"], rows)


def first_error(command: Command) -> str:
    """The name of the rule that is broken, or the verdict."""
    result = subprocess.run(command, capture_output=True, text=True)
    rule = re.search(r"error: .*\[([a-z-]+)\]$", result.stderr, re.MULTILINE)
    if result.returncode == 1 and rule:
        return f"`{rule[1]}`"
    return {0: "legal", 3: "undecided"}.get(result.returncode, f"exit {result.returncode}")


def judge_mutants(check: Command, source: Path, kernel: Kernel, folder: Path) -> list[str]:
    verdicts = []
    for pattern, replacement in (kernel.count, kernel.parity, kernel.size):
        text, changes = re.subn(pattern, replacement, source.read_text(), count=1)
        assert changes == 1, f"{source} has no {pattern}"
        (folder / "mutant.ptx").write_text(text)
        verdicts.append(first_error([*check, folder / "mutant.ptx"]))
    return verdicts


def time_kernels(build: Path, corpus: Path, folder: Path) -> None:
    ptxas = shutil.which("ptxas") or shutil.which("ptxas", path="/usr/local/cuda/bin")
    print("Real kernels, each with the launch shown, and then with one mbarrier's count, one "
          "wait's parity or one announced size changed. `fastcu_k12` ends with no cluster "
          "barrier, so without its last option the verdict is `peer-exits`.",
          f"ptxas is {output_of([ptxas, '--version']).splitlines()[3]}." if ptxas else "")
    verdicts, times = [], []
    for kernel in KERNELS:
        source = corpus / kernel.file
        check: Command = [build / "splitsched", "check", *kernel.launch.split()]
        verdicts.append([source.stem, f"`{kernel.launch}`", first_error([*check, source]),
                         *judge_mutants(check, source, kernel, folder)])
        if ptxas:
            target = re.findall(r"\.target (\w+)", source.read_text())[0]
            ours, theirs = time_commands(
                [*check, source], [ptxas, f"-arch={target}", source, "-o", folder / "out.cubin"])
            times.append([source.stem, duration(ours.wall), duration(theirs.wall),
                          ours.wall / theirs.wall])
    print_table(["Kernel", "Launch", "As it is", "Count", "Parity", "Size"], verdicts)
    if times:
        print_table(["Kernel", "`check`", "ptxas", "Ratio"], times)
    else:
        print("ptxas was not found, so nothing was timed.")


def main() -> None:
    build, shared = folders()
    print("## NVIDIA traces and PTX\n")
    with tempfile.TemporaryDirectory() as folder:
        time_traces(build, Path(folder))
        if (shared / "corpus/nvidia").is_dir():
            time_kernels(build, shared / "corpus/nvidia", Path(folder))
        else:
            print("The corpus was not found, so no PTX was checked.")


if __name__ == "__main__":
    main()
