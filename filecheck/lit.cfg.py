"""Runs the fixtures: lit -sv filecheck/AREA [-Dbuild=FOLDER]. RUN lines are bash, with pipefail."""
import os
import re
import shutil
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
parameters: dict[str, str] = globals()["lit_config"].params

here = Path(__file__).resolve().parent
build = Path(parameters.get("build", here.parent / "build")).resolve()
cache = dict(re.findall(r"^(\w+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE))
shared = Path(cache["SPLITSCHED_SHARED"])
plugin = build / "libsplitsched-llvm.so"
sanitized = "ON" in (cache["SPLITSCHED_SANITIZE"], cache["SPLITSCHED_FUZZ"])

config.name = "splitsched"
# The preamble keeps bash's trace out of what a "2>&1" sends to FileCheck.
config.test_format = lit.formats.ShTest(execute_external=True,
                                        preamble_commands=["exec 9>&2 && BASH_XTRACEFD=9"])
config.suffixes = [".test", ".sps", ".s", ".pto", ".ptx", ".trace", ".traceg", ".ll", ".mir", ".cl",
                   ".c", ".cpp"]
config.excludes = ["Inputs", "bin"]
config.test_source_root = str(here)
config.test_exec_root = str(build / "filecheck")

folders = [str(build), str(here / "bin"), "/usr/lib/llvm-22/bin", "/usr/bin", os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(folders)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# A sanitizer's usual exit status, 1, would pass for "illegal".
config.environment["ASAN_OPTIONS"] = config.environment["UBSAN_OPTIONS"] = "exitcode=99"

config.substitutions += [("%shared", str(shared)), ("%root", str(here.parent)),
                         ("%build", str(build)), ("%plugin", str(plugin))]
features = {"corpus": (shared / "corpus").is_dir(), "plugin": plugin.exists(),
            "sanitizers": sanitized, "root": os.geteuid() == 0,
            "chromium": shutil.which("chromium"), "graphviz": shutil.which("dot")}
config.available_features.update(name for name, present in features.items() if present)
