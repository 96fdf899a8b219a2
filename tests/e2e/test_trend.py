"""Changes over many builds."""

import csv
import io
import json
import shlex

import pytest

from harness import ANY_TIME, table
from races import overlaid_initrd

FREE = table("[[measure]]", name="free", pattern=r"free (\d+)", unit="MB", better="higher")


def build(farm, number, script="echo free 100", runs=6, *flags, folder="nights"):
    profile = farm.scripted(f"{script}; echo READY", FREE)
    farm("run", profile, "-n", runs, "-o", f"{folder}/{number}", "--label", f"version=1.{number}",
         "--label", f"commit={number:040x}", *flags, code=(0, 1))


def changes(report):
    return [(one["figure"], one["at"], one["before"], one["after"]) for one in report["changes"]]


def test_a_loss_is_placed_in_every_format_and_bisect_is_next(farm):
    for number in 12, 11, 10, 9, 8, 7:
        build(farm, number, f"echo free {100 if number < 10 else 60}")
    report = farm.one("trend", "nights", "--by", "version", *ANY_TIME, code=1)
    assert (report["campaigns"], changes(report)) == (6, [("free", "nights/10", 100, 60)])
    text = farm("trend", "nights", "--by", "version", *ANY_TIME, code=1).stdout
    assert "free went from 100 MB to 60 MB (-40.0%) at 1.10" in text
    assert shlex.split(text[text.index("bootfarm bisect"):])[3:9] == [
        "--good", f"{9:040x}", "--bad", f"{10:040x}", "--measure", "free"]
    for kind in "html", "markdown", "junit", "kcidb":
        assert "free went from" in farm("trend", "nights", "--by", "version", *ANY_TIME,
                                        "--format", kind, code=1).stdout
    # In the order of their starts it is a gain.
    rows = csv.DictReader(io.StringIO(farm("trend", "nights", *ANY_TIME, "--format", "csv").stdout))
    assert [(row["folder"], row["value"]) for row in rows if row["change"]] == [("nights/9", "100")]
    assert "no label 'tag'" in farm.refusal("trend", "nights", "--by", "tag")
    assert "no order" in farm.refusal("trend", "nights", "--by", "commit")


def test_a_failure_has_its_first_and_last_build(farm):
    for number in range(1, 8):
        flaw = "[ $((BOOTFARM_RUN % 2)) = 0 ] && echo 'BUG: even'; " if 3 <= number <= 5 else ""
        build(farm, number, flaw + "echo free 100", 30, "-j", 2)
    report = farm.one("trend", "nights", *ANY_TIME)
    assert changes(report) == [("pass_ratio", "nights/3", 1, 0.5),
                               ("pass_ratio", "nights/6", 0.5, 1)]
    (signature,) = report["signatures"]
    assert (signature["first"], signature["last"], signature["count"]) == (
        "nights/3", "nights/5", 45)
    farm("trend", *[f"nights/{number}" for number in range(1, 6)], *ANY_TIME, code=1)


def test_what_is_missing_is_inconclusive(farm):
    def reason(*folders):
        return " ".join(farm.one("trend", *folders, *ANY_TIME, code=3)["reasons"])
    build(farm, 1)
    assert "one build" in reason("nights", "nights/1")
    build(farm, 2, runs=2)
    assert "too few runs" in reason("nights")
    build(farm, 3, "true", 6, "--set", "measure.free.optional=true")
    assert "no value of free" in reason("nights")
    build(farm, 4, "echo free 100", 12, "--shard", "0/2", "--seed", 1)
    assert "shard" in reason("nights")
    build(farm, 4, "echo free 100", 12, "--shard", "1/2", "--seed", 1, folder="elsewhere")
    assert farm.one("trend", "nights", "elsewhere", *ANY_TIME)["builds"][-1]["runs"] == 12


def test_another_host_is_shown_as_that(farm):
    for number in range(1, 7):
        build(farm, number, f"sleep {0.1 if number < 4 else 0.5}; echo free 100", 6, "-j", 6)
    flags = ["--time-tolerance", "100%"]
    assert ("time_s", "nights/4") in [
        change[:2] for change in changes(farm.one("trend", "nights", *flags, code=1))]
    for path in farm.folder.glob("nights/[456]/manifest.json"):
        manifest = json.loads(path.read_text())
        manifest["host"]["name"] = "slower"
        path.write_text(json.dumps(manifest))
    report = farm.one("trend", "nights", *flags)
    assert [(one["what"], one["at"]) for one in report["new_settings"]] == [("host", "nights/4")]


def test_each_variant_has_its_own_history(farm):
    for night in range(5):
        farm("run", *[farm.scripted(f"echo free {free}; echo READY", FREE, name) for name, free in
                      (("big", 900), ("small", 100 if night < 3 else 50))],
             "-n", 5, "-o", f"nights/{night}")
    assert len(farm.all("trend", "nights/0", code=3)) == 2
    big, small = farm.all("trend", "nights", *ANY_TIME, code=1)
    assert (changes(big), changes(small)) == ([], [("free", "nights/3/small", 100, 50)])


@pytest.mark.slow
def test_ten_real_images_of_which_one_loses_memory_and_one_time(farm, gateway, busybox):
    memory = table("[[measure]]", name="free", command="cat /proc/meminfo",
                   pattern=r"MemFree: +(\d+)", unit="kB", better="higher")
    for number in range(1, 11):
        start = "#!/bin/sh\nmount -t proc proc /proc\n"
        start += "mount -t devtmpfs none /dev; mount -t tmpfs none /tmp; hostname gateway\n"
        start += "dd if=/dev/zero of=/tmp/cache bs=1M count=60 &\n" * (number >= 4)
        start += "sleep 2\n" + "sleep 0.5\n" * (number >= 8) + f"echo build {number}, 'rcS: done'\n"
        profile = gateway(more=memory, clock="guest",
                          initrd=overlaid_initrd(farm, busybox, {"etc/init.d/rcS": start}))
        farm("run", profile, "-n", 5, "-o", f"nights/{number}")
    found = {one["figure"]: one["at"] for one in farm.one("trend", "nights", code=1)["changes"]}
    assert found == {"free": "nights/4", "time_s": "nights/8", "init": "nights/8"}
