"""Saved consoles."""

import csv
import gzip
import json
import os
import random
import shutil

import pytest

from harness import DATA, failure_of, stage, table

PROFILE = DATA / "consoles/profile.toml"
CASES = list(csv.DictReader((DATA / "consoles/expected.tsv").open(), delimiter="\t"))
FIELD = list(csv.DictReader((DATA / "field/expected.tsv").open(), delimiter="\t"))
GOOD = "Linux version 6\nRun /init as init process\nSYSTEM READY\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_console_gets_one_verdict_saved_and_live(farm, case):
    log = DATA / "consoles" / case["file"]
    code = int(case["verdict"] == "fail")
    saved = farm.all("check", "--profile", PROFILE, log, code=code)[0]
    assert (saved["verdict"], saved["class"] or "", saved["stage"]) == (
        case["verdict"], case["class"], case["stage"])
    for command in ["cat", str(log)], ["dd", f"if={log}", "bs=1", "status=none"]:
        farm("run", PROFILE, "-n", 1, "-o", command[0], "--set",
             f"target.command={json.dumps(command)}", code=code)
        (row,) = farm.rows(command[0])
        assert all(row[key] == case[key] for key in ("verdict", "class", "stage"))


@pytest.mark.parametrize("case", FIELD, ids=lambda case: case["name"])
def test_a_console_from_the_field_gets_its_verdict(farm, case):
    stem = DATA / "field" / case["name"]
    boots = farm.all("check", "-p", f"{stem}.toml", f"{stem}.log",
                     code=int(case["verdict"] == "fail"))
    first = next((boot for boot in boots if boot["verdict"] != "pass"), boots[0])
    assert case["class"] in ("-", first["class"])
    named = [first["signature"] or "", *(f"{finding['kind']} {finding['signature']}"
                                         for finding in first["findings"])]
    assert case["finding"] == "-" or case["finding"] in " ".join(named)


@pytest.mark.parametrize("log", sorted(DATA.glob("reports/*.log")), ids=lambda log: log.stem)
def test_a_kernel_report_is_one_finding_with_its_signature(farm, log):
    expected, text = log.read_text().split("\n", 1)
    (finding,) = farm.one("check", input=text, code=(0, 1))["findings"]
    assert f"{finding['kind']}: {finding['signature']}" == expected


@pytest.mark.parametrize("filler", [0, 100_000])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_line_ending_keeps_times_and_line_numbers(farm, end, filler):
    first, *rest = GOOD.splitlines()
    text = end.join([f"[    0.000000] {first}", *["[    0.100000] filler"] * filler,
                     *(f"[ 9000.000000] {line}" for line in [*rest, "BUG: late"])])
    result = farm.one("check", "--profile", PROFILE, farm.write("log", text), code=1)
    assert (result["class"], result["findings"][0]["line"]) == ("timeout", filler + 4)


def test_a_fatal_report_after_ready_fails_and_findings_cover_the_whole_boot(farm):
    text = GOOD + "[ 9.0] BUG: late\n[ 9.5] Kernel panic - not syncing: later\n"
    result = farm.one("check", "--profile", PROFILE, "-", input=text, code=1)
    assert (result["class"], result["line"]) == ("forbidden_message", 4)
    assert [(f["kind"], f["line"]) for f in result["findings"]] == [("bug", 4), ("panic", 5)]


def timed(ready, ending="SYSTEM READY"):
    return ("[    0.000000] Linux version 6\n[    0.100000] Run /init as init process\n"
            f"[{ready:12.6f}] {ending}\n")


def test_each_boot_of_a_long_log_is_judged(farm):
    boots = [timed(1 + boot / 100) for boot in range(40)]
    boots[7] = timed(0.5, "Kernel panic - not syncing: no root")
    boots[20] = timed(0.5, "waiting for eth0")
    log = farm.write("night.log", "".join(boots))
    results = farm.all("check", "-p", PROFILE, log, code=1)
    assert [result["boot"] for result in results] == list(range(1, 41))
    assert {result["boot"]: (result["class"], result["line"]) for result in results
            if result["verdict"] == "fail"} == {8: ("panic", 24), 21: ("reboot", 64)}
    report = farm.one("check", "-p", PROFILE, "--gate", "--set", "gate.p_min=0.8", log)
    assert (report["passed"], report["failed"]) == (38, 2)


@pytest.mark.parametrize("first, last, code", [
    ("[2026-05-30 21:15:00]", "[2026-05-31 21:15:02]", 1),
    ("[2026-05-30 23:59:59]", "[2026-05-31 00:00:01]", 0),
    ("Dec 31 20:00:00", "Jan  1 09:30:00", 1)])
def test_a_loggers_dates_count(farm, first, last, code):
    profile = farm.write("p.toml", stage("boot", "booting") + stage("ready", "READY", "1m"))
    farm("check", "-p", profile, "-", input=f"{first} booting\n{last} READY\n", code=code)


