"""Faults injected into real guests."""

import shutil

import pytest

from harness import ARCHITECTURES, failure_of, slow, stage, table

STANDARD = {
    "none": set(),
    "marker-removal": {"missing_marker"},
    "pid1-delay": {"timeout"},
    "panic": {"panic"},
    "proc-mount-failure": {"check_failed"},
    "check-failure": {"check_failed"},
}
SMOKE = {"proc": "test -r /proc/version", "release": "cat /etc/gateway-release"}


def by_fault(study):
    return {scenario["fault"]: scenario for scenario in study["scenarios"]}


def assert_all_caught(study, runs):
    scenarios = by_fault(study)
    assert {fault: set(found["classes"]) for fault, found in scenarios.items()} == STANDARD
    for fault, found in scenarios.items():
        hits = 0 if fault == "none" else runs
        assert (found["runs"], found["activated"], found["detected"]) == (runs, hits, hits)


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_each_standard_fault_lands_in_its_class(farm, arch):
    study = farm.one("sensitivity", arch, "-n", 2, "-j", 3, "-o", "s")
    assert_all_caught(study, 2)
    assert farm.one("report", "s") == study
    assert "bootfarm-init: mounts done" in farm("log", "s/marker-removal", 1).stdout


@pytest.mark.parametrize("root", [slow("initrd"), "disk"])
def test_an_unmodified_busybox_root(farm, gateway, installer, busybox, root):
    targets = {"initrd": {"kernel": installer("arm64") / "linux"},
               "disk": {"initrd": "", "disk": busybox / "rootfs.ext2", "append": "root=/dev/vda"}}
    profile = gateway(SMOKE, **targets[root])
    deadline = {"initrd": "40s", "disk": "10s"}[root]
    study = farm.one("sensitivity", profile, "-n", 1, "--set", f"stage.init.deadline={deadline}")
    assert_all_caught(study, 1)


def test_a_profile_without_its_proc_check_is_blind(farm):
    result = farm("sensitivity", "rv64", "-n", 2, "--only", "--fault", "proc-mount-failure",
                  "--set", "checks.ignore=proc", code=1)
    assert result.stdout.startswith("BLIND  rv64: the profile misses proc-mount-failure")
    assert "add a check that reads /proc" in result.stdout


def test_the_further_faults(farm, gateway, busybox):
    profile = gateway(initrd="", disk=busybox / "rootfs.ext2", append="root=/dev/vda")
    faults = ["reset:stage=init", "freeze:stage=init", "panic:stage=init", "disk-error",
              "low-memory:memory=10M", "noise:rate=0.5"]
    short = [f"stage.{name}.deadline=4s" for name in ("kernel", "init", "login", "shell")]
    study = farm.one("sensitivity", profile, "-n", 1, "-j", 3, "--only",
                     *(f"--fault={fault}" for fault in faults), *(f"--set={key}" for key in short))
    scenarios = by_fault(study)
    assert all(found["activated"] == found["detected"] == 1 for found in study["scenarios"][1:])
    for fault, expected in {"reset": "reboot", "freeze": "timeout", "panic": "panic",
                            "disk-error": "panic"}.items():
        assert scenarios[fault]["classes"] == {expected: 1}


def test_a_sweep_finds_the_dose_that_the_gate_notices(farm):
    study = farm.one("sensitivity", "rv64", "-n", 2, "-j", 4, "--only", "--sweep",
                     "pid1-delay:delay=100ms,4s", "--set", "stage.init.deadline=3s")
    assert [found["detected"] for found in study["scenarios"]] == [0, 0, 2]
    assert study["noticed_from"] == "delay=4s"


def test_a_faulted_campaign_is_marked_and_fails_exactly_where_the_fault_fired(farm):
    words = "run", "rv64", "-n", 12, "--seed", 7
    text = farm(*words, "--fault", "panic:probability=0.4", "-o", "c", code=1).stdout
    assert "FAULTS INJECTED: panic:probability=0.4" in text.splitlines()[0]
    assert {(row["verdict"], bool(row["faults_fired"])) for row in farm.rows("c")} == {
        ("pass", False), ("fail", True)}
    faulted = farm.one("report", "c", code=1)
    assert failure_of(faulted)[0] == "panic"
    assert faulted["fingerprint"] != farm.one("run", "rv64", "-n", 1, code=3)["fingerprint"]


def test_a_profile_that_is_content_with_the_kernels_banner_is_blind(farm):
    profile = farm.write("early.toml", table("[target]", arch="rv64", reference=True)
                         + stage("kernel", "Linux version") + table("[console]", settle="0s"))
    study = farm.one("sensitivity", profile, "-n", 1, "--only", "--fault", "panic", code=1)
    assert by_fault(study)["panic"]["blind_spot"]


def test_a_fault_that_cannot_fire_is_neither_caught_nor_missed_and_earns_no_accept(farm):
    profile = farm.scripted("echo READY")
    farm("sensitivity", profile, "-n", 2, "--only", "--fault", "marker-removal", "-o", "s")
    shutil.rmtree(farm.folder / "s/marker-removal")
    assert "is missing" in farm.one("report", "s", code=3)["reasons"][0]
    study = farm.one("sensitivity", profile, "-n", 2, code=3)
    assert study["reasons"] == ["4 faults did not fire"]
    scenarios = by_fault(study)
    assert scenarios["marker-removal"]["detected"] == 2
    assert (scenarios["panic"]["activated"], scenarios["panic"]["blind_spot"]) == (0, False)
    assert "needs QEMU" in scenarios["panic"]["reason"]


def test_a_key_that_is_being_typed_never_becomes_the_sysrq(farm, gateway):
    profile = gateway({"waits": "sleep 60"}, checkpoint="init")
    report = farm.one("run", profile, "-n", 12, "-j", 6, "--fault", "panic:stage=login",
                      "-o", "out", code=1)
    assert failure_of(report) == ("panic", "sysrq triggered crash")
    assert not any("sysrq: HELP" in farm("log", "out", run + 1).stdout for run in range(12))
