"""Numba's containers, for a test that overwrites their headers."""

import numpy as np
from numba import njit
from numba.typed import Dict, List


@njit(debug=True)
def hold(grid, items, table, text):
    size = grid.size  # @hold
    return size + len(items) + len(table) + len(text)


table = Dict()
table[1] = 2
hold(np.arange(6.0).reshape(2, 3), List([1, 2, 3]), table, "text")
