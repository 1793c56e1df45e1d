"""Every command on every language, on a small input and on one a hundred times as large."""
import random
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ascend.run import kernel
from common import duration, folders, output_of, print_table, time_commands

SIZES = (1_000, 100_000)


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


def one_block(size: int) -> str:
    return "\n".join(mixed(size)) + "\n"


def pipes(size: int) -> str:
    loop = """block b{0} -> b{0} b{1}
get: copy pipe=load latency=9 writes=in{2}
mm: matmul pipe=math latency=9 reads=in{2} writes=out{2}
act: relu pipe=math reads=out{2} writes=out{2}
put: copy pipe=store latency=9 reads=out{2}
"""
    loops = "".join(loop.format(index, index + 1, index % 3) for index in range(size // 5))
    return (f"pipe load\npipe math\npipe store\nevents 8\nblock start -> b0\n{loops}"
            f"block b{size // 5}\n")


def parties(size: int) -> str:
    body = "".join(f"w{index}: work latency=5\nb{index}: sync_block_all mode=all id={index % 4}\n"
                   for index in range(size // 4))
    return f"target ascend910b\nparty c kind=cube\n{body}party v kind=vector copies=2\n{body}"


def assembly(size: int) -> str:
    step = """\tglobal_load_b128 v[4:7], v0, s[0:1] offset:{0}
\ts_wait_loadcnt 0
\tds_store_b128 v1, v[4:7]
\ts_wait_dscnt 0
\ts_barrier_signal -1
\tv_add_f32 v2, v2, v3
\ts_barrier_wait -1
\tds_load_b128 v[8:11], v1 offset:16
\ts_wait_dscnt 0
\tv_fma_f32 v12, v8, v9, v12
"""
    steps = "".join(step.format(index % 256 * 16) for index in range(size // 10))
    return f"\t.text\nkernel:\n{steps}\tglobal_store_b32 v0, v12, s[2:3]\n\ts_endpgm\n"


def ptx(size: int) -> str:
    step = "add.u32 %r1, %r1, %r0;\nsetp.lt.u32 %p0, %r0, 64;\n@%p0 bar.sync 1, 64;\nbar.sync 0;\n"
    return (".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry kernel()\n"
            ".reqntid 128\n{\n.reg .pred %p<1>;\n.reg .b32 %r<2>;\nmov.u32 %r0, %tid.x;\n"
            f"mov.u32 %r1, 0;\n{step * (size // 4)}ret;\n}}\n")


def trace(size: int) -> str:
    head = ["kernel name = k", "kernel id = 1", "grid dim = (1,1,1)", "block dim = (64,1,1)",
            "shmem = 2048", "nregs = 16", "binary version = 90", "cuda stream id = 0",
            "shmem base_addr = 0x00007f0100000000", "local mem base_addr = 0x00007f0200000000",
            "nvbit version = 1.8", "accelsim tracer version = 6", "enable lineinfo = 0"]
    step = ["0010 ffffffff 1 R0 S2R 0 0 0 0 NoVal"] * 3 + [
        "0040 ffffffff 0 UCGABAR_ARV 0 0 0 0 Val", "0050 ffffffff 0 UCGABAR_WAIT 0 0 0 0 Val"]
    body = step * (size // 10) + ["0060 ffffffff 0 EXIT 0 0 0 0 NoVal"]
    return ("".join(f"-{line}\n" for line in head) + "\n#traces format = \n\n"
            + "".join(f"0 0 0 {warp} 0 0 0 0 0 0 0 {line} \n" for line in body for warp in (0, 1)))


@dataclass
class Language:
    title: str
    extension: str
    generate: Callable[[int], str]
    commands: tuple[str, ...]


VIEWS = ("view", "view --picture json", "view --picture dot")
LANGUAGES = [
    Language(".sps, one block", "sps", one_block,
             ("schedule", "schedule --explain", "check", "check --against", *VIEWS)),
    Language(".sps, pipes and loops", "sps", pipes,
             ("sync", "schedule", "check", "check --against", "view")),
    Language(".sps, parties", "sps", parties, ("schedule", "check", "view")),
    Language("gfx1250", "s", assembly, ("schedule", "check", "check --against", "view")),
    Language(".pto", "pto", lambda size: kernel(size, True), ("sync", "schedule", "check", "view")),
    Language("PTX", "ptx", ptx, ("check",)),
    Language("Trace", "trace", trace, ("prune", "check"))]


def command_line(program: Path, command: str, source: Path, result: Path) -> list[str | Path]:
    """On the result of `sync`, once there is one."""
    given = [source] if command.endswith("--against") else []
    return [program, *command.split(), *given, result if result.exists() else source]


def measure(program: Path, language: Language) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        sources = [Path(folder, f"{size}.{language.extension}") for size in SIZES]
        results = [source.with_stem(f"result{source.stem}") for source in sources]
        for size, source in zip(SIZES, sources):
            source.write_text(language.generate(size))
        for command in language.commands:
            lines = [command_line(program, command, *files) for files in zip(sources, results)]
            small, large = (timing.wall for timing in time_commands(*lines))
            yield [language.title, f"`{command}`", duration(small), duration(large),
                   round(large / small)]
            if command == "sync":
                for line, result in zip(lines, results):
                    output_of([*line, "-o", result])


def main() -> None:
    build, _ = folders()
    print("## Every command on every language\n\n"
          "Generated inputs of about 1,000 and 100,000 lines; the whole command's least wall time "
          "over three\nor more runs. Where a language has `sync`, the other commands run on its "
          "result.")
    print_table(["Language", "Command", "1,000 lines", "100,000 lines", "Grows by"],
                (row for language in LANGUAGES for row in measure(build / "splitsched", language)))


if __name__ == "__main__":
    main()
