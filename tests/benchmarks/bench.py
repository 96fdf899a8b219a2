"""Runs the contenders of a row in turn, and gives their figures with the spread."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("BOOTFARM", str(ROOT / "build/bootfarm"))
CORES = len(os.sched_getaffinity(0))


@dataclass
class Row:
    work: str
    baseline: str
    # What each round gave, in `unit`.
    samples: Sequence[float]
    unit: str
    least: float | None = None
    most: float | None = None
    # The figures behind it.
    detail: str = ""

    def holds(self) -> bool:
        median = statistics.median(self.samples)
        return ((self.least is None or median >= self.least)
                and (self.most is None or median <= self.most))

    def markdown(self) -> str:
        median, low, high = (f"{figure:.3g}" for figure in (
            statistics.median(self.samples), min(self.samples), max(self.samples)))
        target = "".join(f"{sign} {bound:g}{self.unit}"
                         for sign, bound in (("≥", self.least), ("≤", self.most))
                         if bound is not None)
        cells = [self.work, self.baseline, f"{median}{self.unit}", f"{low}–{high}",
                 target + ("" if self.holds() else ", **missed**"), self.detail]
        return "| " + " | ".join(cells) + " |"


HEADER = "| Work | Baseline | Median | Range | Target | Figures |\n|---|---|--:|--:|---|---|"


def ratios(tops: Sequence[float], bottoms: Sequence[float]) -> list[float]:
    return [top / bottom for top, bottom in zip(tops, bottoms, strict=True)]


@dataclass
class Cost:
    seconds: float
    peak_mb: float
    output: str

    def report(self) -> Any:
        return json.loads(self.output)


class Bench:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.folder = folder
        self.rounds = rounds

    def run(self, *words: object, feed: str = "", codes: Sequence[int] = (0,)) -> Cost:
        """Times a command, whose output goes to a file, as a loop's would."""
        output, usage = self.folder / "output", self.folder / "usage"
        with output.open("w") as file:
            start = time.perf_counter()
            result = subprocess.run(["/usr/bin/time", "-qf%M", "-o", usage, *map(str, words)],
                                    cwd=self.folder, input=feed, text=True, stdout=file,
                                    stderr=subprocess.PIPE)
            seconds = time.perf_counter() - start
        if result.returncode not in codes:
            raise RuntimeError(f"{words[0]} exited with {result.returncode}: {result.stderr}")
        return Cost(seconds, int(usage.read_text()) / 1000, output.read_text(errors="replace"))

    def campaign(self, profile: object, runs: int, *words: object) -> Cost:
        """Every run has to pass, since a failure can be quicker than a boot."""
        cost = self.run(PROGRAM, "run", profile, "-n", runs, "--json", *words, codes=(0, 3))
        if cost.report()["passed"] != runs:
            raise RuntimeError(f"{profile}: {cost.report()['failures']}")
        return cost

    def in_turn(self, *contenders: Callable[[], Cost]) -> list[list[Cost]]:
        """Each round takes them the other way round, so that drift hits them alike."""
        costs: list[list[Cost]] = [[] for _ in contenders]
        for turn in range(self.rounds):
            for place in range(len(contenders))[::-1 if turn % 2 else 1]:
                costs[place].append(contenders[place]())
        return costs

    def profile(self, name: str, target: dict[str, object], markers: Sequence[str],
                more: str = "") -> Path:
        text = "[target]\n" + "".join(f"{key} = {json.dumps(value, default=str)}\n"
                                      for key, value in target.items())
        for place, marker in enumerate(markers):
            text += f"[[stage]]\nname = 's{place}'\nmarker = '{marker}'\ndeadline = '60s'\n"
        path = self.folder / f"{name}.toml"
        path.write_text(text + more)
        return path


def seconds(costs: Sequence[Cost]) -> list[float]:
    return [cost.seconds for cost in costs]


def rate(count: float, costs: Sequence[Cost]) -> str:
    return f"{count / statistics.median(seconds(costs)):.4g}"
