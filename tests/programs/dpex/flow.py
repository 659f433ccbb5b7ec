"""Numba splits and wipes these variables. tests/test_dpex_variables.py also runs this as plain Python."""


def wander(item, out):
    row = item.get_id(0)
    total = 0
    scale = 0.0
    found = False
    for column in range(4):
        step = column * row - 3
        if step == 0:
            found = True
            continue
        total += step
        if total > 0:
            total = 0
            scale = scale + 0.5
    while row > 1:
        row -= 1
        total = total - row
    if found:
        total = total * 2
    out[item.get_id(0)] = total + scale


if __name__ == "__main__":
    import dpnp
    import numba_dpex as dpex

    dpex.call_kernel(dpex.kernel(debug=True)(wander), dpex.Range(4), dpnp.zeros(4, device="gpu"))
