"""The rows that load the farm itself."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import CORES, PROGRAM, Bench, Cost, Row, rate, ratios, seconds
from boots import stock_profile


def trivial(bench: Bench) -> Iterator[Row]:
    runs = 4000
    profile = bench.profile("trivial", {"command": ["echo", "READY"]}, ["READY"])
    ours, bare = bench.in_turn(
        partial(bench.campaign, profile, runs),
        partial(bench.run, "xargs", "-P", CORES, "-n1", "echo", feed="READY\n" * runs))
    yield Row("Runs of `echo`", "`xargs -P`", ratios(seconds(bare), seconds(ours)), "×",
              least=0.6, detail=f"{rate(runs, ours)} and {rate(runs, bare)} a second")


def watched(bench: Bench, profile: object, runs: int, *words: object) -> tuple[int, int, float]:
    """A campaign's most children alive at once, its most threads, and its peak in MB."""
    children = threads = peak_kb = 0
    with subprocess.Popen([PROGRAM, *map(str, ["run", profile, "-n", runs, *words])],
                          cwd=bench.folder, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as farm:
        while farm.poll() is None:
            try:
                tasks = list(Path(f"/proc/{farm.pid}/task").iterdir())
                alive = sum(len((task / "children").read_text().split()) for task in tasks)
                peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{farm.pid}/status").read_text())
            except OSError:
                continue
            children, threads = max(children, alive), max(threads, len(tasks))
            peak_kb = int(peak[1]) if peak else peak_kb
            time.sleep(0.2)
    if farm.returncode != 0:
        raise RuntimeError(f"{profile}: a run has failed")
    return children, threads, peak_kb / 1000


def crowd(bench: Bench) -> Iterator[Row]:
    profile = bench.profile("sleeper", {"command": ["sh", "-c", "echo up; sleep 8; echo READY"]},
                            ["up", "READY"])
    # Little room, so that a farm that fell behind would show a timeout.
    tight = "--set", "stage.s1.deadline=10s"
    few = watched(bench, profile, 200, "-j", 200, *tight)
    many = [watched(bench, profile, 4000, "-j", 2000, *tight) for _ in range(bench.rounds)]
    yield Row("The farm's memory, 2,000 commands at once", "", [peak for _, _, peak in many],
              " MB", most=200,
              detail=f"{min(many)[0]} alive, no timeout; {many[0][1]} threads, and {few[1]} at 200")


def qemus(bench: Bench) -> Iterator[Row]:
    alive, _, peak = watched(bench, "rv64", 120, "-j", 120, "--set", "target.clock=guest",
                             "--set", "target.memory=48M",
                             "--set", "gate.p_min=0.9", "--set", "gate.max_failures=0")
    yield Row("QEMUs alive at once, on the guest clock", "", [alive], "", least=100,
              detail=f"120 of 120 passed, {peak:.0f} MB in the farm")


def kernel_log(bench: Bench, megabytes: int) -> Path:
    """The console of a real boot of Debian's kernel, over and over."""
    if not (bench.folder / "stock").exists():
        bench.campaign(stock_profile(bench), 1, "-o", "stock")
    console = bench.run(PROGRAM, "log", "stock", 1).output.replace("\n", "\r\n") + "\r\n"
    path = bench.folder / f"{megabytes}.log"
    path.write_text(console * (megabytes * 1_000_000 // len(console)))
    return path


def log_profile(bench: Bench) -> Path:
    """Its last marker never comes, so every line is searched for markers, trouble and TAP."""
    return bench.profile("log", {"command": ["true"]},
                         [r"Linux version \d", "rcS: done", "system is ready"],
                         "[console]\nmax_size = '10G'\n[checks]\n")


def check(bench: Bench, profile: Path, log: Path) -> Cost:
    return bench.run(PROGRAM, "check", "--profile", profile, log, codes=(0, 1))


def parsing(bench: Bench) -> Iterator[Row]:
    megabytes = 200
    log, profile = kernel_log(bench, megabytes), log_profile(bench)
    patterns = bench.run(PROGRAM, "check", "--profile", profile, "--patterns").output
    # With every dialect's patterns grep would be far slower, and so no yardstick. The markers and
    # the kernel's come first.
    patterns = patterns[:patterns.index("SQUASHFS")]
    # From RE2's spelling to POSIX's.
    for old, new in [(r"\(\?i\)", ""), (r"\(\?i?:", "("), (r"([*+])\?", r"\1"), (r"\\d", "[0-9]"),
                     (r"(?<!\\)\[\\w", "[[:alnum:]_"), (r"\[\^\\s", "[^[:space:]"),
                     (r"\[\^\\]", "[^]"), (r'\\"', '"')]:
        patterns = re.sub(old, new, patterns)
    (bench.folder / "patterns").write_text(patterns)
    ours, grep = bench.in_turn(
        partial(check, bench, profile, log),
        partial(bench.run, "env", "LC_ALL=C", "grep", "-acEf", "patterns", log))
    yield Row("Parsing kernel logs, one core", "`grep -E`",
              [megabytes / time for time in seconds(ours)], " MB/s", least=200,
              detail=f"grep does {rate(megabytes, grep)} MB/s")


def scaling(bench: Bench) -> Iterator[Row]:
    echo = bench.profile("trivial", {"command": ["echo", "READY"]}, ["READY"])

    def with_stages(count: int) -> Callable[[], Cost]:
        profile = bench.profile(f"stages-{count}",
                                {"command": ["seq", "-f", "at step %g.", str(count)]},
                                [rf"step {step + 1}\." for step in range(count)])
        return partial(bench.campaign, profile, 100)

    works: list[tuple[str, Callable[[int], Callable[[], Cost]], int]] = [
        ("runs", lambda count: partial(bench.campaign, echo, count), 1000),
        ("MB of log", lambda size: partial(check, bench, log_profile(bench),
                                           kernel_log(bench, size)), 20),
        ("stages", with_stages, 100)]
    for what, work, size in works:
        small, large = bench.in_turn(work(size), work(10 * size))
        yield Row(f"Time for {10 * size:,} {what}", f"{size:,}",
                  ratios(seconds(large), seconds(small)), "×", most=10,
                  detail=f"{large[0].peak_mb:.0f} and {small[0].peak_mb:.0f} MB of memory")
