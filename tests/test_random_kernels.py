"""Seeded random kernels must give the same results on the virtual GPU, at every width, as on PoCL."""

import random

import pytest
from harness.drivers import POCL, output_on
from harness.toolchains import build

WIDTHS = (8, 16, 32)
GROUP = 40  # leaves the last sub-group partly empty at two of the widths

# PoCL has no collectives, so there they go through local memory. A sub-group is `width` neighbours.
PRELUDE = """
#ifdef EMULATED
uint gather(local uint* tile, uint x, uint first, uint end, bool is_max) {
  tile[get_local_id(0)] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint total = 0;
  for (uint i = first; i < min(end, GROUP); ++i) total = is_max ? max(total, tile[i]) : total + tile[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  return total;
}
#define FIRST (id / width * width)
#define work_group_reduce_max(x) gather(tile, x, 0, GROUP, true)
#define work_group_scan_exclusive_add(x) gather(tile, x, 0, id, false)
#define sub_group_reduce_add(x) gather(tile, x, FIRST, FIRST + width, false)
#define sub_group_scan_inclusive_max(x) gather(tile, x, FIRST, id + 1, true)
#define sub_group_broadcast(x, lane) gather(tile, x, FIRST + lane, FIRST + lane + 1, false)
#define sub_group_shuffle_xor(x, bits) gather(tile, x, id ^ bits, (id ^ bits) + 1, false)
#define SUM_WHERE(condition, x) (gather(tile, (condition) ? x : 0, FIRST, FIRST + width, false) * (condition))
#else
#define SUM_WHERE(condition, x) ((condition) ? sub_group_non_uniform_reduce_add(x) : 0)
#endif
"""
COLLECTIVES = [
    "work_group_reduce_max({})",
    "work_group_scan_exclusive_add({})",
    "sub_group_reduce_add({})",
    "sub_group_scan_inclusive_max({})",
    "sub_group_broadcast({}, 5)",
    "sub_group_shuffle_xor({}, 3)",
    "SUM_WHERE(a % 3 != 0, {})",
]
EXPRESSIONS = [
    *(f"({{}} {operator} {{}})" for operator in "+-*^|&"),
    "({} >> ({} & 7))",
    "({} / ({} | 1))",
    "(uint)((int){} % (int)({} % 9 + 1))",
    "(uint)(char)({} + {})",
    "(uint)((ulong){} * {} >> 20)",
    "(uint)((float)({} & 1023) * 0.5f + (float)({} & 255))",
    "rotate({}, {})",
    "((uint2)({}, 1) * (uint2)(3, {})).yx.x",
    "(table[{} % 4] + {})",
]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.name = f"seed{seed}"
        self.functions = []
        self.names = 0

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def variable(self):
        return self.random.choice("abc")

    def expression(self, depth=2):
        if depth == 0 or self.random.random() < 0.2:
            return self.random.choice([*"abc", f"{self.random.randrange(100)}u"])
        return self.random.choice(EXPRESSIONS).format(self.expression(depth - 1), self.expression(depth - 1))

    def condition(self):
        test = f"({self.variable()} + {self.expression(1)}) % {self.random.randint(2, 5)} == 0"
        if self.random.random() < 0.7:
            return test
        return f"{test} {self.random.choice(['&&', '||'])} ({self.condition()})"

    def block(self, depth, exits):
        return (
            "{\n"
            + "".join(self.statement(depth, exits) + "\n" for _ in range(self.random.randint(1, 3)))
            + "}"
        )

    def loop(self, depth, exits):
        counter, label = self.fresh("i"), self.fresh("after")
        body = self.block(depth, [*exits, "break;", "continue;", f"goto {label};"])
        head = f"for (uint {counter} = {self.variable()} % 5; {counter}-- > 0;)"
        return f"{head} {body}\n++{self.variable()};\n{label}:;"

    def switch(self, depth, exits):
        labels = [*(f"case {number}" for number in self.random.sample(range(6), 3)), "default"]
        self.random.shuffle(labels)
        arms = (
            f"{label}: {self.block(depth, exits)} {self.random.choice(['break;', ''])}\n" for label in labels
        )
        return f"switch ({self.variable()} % 6) {{\n{''.join(arms)}}}"

    def call(self, depth):
        name = self.fresh(f"{self.name}_")
        body = self.block(depth, ["return b;"])
        self.functions.append(
            f"uint {name}(uint a, uint b, uint c, uint* table) {{\n{body}\nreturn a + c;\n}}\n"
        )
        return f"{self.variable()} += {name}(b, c, a, table);"

    def statement(self, depth, exits):
        simple = [
            lambda: f"{self.variable()} += {self.expression()};",
            lambda: f"table[{self.variable()} % 4] ^= {self.expression()};",
            lambda: f"if ({self.condition()}) {self.random.choice(exits) if exits else '++a;'}",
        ]
        nested = [
            lambda: f"if ({self.condition()}) " + " else ".join(self.block(depth - 1, exits) for _ in "12"),
            lambda: self.loop(depth - 1, exits),
            lambda: self.switch(depth - 1, exits),
            lambda: self.call(depth - 1),
        ]
        return self.random.choice(simple + nested if depth > 0 else simple)()

    def phase(self):
        """Divergent code, then something that needs the whole work-group."""
        barrier = "barrier(CLK_LOCAL_MEM_FENCE);"
        exchange = f"tile[id] = a; {barrier} b ^= tile[c % GROUP]; {barrier}"
        collective = f"{self.variable()} += {self.random.choice(COLLECTIVES).format(self.variable())};"
        return f"{self.block(3, [])}\n{exchange if self.random.random() < 0.3 else collective}\n"

    def kernel(self):
        result = "out[get_global_id(0)] = a + 3 * b + 5 * c + table[0] + 7 * table[1] + table[2] - table[3];"
        text = f"""kernel void {self.name}(global uint* out, uint width) {{
            local uint tile[GROUP];
            uint id = get_local_id(0), a = id, b = get_global_id(0) * 2654435761u, c = 7;
            uint table[4] = {{1, 2, id, 4}};
            {self.phase()}
            for (uint turn = 0; turn < 2; ++turn) {{ {self.phase()} }}
            {self.phase()}
            {result}
            {self.block(3, ["return;"])}
            {result}
        }}
        """
        return "".join(self.functions) + text


@pytest.mark.parametrize("batch", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 30))])
def test_random_kernels_match_pocl(batch, tmp_path):
    seeds = range(8 * batch, 8 * batch + 8)
    source = tmp_path / "random.cl"
    source.write_text(f"#define GROUP {GROUP}u\n{PRELUDE}" + "".join(Writer(seed).kernel() for seed in seeds))

    def results(options, widths, **where):
        command = [build("driver/run_kernels.c"), source, f"-w {options}", 3 * GROUP, GROUP, *widths]
        return output_on(command, **where).splitlines()

    expected = results("-DEMULATED", WIDTHS, driver=POCL, POCL_CACHE_DIR=str(tmp_path))
    assert len(expected) == len(WIDTHS) * len(seeds)
    for options in ("-cl-std=CL3.0 -g", "-cl-std=CL3.0"):
        actual = [line for width in WIDTHS for line in results(options, [width], width=width)]
        assert sorted(actual) == sorted(expected), options
