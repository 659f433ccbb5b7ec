"""Debug information that refers to itself, which the tests write by hand."""

import subprocess

import pytest
from harness.batch import batch
from harness.transcript import check

TAGS = {
    "array": 0x01, "class": 0x02, "enum": 0x04, "import": 0x08, "parameter": 0x05, "block": 0x0B,
    "member": 0x0D, "pointer": 0x0F, "reference": 0x10, "unit": 0x11, "struct": 0x13, "function_type": 0x15,
    "typedef": 0x16, "union": 0x17, "base": 0x1C, "inlined": 0x1D, "member_pointer": 0x1F, "subrange": 0x21,
    "scalar": 0x24, "const": 0x26, "function": 0x2E, "type_argument": 0x2F, "variable": 0x34,
    "namespace": 0x39, "using": 0x3A,
}  # fmt: skip
STRING, NUMBER, REFERENCE, ADDRESS, PLACE = 0x08, 0x07, 0x13, 0x01, 0x18
ATTRIBUTES = {
    "at": (0x02, PLACE), "name": (0x03, STRING), "size": (0x0B, NUMBER), "bits": (0x0D, NUMBER),
    "low": (0x11, ADDRESS), "length": (0x12, NUMBER), "language": (0x13, NUMBER),
    "target": (0x18, REFERENCE), "owner": (0x1D, REFERENCE), "origin": (0x31, REFERENCE),
    "count": (0x37, NUMBER), "counter": (0x37, REFERENCE), "offset": (0x38, NUMBER),
    "encoding": (0x3E, NUMBER), "specification": (0x47, REFERENCE), "type": (0x49, REFERENCE),
    "sibling": (0x01, REFERENCE), "alignment": (0x88, NUMBER),
}  # fmt: skip
DATA = {
    STRING: '.string "{}"',
    NUMBER: ".quad {}",
    REFERENCE: ".long .L{} - .Lunit",
    ADDRESS: ".quad {}",
    PLACE: ".byte 9, 3; .quad {}",
}


def entry(tag, label="", *children, **attributes):
    return tag, label, children, attributes


def variable(name, type):
    return entry("variable", name=name, type=type, at="data")


def record(name, *children, size=8, tag="struct"):
    return entry(tag, name, *children, name=name, size=size)


def member(name, type, **attributes):
    return entry("member", name=name, type=type, **attributes)


def assemble(folder, *entries):
    """A program whose `main` and `data`, of the words 7 and 8 and then zeros, have this description."""
    layouts, lines = {}, []

    def write(tag, label, children, attributes):
        code = layouts.setdefault((tag, bool(children), *attributes), len(layouts) + 1)
        lines.append(f"{f'.L{label}: ' if label else ''}.uleb128 {code}")
        lines.extend(DATA[ATTRIBUTES[name][1]].format(value) for name, value in attributes.items())
        for child in children:
            write(*child)
        lines.extend([".byte 0"] if children else [])

    sound = [entry("scalar", "int", name="int", size=4, encoding=5), variable("sound", "int")]
    write(*entry("unit", "", *sound, *entries, name="odd.cpp", language=4, low="main", length=3))
    text = [".text; .globl main; main: xor %eax, %eax; ret", ".data; data: .long 7, 8; .zero 4096"]
    text += ['.section .note.GNU-stack, ""; .section .debug_info']
    text += [".Lunit: .long .Lend - .Lunit - 4; .short 4; .long 0; .byte 8", *lines, ".Lend:"]
    text += [".section .debug_abbrev"]
    for (tag, has_children, *names), code in layouts.items():
        pairs = "".join(f", {ATTRIBUTES[name][0]}, {ATTRIBUTES[name][1]}" for name in names)
        text.append(f".uleb128 {code}, {TAGS[tag]}, {int(has_children)}{pairs}, 0, 0")
    (folder / "odd.s").write_text("\n".join([*text, ".byte 0\n"]))
    subprocess.run(["gcc", folder / "odd.s", "-o", folder / "odd"], check=True)
    return folder / "odd"


def doubling(make):
    """Sixty levels that each refer twice to the next, with "T" on top."""
    names = ["T", *(f"T{level}" for level in range(1, 60)), "int"]
    return [part for name, inner in zip(names, names[1:], strict=False) for part in make(name, inner)]


def standard(name, *children):
    return entry("namespace", "", entry("struct", "T", *children, name=name, size=24), name="std")


