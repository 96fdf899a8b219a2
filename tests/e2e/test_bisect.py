"""Hunts through real repositories."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from harness import ROOT, stage, table, wait_until

SOUND = "echo READY"
FLAKY = '[ $(echo $BOOTFARM_SEED | cksum | cut -d" " -f1) -lt 1000000000 ] && exit; echo READY'
COPY = 'test ! -e broken && cat *.sh >"$BOOTFARM_OUTPUT/guest" && echo $BOOTFARM_COMMIT >>{}/built'


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-b", "main")

    def git(self, *words):
        return subprocess.check_output(
            ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *words],
            cwd=self.folder, text=True).strip()

    def commit(self, files=None, times=1):
        for name, text in (files or {}).items():
            if text is None:
                (self.folder / name).unlink()
            else:
                (self.folder / name).write_text(text + "\n")
        self.git("add", "-A")
        for _ in range(times):
            self.git("commit", "--allow-empty", "-m", "Change something")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repository(farm):
    repository = Repository(farm.folder / "the repo")
    repository.commit({"z.sh": SOUND})
    repository.git("tag", "good")
    return repository


def board(farm, path="$BOOTFARM_OUTPUT/guest"):
    return farm.write("board.toml",
                      table("[target]", command=["sh", path]) + stage("ready", "READY"))


def hunt(farm, *more, build=COPY):
    return ("bisect", board(farm), "--repo", "the repo", "--good", "good", "--bad", "main",
            "--build", build.format(farm.folder), "--seed", 1, "--confidence", 0.999, "-o", "hunt",
            *more)


def test_a_rare_failure_is_found_on_a_merged_branch_past_broken_commits(farm, repository):
    repository.git("checkout", "-b", "topic")
    repository.commit(times=4)
    culprit = repository.commit({"z.sh": FLAKY})
    repository.commit(times=3)
    repository.git("checkout", "main")
    repository.commit({"broken": ""}, times=8)
    repository.commit({"broken": None})
    repository.git("merge", "--no-edit", "topic")
    (repository.folder / "z.sh").write_text("work in progress")

    def files():
        return {path: path.read_bytes() for path in repository.folder.rglob("*") if path.is_file()}

    before = files()
    *steps, result = farm.all(*hunt(farm))
    assert (result["result"], result["culprit"]) == ("found", culprit)
    assert files() == before
    built = (farm.folder / "built").read_text().split()
    assert len(built) == len(set(built))
    assert farm.one("report", steps[0]["folder"], code=1)["failed"] == 1


def test_commits_that_do_not_build_are_named_and_not_guessed_among(farm, repository):
    suspects = [repository.commit({"broken": ""}), repository.commit({"z.sh": FLAKY}),
                repository.commit({"broken": None})]
    result = farm.all(*hunt(farm), code=3)[-1]
    assert (result["result"], result["culprit"], result["suspects"]) == ("narrowed", None, suspects)


def test_a_signature_picks_one_of_two_bugs(farm, repository):
    repository.commit({"z.sh": FLAKY}, times=4)
    culprit = repository.commit(
        {"a.sh": 'case $BOOTFARM_SEED in *[123]) echo "Kernel panic - not syncing: lost";; esac'})
    repository.commit(times=4)
    assert farm.all(*hunt(farm, "--signature", "lost"))[-1]["culprit"] == culprit


def test_a_killed_hunt_resumes(farm, repository):
    repository.commit(times=10)
    culprit = repository.commit({"z.sh": FLAKY})
    repository.commit(times=10)
    hunter = farm.start(*hunt(farm, build="sleep 0.1;" + COPY))
    wait_until((farm.folder / "hunt/steps/0003").exists)
    hunter.kill()
    hunter.wait()
    assert farm.all("resume", "hunt")[-1]["culprit"] == culprit


@pytest.mark.parametrize("good, bad, result", [
    (SOUND, SOUND + " # changed", "bad_never_fails"),
    (FLAKY, FLAKY + " # changed", "good_fails_too"),
])
def test_ends_that_do_not_differ_get_no_guess(farm, good, bad, result):
    images = [farm.write(name, text) for name, text in (("1", good), ("2", good), ("3", bad))]
    last = farm.all("bisect", board(farm, "$BOOTFARM_OUTPUT"), "--rarest", "1/20", "--seed", 1,
                    "--images", *images, code=3)[-1]
    assert (last["result"], last["culprit"]) == (result, None)


@pytest.mark.parametrize("seed", range(4))
def test_two_ends_that_fail_alike_have_no_culprit(farm, seed):
    images = farm.write("1", FLAKY), farm.write("2", FLAKY + " # changed")
    last = farm.all("bisect", board(farm, "$BOOTFARM_OUTPUT"), "--seed", seed, "--images", *images,
                    code=3)[-1]
    assert (last["result"], last["culprit"]) == ("good_fails_too", None)


def test_a_build_that_closes_its_output_can_still_be_stopped(farm, repository):
    repository.commit({"z.sh": FLAKY})
    words = hunt(farm, build="exec >/dev/null 2>&1; touch {}/building; exec sleep 600")
    assert farm.all(*words, "--time-limit", "500ms", code=3)[-1]["result"] == "unfinished"
    (farm.folder / "building").unlink(missing_ok=True)
    process = farm.start(*words)
    wait_until((farm.folder / "building").exists)
    process.terminate()
    assert process.wait(60) == 130


def test_a_commit_that_fails_before_the_checkpoint_is_booted_cold(farm, dice):
    profile = dice("rv64")
    initrd = Path(tomllib.loads(profile.read_text())["target"]["initrd"]).read_bytes()
    for number in range(4):
        broken = initrd.replace(b"\x7fELF", b"\x7fFLE") if number >= 2 else initrd
        (farm.folder / str(number)).write_bytes(broken + bytes(512 * number))
    result = farm("bisect", profile, "--set", "target.initrd=$BOOTFARM_OUTPUT", "--seed", 1,
                  "--json", "--images", *range(4))
    assert json.loads(result.stdout.splitlines()[-1])["culprit"] == str(farm.folder / "2")
    assert "is booted cold" in result.stderr


def test_bad_input_is_named(farm, repository):
    repository.commit({"notes": "nothing that is built"})
    assert "give the same image" in farm.refusal(*hunt(farm))
    repository.git("tag", "-d", "good")
    assert "has no revision 'good'" in farm.refusal(*hunt(farm))
    repository.folder.rename(farm.folder / "gone")
    assert "is not a git repository" in farm.refusal(*hunt(farm))


def test_a_good_end_that_is_never_ready_ends_the_hunt_for_a_slowdown(farm):
    images = farm.write("1", "echo 'BUG: other'"), farm.write("2", "echo 'BUG: hunted'")
    assert "the good revision" in farm.refusal("bisect", board(farm, "$BOOTFARM_OUTPUT"),
                                               "--slowdown", "--images", *images)


def test_a_hunt_goes_on_past_a_mended_build_and_its_n(farm, repository):
    culprit = repository.commit({"z.sh": FLAKY})
    words = hunt(farm, build="test -e {0}/compiler && " + COPY.replace("{}", "{0}"))
    assert "does not build" in farm.refusal(*words)
    farm.write("compiler", "")
    assert farm.all(*words, "-n", 1, code=3)[-1]["result"] == "unfinished"
    assert farm.all(*words)[-1]["culprit"] == culprit


def test_changed_images_never_get_the_old_answer(farm):
    images = [farm.write(name, text) for name, text in (("1", SOUND), ("2", SOUND), ("3", "exit"))]
    words = "bisect", board(farm, "$BOOTFARM_OUTPUT"), "-o", "hunt", "--images"
    assert farm.all(*words, *images)[-1]["culprit"] == str(images[2])
    assert "another hunt" in farm.refusal(*words, images[0], farm.write("4", "exit"), images[2])
    farm.write("2", "exit")
    assert "has changed since" in farm.refusal(*words, *images)


def test_a_slowdown_is_found_among_prebuilt_images(farm, racy):
    source = (ROOT / "tests/images/race.c").read_text()
    for number, work in enumerate([60, 61, 62, 200, 201]):
        farm.write("init.c", source.replace("work = 60", f"work = {work}"))
        subprocess.run("riscv64-linux-gnu-gcc -static -Os -s -DATOMIC -o init init.c && echo init"
                       f" | cpio -o -H newc >{number}", shell=True, check=True, cwd=farm.folder)
    result = farm.all("bisect", racy("rv64"), "--set", "target.initrd=$BOOTFARM_OUTPUT",
                      "--slowdown", "--seed", 1, "--images", *range(5))[-1]
    assert result["culprit"] == str(farm.folder / "3")


@pytest.mark.slow
def test_a_real_race_is_found_on_real_boots(farm, repository, racy):
    repository.commit({"race.c": (ROOT / "tests/images/race.c").read_text(), "flags": "-DATOMIC"})
    repository.git("tag", "-f", "good")
    repository.commit(times=2)
    culprit = repository.commit({"flags": ""})
    repository.commit(times=1)
    build = ('riscv64-linux-gnu-gcc -static -Os -s $(cat flags) -o init race.c'
             ' && echo init | cpio -o -H newc >"$BOOTFARM_OUTPUT/initrd"')
    text = farm("bisect", racy("rv64"), "--set", "target.initrd=$BOOTFARM_OUTPUT/initrd", "--json",
                "--repo", "the repo", "--good", "good", "--bad", "main", "--build", build,
                "--seed", 1, "--confidence", 0.99).stdout
    assert json.loads(text.splitlines()[-1])["culprit"] == culprit


def test_a_hunt_has_every_format(farm, repository):
    culprit = repository.commit({"a.sh": "exit"})
    for form, words in [("csv", f",{culprit},"), ("markdown", "**FOUND**"), ("html", culprit[:12]),
                        ("junit", 'name="bisect"'), ("kcidb", "boot.bootfarm.bisect")]:
        assert words in farm(*hunt(farm, "--format", form)).stdout


def test_a_partial_clone_with_a_submodule(farm, repository):
    library = Repository(farm.folder / "library")
    library.commit({"guest.sh": SOUND})
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", "../library", "lib")
    repository.commit({"notes": "first"})
    repository.git("tag", "-f", "good")
    repository.commit({"notes": "second"})
    library.commit({"guest.sh": "exit"})
    repository.git("-C", "lib", "pull")
    culprit = repository.commit()
    repository.commit({"notes": "third"})
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.git("-c", "protocol.file.allow=always", "clone", "--filter=blob:none",
                   "--recurse-submodules", repository.folder.as_uri(), "../clone")
    words = list(hunt(
        farm, build='git describe --tags && cp lib/guest.sh "$BOOTFARM_OUTPUT/guest"'))
    words[words.index("the repo")] = "clone"
    assert farm.all(*words)[-1]["culprit"] == culprit


def test_a_repository_of_another_user_is_named_as_that(farm, repository, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert "safe.directory" in farm.refusal(*hunt(farm))


def test_a_hunt_lingers_for_its_metrics(farm, repository):
    repository.commit({"z.sh": "exit"})
    assert "stay up for" in farm(*hunt(farm, "--metrics", "127.0.0.1:0", "--linger", "10ms")).stderr
