"""Power cuts on a real kernel and real file systems."""

import hashlib
import json
import signal
import subprocess

import pytest

from harness import run_stage, stage, table, toml, wait_until

SYNC = "busybox sync"
WRITE_NEW = "echo new | dd of=/mnt/config.tmp conv=fsync"
RENAME = "busybox mv /mnt/config.tmp /mnt/config"
IS_WHOLE = "grep -qx -e old -e new /mnt/config"


@pytest.fixture
def device(farm, gateway):
    """Writes a profile that mounts a disk with the file `config`, and then runs `save`."""
    def write(save, verify=None, promise=None, system="ext4", **target):
        disk = farm.folder / "data.img"
        farm.write("files/config", "old\n")
        disk.write_bytes(bytes(9 << 20))
        partition = ["sfdisk", "-q", disk]
        make = {"ext4": [["mke2fs", "-q", "-t", "ext4", "-L", "data", "-d", "files", "-E",
                          "offset=1048576,lazy_itable_init=0", disk, "8M"]],
                "vfat": [["mkfs.fat", "--offset", "2048", disk],
                         ["mcopy", "-i", f"{disk}@@1M", "files/config", "::"]], "": []}[system]
        for command in [partition, *make] if system else []:
            subprocess.run(command, cwd=farm.folder, input=b"start=2048", check=True,
                           stdout=subprocess.DEVNULL, env={"PATH": "/usr/sbin:/usr/bin"})
        mount = f"mount -t {system} /dev/vda1 /mnt" if system else "true"
        return gateway(disk=target.pop("disk", "data.img"), **target, more=(
            run_stage("mount", mount) + run_stage("save", save)
            + table("[powercut]", **{"from": "save"}, verify={"config": verify or "true"})
            + (table("[[powercut.durable]]", after="saved", check=promise) if promise else "")))
    return write


def survives(farm, profile):
    report = farm.one("powercut", profile, "-n", 1000, "-j", 3)
    assert (report["decision"], report["failed"], report["exhaustive"]) == ("accept", 0, True)
    assert report["tested"] == report["states"] > 2
    return report


def broken(farm, profile, *flags):
    report = farm.one("powercut", profile, "-j", 3, "--seed", 1, "-o", "out", *flags, code=1)
    print(farm("report", "out", code=1).stdout)
    assert 0 < report["failed"] < report["tested"]
    return report["failures"][0]


def test_a_file_that_is_truncated_and_then_written_is_found(farm, device):
    profile = device(f": >/mnt/config; {SYNC} /mnt/config; echo new >/mnt/config; {SYNC}", IS_WHOLE)
    before = hashlib.sha256((farm.folder / "data.img").read_bytes()).digest()
    failure = broken(farm, profile, "-n", 20, "--keep-disk")
    assert failure["class"] == "check_failed" and "/config" in failure["files"]
    assert failure["lost_writes"] == [] and failure["torn_at"] is None and failure["smallest"]
    assert [(write["fate"], write["partition"], write["owners"])
            for write in failure["writes"]] == [
        (fate, "partition 1 (data, ext4)", ["ext4 journal"]) for fate in ("last", "mends")]
    assert hashlib.sha256((farm.folder / "data.img").read_bytes()).digest() == before

    (kept,) = failure["disks"]
    image = f"{farm.folder / kept}?offset=1048576"
    # It replays the journal, and then forgets the offset and exits with an error.
    subprocess.run(["/usr/sbin/e2fsck", "-y", "-E", "journal_only", image])
    assert subprocess.check_output(["/usr/sbin/debugfs", "-R", "cat config", image]) == b""
    farm("export", "out", "-o", "cuts.tar")
    subprocess.run("rm -r out; tar -xf cuts.tar; mv cuts out", shell=True, cwd=farm.folder)
    assert farm.one(*failure["replay"][1:], code=(0, 1, 3))["verdict"] == "fail"
    assert "cuts that failed" in farm("report", "out", "--format", "html", code=1).stdout


def test_a_rename_without_a_sync_of_its_folder_breaks_its_promise(farm, device):
    profile = device(f"{WRITE_NEW}; {RENAME}; echo saved; sleep 1; {SYNC}", IS_WHOLE,
                     "grep -qx new /mnt/config")
    failure = broken(farm, profile, "-n", 10)
    assert "durable 1" in failure["signature"] and "/config" in failure["files"]
    assert failure["console_line"] == "saved"


