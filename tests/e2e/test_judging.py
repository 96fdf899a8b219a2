"""Whatever was read of a run is judged, also after ready and after the deciding run."""

import pytest

from harness import failure_of, stage, table

PANIC = "Kernel panic - not syncing: clock lost"
SETTLE = table("[console]", settle="30s")
OOPS = """\
[    3.100000] Unable to handle kernel NULL pointer dereference at virtual address 0000000000000010
[    3.100010] Internal error: Oops: 0000000096000006 [#1] PREEMPT SMP
[    3.100020] pc : codec_resume+0x24/0x90
[    3.100030] ---[ end trace 0000000000000000 ]---
"""


@pytest.mark.parametrize("script", [
    f"printf 'READY\\n{PANIC}\\n'; sleep 600",
    f"echo READY; sleep 0.02; echo '{PANIC}'; sleep 600",
], ids=["with ready", "after ready"])
def test_a_panic_after_ready_fails_the_run(farm, script):
    assert failure_of(farm.one("run", farm.scripted(script), "-n", 2, code=1)) == (
        "panic", "clock lost")


def test_listening_ends_by_itself_and_a_settle_of_nothing_does_without(farm):
    chatter = farm.scripted("echo READY; while :; do echo tick; sleep 0.05; done")
    assert farm.one("run", chatter, "-n", 1, "-o", "c")["passed"] == 1
    assert "tick" in farm("log", "c", 1).stdout
    farm("run", farm.scripted(f"echo READY; sleep 0.2; echo '{PANIC}'"), "-n", 1, "--set",
         "console.settle=0s")


def test_a_real_kernel_that_panics_just_after_ready_fails(farm, gateway):
    profile = gateway(more=stage("last", "last words"))
    report = farm.one("run", profile, "-n", 2, "--set",
                      r'stage.shell.send="echo last words; echo c >/proc/sysrq-trigger\n"', code=1)
    assert failure_of(report) == ("panic", "sysrq triggered crash")


def test_a_real_guest_may_power_off_during_its_settle_only_if_allowed(farm):
    words = "run", "rv64", "-n", 1, "--set", "console.settle=30s", "--set", "gate.p_min=0.01"
    assert failure_of(farm.one(*words, code=(1, 3)))[0] == "power_off"
    farm(*words, "--set", "console.allow=Power down")


@pytest.mark.parametrize("end, words", [
    ("kill -BUS $$", "killed by SIGBUS"),
    ("echo 'relay: lost the port' >&2; exit 3", "exited with status 3: relay: lost the port")])
def test_a_child_that_dies_during_its_settle_fails_with_its_last_words(farm, end, words):
    report = farm.one("run", farm.scripted("echo READY; " + end, SETTLE), "-n", 1, code=1)
    assert words in failure_of(report)[1]


def test_a_firmware_that_locks_its_cpu_up_fails_with_qemus_words(farm):
    # A vector table whose stack and handlers lie where no memory is.
    (farm.folder / "lockup.bin").write_bytes(bytes.fromhex("010000f0") * 16)
    profile = farm.write("lockup.toml", table("[target]", arch="cortex-m", kernel="lockup.bin")
                         + stage("up", "up"))
    failure_class, signature = failure_of(farm.one("run", profile, "-n", 1, code=1))
    assert failure_class == "panic" and "qemu: fatal: Lockup" in signature


def test_a_banned_class_counts_after_the_deciding_run(farm):
    # Run 36 decides, and waits until a later run has panicked.
    script = f"""[ $BOOTFARM_RUN -gt 36 ] && touch seen && exec echo '{PANIC}'
[ $BOOTFARM_RUN = 36 ] && until [ -e seen ]; do sleep 0.05; done && sleep 0.5; echo READY"""
    gate = table("[gate]", p_min=0.9, never=["panic"])
    assert farm.one("run", farm.scripted("echo READY", gate), "--until-decided")["runs"] == 36
    farm("run", farm.scripted(script, gate), "--until-decided", "-j", 2, code=1)


def test_chatter_hides_no_panic_past_the_limit_on_findings(farm):
    script = f"""[ $BOOTFARM_RUN = 1 ] || exec echo READY
for i in $(seq 50); do echo "BUG: $(echo $i | tr 0-9 g-p)"; done; echo '{PANIC}'"""
    profile = farm.scripted(script, table("[gate]", max_failures=1, never=["panic"]))
    assert "panic" in farm.one("run", profile, "-n", 2, code=1)["reasons"][0]


@pytest.mark.parametrize("lines, code", [
    ("TAP version 14|ok 1 rtc|not ok 2 emmc|1..2", 1), ("1..3|ok 1 rtc|Bail out! no eMMC", 1),
    ("1..3|ok 1 rtc", 1), ("1..2|ok 1 rtc|not ok 2 emmc # TODO", 0), ("not ok to unplug yet", 0)])
def test_a_tap_document_counts_without_a_table_of_checks(farm, lines, code):
    farm.write("lines", lines.replace("|", "\n") + "\n")
    farm("run", farm.scripted("cat lines; echo READY"), "-n", 1, code=code)


def checked(farm, **commands):
    profile = farm.scripted("echo READY; exec sh", "echo = false\n")
    return farm.write("board.toml", profile.read_text() + table("[checks.commands]", **commands))


def test_a_boots_time_ends_at_its_last_stage(farm):
    report = farm.one("run", checked(farm, slow="sleep 1"), "-n", 1)
    boot, ready = (found["duration_s"]["mean"] for found in report["stages"])
    assert report["time_s"]["mean"] == pytest.approx(boot + ready, abs=1e-4)
    assert report["observed_s"]["mean"] >= ready + 1


def test_each_cause_of_a_failed_check_has_its_signature(farm):
    farm.write("probe", "echo probing; [ $BOOTFARM_RUN = 2 ] && echo 'no route' || echo 'bad key'")
    known = 'known=[{signature = "no route", ticket = "GW-9", rate = "100%"}]'
    report = farm.one("run", checked(farm, vpn="sh probe; false"), "-n", 3, "--set", known, code=1)
    (failure,) = report["failures"]
    assert (failure["signature"], failure["runs"]) == (
        "check 'vpn' failed with status 1: bad key", [1, 3])
    assert failure["excerpt"] == "$ sh probe; false\nprobing\nbad key\n"


def test_a_real_checks_excerpt_has_no_scaffolding(farm, gateway):
    (failure,) = farm.one("run", gateway({"data": "cat /data/id"}), "-n", 1, code=1)["failures"]
    assert failure["excerpt"].splitlines() == [
        "$ cat /data/id", "cat: can't open '/data/id': No such file or directory"]


@pytest.mark.parametrize("panic, code", [("Fatal exception in interrupt", 0), ("Out of memory", 1)])
def test_a_known_oops_covers_its_own_panic_and_no_other(farm, panic, code):
    farm.write("oops", OOPS + f"[    3.100040] Kernel panic - not syncing: {panic}\n")
    known = table("[[known]]", signature="in codec_resume", ticket="GW-5", rate="50%")
    farm("run", farm.scripted("[ $BOOTFARM_RUN = 2 ] && exec cat oops; echo READY", known), "-n", 4,
         code=code)


@pytest.mark.parametrize("pattern", ["I/O\u00a0error", "I/O\u200b error", "I/O\u202ferror"])
def test_a_pattern_that_was_pasted_from_a_browser_matches(farm, pattern):
    forbidden = table("[console]", forbid=pattern)
    profile = farm.scripted("echo 'mmc0: I/O error'; echo READY", forbidden)
    assert failure_of(farm.one("run", profile, "-n", 1, code=1))[0] == "forbidden_message"
