"""Campaigns and their reports, on scripted guests."""

import json
import os
import pty
import subprocess

import numpy
import pytest
from scipy import stats

from harness import failure_of, table, wait_until

FLAKY = """case $BOOTFARM_RUN in
17|340) echo "[    1.000000] Kernel panic - not syncing: bad page $BOOTFARM_SEED" ;;
*) echo READY ;; esac"""


def test_the_report_has_the_contracts_figures(farm):
    profile = farm.scripted(FLAKY, table("[gate]", p_min=0.99))
    report = farm.one("run", profile, "-n", 500, "-o", "c", "--label", "commit=3f2a", code=3)
    expected = {"format": 1, "profile": "board", "runs": 500, "passed": 498, "failed": 2,
                "errors": 0, "pass_ratio": 0.996, "method": "clopper-pearson",
                "decision": "inconclusive", "runs_to_accept": 628, "labels": {"commit": "3f2a"}}
    assert {key: report[key] for key in expected} == expected
    assert report["lower_bound"] == pytest.approx(stats.beta.ppf(0.05, 498, 3))
    assert report["upper_bound"] == pytest.approx(stats.beta.ppf(0.95, 499, 2))
    (failure,) = report["failures"]
    assert (failure["class"], failure["stage"], failure["runs"]) == ("panic", "boot", [17, 340])

    rows = farm.rows("c")
    times = [float(row["time_s"]) for row in rows if row["verdict"] == "pass"]
    for percent in 50, 95, 99:
        assert report["time_s"][f"p{percent}"] == pytest.approx(
            numpy.percentile(times, percent), abs=2e-6)
    assert rows[16]["seed"] in farm("log", "c", 17).stdout
    assert farm.one("report", "c", code=3) == report
    plain = subprocess.check_output(["zstd", "-dc", farm.folder / "c/consoles.zst"])
    assert plain.count(b"booting\n") == 500


def test_an_accept_names_its_failures_on_the_first_line(farm):
    text = farm("run", farm.scripted(FLAKY, table("[gate]", p_min=0.9)), "-n", 100).stdout
    assert text.startswith("ACCEPT  board: 99/100 passed, with 1 × panic;")


def test_a_reject_wins_over_inconclusive(farm):
    good = farm.scripted("echo READY", table("[gate]", p_min=0.99), name="good")
    bad = farm.scripted("exit 1", name="bad")
    reports = farm.all("run", good, bad, "-n", 3, code=1)
    assert [report["decision"] for report in reports] == ["inconclusive", "reject"]
    assert failure_of(reports[1])[0] == "missing_marker"


def test_a_seed_repeats_and_only_distinct_campaigns_of_one_fingerprint_merge(farm):
    profile = farm.scripted("echo READY")
    for folder, seed in ("a", 1), ("b", 1), ("c", 2):
        farm("run", profile, "-n", 5, "--seed", seed, "-o", folder)
    farm("run", profile, "-n", 5, "-o", "d", "--set", "stage.ready.deadline=9s")
    assert [row["seed"] for row in farm.rows("a")] == [row["seed"] for row in farm.rows("b")]
    merged = farm.one("report", "a", "c")
    assert (merged["runs"], merged["method"]) == (10, "anytime")
    assert "the seed 1" in farm.refusal("report", "a", "b")
    assert "fingerprints differ, in stages" in farm.refusal("report", "a", "d")
    assert "none is ever overwritten" in farm.refusal("run", profile, "-o", "a")


def test_a_run_ends_at_its_verdict_with_its_whole_group(farm):
    farm("run", farm.scripted("trap '' TERM; sleep 600 & echo READY; sleep 600"), "-n", 2)
    wait_until(lambda: not farm.children())


def test_a_failures_trace_is_drained_into_the_log(farm):
    script = "echo 'Kernel panic - not syncing: x'; sleep 0.05; echo 'the trace'; sleep 600"
    farm("run", farm.scripted(script), "-n", 1, "-o", "c", code=1)
    assert "the trace" in farm("log", "c", 1).stdout


