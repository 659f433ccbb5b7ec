"""A numba-cuda kernel with arrays of one and two dimensions, and a device function."""

import numpy as np

# numba-cuda 0.30 still uses a name that NumPy 2.5 has dropped.
np.row_stack = np.vstack

from numba import cuda  # noqa: E402


@cuda.jit(device=True, debug=True, opt=False)
def shifted(value, by):
    moved = value + by
    return moved  # @callee


@cuda.jit(debug=True, opt=False)
def scale(source, table, result):
    i = cuda.grid(1)
    x = source[i] * 2  # @load
    x = shifted(x, table[1, 2])  # @call
    result[i] = x  # @store


source = cuda.to_device(np.arange(64, dtype=np.float32))
table = cuda.to_device(np.arange(6, dtype=np.int64).reshape(2, 3))
result = cuda.to_device(np.zeros(64))
scale[2, 32](source, table, result)
print("result[5] =", result.copy_to_host()[5])
