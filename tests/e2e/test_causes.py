"""Races that `shake` finds, and the clues that `explain` gives."""

import re
import signal
import subprocess

import pytest

from conftest import image
from harness import failure_of, slow, stage, table, wait_until
from races import RACES, racy_profile


@pytest.mark.parametrize("name", ["mount", *map(slow, list(RACES)[1:])])
def test_a_race_is_found_named_and_repeated(farm, lab, busybox, name):
    profile = racy_profile(farm, lab, busybox, name)
    report = farm.one("shake", profile, "-n", 64 if name == "clean-up" else 16, "--seed", 1, "-o",
                      "out", code=1)
    (finding,) = report["findings"]
    print(farm("report", "out", code=1).stdout)
    (cause,) = finding["cause"]
    assert cause["target"] in (RACES[name][0], "busybox", "mount", "disk") and cause["seconds"] < 1
    assert (finding["repeats"], report["clock"]) == (1, "guest")
    again = farm.one(*finding["reproduce"][1:], code=1)
    assert failure_of(again) == (finding["class"], finding["signature"])

    racy_profile(farm, lab, busybox, name, mended=True)
    assert farm.one(*finding["reproduce"][1:])["faults"][0]["activated"] == 1


def test_a_sound_image_has_no_finding_and_a_stopped_search_resumes(farm, lab, busybox):
    profile = racy_profile(farm, lab, busybox, "mount", mended=True)
    search = farm.start("shake", profile, "-n", 12, "--seed", 2, "-o", "out")
    wait_until((farm.folder / "out/steps/5").exists)
    search.send_signal(signal.SIGKILL)
    search.wait()
    assert farm.one("report", "out", code=3)["reasons"] == ["it is not complete"]
    report = farm.one("resume", "out")
    assert (report["runs"], report["findings"], report["boots"]) == (12, [], 13)
    assert "holds a campaign already" in farm.refusal("shake", profile, "-o", "out")


@pytest.mark.slow
def test_a_guests_own_timeout_is_a_margin(farm, lab, busybox, monkeypatch):
    wait = "[ -e /tmp/up ] || { echo 'timed out waiting for the modem'; false; }"
    monkeypatch.setitem(RACES, "modem", ("modem", ">/tmp/up", "modem & sleep 0.2", "", wait))
    report = farm.one("shake", racy_profile(farm, lab, busybox, "modem"), "-n", 12, "--seed", 1)
    assert report["findings"] == [] and report["margins"][0]["cause"][0]["target"] == "modem"


@pytest.mark.parametrize("clock", ["host", "guest"])
def test_an_injected_delay_moves_the_deadlines(farm, gateway, clock):
    profile = gateway(clock=clock)
    flags = ["-n", 1, "--set", "stage.init.deadline=5s"]
    report = farm.one("run", profile, *flags, "--fault",
                      "program-delay:program=mount,start=2,delay=6s")
    assert report["faults"][0]["activated"] == 1 and report["time_s"]["mean"] > 6
    report = farm.one("run", profile, *flags, "--fault", "program-delay:program=absent,delay=1s")
    assert "did not start" in str(report["faults"][0]["not_activated"])


def test_disks_and_cpus_are_slowed_on_the_guest_clock(farm, gateway, busybox):
    profile = gateway(clock="guest", initrd="", disk=busybox / "rootfs.ext2",
                      append="root=/dev/vda")

    def seconds(*faults):
        return farm.one("run", profile, "-n", 1, "--seed", 1, *faults)["time_s"]["mean"]
    plain = seconds()
    assert seconds("--fault", "disk-delay:delay=100ms") > plain + 1
    assert seconds("--fault", "cpu-speed:factor=0.25") > 2 * plain
    assert seconds("--fault", "cpu-speed:factor=4") < plain
    assert "guest clock" in farm.refusal("run", gateway(), "--fault", "cpu-speed:factor=2")


def test_shake_says_what_it_could_not_do(farm, gateway):
    assert "takes QEMU" in farm.refusal("shake", farm.scripted("echo READY"))
    profile = farm.write("early.toml", table("[target]", arch="rv64", reference=True)
                         + stage("kernel", "Linux version"))
    assert "fails with no change" in farm.one(
        "shake", profile, "--set", "console.forbid=['Linux']", code=3)["reasons"][0]
    assert "no program's start" in farm.one("shake", profile, "-n", 2, code=3)["reasons"][0]


def test_a_virtio_disk_and_a_network_replay_exactly(farm, gateway, busybox):
    work = {"disk": "dd if=/dev/vda of=/dev/null bs=4k count=1000; dd if=/dev/urandom of=/root/x "
                    "bs=4k count=100 conv=fsync",
            "net": "busybox ifconfig eth0 10.0.2.15 up && busybox ping -c 2 10.0.2.2"}
    profile = gateway(work, clock="guest", initrd="", disk=busybox / "rootfs.ext2", network=True,
                      append="root=/dev/vda rw")
    assert farm.one("run", profile, "-n", 2, "-j", 2, "-o", "out")["distinct_executions"] == 2
    assert [farm.one("replay", "out", run)["identical"] for run in (1, 2)] == [True, True]


