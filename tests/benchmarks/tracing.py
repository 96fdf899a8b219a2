"""The tracer of failure-mechanism studies."""

import json
from collections.abc import Iterator

from bench import PROGRAM, ROOT, Bench, Cost, Row, rate, seconds

NUMBERS = 10_000


def tracing(bench: Bench) -> Iterator[Row]:
    for name, count in (("large", NUMBERS), ("small", NUMBERS // 10)):
        (bench.folder / f"{name}.toml").write_text(
            f"[[program]]\nsources = ['{ROOT}/config/studies/small/sort.c']\n"
            f"input = [{{ args = ['{count}'] }}]\n")

    def golden(name: str) -> Cost:
        return bench.run(PROGRAM, "mechanism", "trace", f"{name}.toml", "--json")

    bench.run("cc", "-O0", "-o", "sort", ROOT / "config/studies/small/sort.c")
    traced, native = bench.in_turn(lambda: golden("large"), lambda: bench.run("./sort", NUMBERS))
    states = json.loads(traced[0].output)["inputs"][0]["states"] / 1e6
    yield Row("Tracing a sort twice: to store its states, and to compare them", "the program alone",
              [2 * states / time for time in seconds(traced)], " M states/s", least=10,
              detail=f"it does {rate(states, native)} M/s; {traced[0].peak_mb:.0f} MB, and "
              f"{golden('small').peak_mb:.0f} MB for a run 100 times shorter")