def test_a_timeout_tells_late_from_hung(farm):
    script = "echo mounting; [ $BOOTFARM_RUN = 1 ] && sleep 1 && echo READY; sleep 600"
    profile = farm.scripted(script, table("[console]", grace="3s"), deadline="300ms")
    report = farm.one("run", profile, "-n", 2, "-j", 2, code=1)
    assert [failure["signature"] for failure in report["failures"]] == [
        "stage 'ready' came late", "no stage 'ready'; last said: mounting"]


def test_a_kill_from_outside_is_retried_and_cannot_hide_in_an_accept(farm):
    script = "mkdir once 2>/dev/null && kill -9 $$; echo READY"
    report = farm.one("run", farm.scripted(script), "-n", 3, code=3)
    assert (report["passed"], report["errors"]) == (3, 1)


@pytest.mark.release
@pytest.mark.parametrize("flood", ["yes", "yes | tr -d '\\n'", "yes 'BUG: again'; echo READY"])
def test_a_flood_is_cut_in_bounded_memory(farm, flood):
    process = farm.start("run", farm.scripted(flood), "-n", 2, "--json")
    report = json.loads(process.stdout.read())
    assert failure_of(report)[0] == ("forbidden_message" if "BUG" in flood else "parser_error")
    assert os.wait4(process.pid, 0)[2].ru_maxrss < 200_000


def test_text_from_a_guest_stays_text(farm):
    script = r"printf '=cmd|x\302\233\033]0;t\007,\"\377\n'"
    profile = farm.scripted(script, table("[console]", forbid=["cmd"]))
    text = farm("run", profile, "-n", 1, "-o", "c", code=1, errors="strict").stdout
    assert "\x1b" not in text and "\x9b" not in text
    assert farm.rows("c")[0]["signature"].startswith("'=cmd")
    assert "\x1b]0;t\x07" in farm("log", "c", 1).stdout


def test_a_terminal_gets_a_progress_bar(farm):
    ours, theirs = pty.openpty()
    process = farm.start("run", farm.scripted("sleep 0.1; echo READY"), "-n", 100, stderr=theirs,
                         env={**os.environ, "TERM": "xterm"})
    shown = b""
    while b" left" not in shown:
        shown += os.read(ours, 4096)
    process.terminate()
    assert b"\r\x1b[K[" in shown and b"/100 runs" in shown


def test_plan(farm):
    assert farm.one("plan", "--p-min", 0.995, "--failures", 1)["runs_needed"] == 947
    rare = farm.one("plan", "--failure-rate", "1/300", "-n", 500)
    assert rare["chance_to_see"] == pytest.approx(stats.binom.sf(0, 500, 1 / 300))
    assert rare["runs_to_show_fixed"] == 898


@pytest.mark.parametrize("words, remedy", [
    (["run", "nowhere.toml"], "a shipped one: aarch64, armv7"),
    (["run", "rv64", "-n", "0"], "a whole number from 1"),
    (["run", "rv64", "--for", "8"], "a number and a unit"),
    (["run", "rv64", "--fault", "fire"], "use one of: marker-removal"),
    (["report", "."], "holds no campaign"),
    (["rnu"], "--help"),
])
def test_bad_usage_gets_a_remedy(farm, words, remedy):
    assert remedy in farm.refusal(*words)


def test_the_default_n_is_what_a_time_limit_alone_needs(farm):
    assert farm.one("run", farm.scripted("echo READY", table("[gate]", p99="1m")))["runs"] == 299


def test_merged_gates_that_differ_bring_a_warning(farm):
    profile = farm.scripted("echo READY")
    farm("run", profile, "-n", 2, "-o", "a")
    farm("run", profile, "-n", 2, "-o", "b", "--set", "gate.max_failures=1")
    assert "the first's applies" in farm.one("report", "a", "b")["warnings"][0]


def test_never_panic_sees_a_panic_behind_an_oops(farm):
    script = """[ $BOOTFARM_RUN = 2 ] || exec echo READY
echo 'Internal error: Oops: 4 [#1]'; echo 'Kernel panic - not syncing: Fatal exception'"""
    profile = farm.scripted(script, table("[gate]", max_failures=1))
    assert failure_of(farm.one("run", profile, "-n", 3))[0] == "forbidden_message"
    farm("run", profile, "-n", 3, "--set", "gate.never=panic", code=1)
