"""The guest clock and replay, on real guests."""

import re
import subprocess

import pytest

from harness import ROOT, failure_of, slow

GUEST = "--set", "target.clock=guest"


def results(farm, folder):
    return [(row["seed"], row["verdict"], row["class"], row["time_s"]) for row in farm.rows(folder)]


def assert_load_changes_nothing(farm, *words, runs, code):
    for jobs in 1, 16:
        report = farm.one("run", *words, "-n", runs, "-j", jobs, "--seed", 7, "-o", jobs, code=code)
        assert (report["clock"], report["distinct_executions"]) == ("guest", runs)
    assert results(farm, 1) == results(farm, 16)
    assert farm.one("replay", 16, runs)["identical"]
    return report


@pytest.mark.parametrize("arch", [slow("armv7"), slow("aarch64"), "rv64"])
def test_the_hosts_load_changes_no_time(farm, arch):
    assert assert_load_changes_nothing(farm, arch, *GUEST, runs=6, code=3)["passed"] == 6


@pytest.mark.parametrize("smp", [1, 2])
def test_a_host_that_holds_up_a_halting_cpu_changes_no_time(farm, gateway, smp):
    subprocess.run(["cc", "-shared", "-fPIC", ROOT / "tests/images/restless.c",
                    "-o", "restless.so"], cwd=farm.folder, check=True)
    farm.write("qemu", f'#!/bin/sh\nLD_PRELOAD="$LD_PRELOAD {farm.folder}/restless.so" '
                       'exec qemu-system-aarch64 "$@"\n')
    (farm.folder / "qemu").chmod(0o755)
    profile = gateway({"nap": "sleep 1"}, clock="guest", smp=smp)
    farm("run", profile, "-n", 1, "--seed", 7, "-o", "calm")
    farm("run", profile, "-n", 1, "--seed", 7, "-o", "restless",
         "--set", f"target.qemu={farm.folder}/qemu")
    assert farm("log", "restless", 1).stdout == farm("log", "calm", 1).stdout


def test_a_login_is_typed_at_a_guest_time(farm, gateway):
    profile = gateway({"proc": "test -r /proc/version", "nap": "sleep 20"}, clock="guest", smp=2)
    report = assert_load_changes_nothing(farm, profile, runs=3, code=0)
    assert report["time_s"]["p50"] < 10 and 20 < report["observed_s"]["p50"] < 30


def test_a_root_on_sd_is_exact_and_one_on_virtio_mmio_is_refused(farm, gateway, busybox):
    def on(interface):
        return gateway({"write": "echo >/x && busybox sync"}, clock="guest", initrd="",
                       append="root=/dev/mmcblk0 rw rootwait",
                       disk={"file": busybox / "rootfs.ext2", "interface": interface})

    assert_load_changes_nothing(farm, on("sd"), runs=3, code=0)
    assert "whenever the host does" in farm.refusal("run", on("virtio-mmio"))


@pytest.mark.parametrize("assignment, words", [
    ("target.kvm=true", "only an emulated CPU counts"),
    ("target.args=['-device', 'virtio-rng-device']", "may make the guest wait for the host"),
])
def test_what_cannot_be_sound_is_refused(farm, assignment, words):
    assert words in farm.refusal("run", "rv64", "-n", 1, *GUEST, "--set", assignment)


@pytest.mark.parametrize("arch", [slow("armv7"), slow("aarch64"), "rv64"])
def test_a_race_fails_for_some_seeds_and_replays(farm, racy, arch):
    report = farm.one("run", racy(arch), "-n", 24, "--seed", 1, "-o", "c", code=1)
    assert report["passed"] > 0
    assert failure_of(report) == ("timeout", "no stage 'ready'; last said: race: started")
    (failure,) = report["failures"]
    assert re.search(r"CPU 0 was at \w*(idle|wfi)", "".join(failure["excerpt"]))
    for run in failure["runs"][:2]:
        replay = farm.one("replay", "c", run)
        assert (replay["identical"], replay["class"]) == (True, "timeout")


