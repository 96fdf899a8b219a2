"""Real systems, made to crash."""

import subprocess

import pytest

from harness import failure_of, stage, table

U_BOOT = {"aarch64": "qemu_arm64", "armv7": "qemu_arm"}


@pytest.fixture
def u_boot(farm):
    """Writes a profile that stops U-Boot's countdown, and types `line` at its prompt."""
    def write(arch, line, answer):
        return farm.write("u-boot.toml",
                          table("[target]", arch=arch,
                                bios=f"/usr/lib/u-boot/{U_BOOT[arch]}/u-boot.bin")
                          + stage("banner", r"U-Boot 20\d\d", send="x", repeat="50ms")
                          + stage("prompt", "=> ", send=line + "\n")
                          + stage("answer", answer, "30s"))
    return write


def test_u_boot_takes_a_long_line_and_may_print_its_version(farm, u_boot):
    words = " ".join(f"word{number}" for number in range(14))
    profile = u_boot("aarch64", f"version; setenv a {words}; echo got ${{a}}.", f"got {words}\\.")
    assert farm.one("run", profile, "-n", 2)["passed"] == 2


@pytest.mark.parametrize("arch, address, signature", [
    ("aarch64", "ffff000000000000", '"Synchronous Abort" handler, esr 0x96000004'),
    ("armv7", "9100000", "data abort")])
def test_an_abort_in_u_boot_is_named(farm, u_boot, arch, address, signature):
    report = farm.one("run", u_boot(arch, f"md {address} 1", "never"), "-n", 1, code=1)
    assert failure_of(report) == ("panic", signature)


def test_an_oops_on_mips_is_named(farm, installer):
    (kernel,) = installer("mipsel").glob("vmlinuz-*")

    def boot(append, code):
        qemu = "qemu-system-mipsel -M malta -m 256 -nographic -vga none -nic none".split()
        command = [*qemu, "-kernel", kernel, "-initrd", kernel.parent / "initrd.gz",
                   "-append", f"console=ttyS0 {append}"]
        profile = table("[target]", command=command) + stage("init", "Run /init")
        return farm.one("run", farm.write("mips.toml", profile), "-n", 1, code=code)

    boot("", 0)
    # Without this call, the first user of the block layer meets a null pointer.
    assert failure_of(boot("initcall_blacklist=init_bio", 1)) == (
        "forbidden_message", "bad kernel paging request in mempool_init_node")


@pytest.fixture
def data_disk(farm):
    def make(*changes):
        subprocess.run(["/usr/sbin/mke2fs", "-qt", "ext4", "-d", "data", "data.img", "8M"],
                       cwd=farm.folder, check=True, capture_output=True)
        for change in changes:
            subprocess.run(["/usr/sbin/debugfs", "-wR", change, "data.img"], cwd=farm.folder,
                           check=True, capture_output=True)
        return "data.img"
    return make


def test_a_damaged_ext4_is_named_though_its_check_passes(farm, gateway, data_disk):
    farm.write("data/settings", "x")
    profile = gateway({"data": "mount -o errors=remount-ro /dev/vda /mnt; cat /mnt/settings; true"},
                      disk=data_disk("clri settings"))
    assert failure_of(farm.one("run", profile, "-n", 1, code=1)) == (
        "forbidden_message", "EXT4-fs error on vda in ext4_lookup")


@pytest.mark.parametrize("start, setting, signature", [
    # Only the kernel can tell of a daemon, whose parent has gone.
    ("(/mnt/gwd &); sleep 1", "target.append=", "gwd: fatal signal 11"),
    ("/mnt/gwd; true", "console.services=false", "Segmentation fault"),
    ("/mnt/gwd; true", "target.append=sysctl.debug.exception-trace=1",
     "gwd: unhandled exception gwd")])
def test_a_program_that_crashes_is_named(farm, gateway, data_disk, start, setting, signature):
    source = farm.write("data/gwd.c", "void _start(void) { *(volatile int*)0 = 1; }")
    subprocess.run(["aarch64-linux-gnu-gcc", "-static", "-nostdlib", "-o", source.with_suffix(""),
                    source], check=True)
    profile = gateway({"daemon": f"mount /dev/vda /mnt; {start}"}, disk=data_disk())
    report = farm.one("run", profile, "-n", 1, "--set", setting, code=1)
    assert failure_of(report) == ("forbidden_message", signature)
