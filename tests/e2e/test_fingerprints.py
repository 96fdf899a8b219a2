"""A fingerprint changes with the image, wherever that is named and whatever holds its sectors."""

import subprocess

import pytest

from harness import stage, table


@pytest.mark.parametrize("word", ["--firmware=app.hex", "flash:w:app.hex:i", "file=app.hex,raw"])
def test_a_file_inside_a_commands_word_is_an_input(farm, word):
    profile = farm.write("p.toml", table("[target]", command=["sh", "-c", "echo READY", word])
                         + stage("ready", "READY"))
    for build in "old", "new":
        farm.write("app.hex", build)
        farm("run", profile, "-n", 1, "-o", build)
    assert "fingerprints differ, in command 4" in farm.refusal("report", "old", "new")


@pytest.mark.parametrize("options, holder", [
    (["qcow2", "-o", "data_file=sectors"], "sectors"),
    (["vmdk", "-o", "subformat=monolithicFlat"], "root-flat"),
    (["vmdk"], "root"), (["vdi"], "root")], ids=["data file", "flat vmdk", "vmdk", "vdi"])
def test_a_disk_boots_in_its_own_format_and_its_sectors_are_hashed(farm, gateway, busybox, options,
                                                                   holder):
    subprocess.run(["qemu-img", "convert", "-O", *options, busybox / "rootfs.ext2", "root"],
                   cwd=farm.folder, check=True)
    profile = gateway(initrd="", disk="root", append="root=/dev/vda")
    assert farm.one("run", profile, "-n", 1, "-o", "c")["passed"] == 1
    sectors = farm.folder / holder
    sectors.write_bytes(sectors.read_bytes().replace(b"rcS: done", b"rcS: DONE"))
    assert "fingerprint has changed, in disk" in farm.refusal("replay", "c", 1)
