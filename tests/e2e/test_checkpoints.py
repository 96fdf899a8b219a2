"""Runs that go on from a saved machine."""

import hashlib
import re

import pytest

from harness import ARCHITECTURES, failure_of


def consoles(farm, folder):
    return [farm("log", folder, row["run"]).stdout for row in farm.rows(folder)]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_runs_share_their_past_and_not_their_entropy(farm, dice, arch):
    report = farm.one("run", dice(arch), "-n", 6, "-o", "out")
    assert (report["passed"], report["checkpoint"]) == (6, "before")
    thrown = [re.findall(r"dice: \w+ (\w+)", console) for console in consoles(farm, "out")]
    assert [len(set(numbers)) for numbers in zip(*thrown)] == [1, 6]


def test_the_report_and_the_fingerprint_tell_of_a_checkpoint(farm):
    words = "aarch64", "-n", 3, "--set", "gate.p_min=0.1"
    farm("run", *words, "-o", "cold")
    text = farm("run", *words, "-o", "warm", "--set", "target.checkpoint=init", "--full").stdout
    assert "(from a checkpoint at 'init')" in text and "covers only the stages after" in text
    assert "fingerprints differ, in checkpoint" in farm.refusal("report", "cold", "warm")
    again = farm.one("check", "--profile", "aarch64", "warm", code=3)
    assert (again["passed"], again["checkpoint"]) == (3, "init")
    farm("compare", "warm", "warm", code=(0, 3))
    assert "the same target.checkpoint" in farm.refusal("compare", "cold", "warm")


@pytest.mark.parametrize("checkpoint", ["login", "shell"])
def test_each_key_is_typed_once_and_a_disk_goes_on_from_its_state(farm, gateway, busybox,
                                                                  checkpoint):
    disk = busybox / "rootfs.ext2"
    before = hashlib.sha256(disk.read_bytes()).digest()
    profile = gateway({"fresh": "test ! -e /mark && echo >/mark && cat /etc/gateway-release"},
                      initrd="", disk=disk, append="root=/dev/vda rw", smp=2,
                      checkpoint=checkpoint)
    assert farm.one("run", profile, "-n", 3, "-o", "out")["passed"] == 3
    for console in consoles(farm, "out"):
        assert len(re.findall(r"root\r?$", console, re.MULTILINE)) == 1
    assert hashlib.sha256(disk.read_bytes()).digest() == before


def test_a_failure_after_the_checkpoint_is_caught(farm, gateway):
    profile = gateway({"broken": "false"}, checkpoint="init")
    assert failure_of(farm.one("run", profile, "-n", 2, code=1))[0] == "check_failed"
    report = farm.one("run", profile, "-n", 2, "--fault", "panic:stage=login", code=1)
    assert failure_of(report)[0] == "panic"


@pytest.mark.parametrize("words, code, cause", [
    (["--set", "target.checkpoint=redy"], 2, "use one of: kernel, init"),
    (["--set", "target.checkpoint=ready"], 2, "nothing is left to test"),
    (["--set", "target.clock=guest"], 2, "could not replay"),
    (["--fault", "pid1-delay"], 2, "before the checkpoint"),
    (["--set", "console.forbid=Linux"], 1, "the boot to the checkpoint failed"),
    (["--set", "target.checkpoint=kernel", "--set", "stage.init.marker=Freeing"], 2,
     "gets past the next stage")])
def test_a_checkpoint_that_cannot_be_sound_is_refused(farm, words, code, cause):
    assert cause in farm.refusal("run", "aarch64", "--set", "target.checkpoint=init", *words,
                                 code=code)
