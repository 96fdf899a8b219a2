"""Several boots in one run, up to an A/B update with RAUC and U-Boot."""

import pytest

from conftest import image
from harness import failure_of, run_stage, slow, stage, table

COUNT = ("n=$(dd if=/dev/vda bs=1 count=1 2>/dev/null); echo $((n + 1)) | "
         "dd of=/dev/vda conv=fsync 2>/dev/null; test $n -lt {}")


@pytest.fixture
def counter(farm):
    return farm.write("counter.img", "0".ljust(4096))


@pytest.mark.parametrize("cycle", [{"by": "reset"}, {"by": "power"},
                                   {"by": "send", "send": "busybox reboot -f\n"}])
def test_a_cycle_keeps_its_disks_and_names_the_boot_that_fails(farm, gateway, counter, cycle):
    profile = gateway({"count": COUNT.format(2)}, table("[cycle]", boots=4, **cycle), disk=counter)
    report = farm.one("run", profile, "-n", 1, "-o", "out", code=1)
    assert (failure_of(report)[0], report["failures"][0]["boot"]) == ("check_failed", 3)
    assert farm("log", "out", 1).stdout.count("Linux version") == 3
    assert farm("log", "out", 1, "--boot", 2).stdout.count("Linux version") == 1
    assert farm.rows("out")[0]["boot"] == "3"
    assert farm.one("check", "--profile", profile, "out", code=1)["failures"][0]["boot"] == 3
    assert farm.one("run", profile, "-n", 1, "--set", "cycle.boots=2")["passed"] == 1


def rebooting(send, **after):
    return run_stage("install", "true", send=send) + stage("again", "gateway login: ", **after)


def test_a_planned_reset_passes_and_any_other_does_not(farm, gateway):
    reboot = "busybox reboot -f\n"
    profile = gateway(more=rebooting(reboot, resets=1))
    assert farm.one("run", profile, "-n", 1, "-o", "out")["passed"] == 1
    farm.write("saved.log", farm("log", "out", 1).stdout)
    assert farm.one("check", "--profile", profile, "saved.log")["verdict"] == "pass"
    assert failure_of(farm.one("run", gateway(more=rebooting(reboot)), "-n", 1,
                               code=1))[0] == "reboot"
    # The same marker, with no reset before it.
    profile = gateway(more=rebooting("exit\n", resets=1, deadline="3s"))
    assert failure_of(farm.one("run", profile, "-n", 1, code=1))[0] == "timeout"


def test_only_the_panic_that_a_stage_allows_is_excused(farm, gateway):
    crash = "echo -1 >/proc/sys/kernel/panic; echo c >/proc/sysrq-trigger\n"
    profile = gateway(more=rebooting(crash, resets=1, allow=["sysrq triggered crash"]))
    assert farm.one("run", profile, "-n", 1)["passed"] == 1
    profile = gateway(more=rebooting(crash, resets=1, allow=["Attempted to kill init"]))
    assert failure_of(farm.one("run", profile, "-n", 1, code=1))[0] == "panic"


def test_a_power_off_in_an_early_boot_fails_only_a_guest_that_has_to_stay_up(farm):
    cycle = ["-n", 1, "--set", "cycle={boots=2, by='power'}", "--set", "gate="]
    assert farm.one("run", "aarch64", *cycle)["passed"] == 1
    report = farm.one("run", "aarch64", *cycle, "--set", "console.settle=5s", code=1)
    assert (failure_of(report)[0], report["failures"][0]["boot"]) == ("power_off", 1)


def test_a_run_stage_waits_for_a_shell_that_is_still_to_start(farm):
    shell = "PS1='# ' exec socat - EXEC:'sh -i',pty,stderr,setsid,ctty"
    profile = farm.scripted(f"echo READY; timeout 2 cat >lost; {shell}", run_stage("ok", "true"))
    assert farm.one("run", profile, "-n", 1)["passed"] == 1


def test_a_cycle_on_the_guest_clock_replays(farm, gateway):
    profile = gateway({"up": "true"}, table("[cycle]", boots=2), clock="guest")
    assert farm.one("run", profile, "-n", 1, "-o", "out")["passed"] == 1
    assert farm.one("replay", "out", 1)["identical"]


@pytest.fixture(scope="session")
def update():
    return image("update") / "update.toml"


@pytest.mark.slow
def test_a_bad_bundle_is_rolled_back(farm, update):
    flags = ["-n", 1, "--set", "stage.install.run=rauc install /media/bad.raucb",
             "--set", "stage.updated.marker=running version 1", "--set",
             "stage.updated.deadline=2m",
             "--set", "stage.updated.allow=['Attempted to kill init']"]
    assert farm.one("run", update, *flags, "--set", "stage.updated.resets=4")["passed"] == 1
    report = farm.one("run", update, *flags, "--set", "stage.updated.resets=[1, 2]", code=1)
    assert (failure_of(report)[0], report["failures"][0]["boot"]) == ("reboot", 3)


@pytest.mark.parametrize("state", [slow("single"), slow("redundant")])
def test_only_a_redundant_boot_state_survives_an_update(farm, update, state):
    report = farm.one("powercut", update, "-n", 30, "--seed", 1, "--set",
                      f'target.disk=["{state}.img", {{folder = "bundles"}}]', code=(0, 1))
    assert (report["failed"] > 0) == (state == "single") and report["tested"] == 30
    for failure in report["failures"]:
        assert failure["writes"][0]["offset"] >> 20 == 1
