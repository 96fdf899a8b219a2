"""The Debian package, the tarball and `cmake --install`, for a stranger, with the checkout gone."""

import fcntl
import gzip
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import PROGRAM, RELEASE, ROOT, stage, table

STRANGER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}


def output(*words, **options):
    return subprocess.check_output(words, text=True, **options)


def install_from_a_clone(folder):
    with tempfile.TemporaryDirectory() as clone:
        output("git", "clone", "--quiet", ROOT.as_uri(), clone)
        # As scripts/test does, so that the compiler's cache has most of it.
        output("bash", "-ec", ". scripts/setup.sh; build bootfarm", cwd=clone)
        output("cmake", "--install", "build", "--prefix", folder, cwd=clone)


@pytest.fixture(scope="module")
def shelf():
    """Not under pytest's own folder, which only its owner may enter."""
    with tempfile.TemporaryDirectory(prefix="bootfarm package, ") as folder:
        os.chmod(folder, 0o777)
        # Each worker packs from the same build folder, and writes its shims anew.
        with open(ROOT / "packaging/shims") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            output(ROOT / "packaging/shims", Path(RELEASE).parent)
            output("cpack", "-B", folder, cwd=Path(RELEASE).parent)
            tarball = output(ROOT / "packaging/tarball", Path(RELEASE).parent, folder).strip()
        (package,) = Path(folder).glob("*.deb")
        output("dpkg-deb", "-x", package, f"{folder}/unpacked")
        output("tar", "-xf", tarball, "--one-top-level=tarball", "--strip-components=1", cwd=folder)
        install_from_a_clone(f"{folder}/installed")
        yield Path(folder)


def as_stranger(shelf, prefix, *words):
    """That user has no home, and so no cache in which to build a shim."""
    hidden = ["--tmpfs", ROOT] if subprocess.run(["ls", ROOT], capture_output=True,
                                                 **STRANGER).returncode == 0 else []
    result = subprocess.run(
        ["bwrap", "--dev-bind", "/", "/", *hidden, shelf / prefix / "bin/bootfarm", *words,
         "--json"], cwd=shelf, env={"PATH": "/usr/bin:/bin"}, stdout=subprocess.PIPE, **STRANGER)
    return json.loads(result.stdout)


def test_the_package_names_what_it_needs(shelf):
    (package,) = shelf.glob("*.deb")
    needs = output("dpkg-deb", "-f", package, "Depends")
    assert all(name in needs for name in ("libcaf-core", "libbdd", "libre2", "qemu-system-arm"))
    assert "Inst bootfarm" in output("apt-get", "install", "--simulate", "--reinstall", package)
    assert not [path for path in (shelf / "unpacked").rglob("*") if path.is_symlink()]


@pytest.mark.parametrize("prefix", ["unpacked/usr", "installed", "tarball"])
def test_a_stranger_gets_a_verdict_with_nothing_to_build(shelf, prefix):
    report = as_stranger(shelf, prefix, "run", "debian", "--set", "gate.p_min=0.04")
    assert (report["decision"], report["passed"]) == ("accept", 1)


@pytest.mark.parametrize("prefix", ["unpacked/usr", "installed", "tarball"])
def test_the_program_finds_its_data_and_its_libraries(shelf, prefix, firmware):
    assert as_stranger(shelf, prefix, "monitor", "--spec", "mission")["states"] == 3
    (shelf / "firmware.elf").write_bytes(firmware.read_bytes())
    (shelf / "board.toml").write_text(
        'target = {arch = "cortex-m", kernel = "firmware.elf", clock = "guest"}\n'
        'stage = [{name = "up", marker = "board: started", deadline = "5s"}]\n')
    report = as_stranger(shelf, prefix, "run", "board.toml", "-n", "1")
    assert (report["passed"], report["clock"]) == (1, "guest")


def test_lintian_has_no_error_and_no_warning(shelf):
    subprocess.run(["lintian", "--fail-on", "error,warning", *shelf.glob("*.deb")], check=True)


@pytest.mark.parametrize("prefix", ["unpacked/usr", "tarball"])
def test_a_fault_needs_no_cross_compiler(shelf, prefix):
    report = as_stranger(shelf, prefix, "run", "debian", "-n", "1", "--fault", "panic")
    assert [failure["class"] for failure in report["failures"]] == ["panic"]


def test_a_shipped_shim_runs_from_an_ext_root(shelf, lab, busybox):
    shutil.copy(lab, shelf)
    shutil.copy(busybox / "rootfs.ext2", shelf)
    (shelf / "disk.toml").write_text(
        table("[target]", arch="aarch64", kernel="Image", disk="rootfs.ext2",
              append="root=/dev/vda rw") + stage("login", "gateway login: "))
    report = as_stranger(shelf, "tarball", "run", "disk.toml", "-n", "1", "--fault", "panic")
    assert report["faults"][0]["activated"] == 1


def test_the_tarball_takes_only_the_c_library_from_the_host(shelf):
    lines = output("ldd", shelf / "tarball/bin/bootfarm").splitlines()
    outside = {line.split()[0] for line in lines if "=>" in line and str(shelf) not in line}
    assert "libc.so.6" in outside and outside <= {"libc.so.6", "libm.so.6", "libpthread.so.0"}


def test_the_man_page_and_the_completions_know_every_command(shelf):
    share = shelf / "unpacked/usr/share"
    page = gzip.decompress((share / "man/man1/bootfarm.1.gz").read_bytes()).decode()
    assert ".SS monitor" in page and r"\-\-until\-decided" in page

    def bash(*words):
        script = ('. "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _bootfarm "$1";'
                  'echo "${COMPREPLY[@]}"')
        return output("bash", "-c", script, "bash", share / "bash-completion/completions/bootfarm",
                      PROGRAM, *words).split()

    def zsh(*words):
        script = ('compadd() { print -l -- "${@:2}" }; _describe() { print -l ${choices%%:*} };'
                  'words=("${@:2}") CURRENT=$(($# - 1)) PREFIX=${@[-1]}; () { . "$1" } "$1"')
        return output("zsh", "-fc", script, "zsh", share / "zsh/vendor-completions/_bootfarm",
                      PROGRAM, *words).split()

    assert bash("re") == ["resume", "report", "replay"]
    assert bash("run", "--out") == ["--output"]
    assert zsh("") == bash("")
    assert zsh("run", "-") == bash("run", "-")