ITSELF = "<type that contains itself>"
# The entries, of which "T" is the type of `v`, and what `print v` shows.
TYPES = {
    "typedef": ([entry("typedef", "T", name="T", type="T")], "<unknown type>"),
    "typedefs": (
        [entry("typedef", "T", name="T", type="U"), entry("const", "U", type="T")],
        "<unknown type>",
    ),
    "pointer": ([entry("pointer", "T", type="T")], "0x800000007"),
    "reference": ([entry("reference", "T", type="T")], "@0x800000007"),
    "array": ([entry("array", "T", entry("subrange", count=4), type="T")], "<data>"),
    "enum": ([entry("enum", "T", name="T", size=4, type="T")], "7"),
    "function": ([entry("function_type", "T", entry("parameter", type="T"), type="T")], "<data>"),
    "member-pointer": ([entry("member_pointer", "T", type="T", owner="T")], ""),
    "members": (
        [record("T", member("n", "int"), *(member(name, "T") for name in "abcdef"))],
        f"n = 7, a = {ITSELF}",
    ),
    "unnamed-members": ([record("T", *[entry("member", type="T")] * 4, member("n", "int"))], "n = 7"),
    "bases": ([record("T", *[entry("base", type="T")] * 4, member("n", "int"))], "{n = 7}"),
    "mutual-bases": (
        [
            record("T", *[entry("base", type="U")] * 4, member("n", "int")),
            record("U", *[entry("base", type="T")] * 4, size=16),
        ],
        "n = 7}",
    ),
    "member-array": (
        [
            record("T", member("n", "int"), member("all", "A")),
            entry("array", "A", entry("subrange", count=100), type="T"),
        ],
        f"n = 7, all = {ITSELF}",
    ),
    "own-bound": ([entry("array", "T", entry("subrange", counter="v"), type="int")], ""),
    "huge-array": ([entry("array", "T", entry("subrange", count=1 << 40), type="int")], ""),
    "overflowing-array": (
        [entry("array", "T", *[entry("subrange", count=1 << 40)] * 2, type="int")],
        "does not fit",
    ),
    "huge-record": (
        [record("T", member("n", "int"), member("far", "int", offset=1 << 62), size=(1 << 64) - 1)],
        "",
    ),
    "wide-bit-field": ([record("T", member("n", "int", bits=4000), member("m", "T", bits=3))], "{n = 7"),
    "odd-sizes": (
        [
            record(
                "T",
                *(
                    member(f"m{size}{code}", f"S{size}_{code}")
                    for size in (3, 5, 17, 32)
                    for code in range(2, 9)
                ),
                size=32,
            ),
            *(
                entry("scalar", f"S{size}_{code}", name="odd", size=size, encoding=code)
                for size in (3, 5, 17, 32)
                for code in range(2, 9)
            ),
        ],
        "",
    ),
    "empty-enum": ([entry("enum", "T", name="T", size=0)], ""),
    "wide-enum": ([entry("enum", "T", name="T", size=1000, alignment=0)], ""),
    "dangling-type": ([entry("typedef", "T", name="T", type="end")], "is damaged"),
    "specification": ([entry("struct", "T", member("n", "int"), specification="T", size=4)], "{n = 7}"),
    "doubling-unions": (
        doubling(
            lambda name, inner: [record(name, *(member(m, inner) for m in "abcd"), size=4, tag="union")]
        ),
        'raise "print elements"',
    ),
    "doubling-functions": (
        doubling(
            lambda name, inner: [
                entry("pointer", name, type=f"F{name}"),
                entry("function_type", f"F{name}", *[entry("parameter", type=inner)] * 2),
            ]
        ),
        "0x800000007",
    ),
    "atomic": ([standard("atomic<T>", entry("type_argument", type="T"))], ""),
    "vector-name": (
        [
            standard("shared_ptr<V>", entry("type_argument", type="V")),
            entry(
                "namespace",
                "",
                entry("struct", "V", entry("type_argument", type="V"), name="vector<V>", size=24),
                name="std",
            ),
        ],
        "",
    ),
}
QUESTIONS = ["whatis v", "ptype v", "print v.n", "print v.missing", "print *v", "print v[1]"]
QUESTIONS += ["print -object -- &v", "print v + 1", "print v == v", "print (long)v", "print sizeof v"]
QUESTIONS += ["complete print v.", "info types", "info variables ^v$", "output _Alignof(T)", "plot v"]


@pytest.mark.parametrize("name", TYPES)
def test_type(name, tmp_path):
    entries, shown = TYPES[name]
    program = assemble(tmp_path, *entries, entry("variable", "v", name="v", type="T", at="data"))
    # These two rightly have an answer that doubles at each level.
    endless = [] if name.startswith("doubling") else ["ptype/o v", "print/x v"]
    output = batch(program, "print v", "echo |", *QUESTIONS, *endless, "output sound * 1000")
    assert shown in output.partition("|")[0] and output.endswith("7000"), output[-3000:]


def test_functions_and_namespaces_that_refer_to_themselves(tmp_path):
    code = {"low": "main", "length": 3}
    program = assemble(
        tmp_path,
        entry("namespace", "N", entry("using", target="N"), entry("using", target="M"), name="n"),
        entry(
            "namespace", "M", entry("using", target="N"), entry("import", "I", target="I", name="i"), name="m"
        ),
        entry("using", target="N"),
        entry("import", "J", target="J", name="j"),
        entry("variable", "V", specification="V", origin="V", at="data"),
        entry(
            "function",
            "F",
            entry("parameter", "P", origin="P", at="data"),
            entry("variable", name="local", type="int", at="data", origin="F"),
            entry(
                "block",
                "B",
                entry("inlined", "C", origin="C", **code),
                entry("inlined", origin="F", **code),
                origin="B",
                **code,
            ),
            name="main",
            origin="G",
            specification="F",
            type="F",
            **code,
        ),
        entry("function", "G", entry("variable", origin="F"), origin="F", sibling="F"),
    )
    commands = ["break main", "run", "backtrace full", "print missing", "print n::m::missing", "print j"]
    commands += [
        "print m::i",
        "ptype main",
        "info functions",
        "info scope main",
        "step",
        "output sound * 1000",
    ]
    check(batch(program, "set debug-file-directory", *commands), "Breakpoint 1", "local = 7", "7000")
