"""Images as users bring them."""

import hashlib
import os
import shutil
import subprocess

import pytest

from harness import failure_of, stage, table

SMOKE = {"proc": "test -r /proc/version", "release": "cat /etc/gateway-release"}
LKDTM = "mount -t debugfs none /mnt; echo {} >/mnt/provoke-crash/DIRECT"


def init_then_run(farm, *words):
    drafted = farm.one("init", "-o", "drafted.toml", "-n", 1, *words)
    assert not drafted["guessed"]
    assert farm.one("run", "drafted.toml", "-n", 1, code=3)["passed"] == 1
    return drafted


def test_init_then_run_on_busybox(farm, lab, busybox):
    words = "--kernel", lab, "--disk", busybox / "rootfs.ext2"
    drafted = init_then_run(farm, *words)
    assert (drafted["arch"], drafted["stages"]) == ("aarch64", ["kernel", "init", "login", "ready"])
    assert "never overwrites" in farm.refusal("init", "-o", "drafted.toml", *words)


def test_inits_draft_is_blind_to_no_standard_fault(farm, lab, busybox):
    environment = {**os.environ, "WORD": "secret"}
    words = "init", "-n", 1, "--kernel", lab, "--initrd", busybox / "rootfs.cpio.gz"
    words += "--user", "admin", "--password-env", "WORD"
    assert farm.one(*words, env=environment)["checks"] >= 3
    assert "secret" not in (farm.folder / "bootfarm.toml").read_text()
    farm("sensitivity", "bootfarm.toml", "-n", 1, "--set", "console.grace=0s", env=environment)
    refusal = farm.refusal(*words, "-o", "other.toml", code=1, env={**environment, "WORD": "wrong"})
    assert "Login incorrect" in refusal and "wrong" not in (farm.folder / "other.log").read_text()


def test_init_keeps_the_console_of_an_image_that_fails_and_shows_the_cause(farm, lab, busybox):
    refusal = farm.refusal("init", "--kernel", lab, "--disk", busybox / "rootfs.ext2",
                           "--append", "root=/dev/vdb", code=1)
    assert 'Cannot open root device "/dev/vdb"' in refusal and "bootfarm.log" in refusal
    assert farm.one("check", "bootfarm.log", code=1)["class"] == "panic"
    assert not (farm.folder / "bootfarm.toml").exists()


def test_init_then_run_on_debians_stock_kernel(farm, installer, busybox):
    init_then_run(farm, "--kernel", installer("arm64") / "linux",
                  "--initrd", busybox / "rootfs.cpio.gz")


def test_init_from_a_qemu_line(farm, lab, busybox):
    init_then_run(farm, "--", "qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a53",
                  "-nographic", "-kernel", lab, "-append", "rootwait root=/dev/vda console=ttyAMA0",
                  "-netdev", "user,id=eth0", "-device", "virtio-net-device,netdev=eth0",
                  "-drive", f"file={busybox}/rootfs.ext2,if=none,format=raw,id=hd0",
                  "-device", "virtio-blk-device,drive=hd0")


def test_init_from_a_qemuboot_conf(farm, lab, busybox):
    conf = farm.write("deploy/image.qemuboot.conf", """[config_bsp]
image_link_name = image
kernel_imagetype = Image
qb_cpu = -cpu cortex-a57
qb_default_fstype = ext2
qb_machine = -machine virt
qb_mem = -m 256
qb_rootfs_opt = -drive id=disk0,file=@ROOTFS@,if=none,format=raw -device virtio-blk-pci,drive=disk0
qb_system_name = qemu-system-aarch64
""")
    (conf.parent / "Image").symlink_to(lab)
    (conf.parent / "image.ext2").symlink_to(busybox / "rootfs.ext2")
    init_then_run(farm, conf)


def test_u_boot_is_a_stage_of_a_disk_with_no_separate_kernel(farm, uboot_disk):
    drafted = init_then_run(farm, "--arch", "aarch64", "--disk", uboot_disk,
                            "--bios", "/usr/lib/u-boot/qemu_arm64/u-boot.bin")
    assert drafted["stages"] == ["u-boot", "handover", "kernel", "init", "login", "ready"]


@pytest.mark.slow
def test_debians_installers_reach_their_first_question(farm, installer):
    profiles = [
        farm.write(f"{arch}.toml",
                   table("[target]", arch=arch, memory="512M", kernel=installer(arch) / kernel,
                         initrd=installer(arch) / "initrd.gz")
                   + stage("kernel", "Linux version") + stage("init", "Run /init")
                   + stage("ready", "Select a language", "5m"))
        for arch, kernel in (("arm64", "linux"), ("armhf", "vmlinuz"))]
    assert [report["passed"] for report in farm.all("run", *profiles, "-n", 1)] == [1, 1]


