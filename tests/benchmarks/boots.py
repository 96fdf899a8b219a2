"""The rows that boot real guests."""

import shlex
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import CORES, PROGRAM, ROOT, Bench, Cost, Row, rate, ratios, seconds

STOCK_KERNEL = next(Path("/usr/lib/debian-installer/images").glob("*/arm64/text/*/arm64/linux"))


def qemu_line(bench: Bench, profile: str) -> list[str]:
    return shlex.split(bench.run(PROGRAM, "run", profile, "--dry-run").output)


def value_in(line: list[str], option: str) -> str:
    return line[line.index(option) + 1]


def looped(bench: Bench, line: list[str], boots: int) -> Cost:
    cost = bench.run("xargs", "-P", CORES, "-I{}", *line, feed="boot\n" * boots)
    # The consoles are mixed byte by byte, so only their size shows that each boot spoke.
    if len(cost.output) < 2000 * boots:
        raise RuntimeError(f"{line[0]} printed too little")
    return cost


def farm_cpu(guest: str, campaigns: list[Cost]) -> Row:
    reports = [cost.report() for cost in campaigns]
    farm, qemu = (1000 * reports[0][key] / reports[0]["runs"]
                  for key in ("farm_cpu_s", "child_cpu_s"))
    return Row(f"The farm's CPU, {guest}", "QEMU's",
               [100 * report["farm_cpu_s"] / report["child_cpu_s"] for report in reports], "%",
               most=1, detail=f"{farm:.1f} and {qemu:.0f} ms a boot")


def cold(bench: Bench) -> Iterator[Row]:
    # A shared host's pace wanders within a long turn, and the farm's start weighs on a short one.
    boots = 50 * CORES
    for guest in "armv7", "aarch64", "rv64":
        line = qemu_line(bench, guest)
        ours, bare = bench.in_turn(partial(bench.campaign, guest, boots),
                                   partial(looped, bench, line, boots))
        yield Row(f"Cold boots of `{guest}`", "`xargs -P`", ratios(seconds(bare), seconds(ours)),
                  "×", least=0.97, detail=f"{rate(boots * 60, ours)} and {rate(boots * 60, bare)} "
                  "boots a minute")
        yield farm_cpu(f"`{guest}`", ours)


def systemd(bench: Bench) -> Iterator[Row]:
    kernel = Path(bench.run(ROOT / "guests/build", "aarch64").output.strip()) / "Image"
    root = bench.run(ROOT / "tests/images/build", "small-systemd").output.strip()
    profile = bench.profile("systemd", {"arch": "aarch64", "kernel": kernel, "network": True,
                                        "disk": f"{root}/rootfs.ext4",
                                        "append": "root=/dev/vda rw"}, ["gateway login: "])
    yield farm_cpu("systemd", bench.in_turn(partial(bench.campaign, profile, 50 * CORES))[0])


def flags(bench: Bench) -> Iterator[Row]:
    boots = 10 * CORES
    line = qemu_line(bench, "aarch64")
    usual = [line[0], "-nographic", "-nic", "none"]
    for option in "-machine", "-cpu", "-m", "-kernel", "-initrd", "-append":
        usual += [option, value_in(line, option)]
    ours, plain = bench.in_turn(partial(looped, bench, line, boots),
                                partial(looped, bench, usual, boots))
    yield Row("bootfarm's QEMU flags, without the farm", "`-nographic`",
              ratios(seconds(plain), seconds(ours)), "×")


def stock_profile(bench: Bench) -> Path:
    """Debian's kernel with a BusyBox root, through a login and a shell check."""
    root = subprocess.check_output([ROOT / "tests/images/build", "busybox"], text=True).strip()
    return bench.profile(
        "stock", {"arch": "aarch64", "kernel": STOCK_KERNEL, "initrd": f"{root}/rootfs.cpio.gz"},
        [r"Linux version \d", "rcS: done", "gateway login: "],
        'send = "root\\n"\n[[stage]]\nname = "shell"\nmarker = "# $"\ndeadline = "60s"\n'
        '[checks.commands]\nproc = "test -r /proc/version"\n')


def checkpoint(bench: Bench) -> Iterator[Row]:
    profile = stock_profile(bench)
    few, many = 4 * CORES, 50 * CORES
    warm, boots = bench.in_turn(
        partial(bench.campaign, profile, many, "--set", "target.checkpoint=s2"),
        partial(bench.campaign, profile, few))
    yield Row("Login and a check on Debian's kernel, from a checkpoint", "Cold boots",
              [ratio * many / few for ratio in ratios(seconds(boots), seconds(warm))], "×",
              least=5, detail=f"{rate(many * 60, warm)} and {rate(few * 60, boots)} runs a minute")