def test_a_log_counts_once_however_it_is_linked_copied_or_saved(farm):
    for boot in range(20):
        farm.write(f"logs/{boot}.log", timed(1 + boot / 100))
    words = "check", "-p", PROFILE, "--gate", "--set", "gate.p_min=0.9"
    (farm.folder / "link").symlink_to("logs")
    assert farm.one(*words, "logs", "link", "logs/3.log", code=3)["runs"] == 20
    shutil.copytree(farm.folder / "logs", farm.folder / "copies")
    assert "the same text as another" in farm.one(*words, "logs", "copies", code=3)["reasons"][0]
    for name in "monday", "tuesday":
        farm(*words, "logs", "-o", name, code=3)
    farm("report", "monday", "tuesday", code=3)
    for boot in range(20):
        farm.write(f"more/{boot}.log", timed(2 + boot / 100))
    farm(*words, "logs", "more")


def test_no_log_of_a_folder_is_skipped(farm):
    farm.write("logs/1.log", GOOD)
    farm.write("elsewhere/2.log", GOOD[:-6])
    (farm.folder / "logs/rack").symlink_to("../elsewhere")
    assert farm.one("check", "-p", PROFILE, "--gate", "logs", code=1)["failed"] == 1
    shutil.rmtree(farm.folder / "elsewhere")
    assert "logs/rack" in farm.refusal("check", "-p", PROFILE, "--gate", "logs")


@pytest.mark.parametrize("deadline", ["10s", "5s"])
def test_a_deadline_that_ends_the_slow_boots_does_not_help_a_time_limit(farm, deadline):
    profile = farm.write("p.toml", stage("kernel", "Linux") + stage("ready", "READY", deadline)
                         + table("[gate]", p_min=0.5, p95="3s"))
    log = farm.write("log", "".join(timed((7 if boot % 5 == 0 else 1) + boot / 1000)
                                    for boot in range(120)))
    assert "p95" in farm.one("check", "-p", profile, "--gate", log, code=1)["reasons"][0]


def test_a_lower_bound_on_a_time_is_no_time(farm):
    log = farm.write("log", (timed(1, "starting") + "SYSTEM READY\n") * 80)
    report = farm.one("check", "-p", PROFILE, "--gate", "--set", "gate.p95=1m", log, code=3)
    assert (report["passed"], report["time_s"]["count"]) == (80, 0)


def test_a_faulted_campaign_keeps_its_verdicts_when_it_is_judged_again(farm):
    profile = farm.scripted("echo READY", table("[[fault]]", name="marker-removal", stage="boot",
                                                probability=0.5))
    live = farm.one("run", profile, "-n", 12, "--seed", 2, "-o", "c", code=1)
    again = farm.one("check", "-p", profile, "c", code=1)
    assert again["failures"] == live["failures"] and again["passed"] == live["passed"] > 0


def test_a_folder_of_logs_is_gated_like_a_campaign(farm):
    for run in range(1, 40):
        farm.write(f"logs/boot{run}.log", GOOD if run != 12 else GOOD[:-6])
    (farm.folder / "logs/boot40.log.gz").write_bytes(gzip.compress(GOOD.encode()))
    report = farm.one("check", "-p", PROFILE, "--gate", "--set", "gate.p_min=0.8", "logs")
    assert (report["passed"], report["failures"][0]["runs"]) == (39, [12])


def test_a_lava_job_log_is_read_for_its_target(farm):
    def entry(second, level, text):
        fields = {"dt": f"2025-03-01T10:00:{second:02}.000000", "lvl": level, "msg": text}
        return f"- {json.dumps(fields)}\n"

    lines = [entry(0, "debug", "Waiting for Kernel panic - not syncing: x")]
    lines += [entry(2 * i, "target", line) for i, line in enumerate(GOOD.splitlines())]
    assert farm.one("check", "-p", PROFILE, input="".join(lines))["time_s"] == 4


def test_a_campaign_is_judged_again_after_the_fact(farm):
    profile = farm.scripted("[ $BOOTFARM_RUN = 2 ] && echo 'ECC error'; echo READY")
    farm("run", profile, "-n", 3, "-o", "c")
    assert farm.one("check", "-p", profile, "c")["passed"] == 3
    again = farm.one("check", "-p", profile, "--set", "console.forbid=ECC", "c", code=1)
    assert again["after_the_fact"]
    assert failure_of(again) == ("forbidden_message", "ECC error")


def test_time_that_was_not_recorded_never_counts_as_settled(farm):
    profile = farm.scripted("echo READY; sleep 600")
    farm("run", profile, "-n", 2, "-o", "c")
    assert farm.one("check", "-p", profile, "--set", "console.settle=1m", "c", code=3)["runs"] == 0


def test_empty_and_binary_files_never_pass(farm):
    (farm.folder / "empty").touch()
    (farm.folder / "binary").write_bytes(random.Random(1).randbytes(3 << 20))
    assert "is empty" in farm.refusal("check", "empty")
    assert "binary data" in farm.refusal("check", "binary")
    assert farm.one("check", "-p", PROFILE, "empty", code=1)["class"] == "missing_marker"


@pytest.mark.release
@pytest.mark.slow
def test_a_gigabyte_is_judged_in_bounded_memory(farm):
    reading, writing = os.pipe()
    process = farm.start("check", "--json", stdin=reading)
    os.close(reading)
    with open(writing, "wb") as pipe:
        for _ in range(1024):
            pipe.write((b"[    1.000000] " + b"x" * 1008 + b"\n") * 1024)
        pipe.write(b"[    2.000000] Kernel panic - not syncing: at last\n")
    assert json.loads(process.stdout.read())["line"] == 1024 * 1024 + 1
    assert os.wait4(process.pid, 0)[2].ru_maxrss < 200_000
