"""Prints a C program whose long blocks load and store overlapping bytes of one array."""
import random

TYPES = ["uint8_t", "uint16_t", "uint32_t", "uint64_t"]
BASES = ["bytes", "bytes", "bytes + 4 * at", "bytes + 4 * (at + 3)", "bytes + (int8_t)(at + 127)",
         "bytes + (at << 1 | 1)", "alias"]
SHAPES = [(40, 24, 0.5), (200, 64, 0.5), (400, 3000, 0.8), (400, 3000, 0.1)]


def function(rng: random.Random, name: str, count: int, spread: int, store_share: float) -> str:
    bases = rng.sample(BASES, rng.randint(1, 3))
    lines = [f"__attribute__((noinline)) uint64_t {name}(char *bytes, char *alias, unsigned at) {{",
             "uint64_t a = at, b = 2, c = 3;"]
    for _ in range(count):
        place = f"*(any_{rng.choice(TYPES)} *)({rng.choice(bases)} + {rng.randrange(spread)})"
        value = rng.choice("abc")
        if rng.random() < store_share:
            lines.append(f"{place} {rng.choice(['=', '=', '^='])} {value} + {rng.randrange(99)};")
        else:
            lines.append(f"{value} = {value} * 31 + {place};")
    return "\n".join([*lines, "return a ^ b ^ c; }"])


def main() -> None:
    rng = random.Random(1)
    names = [f"mix{index}" for index in range(24)]
    print("#include <stdint.h>\n#include <stdio.h>")
    for name in TYPES:
        print(f"typedef {name} __attribute__((may_alias, aligned(1))) any_{name};")
    for index, name in enumerate(names):
        print(function(rng, name, *SHAPES[index % len(SHAPES)]))
    print("char memory[4096], *start = memory + 200; volatile unsigned last = 3;")
    print("int main(void) { uint64_t sum = 0;")
    for name in names:
        print(f"for (unsigned at = 0; at < last; at++) sum += {name}(start, start + 3, at);")
        print("for (int at = 0; at < 4096; at++) sum = sum * 33 + memory[at];")
        print('printf("%lx\\n", sum);')
    print("}")


if __name__ == "__main__":
    main()
