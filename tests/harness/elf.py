"""Just enough of ELF to damage one part of a file."""

import struct


def sections(image):
    """The offset and size of each section with contents, by name, and those of the "section table"."""
    (table,) = struct.unpack_from("<Q", image, 0x28)
    count, names = struct.unpack_from("<HH", image, 0x3C)
    headers = [struct.unpack_from("<IIQQQQ", image, table + 64 * index) for index in range(count)]
    found = {"section table": (table, 64 * count)}
    for name, kind, _, _, offset, size in headers:
        start = headers[names][4] + name
        if size and kind != 8:
            found[image[start : image.index(0, start)].decode()] = (offset, size)
    return found


def patch(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)
