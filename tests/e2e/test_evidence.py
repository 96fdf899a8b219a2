"""What is cut short, missing or in doubt cannot help an accept, and spares a sound image."""

import shutil
import signal
import time

import pytest

from harness import failure_of, table, wait_until

NINE_IN_TEN = table("[gate]", p_min=0.9)
# The first launch of run 3 hangs, and any later one passes.
HANGS_ONCE = "[ $BOOTFARM_RUN = 3 ] && mkdir hung 2>/dev/null && exec sleep 600; echo READY"


def cut_run_3(farm, script, number):
    process = farm.start("run", farm.scripted(script), "-n", 6, "-o", "c")
    wait_until((farm.folder / "hung").exists)
    time.sleep(0.5)
    process.send_signal(number)
    process.wait()
    wait_until(lambda: not farm.children())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_quick_repeats_do_not_erase_a_hang_that_was_cut_short(farm, number):
    script = HANGS_ONCE.replace("; echo READY", "; echo READY; echo >>launches")
    cut_run_3(farm, script, number)
    report = farm.one("resume", "c", code=(0, 3))
    assert (report["passed"], report["cut_short"]) == (6, 1)
    # One repeat in a hundred may last that long on a busy host, and it is then a fair one.
    assert len((farm.folder / "launches").read_text()) > 6
    assert (report["decision"], report["doubtful"]) in [("inconclusive", 1), ("accept", 0)]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_repeat_that_lasts_as_long_settles_the_cut(farm, number):
    script = HANGS_ONCE.replace("; echo READY", "; [ $BOOTFARM_RUN = 3 ] && sleep 3; echo READY")
    cut_run_3(farm, script, number)
    report = farm.one("resume", "c")
    assert (report["passed"], report["cut_short"], report["doubtful"]) == (6, 1, 0)


def test_a_sound_image_is_accepted_however_often_it_is_stopped(farm):
    profile = farm.scripted("sleep 0.05; echo READY", NINE_IN_TEN)
    report = farm.one("run", profile, "-n", 60, "-o", "c", "--time-limit", "500ms", code=(0, 3))
    stops = 0
    while not report["complete"]:
        report = farm.one("resume", "c", "--time-limit", "500ms", code=(0, 3))
        stops += 1
    assert (report["decision"], report["method"], stops > 2) == ("accept", "clopper-pearson", True)


@pytest.mark.parametrize("status, code, doubtful, cause", [
    (124, 3, 5, "unproven"), (1, 3, 5, "unproven"), (75, 0, 0, "stand")])
def test_a_silent_board_counts_against_an_accept_unless_the_stand_owns_up(farm, status, code,
                                                                          doubtful, cause):
    profile = farm.scripted("", NINE_IN_TEN)
    farm.write("board.sh", "[ $((BOOTFARM_RUN % 8)) = 0 ] && mkdir dead$BOOTFARM_RUN 2>/dev/null"
                           f" && exit {status}; echo booting; echo READY")
    report = farm.one("run", profile, "-n", 40, code=code)
    assert (report["passed"], report["errors"], report["doubtful"]) == (40, 5, doubtful)
    assert report["stand_errors"] == 5 - doubtful
    assert [error["cause"] for error in report["error_messages"]] == [cause]


def test_a_folder_that_is_lost_or_was_never_made_is_missed(farm):
    profiles = farm.scripted("echo READY", name="first"), farm.scripted("exit", name="second")
    farm("run", *profiles, "-n", 2, "-o", "c", code=1)
    shutil.rmtree(farm.folder / "c/second")
    for command in "report", "resume":
        first, second = farm.all(command, "c", code=3)
        assert (first["decision"], second["profile"]) == ("accept", "second")
        assert "its folder is missing" in second["reasons"][0]
    farm("report", "c/first")

    farm.write("blocked/second", "a file in the folder's place")
    farm("run", *profiles, "-n", 2, "-o", "blocked", code=(2, 4))
    (farm.folder / "blocked/second").unlink()
    farm("resume", "blocked", code=(2, 3))


def test_a_job_never_gives_the_verdict_of_another_that_took_its_folder(farm):
    waits = "touch begun; while [ ! -e go ]; do sleep 0.05; done"
    first = farm.start("run", farm.scripted(waits, name="failing"), "-n", 2, "-o", "c")
    wait_until((farm.folder / "begun").exists)
    (farm.folder / "c").rename(farm.folder / "moved")
    farm("run", farm.scripted("echo READY"), "-n", 2, "-o", "c")
    farm.write("go", "")
    output, messages = first.communicate()
    assert (first.returncode, output) == (4, "") and "removed, moved or replaced" in messages
    assert farm.one("report", "c")["passed"] == 2


def test_a_missing_shard_stands_in_the_way_unless_it_is_allowed_for(farm):
    farm("run", farm.scripted("echo READY", NINE_IN_TEN), "-n", 200, "--seed", 3, "--shard", "1/4",
         "-o", "night/1")
    assert "3 shards are missing" in farm.one("report", "night", code=3)["reasons"][0]
    assert farm.one("report", "night", "--allow-missing")["missing_shards"] == [0, 2, 3]


def test_a_farm_that_was_held_up_forgives_no_late_boot(farm):
    profile = farm.scripted("touch begun; sleep 1.5; echo READY; touch done; sleep 600",
                            table("[console]", grace="0s"), deadline="1s")
    process = farm.start("run", profile, "-n", 1, "-o", "c")
    wait_until((farm.folder / "begun").exists)
    time.sleep(0.2)
    process.send_signal(signal.SIGSTOP)
    wait_until((farm.folder / "done").exists)
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 1
    assert failure_of(farm.one("report", "c", code=1))[0] == "timeout"


def test_a_headline_does_not_hide_a_known_bug(farm):
    script = "[ $((BOOTFARM_RUN % 4)) = 0 ] && exec echo 'Kernel panic - not syncing: usb'"
    known = table("[[known]]", signature="usb", ticket="GW-3", rate="30%")
    profile = farm.scripted(script + "; echo READY", NINE_IN_TEN + known)
    text = farm("run", profile, "-n", 80, "--full").stdout
    rates = [line for line in text.splitlines() if "probability" in line or "fails at most" in line]
    assert len(rates) == 3 and all("known bugs" in line for line in rates)


def test_more_runs_are_not_advised_for_an_image_that_is_failing(farm):
    profile = farm.scripted("[ $BOOTFARM_RUN = 2 ] || echo READY", NINE_IN_TEN)
    assert farm.one("run", profile, "-n", 4, "-o", "few", code=3)["runs_to_accept"] is None
    assert "more runs will not mend" in farm("report", "few", code=3).stdout
    assert farm.one("run", profile, "-n", 20, code=3)["runs_to_accept"] == 46


def test_a_property_that_no_run_exercised_is_a_gap_unless_it_is_optional(farm):
    profile = farm.scripted("echo 'gateway is up'; echo 'Mounted /data'; echo READY",
                            table("[monitor]", specs=["boot-order"]))
    report = farm.one("run", profile, "-n", 2, "-o", "c", code=3)
    assert "property 'boot_order' was never exercised" in report["reasons"][0]
    farm("check", "-p", profile, "-", input=farm("log", "c", 1).stdout, code=3)
    farm("run", profile, "-n", 2, "--set", "monitor.optional=boot_order")
    assert "boot_order" in farm.refusal("run", profile, "--set", "monitor.optional=boot-order")