def test_a_probe_reaches_a_guest_on_its_own_clock(farm, gateway):
    profile = gateway({"web": "busybox ifconfig eth0 10.0.2.15 up; busybox httpd -h /etc"},
                      table("[checks.probes]", get=[
                          "curl", "-fs", "--noproxy", "*",
                          "http://127.0.0.1:$BOOTFARM_PORT_80/gateway-release"]),
                      clock="guest", forward=[80])
    assert farm.one("run", profile, "-n", 1, "-o", "out")["passed"] == 1
    assert "only a new try" in farm("replay", "out", 1, code=(0, 1)).stdout


def test_clues_stand_under_their_failure_in_every_report(farm):
    script = """[ $((BOOTFARM_RUN % 10)) = 0 ] && late=1
    units=$(seq 50 | shuf | sed 's/^/started unit /')
    [ $late ] && printf '%s\\n' 'app: starting' "$units" 'data: mounted' FATAL gone && exit
    printf '%s\\n' 'data: mounted' "$units" 'app: starting' READY"""
    profile = farm.scripted(script, table("[console]", forbid=["FATAL"]))
    clues = farm.one("run", profile, "-n", 80, "-j", 2, "-o", "out", code=1)["clues"]
    assert farm.one("explain", "out")["clues"] == clues
    assert {clue["kind"] for clue in clues} == {"order"}
    assert all({"app: starting", "data: mounted"} & set(clue["lines"]) for clue in clues)
    for kind in "text", "html", "markdown", "junit":
        assert "comes before" in farm("report", "out", "--format", kind, code=1).stdout


def test_a_collected_log_gives_a_clue(farm):
    farm.write("syslog", "#!/bin/sh\necho start\n[ $BOOTFARM_RUN -gt 4 ] || echo 'disk: retry'\n")
    shell = "export PS1='# '; exec socat - EXEC:'sh -i',pty,stderr,setsid,ctty"
    profile = farm.scripted(shell, table("[checks.commands]", up="test $BOOTFARM_RUN -gt 4")
                            + table("[collect]", when="always", commands={"log": "sh syslog"}))
    report = farm.one("run", profile, "-n", 24, "-j", 3, "--set", "stage.ready.marker=# ", code=1)
    assert [(clue["file"], clue["kind"], clue["lines"]) for clue in report["clues"]] == [
        ("log", "present", ["disk: retry"])]


SWITCHING = """#!/bin/sh
mount -t devtmpfs none /dev; mount -t squashfs /dev/vda /mnt
exec busybox switch_root /mnt /sbin/init
"""


@pytest.mark.parametrize("has_initramfs", [False, True])
def test_the_shim_reaches_a_squashfs_root(farm, gateway, lab, busybox, has_initramfs):
    subprocess.run(f"mkdir root; cd root; zcat {busybox}/rootfs.cpio.gz | cpio -i; "
                   "mksquashfs . ../root.squashfs; rm init", shell=True, cwd=farm.folder,
                   check=True)
    farm.write("root/init", SWITCHING).chmod(0o755)
    subprocess.run("find . | cpio -o -H newc >../initrd", shell=True, cwd=farm.folder / "root")
    boot = {"initrd": "initrd"} if has_initramfs else {"initrd": "", "append": "root=/dev/vda"}
    profile = gateway({"release": "cat /etc/gateway-release", "proc": "test -r /proc/version"},
                      disk="root.squashfs", clock="guest", **boot)
    study = farm.one("sensitivity", profile, "-n", 1, "--only", "--fault", "proc-mount-failure",
                     "--fault", "check-failure", "--fault", "program-delay:program=getty,delay=1s")
    assert [(one["activated"], one["classes"]) for one in study["scenarios"][1:]] == [
        (1, {"check_failed": 1}), (1, {"check_failed": 1}), (1, {})]
    if has_initramfs:
        farm("init", "--kernel", lab, "--initrd", "initrd", "--disk", "root.squashfs", "-n", 1,
             "-o", "draft.toml")
        farm("sensitivity", "draft.toml", "-n", 1, "--only", "--fault", "check-failure:path=/tmp")


@pytest.mark.slow
def test_systemd_replays_exactly_and_its_programs_can_be_held(farm, systemd):
    target = table("[target]", arch="x86_64", cpu="qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt",
                   kernel=systemd / "vmlinuz", initrd=systemd / "initrd.img", memory="1G",
                   disk=systemd / "rootfs.ext4", append="root=/dev/vda rw", network=True,
                   clock="guest")
    profile = farm.write("debian.toml", target + stage("login", "debian login: ", "300s"))
    report = farm.one("run", profile, "-n", 1, "-o", "out",
                      "--fault", "program-delay:program=systemd-tmpfiles,delay=20s")
    assert report["faults"][0]["activated"] == 1
    assert farm.one("replay", "out", 1)["identical"]


def test_thumb_code_is_named_from_its_first_byte(farm):
    elf = image("semihosting") / "firmware.elf"
    target = table("[target]", arch="cortex-m", machine="mps2-an385", kernel=elf, symbols=elf,
                   args=["-semihosting"], clock="guest")
    profile = farm.write("fw.toml", target + stage("never", "never printed", "2s"))
    (failure,) = farm.one("run", profile, "-n", 1, code=1)["failures"]
    assert int(re.search(r"start\+(0x\w+)", failure["excerpt"])[1], 16) % 2 == 0
