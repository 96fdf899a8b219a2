"""Stopping rules, and what survives a crash."""

import json
import os
import random
import resource
import shutil
import signal
import tarfile
import time

import pytest

from harness import table, wait_until

GATE = table("[gate]", p_min=0.99)
SLOW = "sleep 0.02; echo READY"


def finished(farm, folder="c"):
    result = farm("report", folder, "--json", code=(0, 1, 2, 3))
    return json.loads(result.stdout)["runs"] if result.stdout else 0


def test_until_decided(farm):
    sound = farm.one("run", farm.scripted("echo READY", GATE), "--until-decided")
    assert (sound["runs"], sound["method"]) == (377, "anytime")
    flaky = farm.scripted("[ $((BOOTFARM_RUN % 20)) = 0 ] || echo READY", GATE)
    assert farm.one("run", flaky, "--until-decided", code=1)["runs"] == 180
    assert farm.one("run", flaky, "--until-decided", "-n", 19, code=3)["runs"] == 19


def test_for_lets_runs_finish_and_a_time_limit_does_not(farm):
    report = farm.one("run", farm.scripted("sleep 1; echo READY"), "--for", "300ms", "-j", 2)
    assert (report["passed"], report["method"], report["complete"]) == (2, "anytime", True)
    report = farm.one("run", farm.scripted("sleep 600"), "--time-limit", "300ms", code=3)
    assert (report["runs"], report["complete"]) == (0, False)


@pytest.mark.slow
def test_a_hundred_kills_lose_no_run_count_none_twice_and_leave_no_child(farm):
    script = """sleep 600 &
echo "seed $BOOTFARM_SEED"; sleep 0.0$((BOOTFARM_SEED % 5))
[ $((BOOTFARM_RUN % 7)) = 0 ] && echo 'BUG: seventh' && exit; echo READY"""
    first = farm.start("run", farm.scripted(script), "-n", 2000, "-j", 4, "-o", "c", "--seed", 1)
    wait_until(lambda: finished(farm))
    dice = random.Random(1)
    kept = []
    for kill in range(100):
        process = farm.start("resume", "c") if kill else first
        time.sleep(dice.uniform(0, 0.2))
        process.kill()
        process.communicate()
        wait_until(lambda: not farm.children())
        rows = farm.rows("c")
        assert {tuple(row.values())[:6] for row in rows} >= set(kept)
        kept = [tuple(row.values())[:6] for row in rows]
    report = farm.one("resume", "c", "-j", 32, code=1)
    assert (report["runs"], report["errors"], report["method"]) == (2000, 0, "clopper-pearson")
    assert report["failures"][0]["runs"] == list(range(7, 2001, 7))
    farm("run", farm.scripted("echo READY"), "-n", 2000, "-o", "whole", "--seed", 1)
    rows = farm.rows("c")
    assert [row["seed"] for row in rows] == [row["seed"] for row in farm.rows("whole")]
    for row in dice.sample(rows, 30):
        assert f"seed {row['seed']}\n" in farm("log", "c", row["run"]).stdout


