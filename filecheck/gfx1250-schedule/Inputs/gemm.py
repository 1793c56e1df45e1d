"""Prints an unrolled, double-buffered GEMM with 52 barrier pairs, nested at three of its steps."""

STEPS = 26
NESTED = (3, 12, 25)


def tagged(line: str, buffer: int) -> str:
    return f"{line:<48}// st.token:{buffer}"


def step(number: int) -> list[str]:
    """Multiplies from one buffer and refills it, while the other one fills."""
    this, other = number % 2, 1 - number % 2
    loads = [tagged(f"ds_load_b128 v[{16 + 4 * i}:{19 + 4 * i}], v{1 + this} offset:{16 * i}", this)
             for i in range(8)]
    products = [f"v_wmma_f32_16x16x32_bf16 v[{d}:{d + 7}], v[{a}:{a + 7}], v[{b}:{b + 7}], "
                f"v[{d}:{d + 7}]"
                for d, a, b in ((64, 16, 32), (72, 16, 40), (80, 24, 32), (88, 24, 40))]
    full = ["s_wait_tensorcnt 0", tagged("s_barrier_signal -1", other)]
    read = ["s_wait_dscnt 0", tagged("s_barrier_signal -1", this), *products[:2],
            tagged("s_barrier_wait -1", this), "s_add_nc_u64 s[14:15], s[14:15], 128",
            tagged("tensor_load_to_lds s[12:15], s[4:11]", this)]
    wait = [tagged("s_barrier_wait -1", other)]
    middle = [*read, *wait] if number in NESTED else [*wait, *read]
    return [*loads, *full, *middle, *products[2:]]


print("\t.text\ngemm:")
for line in [tagged("tensor_load_to_lds s[12:15], s[4:11]", 1),
             *(line for number in range(STEPS) for line in step(number)),
             *(f"global_store_b128 v0, v[{64 + 4 * i}:{67 + 4 * i}], s[0:1] offset:{16 * i}"
               for i in range(8)),
             "s_wait_tensorcnt 0", "s_endpgm"]:
    print(f"\t{line}")
