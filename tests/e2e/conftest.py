import os
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAM, RELEASE, ROOT, Farm, stage, table
from stand import Stand

# A sanitizer's own exit code is 1, which would pass for a rejection.
os.environ.update(ASAN_OPTIONS="exitcode=99", UBSAN_OPTIONS="exitcode=99:print_stacktrace=1")
# Python's readline may have set it behind the back of os.environ, and reports would then wrap.
os.unsetenv("COLUMNS")


@pytest.fixture
def farm(tmp_path, request):
    farm = Farm(tmp_path, RELEASE if request.node.get_closest_marker("release") else PROGRAM)
    yield farm
    for process in farm.started:
        process.kill()
        process.communicate()


@pytest.fixture
def stand(farm):
    stand = Stand(farm)
    yield stand
    stand.close()


def image(*name):
    built = subprocess.check_output([ROOT / "tests/images/build", *name], text=True)
    return Path(built.strip())


def lab_kernel():
    """The reference kernel that has disks and LKDTM."""
    built = subprocess.check_output([ROOT / "guests/build", "aarch64"], text=True)
    return Path(built.strip()) / "Image"


@pytest.fixture(scope="session")
def lab():
    return lab_kernel()


@pytest.fixture(scope="session")
def busybox():
    return image("busybox")


@pytest.fixture(scope="session")
def uboot_disk():
    return image("uboot") / "disk.img"


@pytest.fixture(scope="session")
def systemd():
    return image("systemd")


@pytest.fixture(scope="session")
def firmware():
    return image("firmware") / "firmware.elf"


@pytest.fixture(scope="session")
def installer():
    def folder(arch):
        if arch == "arm64":
            # The host's own, which the shipped profiles boot too.
            return next(Path("/usr/lib/debian-installer/images").glob("*/arm64/text/*/arm64"))
        top = image("installer", arch)
        return top / ("malta" if arch == "mipsel" else f"text/debian-installer/{arch}")
    return folder


@pytest.fixture
def racy(farm):
    """Writes a profile, on the guest clock, of the init with a race."""
    def write(arch, initrd="initrd.cpio"):
        kernel = Path(farm.one("guest", "path", arch)["kernel"])
        return farm.write("race.toml",
                          table("[target]", arch=arch, kernel=kernel, memory="128M", clock="guest",
                                initrd=image("race", arch) / initrd,
                                symbols=kernel.parent / "System.map")
                          + stage("init", "race: started") + stage("ready", "race: ready", "1s"))
    return write


@pytest.fixture
def dice(farm):
    """Writes a profile of the init that prints a random number before its checkpoint and after."""
    def write(arch):
        return farm.write("dice.toml",
                          table("[target]", arch=arch, reference=True, memory="128M",
                                initrd=image("dice", arch) / "initrd.cpio", checkpoint="before")
                          + stage("before", "dice: before") + stage("after", r"dice: after \w+$"))
    return write


@pytest.fixture
def gateway(farm, lab, busybox):
    """Writes a profile that logs in to the BusyBox root, and then runs `commands` as checks."""
    def write(commands=None, more="", **target):
        target = {"arch": "aarch64", "kernel": lab, "initrd": busybox / "rootfs.cpio.gz", **target}
        return farm.write("gateway.toml",
                          table("[target]", **target)
                          + stage("kernel", r"Linux version \d")
                          + stage("init", "rcS: done")
                          + stage("login", "gateway login: ", send="root\n")
                          + stage("shell", "# $")
                          + (table("[checks.commands]", **commands) if commands else "") + more)
    return write