@pytest.mark.slow
def test_the_same_guest_without_the_race_never_fails(farm, racy):
    assert farm.one("run", racy("rv64", "atomic.cpio"), "-n", 24, "--seed", 1)["passed"] == 24


@pytest.mark.parametrize("fault, failure_class", [
    ("panic", "panic"), ("panic:stage=init", "panic"), ("pid1-delay", "timeout"),
    ("reset:stage=init", "reboot"), ("freeze:stage=init", "timeout"),
    ("marker-removal", "missing_marker"),
])
def test_faults_replay(farm, gateway, fault, failure_class):
    report = farm.one("run", gateway(clock="guest"), "-n", 1, "--fault", fault, "-o", "c", code=1)
    assert failure_of(report)[0] == failure_class
    assert farm.one("replay", "c", 1)["identical"]


def test_on_the_host_clock_a_replay_is_a_new_try_and_names_the_first_difference(farm):
    farm("run", farm.scripted("echo $$; echo READY"), "-n", 1, "-o", "c")
    text = farm("replay", "c", 1, code=1).stdout
    assert "first differ at line 2" in text and "only a new try" in text
    assert "has no run 2" in farm.refusal("replay", "c", 2)


@pytest.mark.parametrize("form, words", [
    ("csv", "\nreplay,1,pass,,"), ("markdown", "**IDENTICAL**"), ("html", "IDENTICAL"),
    ("junit", 'name="replay"'), ("kcidb", "boot.bootfarm.replay")])
def test_a_replay_has_every_format(farm, form, words):
    farm("run", farm.scripted("echo READY"), "-n", 1, "-o", "c")
    assert words in farm("replay", "c", 1, "--format", form).stdout


def test_a_debugger_gets_a_replay_at_its_start_and_at_its_hang(farm):
    farm("run", "aarch64", *GUEST, "-n", 1, "-o", "c", "--fault", "pid1-delay:delay=1h", code=1)
    replay = farm.start("replay", "c", 1, "--gdb")
    replay.stderr.readline()
    (address,) = re.findall(r"target remote (127\.0\.0\.1:\d+)", replay.stderr.readline())
    said = subprocess.check_output(
        ["gdb-multiarch", "-batch", "-ex", "set architecture aarch64",
         "-ex", f"target remote {address}", "-ex", "p/x $pc", "-ex", "continue", "-ex", "p/x $pc",
         "-ex", "kill"], text=True, timeout=120)
    assert "$1 = 0x40000000" in said and "$2 = 0xffff" in said
    assert replay.communicate(timeout=60)[0].startswith("IDENTICAL")


@pytest.fixture
def closed_qemu(farm):
    """A QEMU that the clock's library cannot enter."""
    def wrap(program):
        wrapper = farm.write("qemu", f'#!/bin/sh\nexec env -u LD_PRELOAD {program} "$@"\n')
        wrapper.chmod(0o755)
        return "--set", f"target.qemu={wrapper}"
    return wrap


@pytest.mark.parametrize("arch, program", [("rv64", "riscv64"), ("aarch64", "aarch64")])
def test_without_qemus_symbols_stamps_and_polling_serve(farm, closed_qemu, arch, program):
    words = "run", arch, *GUEST, *closed_qemu(f"qemu-system-{program}"), "-n", 2
    report = farm.one(*words, "-o", "c", code=3)
    assert (report["clock"], report["passed"]) == ("guest-polled", 2)
    assert "deadlines are polled" in farm("report", "c", code=3).stdout
    hung = farm.one(*words, "--set", "target.initrd=", "--set", "target.append=rootdelay=999",
                    "--set", "stage.init.deadline=1s", code=1)
    assert failure_of(hung)[0] == "timeout"


def test_without_them_typing_is_refused(farm, gateway, closed_qemu):
    words = gateway(clock="guest"), *closed_qemu("qemu-system-aarch64")
    assert "hides the symbols" in farm.refusal("run", *words)