def test_a_file_that_is_replaced_with_care_survives_every_state(farm, device):
    survives(farm, device(f"{WRITE_NEW}; {RENAME}; {SYNC} /mnt; echo saved", IS_WHOLE,
                          "grep -qx new /mnt/config"))


@pytest.mark.slow
def test_a_superblock_is_torn_only_if_the_profile_asks(farm, device):
    profile = device(f"echo new >/mnt/other; {SYNC}")
    failure = broken(farm, profile, "-n", 1000, "--set", "powercut.tear_superblocks=true")
    assert failure["torn_at"] == 512 and "ext4 superblock" in failure["files"]
    survives(farm, profile)


def test_files_on_fat_are_named(farm, device):
    save = f": >/mnt/config; {SYNC}; echo new >/mnt/config; {SYNC}"
    failure = broken(farm, device(save, IS_WHOLE, system="vfat"), "-n", 8)
    assert "/config" in failure["files"] and "vfat" in failure["writes"][0]["partition"]


def raw_write(word, block, flags="", disk="vda"):
    return f"echo {word} | dd of=/dev/{disk} bs=4096 seek={block} conv=sync{flags} oflag=direct"


def test_two_raw_writes_need_a_flush_between_them(farm, device):
    def profile(flags):
        return device(f"{raw_write('data', 8, flags)}; {raw_write('flag', 0, ',fsync')}",
                      "! dd if=/dev/vda count=1 | grep -q flag || dd if=/dev/vda skip=64 count=1"
                      " | grep -q data", system="")
    failure = broken(farm, profile(""))
    assert (failure["after_write"], failure["lost_writes"]) == (2, [1])
    assert [(write["fate"], write["disk"], write["offset"]) for write in failure["writes"]] == [
        ("lost", "data.img", 32768), ("last", "data.img", 0)]
    report = survives(farm, profile(",fsync"))
    assert (report["writes"], report["states"]) == (2, 3)


@pytest.mark.parametrize("start", ["shell", "sync", "kernel"])
def test_a_recovery_logs_in_and_never_repeats_the_update(farm, gateway, start):
    update = f"{raw_write('data', 8)}; {raw_write('flag', 0)}\n"
    verify = "! dd if=/dev/vda count=1 | grep -q flag || grep -q data /dev/vda"
    profile = gateway(disk=farm.write("data.img", "\0" * 65536), more=(
        run_stage("sync", "dd if=/dev/null of=/dev/vda conv=fsync")
        + table("[powercut]", **{"from": start}, verify={"order": verify})))
    report = farm.one("powercut", profile, "--set", f"stage.shell.send={toml(update)}", code=1)
    assert (report["tested"], report["failed"]) == (4, 1)


def test_a_secret_that_the_guest_stores_is_not_in_the_recording(farm, gateway, monkeypatch):
    monkeypatch.setenv("WIFI_KEY", "tulip-garden")
    ask = "read -s -p 'Key? ' key; echo $key >/dev/vda; echo stored$?\n"
    verify = "test $(busybox wc -l </dev/vda) = 0 || grep -q 'tulip.garden' /dev/vda"
    profile = gateway(disk=farm.write("data.img", "\0" * 4096), more=(
        stage("key", r"Key\? $", send_env="WIFI_KEY") + stage("stored", "stored0")
        + table("[powercut]", **{"from": "key"}, verify={"key": verify})))
    flags = ["--set", f"stage.shell.send={toml(ask)}", "-o", "out"]
    assert farm.one("powercut", profile, *flags)["tested"] == 2
    data = (farm.folder / "out/recording/writes.data").read_bytes()
    assert data.startswith(bytes(12) + b"\n")
    assert farm.one("replay", "out", 2, code=(0, 1))["verdict"] == "pass"
    monkeypatch.delenv("WIFI_KEY")
    assert "WIFI_KEY" in farm.refusal("replay", "out", 2)


def test_a_disk_whose_cache_is_off_loses_nothing(farm, device):
    save = ("echo write through >/sys/block/vda/cache_type; "
            f"{raw_write('data', 8)}; {raw_write('flag', 0)}")
    assert survives(farm, device(save, system=""))["states"] == 3


