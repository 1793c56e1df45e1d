"""Runs the examples of one page of the manual: run_examples.py BUILD SHARED PAGE.

They run in order, in a scratch folder that looks like the repository after a build.

  ```console  Each "$ " line is run, and must print the lines after it; "..." matches anything.
  ```sh       Is run, and must succeed.
  ```sps      Must be valid input.
  ```text     Is no example.
  any other   Must be an excerpt of a file in docs/examples, include or tests; "..." skips a part.

A comment on the line before a block changes that:

  <!-- file: NAME -->       saves it as NAME for later commands
  <!-- needs: corpus -->    skips it without the corpus; likewise "plugin"
  <!-- not run: REASON -->
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^(?: *<!-- ([a-z ]+): ([^\n]*) -->\n\n?)?( *)```(\S*)\n(.*?)^\3```$",
                   re.M | re.S)
SEPARATOR = "<end of command>"


class Failure(Exception):
    """An example that does not do what its page says."""


@dataclass
class Example:
    line: int
    directive: str
    argument: str
    language: str
    body: str


def find_examples(page: str) -> list[Example]:
    return [Example(page.count("\n", 0, found.start(5)), found[1], found[2], found[4],
                    re.sub(f"(?m)^{found[3]}", "", found[5]))
            for found in FENCE.finditer(page)]


def pattern_of(shown: str) -> str:
    """Any white space matches any other."""
    parts = (r"\s+".join(map(re.escape, part.split())) for part in shown.split("..."))
    return r"\s*" + ".*?".join(parts) + r"\s*"


def run_bash(script: str, folder: Path) -> subprocess.CompletedProcess[str]:
    path = f"{folder}/build:/usr/lib/llvm-22/bin:/usr/bin:{os.environ['PATH']}"
    return subprocess.run(["bash", "-o", "pipefail", "-c", script], cwd=folder, text=True,
                          env=os.environ | {"PATH": path}, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600)


def run_console(body: str, folder: Path) -> None:
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", body, re.M)
    if not steps:
        raise Failure("no line starts with '$ '")
    script = "".join(f"{command}\nstatus=$?; echo \"{SEPARATOR}$status\"; (exit $status)\n"
                     for command, _ in steps)
    results = re.findall(rf"(.*?){SEPARATOR}(\d+)\n", run_bash(script, folder).stdout, re.S)
    for (command, shown), (printed, status) in zip(steps, results, strict=True):
        may_fail = re.search("error|illegal|undecided", shown) or "$ echo $?" in body
        if not re.fullmatch(pattern_of(shown), printed, re.S) or (int(status) and not may_fail):
            raise Failure(f"$ {command}\nexited with {status} and printed:\n{printed}")


def run_script(script: str, folder: Path) -> None:
    result = run_bash(f"set -e\n{script}", folder)
    if result.returncode:
        raise Failure(f"exited with {result.returncode} and printed:\n{result.stdout}")


def require_excerpt(body: str) -> None:
    pattern = re.compile(pattern_of(re.sub(r"(//|#) \.\.\.", "...", body))[3:], re.S)
    files = (file for top in ("docs/examples", "include", "tests")
             for file in (ROOT / top).rglob("*") if file.is_file())
    if not any(pattern.search(file.read_text(errors="replace")) for file in files):
        raise Failure("this is no excerpt of a file in docs/examples, include or tests")


def run_example(example: Example, folder: Path, present: dict[str, bool]) -> None:
    if example.directive == "not run" or (
            example.directive == "needs" and not all(map(present.get, example.argument.split()))):
        print(f"line {example.line}: skipped ({example.directive}: {example.argument})")
    elif example.directive == "file":
        (folder / example.argument).write_text(example.body)
    elif example.language == "console":
        run_console(example.body, folder)
    elif example.language == "sh":
        run_script(example.body, folder)
    elif example.language == "sps":
        (folder / "example.sps").write_text(example.body)
        run_script("splitsched check example.sps || [[ $? = [13] ]]", folder)
    elif example.language != "text":
        require_excerpt(example.body)


def lay_out(scratch: Path, build: Path, shared: Path) -> Path:
    folder = scratch / "splitsched"
    shutil.copytree(ROOT / "docs", folder / "docs")
    for name in ("include", "lib", "bench", "filecheck", "tests", "scripts"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "build").symlink_to(build)
    (scratch / "shared").symlink_to(shared)
    return folder


def broken_links(page: Path) -> list[str]:
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text()))
    return [link for link in re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)
            if not (page.parent / link).exists()]


def main(build: Path, shared: Path, page: Path) -> int:
    present = {"corpus": (shared / "corpus").is_dir(),
               "plugin": (build / "libsplitsched-llvm.so").exists()}
    failures = [f"{page}: the link to {link} is broken" for link in broken_links(page)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = lay_out(Path(scratch), build, shared)
        for example in find_examples(page.read_text()):
            try:
                run_example(example, folder, present)
            except Failure as failure:
                failures.append(f"{page}:{example.line}: {failure}")
    print("\n".join(failures))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*(Path(word).resolve() for word in sys.argv[1:])))
