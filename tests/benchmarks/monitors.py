"""Temporal monitors: how fast they are built, and how fast they step."""

import json
import random
import statistics
from collections.abc import Iterator

from bench import PROGRAM, ROOT, Bench, Row, rate, ratios, seconds

MISSION = "G(s -> ((!b & p) U e))"
STEPS = 6_000_000


def monitors(bench: Bench) -> Iterator[Row]:
    cases = map(json.loads, (ROOT / "tests/data/ltl3.jsonl").read_text().splitlines())
    patterns = {case["formula"] for case in cases if case["source"] == "dwyer"}
    slowest = [max(bench.run(PROGRAM, "monitor", "--ltl", pattern).seconds for pattern in patterns)
               for _ in range(bench.rounds)]
    start = statistics.median(bench.run(PROGRAM, "--version").seconds for _ in range(20))
    yield Row(f"Compile the slowest of {len(patterns)} Dwyer patterns", "starting the program",
              [1000 * time for time in slowest], " ms", most=100,
              detail=f"of which {1000 * start:.0f} ms to start")

    rates = [list(map(float, bench.run(ROOT / "build/monitor-steps", MISSION).output.split()))
             for _ in range(bench.rounds)]
    share = statistics.median(whole / bare for whole, bare in rates)
    yield Row("Monitor steps in memory", "the bare automaton", [whole / 1e6 for whole, _ in rates],
              " M/s", least=10, detail=f"{share:.2f}× the baseline")

    lines = ['["s", "p"]\n', '["p"]\n', '["p", "other"]\n', '["e"]\n["b"]\n[]\n']
    text = "".join(random.Random(1).choices(lines, k=STEPS * 2 // 3))
    (bench.folder / "long").write_text(text)
    (bench.folder / "short").write_text(text[:text.index("\n", 100_000)])
    ours, grep = bench.in_turn(
        lambda: bench.run(PROGRAM, "monitor", "--ltl", MISSION, "long", codes=(0, 3)),
        lambda: bench.run("grep", "-cE", '"(s|b|p|e)"', "long"))
    short = bench.run(PROGRAM, "monitor", "--ltl", MISSION, "short", codes=(0, 3))
    millions = text.count("\n") / 1e6
    yield Row("Monitor steps from a file", "`grep -c`",
              [millions / time for time in seconds(ours)], " M/s", least=3,
              detail=f"{statistics.median(ratios(seconds(grep), seconds(ours))):.2f}× the "
              f"baseline's {rate(millions, grep)} M/s; {ours[0].peak_mb:.0f} MB, and "
              f"{short.peak_mb:.0f} MB for a trace 500 times shorter")