@pytest.fixture
def two_disks(farm, device):
    """A flush of one disk does nothing for the other, which is a qcow2."""
    subprocess.run(["qemu-img", "create", "-qf", "qcow2", farm.folder / "flag.qcow2", "1M"])
    return device(f"{raw_write('data', 0)}; {raw_write('flag', 0, ',fsync', 'vdb')}",
                  "! grep -q flag /dev/vdb || dd if=/dev/vda count=1 | grep -q data", system="",
                  disk=["data.img", "flag.qcow2"])


def test_disks_lose_power_together_and_shards_make_one_result(farm, two_disks):
    assert farm.one("powercut", two_disks, "-n", 1, "-o", "first")["exhaustive"] is False
    for shard in (0, 1):
        farm("powercut", two_disks, "--recording", "first", "--seed", 1, "--shard", f"{shard}/2",
             "-o", f"night/{shard}", code=(0, 1))
    report = farm.one("report", "night", code=1)
    assert (report["tested"], report["failed"], report["exhaustive"]) == (4, 1, True)
    assert [write["disk"] for write in report["failures"][0]["writes"]] == ["data.img",
                                                                            "flag.qcow2"]
    alone = [farm.one("report", f"night/{shard}", code=(1, 3)) for shard in (0, 1)]
    assert sorted(one["decision"] for one in alone) == ["inconclusive", "reject"]

    with open(farm.folder / "first/recording/writes.data", "r+b") as data:
        data.write(b"x")
    assert "writes.data is damaged" in farm.refusal("replay", "first", 1)
    with open(farm.folder / "data.img", "r+b") as disk:
        disk.write(b"x")
    assert "recorded with another disk" in farm.refusal("powercut", two_disks, "--recording",
                                                        "first")


@pytest.mark.parametrize("sign", ["recording/manifest.json", "manifest.json"])
def test_a_killed_study_resumes(farm, two_disks, sign):
    study = farm.start("powercut", two_disks, "-j", 1, "-o", "out")
    wait_until((farm.folder / "out" / sign).exists)
    study.send_signal(signal.SIGKILL)
    study.wait()
    assert farm("report", "out", code=(2, 3)).stdout.count("SURVIVED") == 0
    report = farm.one("resume", "out", code=1)
    assert (report["tested"], report["failures"][0]["lost_writes"]) == (4, [1])
    assert report["failures"][0]["smallest"]


def test_a_failure_that_is_not_shrunk_says_so(farm, two_disks):
    farm("powercut", two_disks, "-o", "out", code=1)
    plan = farm.folder / "out/powercut.json"
    plan.write_text(json.dumps({**json.loads(plan.read_text()), "findings": []}))
    assert "not narrowed down" in farm("resume", "out", "--time-limit", "1ms", code=1).stdout
    assert "not narrowed down" not in farm("resume", "out", code=1).stdout


@pytest.mark.parametrize("save, promise, reason", [
    ("false", None, "failed with no cut at all"), ("true", None, "wrote nothing"),
    (raw_write("data", 0) + "; : saved", "true", "never printed 'saved'")])
def test_a_recording_that_shows_nothing_is_inconclusive(farm, device, save, promise, reason):
    farm("powercut", device(save, promise=promise, system=""), "-o", "out", code=3)
    assert reason in farm.one("report", "out", code=3)["reasons"][0]


def test_what_cannot_be_cut_is_refused(farm, gateway):
    assert "has no [powercut]" in farm.refusal("powercut", gateway())
    cut = table("[powercut]", **{"from": "shell"})
    assert "no writable disk" in farm.refusal("powercut", gateway(more=cut))
    assert "'shel' is unknown; use one of" in farm.refusal(
        "powercut", gateway(more=cut.replace("shell", "shel")))
    subprocess.run(["qemu-img", "create", "-qf", "qcow2", farm.folder / "vast.qcow2", "129G"])
    assert "over 128 GiB" in farm.refusal("powercut", gateway(more=cut, disk="vast.qcow2"))
    assert not (farm.folder / "runs").exists()


def test_the_shipped_example_finds_its_flaw(farm):
    assert farm.one("powercut", "powercut", code=1)["failures"][0]["lost_writes"] == [1]
