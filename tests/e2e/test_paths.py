"""Files with awkward names, and values that look like options."""

import os
import shlex
import shutil
import subprocess

import pytest

from harness import DATA, stage, table

AWKWARD = "-a b,readonly=off,'c' \"d\" $(touch hacked)?é:" + "long" * 30


@pytest.fixture
def awkward(farm, lab, busybox):
    """A profile whose own name, folder and files, and whose TMPDIR, are all awkward."""
    home = farm.folder / AWKWARD
    (home / "tmp").mkdir(parents=True)
    shutil.copy(lab, home / f"{AWKWARD}.kernel")
    shutil.copy(busybox / "rootfs.ext2", home / f"{AWKWARD}.disk")
    farm.write(f"{AWKWARD}/{AWKWARD}.toml",
               'name = "gateway"\n'
               + table("[target]", arch="aarch64", kernel=f"{AWKWARD}.kernel",
                       disk=f"{AWKWARD}.disk", append="root=/dev/vda rw")
               + stage("init", "rcS: done") + stage("login", "login: ", send="root\n")
               + stage("shell", "# $"))
    yield f"{AWKWARD}/{AWKWARD}.toml", {"env": {**os.environ, "TMPDIR": str(home / "tmp")}}
    assert not list(farm.folder.rglob("hacked"))


@pytest.mark.parametrize("more", [[], ["--keep-inputs"], ["--set", "target.checkpoint=init"]])
def test_an_awkward_image_boots(farm, awkward, more):
    profile, options = awkward
    folder = AWKWARD + ".runs"
    assert farm.one("run", "-n", 1, f"--output={folder}", *more, "--", profile, **options)["passed"]
    assert "login: root" in farm("log", "--", folder, 1).stdout


def test_faults_reach_an_awkward_image(farm, awkward):
    profile, options = awkward
    report = farm.one("sensitivity", "-n", 1, "--only", "--fault", "proc-mount-failure", "--fault",
                      "disk-error", "--", profile, code=(0, 1), **options)
    assert [row["activated"] for row in report["scenarios"]] == [0, 1, 1]


def test_a_file_name_stays_one_value_of_one_option(farm, awkward):
    line = farm("run", "--dry-run", "--", awkward[0]).stdout
    words = shlex.split(line)
    drive = words[words.index("-drive") + 1]
    assert [part.split("=")[0] for part in drive.replace(",,", "").split(",")] == [
        "file", "format", "id", "if"]
    assert subprocess.check_output(["sh", "-c", "printf '%s\\n' " + line],
                                   text=True).splitlines() == words


def test_init_drafts_a_profile_for_awkward_files(farm, awkward):
    stem = f"{AWKWARD}/{AWKWARD}"
    farm("init", f"--kernel={stem}.kernel", f"--disk={stem}.disk", "-n", 1, "-o", "drafted.toml",
         **awkward[1])
    farm("run", "drafted.toml", "--dry-run")


@pytest.mark.parametrize("assignment, cause", [
    ("target.machine=virt -monitor stdio", "target.args"),
    ("target.cpu=-daemonize", "target.args"),
    ("target.machine=virt,kernel=other", "target.kernel"),
    ("target.memory=128M,slots=2", "not a size"),
    ("target.smp=2,sockets=2", "whole number"),
    ("target.disk={file='Image',format='raw,snapshot=off'}", "unknown"),
    ("gate.=1", "KEY=VALUE")])
def test_a_value_cannot_become_an_option(farm, assignment, cause):
    assert cause in farm.refusal("run", "rv64", "--dry-run", "--set", assignment)


def test_every_command_takes_awkward_names_and_its_advice_can_be_pasted(farm):
    profile = farm.scripted("echo 'BUG: always'")
    text = farm("run", profile, "-n", 1, f"--output={AWKWARD}", code=1).stdout
    (advice,) = [line[line.index("bootfarm log"):] for line in text.splitlines()
                 if "bootfarm log" in line]
    assert "BUG: always" in farm(*shlex.split(advice)[1:]).stdout
    farm("resume", "--", AWKWARD, code=1)
    farm("replay", "--", AWKWARD, 1)
    farm("compare", "--", AWKWARD, AWKWARD, code=(2, 3))
    assert (farm.folder / farm.one("export", "--", AWKWARD)["archive"]).exists()

    log = farm.write(AWKWARD + ".log", "1 2 9 30\n").name
    assert farm.one("check", "./" + log)["file"] == "./" + log
    assert farm.one("check", "--", log)["file"] == log
    assert farm.one("growth", "--", log)["failures"] == 4
    shutil.copy(DATA / "programs/known.c", farm.folder / f"{AWKWARD}.c")
    study = farm.write(f"{AWKWARD}.toml", 'name = "s"\nmutants = 1\n'
                       + table("[[program]]", name="p", sources=[f"{AWKWARD}.c"])).name
    assert farm.one("mechanism", f"--output={AWKWARD}.study", "--", study)["mutants_run"] > 0


def test_reading_a_campaign_runs_no_program(farm):
    farm("run", farm.scripted("echo >>ran; echo READY"), "-n", 1, "-o", "runs")
    for words in ("report", "runs"), ("log", "runs", 1), ("export", "runs"), ("check", "runs"):
        farm(*words)
    assert (farm.folder / "ran").read_text() == "\n"


def test_a_forgotten_extension_is_suggested(farm):
    farm.scripted("echo READY", name="board")
    assert "did you mean 'board.toml'" in farm.refusal("run", "board")
