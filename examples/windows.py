"""The sum of each 2x2 window of a grid."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(debug=True)
def window_sums(grid: NDArray[np.int64]) -> NDArray[np.int64]:
    rows, columns = grid.shape
    sums = np.zeros((rows - 1, columns - 1), np.int64)
    for y in range(rows - 1):
        for x in range(columns - 1):
            window = grid[y : y + 2, x : x + 2]
            sums[y, x] = window.sum()
    return sums


print(window_sums(np.arange(12).reshape(3, 4)))