def test_no_qemu_outlives_a_kill(farm):
    profile = farm.write("idle.toml", table("[target]", arch="rv64", reference=True)
                         + table("[[stage]]", name="never", marker="never", deadline="1h"))
    process = farm.start("run", profile, "-j", 2, "--set", "target.initrd=", "--set",
                         "target.append=root=/dev/none rootwait", "--fault", "freeze:delay=0s")
    wait_until(lambda: len(farm.children()) == 2, seconds=900)
    process.kill()
    wait_until(lambda: not farm.children())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_finished_runs(farm, number):
    process = farm.start("run", farm.scripted(SLOW, GATE), "-n", 100000, "-o", "c", "--json",
                         preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    before = wait_until(lambda: finished(farm))
    assert "is locked" in farm.refusal("resume", "c")
    process.send_signal(number)
    report = json.loads(process.communicate()[0])
    assert (process.returncode, report["method"], report["errors"]) == (130, "anytime", 0)
    assert report["runs"] >= before
    wait_until(lambda: not farm.children())


def test_a_torn_tail_is_dropped_and_other_damage_counts_against_an_accept(farm):
    farm("run", farm.scripted("echo READY"), "-n", 20, "-j", 1, "-o", "c")
    journal = farm.folder / "c/journal.msgpack"
    whole = journal.read_bytes()
    journal.write_bytes(whole[:len(whole) // 2])
    assert farm.one("report", "c", code=3)["warnings"] == []
    assert farm.one("resume", "c")["passed"] == 20

    journal.write_bytes(whole[:500] + b"garbage!" + whole[508:])
    assert "is damaged from byte" in farm.one("report", "c", code=3)["warnings"][0]
    resumed = farm.one("resume", "c", code=3)
    assert (resumed["passed"], "is damaged" in resumed["warnings"][0]) == (20, True)
    assert "lost to the journal" in resumed["reasons"][0]


def test_a_rebuilt_input_is_never_mixed_in(farm):
    profile = farm.scripted(SLOW)
    process = farm.start("run", profile, "-n", 100000, "-o", "c")
    wait_until(lambda: finished(farm))
    farm.scripted("echo 'BUG: new build'")
    assert "board.sh (command 2) changed" in process.communicate()[1]
    assert process.returncode == 4
    assert {row["verdict"] for row in farm.rows("c")} == {"pass"}
    assert "fingerprint has changed, in command 2" in farm.refusal("resume", "c")


def test_kept_inputs_resume_elsewhere(farm):
    guest = farm.one("guest", "path", "rv64")
    shutil.copytree(guest["path"], farm.folder / "build")
    target = table("[target]", arch="rv64", kernel="Image", initrd="initrd.cpio")
    profile = farm.write("build/board.toml", target + table(
        "[[stage]]", name="ready", marker="bootfarm-init: ready", deadline="60s"))
    farm("run", profile, "-n", 4, "-o", "c", "--keep-inputs", "--time-limit", "1ms", code=3)
    shutil.rmtree(farm.folder / "build")
    (farm.folder / "c").rename(farm.folder / "moved")
    assert farm.one("resume", "moved")["passed"] == 4


def test_a_full_disk_ends_with_a_folder_that_resumes(farm):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    message = farm.refusal("run", farm.scripted("echo READY"), "-n", 500, "-o", "c", code=4,
                           preexec_fn=limit)
    assert "cannot write" in message
    assert 0 < finished(farm) < 500
    report = farm.one("resume", "c")
    assert (report["passed"], report["errors"]) == (500, 0)


def test_a_disk_budget_keeps_the_logs_of_failures(farm):
    script = "head -c 5000 /dev/urandom | base64; [ $((BOOTFARM_RUN % 100)) = 0 ] || echo READY"
    farm("run", farm.scripted(script), "-n", 300, "-o", "c", "--disk-budget", "200K", code=1)
    assert os.path.getsize(farm.folder / "c/consoles.zst") < 220_000
    for run in 1, 100, 200, 300:
        assert "booting" in farm("log", "c", run).stdout
    assert any("--disk-budget" in farm("log", "c", run, code=(0, 2)).stderr for run in (298, 299))


def test_a_known_bug_is_counted_apart_and_hides_no_new_one(farm):
    script = """[ $((BOOTFARM_RUN % 25)) = 0 ] && echo 'Kernel panic - not syncing: old' && exit
[ $BOOTFARM_RUN = 42 ] && echo 'BUG: new'; echo READY"""
    known = table("[[known]]", signature="old", ticket="GW-7", rate="5%")
    report = farm.one("run", farm.scripted(script, known), "-n", 100, code=1)
    assert report["known"][0]["runs"] == [25, 50, 75, 100]
    assert [failure["runs"] for failure in report["failures"]] == [[42]]


def test_bunched_failures_bring_a_warning(farm):
    script = "[ $((BOOTFARM_RUN / 10)) = 15 ] || echo READY"
    report = farm.one("run", farm.scripted(script), "-n", 300, code=1)
    assert any("failures bunch" in warning for warning in report["warnings"])


def test_a_stopped_farm_causes_no_false_timeout(farm):
    profile = farm.scripted("touch started; sleep 0.3; echo READY; sleep 600", deadline="1s")
    process = farm.start("run", profile, "-n", 1)
    wait_until((farm.folder / "started").exists)
    time.sleep(0.1)
    process.send_signal(signal.SIGSTOP)
    time.sleep(2)
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 0


@pytest.mark.parametrize("signature, failed", [("modem dead", 2), ("last said: BUG: modem", 0)])
def test_a_hang_is_not_the_known_bug_that_it_spoke_of_last(farm, signature, failed):
    script = "echo 'BUG: modem dead'; [ $((BOOTFARM_RUN % 2)) = 0 ] && sleep 600; echo READY"
    more = (table("[console]", grace="0s", allow=[] if failed else ["modem"])
            + table("[[known]]", signature=signature, ticket="GW-1", rate="100%"))
    report = farm.one("run", farm.scripted(script, more, deadline="2s"), "-n", 4, "-j", 4,
                      code=1 if failed else 0)
    assert (report["passed"], report["failed"]) == (2, failed)


def test_the_lost_last_run_of_a_timed_campaign_is_repeated(farm):
    script = "[ $BOOTFARM_RUN = 1 ] && exec echo READY; sleep 2; echo 'BUG: last'"
    farm("run", farm.scripted(script), "--for", "2s", "-j", 1, "-o", "c", code=1)
    journal = farm.folder / "c/journal.msgpack"
    journal.write_bytes(journal.read_bytes().replace(b"BUG: last", b"BUG: lost"))
    assert farm.one("report", "c", code=3)["runs"] == 1
    assert farm.one("resume", "c", code=1)["failed"] == 1


@pytest.mark.parametrize("name", ["journal.msgpack", "manifest.json"])
def test_a_profile_that_lost_a_file_does_not_vanish(farm, name):
    farm("run", farm.scripted("echo READY", name="a"), farm.scripted("exit", name="b"), "-n", 1,
         "-o", "c", code=1)
    (farm.folder / "c/b" / name).unlink()
    assert f"c/b/{name}" in farm.refusal("report", "c")


def test_a_lost_console_is_never_replaced_by_another(farm):
    farm("run", farm.scripted("echo READY"), "-n", 4, "-j", 1, "-o", "c")
    os.truncate(farm.folder / "c/consoles.zst", 0)
    journal = farm.folder / "c/journal.msgpack"
    os.truncate(journal, journal.stat().st_size // 2)
    farm("resume", "c")
    assert "is damaged" in farm.refusal("log", "c", 1)
    assert "READY" in farm("log", "c", 4).stdout
    farm("export", "c", "-o", "c.tar")
    with tarfile.open(farm.folder / "c.tar") as archive:
        assert {"c/logs/run-1.log.lost", "c/logs/run-4.log"} <= set(archive.getnames())


def test_resume_tells_of_an_edited_gate_and_keeps_complete_campaigns_in_the_metrics(farm):
    profile = farm.scripted("echo READY", table("[gate]", p_min=0.5))
    farm("run", profile, "-n", 5, "-o", "c", "--time-limit", "1ms", code=(0, 3))
    os.truncate(farm.folder / "c/journal.msgpack", 0)
    farm.scripted("echo READY", GATE)
    assert "keeps its first" in farm("resume", "c").stderr
    farm("resume", "c", "--metrics-file", "c.prom")
    assert 'verdict="pass"} 5' in (farm.folder / "c.prom").read_text()
