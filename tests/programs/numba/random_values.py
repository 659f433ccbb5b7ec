# Shows seeded random values to a function, and records their reprs. Usage: random_values.py SEED ROUNDS FILE
import json
import sys

import numpy as np
from numba import njit, typeof, types

PLAIN = ["?", "i1", "u1", "i2", "i4", "i8", "u8", "f4", "f8", "c8", "c16", "S4", "U3"]
TIMES = ["M8[D]", "M8[M]", "M8[m]", "M8[ns]", "m8[s]"]
RECORDS = [
    np.dtype([("key", "i4"), ("weight", "f8")], align=True),
    np.dtype([("on", "?"), ("grid", "f4", (2, 2)), ("name", "U2"), ("inner", [("day", "M8[D]")])]),
    np.dtype({"names": ["a", "b"], "formats": ["u1", "c8"], "offsets": [0, 4], "itemsize": 16}),
]
SHAPES = {
    0: [()],
    1: [(0,), (1,), (4,), (23,), (70,), (1000,), (1001,)],
    2: [(0, 3), (1, 1), (3, 4), (2, 30), (40, 40), (2, 600)],
    3: [(2, 3, 2), (2, 2, 25), (11, 10, 12)],
}
random = np.random.default_rng(int(sys.argv[1]))


@njit(debug=True)
def look(value):
    return 0  # @look


def pick(choices):
    return choices[random.integers(len(choices))]


def floats(shape):
    scale = pick([1, 1, 10, 1e3, 1e-3, 1e-5, 1e6, 1e9, 1e30])
    spread = 10.0 ** random.uniform(0, pick([0, 0, 2, 6]), shape)
    values = np.asarray(
        np.round(random.uniform(pick([1, -9]), 9, shape), pick([0, 1, 3, 15])) * scale * spread
    )
    for _ in range(pick([0, 0, 0, 3]) if values.size else 0):
        values.flat[random.integers(values.size)] = pick([np.nan, np.inf, -np.inf, 0.0, -0.0])
    return values


def fill(array):
    kind, shape = array.dtype.kind, array.shape
    if array.dtype.names:
        for name in array.dtype.names:
            fill(array[name])
    elif kind == "f":
        array[...] = floats(shape)
    elif kind == "c":
        array.real, array.imag = floats(shape), floats(shape)
    elif kind in "SU":
        array[...] = random.choice(["", "a", "it's", "\\\n", "q\"'", "é€" if kind == "U" else "\x7f"], shape)
    elif kind == "b":
        array[...] = random.random(shape) < pick([0.5, 1])
    else:
        limit = pick([10, 1000, 10**6] + ([2**62] if kind != "M" or "ns" in array.dtype.str else []))
        array[...] = np.asarray(random.integers(pick([0, -limit]), limit, shape)).astype(array.dtype)
        if kind in "Mm" and array.size and random.random() < 0.3:
            array.flat[0] = "NaT"


def random_array(dtype, rank):
    array = np.zeros(pick(SHAPES[rank]), dtype, order=pick("CF"))
    fill(array)
    steps = tuple(slice(None, None, pick([1, 1, -1, 2])) for _ in range(rank))
    return array[steps] if rank else array


def arrays(rounds):
    for number, dtype in enumerate([*PLAIN, *TIMES, *RECORDS]):
        is_float = np.dtype(dtype).kind in "fc"
        for rank in SHAPES if dtype == "f8" else [1 + number % 3]:
            # One specialisation takes every layout.
            look.disable_compile(False)
            look.compile((types.Array(typeof(np.zeros(1, dtype)).dtype, rank, "A", aligned=False),))
            look.disable_compile()
            yield from (random_array(dtype, rank) for _ in range(rounds * (4 if is_float else 1)))


def tuples(rounds):
    look.disable_compile(False)
    for _ in range(rounds * 4):
        x, y, z = (float(number) for number in floats(3))
        text = pick(["", "plain", "naïve", "€'", "\U0001f600\t\x01"])
        yield (bool(x > 2), x, complex(pick([y, 0.0]), z), (int(random.integers(-99, 99)),), text)


expected = []
with np.errstate(all="ignore"):
    for generate in (arrays, tuples):
        for value in generate(int(sys.argv[2])):
            look(value)
            expected.append(repr(value))
with open(sys.argv[3], "w") as file:
    json.dump(expected, file)
