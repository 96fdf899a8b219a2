"""Other architectures, and QEMU lines and Yocto files as their projects write them."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from conftest import image
from harness import slow, stage, table
from test_images import init_then_run


def drafted_target(farm):
    return tomllib.loads(next(farm.folder.glob("*.toml")).read_text())["target"]


@pytest.mark.parametrize("port, arch", [
    ("mipsel", "mipsel"), slow("ppc64el", "ppc64"), slow("i386", "i386")])
def test_debians_kernels_are_known_by_their_files(farm, installer, port, arch):
    folder = installer(port)
    (kernel,) = folder.glob("*linu[xz]") if arch != "mipsel" else folder.glob("vmlinuz*")
    init_then_run(farm, "--kernel", kernel, "--initrd", folder / "initrd.gz",
                  "--append", "rdinit=/bin/sh")
    assert drafted_target(farm)["arch"] == arch


def test_an_architecture_without_defaults_needs_only_its_machine(farm):
    profile = farm.write("x.toml", table("[target]", arch="rx", kernel=farm.write("k", "x"))
                         + stage("ready", "never", "1s"))
    assert "no default machine" in farm.refusal("run", profile)
    line = farm("run", profile, "--set", "target.machine=gdbsim-r5f562n7", "--dry-run").stdout
    assert "qemu-system-rx " in line and "gdbsim" in line


def test_powernv_keeps_its_pci_bridges(farm):
    disk = farm.write("root.img", "\0" * 4096)
    args = ["-drive", f"file={disk},if=none,id=d,format=raw",
            "-device", "nvme,bus=pcie.3,addr=0x0,drive=d,serial=1"]
    profile = farm.write("x.toml", table("[target]", arch="ppc64", machine="powernv9", args=args,
                                         memory="default") + stage("firmware", "OPAL .* starting"))
    assert farm.one("run", profile, "-n", 1, "--set", "console.settle=0s")["passed"] == 1


def test_a_device_trees_command_line_and_a_machines_memory_are_kept(farm, lab, busybox):
    machine = ["-machine", "gic-version=3", "-M", "virt", "-cpu", "cortex-a53"]
    subprocess.run(["qemu-system-aarch64", *machine, "-machine", "dumpdtb=board.dtb", "-display",
                    "none", "-nodefaults"], cwd=farm.folder, check=True)
    subprocess.run(["fdtput", "-ts", "board.dtb", "/chosen", "bootargs", "from=the.tree"],
                   cwd=farm.folder, check=True)
    init_then_run(farm, "--", "qemu-system-aarch64", *machine, "-dtb", "board.dtb", "-kernel", lab,
                  "-initrd", busybox / "rootfs.cpio.gz", "-nographic")
    profile = next(farm.folder.glob("*.toml"))
    line = farm("run", profile, "--dry-run").stdout
    assert "virt,gic-version=3" in line and " -m " not in line
    farm("run", profile, "-n", 1, "-o", "tree", code=(0, 3))
    assert re.search("Kernel command line: .*from=the.tree", farm("log", "tree", 1).stdout)


def test_a_multiplexed_terminal_and_a_writable_blockdev(farm, lab, busybox):
    disk = Path(shutil.copy(busybox / "rootfs.ext2", farm.folder))
    init_then_run(
        farm, "--", "qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a53", "-nographic",
        "-net", "none", "-pidfile", "qemu.pid", "-chardev", "stdio,id=con,mux=on", "-serial",
        "chardev:con", "-mon", "chardev=con,mode=readline", "-kernel", lab,
        "-append", "root=/dev/vda rw", "-blockdev", f"driver=file,node-name=file,filename={disk}",
        "-blockdev", "driver=raw,node-name=root,file=file", "-device", "virtio-blk-pci,drive=root")
    assert disk.read_bytes() == (busybox / "rootfs.ext2").read_bytes()


@pytest.mark.parametrize("clock", ["host", "guest"])
@pytest.mark.parametrize("flags", [["-semihosting"], ["-semihosting-config", "enable=on"]])
def test_semihosting_is_a_console_and_sleep_takes_its_time(farm, clock, flags):
    profile = farm.write("fw.toml", table("[target]", arch="cortex-m", machine="mps2-an385",
                                          kernel=image("semihosting") / "firmware.elf",
                                          args=flags, clock=clock)
                         + stage("start", "firmware: started") + stage("ready", "firmware: ready"))
    report = farm.one("run", profile, "-n", 1)
    assert report["passed"] == 1
    if clock == "guest":
        assert report["stages"][1]["duration_s"]["mean"] == pytest.approx(1, abs=0.02)


def yocto(farm, lab, **keys):
    keys = {"machine": "qemuarm64", "image_link_name": "image", "kernel_imagetype": "Image",
            "qb_cpu": "-cpu cortex-a57", "qb_machine": "-machine virt", "qb_rootfs_opt":
            "-drive id=disk0,file=@ROOTFS@,if=none,format=raw -device virtio-blk-pci,drive=disk0",
            **keys}
    conf = farm.write("deploy/image.qemuboot.conf",
                      "[config_bsp]\n" + "".join(f"{key} = {keys[key]}\n" for key in keys))
    (conf.parent / "Image").symlink_to(lab)
    return conf


def test_yoctos_packed_root_stays_read_only_and_needs_no_system_name(farm, lab, busybox):
    conf = yocto(farm, lab, qb_default_fstype="ext4.zst", qb_kernel_root="/dev/vda ro")
    subprocess.run(["zstd", "-q", busybox / "rootfs.ext2", "-o", conf.parent / "image.ext4.zst"])
    init_then_run(farm, conf)
    assert drafted_target(farm)["append"].split() == ["root=/dev/vda", "ro"]


def test_yoctos_wic_image_boots_itself_from_its_kind_of_drive(farm, lab, uboot_disk):
    conf = yocto(farm, lab, qb_default_fstype="wic.qcow2", qb_drive_type="/dev/vd",
                 qb_default_bios="/usr/lib/u-boot/qemu_arm64/u-boot.bin")
    subprocess.run(["qemu-img", "convert", "-O", "qcow2", uboot_disk,
                    conf.parent / "image.wic.qcow2"], check=True)
    assert "u-boot" in init_then_run(farm, conf)["stages"]


@pytest.mark.parametrize("packer", ["zstd", "xz"])
def test_a_packed_kernel_boots(farm, lab, busybox, packer):
    (farm.folder / "packed").write_bytes(subprocess.check_output([packer, "-1c", lab]))
    init_then_run(farm, "--kernel", "packed", "--initrd", busybox / "rootfs.cpio.gz")


def test_a_fit_image_is_named(farm, lab):
    subprocess.run(["mkimage", "-f", "auto", "-A", "arm64", "-C", "none", "-a", "0", "-d", lab,
                    farm.folder / "fit"], check=True)
    for flags in [], ["--arch", "aarch64"]:
        assert "is a FIT image" in farm.refusal("init", "--kernel", "fit", *flags)