@pytest.mark.slow
def test_a_systemd_root_passes_and_is_rejected_by_a_broken_units_name(farm, systemd):
    shutil.copy(systemd / "rootfs.ext4", farm.folder)
    # Linux turns page-table isolation on for the default CPU, which makes this boot much slower.
    farm.write("debian.toml",
               table("[target]", arch="x86_64", cpu="qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt",
                     kernel=systemd / "vmlinuz", initrd=systemd / "initrd.img", memory="1G",
                     disk="rootfs.ext4", append="root=/dev/vda rw")
               + stage("login", "debian login: ", "600s", send="root\n") + stage("shell", "# $")
               + table("[checks.commands]", idle="systemctl is-system-running --wait; true")
               + table("[[known]]", signature="unit failed: gateway.service", ticket="1", rate=1))
    # Such a daemon counts as started, so its crash has no status line.
    farm.write("unit", "[Service]\nExecStart=/bin/sh -c 'kill -SEGV $$$$'\n")
    subprocess.run(["/usr/sbin/debugfs", "-w", "-f", "-", "rootfs.ext4"], cwd=farm.folder,
                   check=True, capture_output=True, text=True, input="""cd /etc/systemd/system
write unit gateway.service
symlink multi-user.target.wants/gateway.service ../gateway.service
""")
    # One boot shows both: nothing else in it is an alarm, and the unit is one unless it is known.
    assert farm.one("run", "debian.toml", "-n", 1, "-o", "c")["passed"] == 1
    report = farm.one("check", "-p", "debian.toml", "--set", "known=[]", "c", code=1)
    assert failure_of(report) == ("forbidden_message", "unit failed: gateway.service")
    # With a command line that is the user's own, systemd has to be asked.
    report = farm.one("run", "debian.toml", "-n", 1, "--set", "known=[]", "--set",
                      "target.append=root=/dev/vda rw quiet systemd.journald.forward_to_console=0",
                      code=1)
    assert failure_of(report) == ("forbidden_message", "unit failed: gateway.service")


def test_shell_checks_run_after_a_login(farm, gateway):
    assert farm.one("run", gateway(SMOKE), "-n", 4)["passed"] == 4
    report = farm.one("run", gateway({**SMOKE, "data": "test -d /data"}), "-n", 1, code=1)
    assert failure_of(report) == ("check_failed", "check 'data' failed with status 1")


def test_an_echo_is_never_taken_for_a_result(farm, gateway):
    profile = gateway(more=stage("answer", "ALL GOOD", "1s") + table("[console]", grace="0s"))

    def typing(command, code):
        return farm.one("run", profile, "-n", 1, "--set", f'stage.shell.send="{command}\\n"',
                        code=code)

    assert typing("echo ALL GOOD", 0)["passed"] == 1
    assert failure_of(typing("false && echo ALL GOOD", 1))[0] == "timeout"


@pytest.mark.parametrize("dropped", [2, 4])
def test_typing_survives_a_guest_that_drops_early_characters(farm, dropped):
    farm.write("guest.py", f"""
import os
os.write(1, b"login: ")
os.read(0, {dropped})
line = b""
while key := os.read(0, 1):
    os.write(1, key)
    line = b"" if key == b"\\x15" else line + key
    if line.endswith(b"\\n"):
        answers = dict([(b"root\\n", b"welcome\\n"), (b"\\n", b"login: ")])
        os.write(1, answers.get(line, b"denied\\n"))
        line = b""
""")
    profile = farm.write("lossy.toml", table("[target]", command=["python3", "guest.py"])
                         + stage("login", "login: ", send="root\n") + stage("in", "welcome", "20s")
                         + table("[console]", forbid=["denied"]))
    assert farm.one("run", profile, "-n", 1)["passed"] == 1


def test_disks_of_every_kind_are_shared_and_never_written(farm, gateway, busybox):
    raw = busybox / "rootfs.ext2"
    subprocess.run(["qemu-img", "convert", "-O", "qcow2", raw, farm.folder / "root,a.qcow2"],
                   check=True)
    disks = [farm.folder / name for name in ("root,a.qcow2", "sd.img", "flash.img", "extra.img")]
    for disk in disks[1:]:
        shutil.copy(raw, disk)
        os.truncate(disk, 64 << 20)

    def hashes():
        return [hashlib.sha256(disk.read_bytes()).digest() for disk in disks]

    before = hashes()
    write = "mount -t ext2 /dev/{} /mnt && test ! -e /mnt/x && echo >/mnt/x && busybox umount /mnt"
    profile = gateway(
        {"root": "test ! -e /x && echo >/x && busybox sync", "sd": write.format("mmcblk0"),
         "extra": write.format("vdb"),
         # The first byte of ext2's magic, behind the first bank's 64 MiB.
         "flash": f"dd if=/dev/mtdblock0 bs=8 skip={((64 << 20) + 1080) // 8} count=1 | grep ^S"},
        initrd="", append="root=/dev/vda rw rootwait",
        disk=[disks[0], {"file": disks[1], "interface": "sd"},
              {"file": disks[2], "interface": "flash"}],
        args=["-drive", "file=extra.img,format=raw,if=virtio"])
    assert farm.one("run", profile, "-n", 3, "-j", 2, "-o", "c")["passed"] == 3
    assert hashes() == before
    manifest = (farm.folder / "c/manifest.json").read_text()
    assert all(digest.hex() in manifest for digest in before)


