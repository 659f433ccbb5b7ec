"""numba-dpex kernels to debug: ten work-items that call a device function, then a grid with a loop."""

import dpnp
import numba_dpex as dpex
import numpy
from numba_dpex import kernel_api


@dpex.device_func(debug=True)
def weigh(value, weight):
    product = value * weight  # @product
    return product + 1  # @result


@dpex.kernel(debug=True)
def weigh_all(item, values, weights, out):
    index = item.get_id(0)  # @index
    out[index] = weigh(values[index], weights[index])  # @call


@dpex.kernel(debug=True)
def sum_rows(item, grid, backwards, tile, sums):
    row = item.get_global_id(0)
    pair = kernel_api.PrivateArray(2, dtype=numpy.int32)
    pair[0], pair[1] = row, -row
    tile[row] = 10 * row
    kernel_api.group_barrier(item.get_group())
    total = 0
    for column in range(grid.shape[1]):
        total += grid[row, column]  # @add
    if row % 2 == 1:
        total = total * 2
    sums[row] = total + tile[3 - row] + pair[1] + backwards[row]  # @store


values = dpnp.arange(10, dtype=dpnp.float32, device="gpu")
out = dpnp.empty_like(values)
dpex.call_kernel(weigh_all, dpex.Range(10), values, values + 0.5, out)
print("weighed", dpnp.asnumpy(out).sum())

grid = dpnp.arange(12, dtype=dpnp.int64, device="gpu").reshape(3, 4).T
sums = dpnp.empty(4, dtype=dpnp.int64, device="gpu")
tile = kernel_api.LocalAccessor(4, dpnp.int64)
dpex.call_kernel(sum_rows, dpex.NdRange((4,), (4,)), grid, values[::-2], tile, sums)
print("sums", sums)
