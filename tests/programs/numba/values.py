# One of each kind of value. Usage: values.py CASE...
import sys
from collections import namedtuple

import numpy as np
from numba import float64, int8, njit, vectorize
from numba.experimental import jitclass
from numba.typed import Dict, List

PAIR = np.dtype([("key", np.int32), ("weight", np.float64)], align=True)
Span = namedtuple("Span", "low high")


@njit(debug=True)
def scalars(flag, small, wave, padded, span, text, data, day, maybe):
    signs = (-1, -2)
    found = None
    if flag:
        found = 2.5
    return flag, found, signs  # @scalars


@njit(debug=True)
def containers(names, table):
    squares = [1, 4]
    squares.append(9)
    seen = {3}
    table["gone"] = 0.0
    del table["gone"]
    table["€"] = 2.0
    return len(squares) + len(seen) + len(names) + len(table)  # @containers


@njit(debug=True)
def weigh(pair):
    return pair.key * pair.weight  # @record


@njit(debug=True)
def weigh_all(pairs):
    return weigh(pairs[1]) + pairs.size


@njit(debug=True)
def split(values):
    return values[::2], values.size > 1, -values.size  # @split


@njit(debug=True)
def results(values):
    evens, many, count = split(values)  # @results
    return evens.size + many + count


@jitclass([("tag", int8), ("x", float64)])
class Point:
    def __init__(self, x):
        self.tag = -3
        self.x = x

    def shifted(self, by):
        return self.x + by  # @method


@njit(debug=True)
def instances(start):
    point = Point(start)
    return point.shifted(1.0)  # @instance


def plain(value):
    return value + 1  # @plain


def double(value):
    result = value * 2  # @element
    return result


def make_table():
    table = Dict()
    table["a"] = 1.5
    return table


CASES = {
    "scalars": lambda: scalars(
        True,
        np.int8(65),
        1 - 2j,
        (True, 2.0, np.int8(-1), 7),
        Span(1, 2),
        "€uro's",
        b"a\xff",
        np.datetime64("2024-02-29"),
        None,
    ),
    "containers": lambda: containers(List(["x", "naïve"]), make_table()),
    "records": lambda: weigh_all(np.array([(1, 0.25), (2, 0.75)], dtype=PAIR)),
    "results": lambda: (results(np.arange(5.0)), results(np.arange(3, dtype=np.int16))),
    "instances": lambda: instances(1.5),
    "plain": lambda: njit(plain)(1),
    "cached": lambda: njit(cache=True)(plain)(1),
    "elements": lambda: vectorize(["float64(float64)"])(double)(np.arange(3.0)),
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, CASES[name]())