def test_a_guest_has_a_network_only_if_asked_and_then_an_isolated_one(farm, gateway):
    present = {"nic": "grep -q 0x020000 /sys/bus/pci/devices/*/class"}
    farm("run", gateway(present), "-n", 1, code=1)
    profile = gateway(present, network=True)
    farm("run", profile, "-n", 1)
    assert "restrict=on" in farm("run", profile, "--dry-run").stdout


def test_real_kunit_output_counts(farm, gateway):
    profile = gateway(more=table("[checks]", require=["example_simple_test"]),
                      append="kunit.enable=1")
    farm("run", profile, "-n", 1)
    report = farm.one("run", profile, "-n", 1, "--set", "checks.require=example_skip_test", code=1)
    assert failure_of(report)[1] == "required check 'example_skip_test' did not pass"


@pytest.mark.parametrize("command, failure_class, signature", [
    (LKDTM.format("PANIC"), "panic", "dumptest"),
    (LKDTM.format("BUG"), "forbidden_message", "kernel BUG at bugs.c in lkdtm_BUG"),
    (LKDTM.format("EXCEPTION"), "forbidden_message", "NULL pointer dereference in lkdtm_EXCEPTION"),
    (LKDTM.format("WARNING"), "forbidden_message", "WARNING at bugs.c in lkdtm_WARNING"),
    ("echo 1 >/proc/sys/kernel/watchdog_thresh;" + LKDTM.format("SOFTLOCKUP"),
     "forbidden_message", "soft lockup in lkdtm_SOFTLOCKUP"),
    ("echo 1 >/proc/sys/kernel/hung_task_timeout_secs;" + LKDTM.format("HUNG_TASK"),
     "forbidden_message", "hung task in lkdtm_HUNG_TASK"),
    ("dd if=/dev/zero of=/dev/null bs=200M", "forbidden_message", "out of memory, killed dd"),
    ("busybox reboot -f", "reboot", "the machine reset"),
])
def test_the_kernels_own_reports_are_signed(farm, gateway, command, failure_class, signature):
    profile = gateway({"provoke": command}, table("[console]", fail_on=["warning", "oom"]),
                      memory="128M", append="sysctl.vm.overcommit_memory=1")
    assert failure_of(farm.one("run", profile, "-n", 2, code=1)) == (failure_class, signature)


def test_a_real_rcu_stall_is_signed(farm, gateway):
    # It takes a grace period that is under way, which the other CPU's forks see to.
    profile = gateway({"provoke": "while /bin/true; do :; done & " + LKDTM.format("SOFTLOCKUP")},
                      smp=2, append="nosoftlockup")
    assert failure_of(farm.one("run", profile, "-n", 1, code=1))[1].startswith("RCU stall in ")


def test_a_hang_is_signed_by_its_blocked_stack(farm, gateway):
    profile = gateway({"hang": LKDTM.format("HUNG_TASK")})
    report = farm.one("run", profile, "-n", 1, "--set", "checks.deadline=2s", code=1)
    assert failure_of(report) == ("timeout", "no check 'hang'; blocked in lkdtm_HUNG_TASK")


@pytest.mark.skipif(not os.access("/dev/kvm", os.R_OK | os.W_OK), reason="the host has no KVM")
def test_kvm_is_used_where_the_profile_asks(farm):
    # A boot sector that prints the first four letters of the hypervisor's CPUID signature.
    code = bytes.fromhex("66b800000040" "0fa2" "6689d8" "baf803" + "ee66c1e808" * 4 + "f4ebfd")
    (farm.folder / "disk").write_bytes(code.ljust(510, b"\0") + b"\x55\xaa" + bytes(1 << 20))
    for kvm, name in (True, "KVMK"), (False, "TCGT"):
        target = table("[target]", arch="x86_64", kvm=kvm, machine="pc",
                       disk={"file": "disk", "interface": "ide"})
        farm("run", farm.write("sector.toml", target + stage("ready", name)), "-n", 1)


def test_a_star_in_a_path_takes_the_one_file_that_fits(farm):
    farm.write("a[1]*/boot/vmlinuz-6.1", "kernel")
    farm.write("a1b/boot/vmlinuz-5.4", "of another folder")
    profile = farm.write("a[1]*/p.toml", table("[target]", arch="aarch64", kernel="*/vmlinuz-*")
                         + stage("ready", "READY"))
    assert "boot/vmlinuz-6.1" in farm("run", profile, "--dry-run").stdout
    assert "does not exist" in farm.refusal("run", profile, "--set", "target.kernel=boot/Image*")
    farm.write("a[1]*/boot/vmlinuz-6.12", "another")
    assert "2 files fit */vmlinuz-*" in farm.refusal("run", profile)
