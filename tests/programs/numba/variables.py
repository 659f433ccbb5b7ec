# Variables that the compiler splits into several. Usage: variables.py CASE...
import sys

import numpy as np
from numba import njit


@njit(debug=True)
def branches(flag):
    value = 1  # @before-branch
    if flag:
        value = 20  # @then
    else:
        value = 0  # @else
    other = value + 1  # @joined
    value = 0
    return other + value  # @zeroed


@njit(debug=True)
def retyped(flag):
    value = 3
    if flag:  # @integer
        value = 2.5
    copy = value * 2  # @either
    value = np.arange(3)
    return copy + value[1]  # @array


@njit(debug=True)
def dead_after_branch(flag):
    if flag:
        scratch = 7
        result = scratch + 1
    else:
        scratch = 1.5
        result = int(scratch)
    return result  # @dead


@njit(debug=True)
def loops(count):
    total = 100
    for i in range(count):
        step = i * 10  # @loop-top
        total += step  # @accumulate
        total -= 1  # @loop-bottom
    while count > 0:  # @while
        count -= 2  # @countdown
    return total + count  # @loops-end


@njit(debug=True)
def arguments(number, unused, values):
    number = number * 2  # @arguments
    values = values[1:]
    number, other = values[0], number
    return number + other  # @swapped


CASES = {
    "branches": lambda: (branches(True), branches(False)),
    "retyped": lambda: (retyped(True), retyped(False)),
    "dead": lambda: (dead_after_branch(True), dead_after_branch(False)),
    "loops": lambda: loops(3),
    "arguments": lambda: arguments(21, 5, np.arange(4)),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        print(name, CASES[name]())
