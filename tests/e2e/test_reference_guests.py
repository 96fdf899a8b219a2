"""Real boots of the three reference guests."""

import json
import shutil
import subprocess

import pytest

from harness import ARCHITECTURES, ROOT, failure_of, slow


@pytest.mark.parametrize("guests", [["aarch64", "rv64"], slow(["armv7", "aarch64", "rv64"])])
def test_guests_interleave_and_are_accepted(farm, guests):
    reports = farm.all("run", *guests, "-n", 14, "-o", "all", "--set", "gate.p_min=0.8")
    assert [report["profile"] for report in reports] == guests
    for report in reports:
        assert (report["decision"], report["passed"]) == ("accept", 14)
        assert report["lower_bound"] == pytest.approx(0.05 ** (1 / 14))
        assert 0 < report["observed_s"]["p50"] < report["time_s"]["p50"]
        assert report["kernel_version"].startswith("Linux version 6.12")
        assert "ok 8 timer" in farm("log", f"all/{report['profile']}", 14).stdout
    order = sorted(farm.rows("all"), key=lambda row: float(row["launched_s"]))
    assert {row["profile"] for row in order[:len(guests)]} == set(guests)
    assert farm.children() == []


def test_too_few_boots_are_inconclusive(farm):
    text = farm("run", "rv64", "-n", 2, code=3).stdout
    assert text.startswith("INCONCLUSIVE  rv64: 2/2 passed")
    assert text.endswith("a series of 299 runs with no failures would be accepted\n")
    assert len(list(farm.folder.glob("runs/rv64-*/manifest.json"))) == 1


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_kernel_with_no_init_is_rejected_as_a_panic(farm, arch):
    report = farm.one("run", arch, "-n", 2, "--set", "target.initrd=", code=1)
    assert failure_of(report)[0] == "panic"
    assert report["failures"][0]["runs"] == [1, 2]


def test_the_dry_run_line_boots_the_same_guest(farm):
    line = farm("run", "rv64", "--dry-run").stdout
    console = subprocess.check_output(line, shell=True, stdin=subprocess.DEVNULL, timeout=60)
    assert b"bootfarm-init: ready" in console


def test_the_fingerprint_follows_contents_and_not_paths(farm):
    guest = farm.one("guest", "path", "rv64")
    odd = farm.folder / "-a, b'c" / "Image"
    odd.parent.mkdir()
    shutil.copy(guest["kernel"], odd)

    def fingerprint(*words):
        return farm.one("run", "rv64", "-n", 1, *words, code=3)["fingerprint"]

    plain = fingerprint()
    assert fingerprint("-j", 1, "--set", f"target.kernel={json.dumps(str(odd))}") == plain
    assert fingerprint("--set", "target.append=debug") != plain
    with odd.open("ab") as kernel:
        kernel.write(b"\0")
    assert fingerprint("--set", f"target.kernel={json.dumps(str(odd))}") != plain


def test_opensbi_is_a_stage(farm):
    shipped = (ROOT / "config/rv64.toml").read_text()
    first = "[[stage]]\nname = 'sbi'\nmarker = 'OpenSBI v'\ndeadline = '10s'\n[[stage]]"
    profile = farm.write("chain.toml", shipped.replace("[[stage]]", first, 1))
    report = farm.one("run", profile, "-n", 1, code=3)
    assert (report["passed"], report["stages"][0]["name"]) == (1, "sbi")


def test_what_qemu_refuses_is_an_error_with_its_own_message(farm):
    result = farm("run", "rv64", "--json", "--set", "target.machine=toaster", code=4)
    assert "unsupported machine type" in result.stderr
    assert json.loads(result.stdout)["runs"] == 0


@pytest.mark.parametrize("assignment, words", [
    ("target.kernel=/no/Image", "/no/Image does not exist"),
    ("target.qemu=qemu-none", "apt-get install qemu-system-riscv64"),
    ("target.args=['-netdev', 'tap,id=n']", "would reach the host's network"),
    ("target.args=['-blockdev', 'nbd,export=x']", "being written to"),
])
def test_a_bad_target_is_named_before_any_run(farm, assignment, words):
    assert words in farm.refusal("run", "rv64", "--set", assignment)
    assert not (farm.folder / "runs").exists()


def test_plan_measures_what_a_budget_holds(farm):
    plan = farm.one("plan", "rv64", "--for", "2h")
    assert plan["runs"] == pytest.approx(2 * plan["runs_per_hour"], abs=1)
    assert plan["lower_bound"] == pytest.approx(0.05 ** (1 / plan["runs"]))


@pytest.mark.parametrize("assignment, topic, code", [
    ("name=sound", "boot", 0),
    ("target.cpu=max", "cpu", (0, 1)),
    ("target.append=quiet", "log level", 1),
    ("target.append=console=ttyS9", "console", 1),
    ("target.initrd=", "root", 1),
])
def test_doctor_explains_the_usual_traps(farm, assignment, topic, code):
    report = farm.one("doctor", "aarch64", "--set", assignment, "--set", "stage.kernel.deadline=8s",
                      "--set", "console.grace=0s", code=code)
    assert topic in [check["topic"] for check in report["checks"]]


def test_doctor_sees_the_wrong_architecture(farm):
    kernel = farm.one("guest", "path", "rv64")["kernel"]
    text = farm("doctor", "aarch64", "--set", f"target.kernel={kernel}", code=1).stdout
    assert "the kernel is for rv64" in text
