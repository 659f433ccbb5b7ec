from numba import njit, prange


@njit(debug=True, parallel=True)
def early(grid, bias):  # near the top, where its lines have the same numbers as generated ones
    total = 0.0
    for row in prange(grid.shape[0]):
        first = grid[row, 0] + bias  # @early-first
        for column in range(grid.shape[1]):
            total += grid[row, column] * first  # @early-inner
    return total  # @early-end


@njit(debug=True, parallel=True)
def two_loops(values, out):
    scale = values.sum()  # @sum
    for i in prange(values.size):  # @first-loop
        out[i] = values[i] * scale  # @first-body
    count = 0
    for k in prange(out.size):
        if out[k] > 10:  # @second-body
            count += 1  # @counted
    return count


if __name__ == "__main__":
    import numpy as np

    print("early", early(np.arange(6.0).reshape(3, 2), 0.5))
    print("two_loops", two_loops(np.arange(4.0), np.zeros(4)))
