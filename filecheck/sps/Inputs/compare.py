"""compare.py TOOLS COUNT: compares the program with TOOLS/spsref.py on seeded random blocks."""
import importlib
import random
import re
import subprocess
import sys

sys.path.insert(0, sys.argv[1])
spsref = importlib.import_module("spsref")


def random_keys(dice: random.Random, earlier: int) -> str:
    keys = [f"latency={dice.randint(0, 9)}", f"unit=u busy={dice.randint(1, 3)}",
            f"reads=t{dice.randrange(5)}", f"writes=t{dice.randrange(5)}"]
    keys += [f"after=n{dice.randrange(earlier)}"] if earlier else []
    return " ".join(key for key in keys if dice.random() < 0.45)


def random_block(dice: random.Random) -> str:
    lines = [f"issue {dice.randint(1, 2)}", f"unit u {dice.randint(1, 2)}", "pool p 2"]
    open_signals: list[int] = []
    size = dice.randint(4, 14)
    node = 0
    while node < size or open_signals:
        operation = "op"
        if open_signals and (node >= size or dice.random() < 0.3):
            operation = f"wait for=n{open_signals.pop(dice.randrange(len(open_signals)))}"
        elif dice.random() < 0.5:
            operation = "signal " + dice.choice(["id=0", "id=0", "id=-1", "pool=p", "pool=p id=1"])
            open_signals.append(node)
        lines.append(f"n{node}: {operation} {random_keys(dice, node)}")
        node += 1
    return "\n".join(lines) + "\n"


def compare(text: str) -> bool:
    """Whether the block has a legal order."""
    ours = subprocess.run(["splitsched", "schedule", "-"], input=text, text=True,
                          capture_output=True)
    block = spsref.link(spsref.parse(text))
    assert ours.returncode == (0 if spsref.has_legal_order(block) else 1), text + ours.stderr
    if ours.returncode == 0:
        lengths = [spsref.cycles(block, list(block.nodes)),
                   spsref.judge(block, spsref.parse(ours.stdout))]
        assert list(map(int, re.findall(r"\d+", ours.stderr)[1:3])) == lengths, text + ours.stderr
    return ours.returncode == 0


verdicts = [compare(random_block(random.Random(seed))) for seed in range(int(sys.argv[2]))]
assert 0.1 < sum(verdicts) / len(verdicts) < 0.9, "too few blocks of one kind"
