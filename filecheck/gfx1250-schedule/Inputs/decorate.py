"""decorate.py KERNEL...: schedules copies of each kernel that are full of numbered comments. Each
comment must come out whole and once, and the code must be that of the plain kernel's schedule."""
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|/\*.*?\*/|(?://|;|^[ \t]*#)[^\n]*', re.S | re.M)
REMARK = re.compile(r"<<\d+ [^>]*>>")
CODE = re.compile(r"\s*([svg][a-z]*_|ds_|buffer_|tensor_|flat_|\.loc\s|\.Ltmp\d+:)")
FILLINGS = ["", "données \udcff", "x" * 5000, 'a " quote', "s_endpgm ; // #", "\\", "/* open"]


def schedule(text: str) -> tuple[int, str]:
    run = subprocess.run(["splitsched", "schedule", "-", "--format", "gfx1250"],
                         input=text.encode(errors="surrogateescape"), capture_output=True)
    return run.returncode, run.stdout.decode(errors="surrogateescape")


def decorate(line: str, number: int, chance: random.Random) -> str:
    if not CODE.match(line) or "/*" in line or "*/" in line or chance.random() < 0.5:
        return line
    remark = f"<<{number} {chance.choice(FILLINGS)}>>"
    forms = [f"/* {remark} */ {line}", f"/* {remark}\n.text\n*/{line}", f"# {remark}\n{line}",
             f"/* {remark} */\n{line}", f"\t// {remark}\n\n{line}", f"{line} // {remark}"]
    if not COMMENT.search(line):
        forms += [f"{line} ; {remark}", f"{line} /* {remark} */", f"{line} /* {remark}\nv_nop */"]
    return chance.choice(forms)


def code_of(text: str) -> list[str]:
    bare = COMMENT.sub(lambda found: found[0] if found[0][0] == '"' else "", text)
    return [" ".join(line.split()) for line in bare.split("\n") if line.strip()]


def faults_of(plain: str, newline: str) -> list[str]:
    chance = random.Random(len(plain) + len(newline))
    lines, in_macro = plain.split("\n"), False
    for number, line in enumerate(lines):  # a macro's comments recur where it is written out
        in_macro = line.startswith(".macro") or (in_macro and not line.startswith(".endm"))
        lines[number] = line if in_macro else decorate(line, number, chance)
    decorated = "\n".join(lines).replace("\n", newline)
    (plain_status, expected), (status, result) = schedule(plain), schedule(decorated)
    if status or plain_status:
        return [] if status == plain_status else [f"exit status {status}, not {plain_status}"]
    before, after = Counter(REMARK.findall(decorated)), Counter(REMARK.findall(result))
    faults = [f"{remark[:20]!r} comes {after[remark]} times" for remark in before | after
              if before[remark] != after[remark]]
    if code_of(result) != code_of(expected):
        faults.append("the code differs")
    if result.replace("\r\n", "\n").replace("\n", newline) != result:
        faults.append("line ends are mixed")
    return faults


found = [f"{path}: {fault}" for path in sys.argv[1:] for newline in ("\n", "\r\n")
         for fault in faults_of(Path(path).read_text(), newline)[:3]]
sys.exit("\n".join(found) or None)
