"""The host's and the stand's faults are never the guest's, and no run leaves anything behind."""

import os
import resource
import shutil
import signal

import pytest

from harness import stage, table, wait_until

POWERS_OFF = "trap 'sleep 0.1; touch off$BOOTFARM_RUN; exit' TERM; touch on"


def test_a_stand_that_fails_for_a_while_is_waited_for(farm):
    script = "echo >>tries; [ $(wc -l <tries) -le 5 ] && exit 75; echo READY"
    report = farm.one("run", farm.scripted(script), "-n", 2)
    assert (report["passed"], report["stand_errors"], report["doubtful"]) == (2, 5, 0)


def test_a_stand_that_owns_up_after_a_failure_takes_it_back(farm):
    script = "mkdir once 2>/dev/null && echo 'BUG: brown-out' && exit 75; echo READY"
    assert farm.one("run", farm.scripted(script), "-n", 1)["stand_errors"] == 1


def test_one_profiles_errors_leave_the_others_running(farm):
    doomed = farm.scripted("kill -9 $$", name="doomed")
    sound = farm.scripted("until [ -e go ]; do sleep 0.05; done; echo READY", name="sound")
    process = farm.start("run", doomed, sound, "-n", 3, "-j", 2, "-o", "c")
    journal = farm.folder / "c/doomed/journal.msgpack"
    wait_until(lambda: journal.exists() and farm.one("report", "c/doomed", code=3)["errors"] >= 5)
    farm.write("go", "")
    assert "5 times in a row" in process.communicate()[1] and process.returncode == 4
    assert farm.one("report", "c/sound")["passed"] == 3


def test_a_command_drives_one_board_unless_j_says_otherwise(farm):
    profile = farm.scripted("trap 'rmdir board' EXIT; mkdir board || exit; sleep 0.1; echo READY")
    farm("run", profile, "-n", 4)
    farm("run", profile, "-n", 4, "-j", 4, code=1)


@pytest.mark.parametrize("wrapper", ["sh", "timeout 600 sh", "setsid sh"])
def test_all_that_a_run_started_gets_time_to_power_off_and_then_ends(farm, wrapper):
    farm.write("reader.sh", POWERS_OFF + "; echo READY; sleep 600 & wait")
    farm("run", farm.scripted(f"{wrapper} reader.sh & wait"), "-n", 2)
    assert farm.children() == []
    assert sorted(file.name for file in farm.folder.glob("off*")) == ["off1", "off2"]


def test_a_daemon_that_ignores_sigterm_ends_with_its_run(farm):
    daemon = """(setsid sh -c 'trap "" TERM; touch on; while :; do sleep 1; done' >/dev/null &)
until [ -e on ]; do sleep 0.02; done; echo READY"""
    farm("run", farm.scripted(daemon), "-n", 1)
    assert farm.children() == []


def test_a_board_is_powered_off_after_the_farm_is_killed(farm):
    process = farm.start("run", farm.scripted(POWERS_OFF + "; sleep 600 & wait"))
    wait_until((farm.folder / "on").exists)
    process.kill()
    wait_until(lambda: not farm.children())
    assert (farm.folder / "off1").exists()


def test_a_closed_standard_error_stops_no_campaign(farm):
    reading, writing = os.pipe()
    os.close(reading)
    process = farm.start("run", farm.scripted("echo READY"), "-n", 5, stderr=writing)
    os.close(writing)
    assert process.wait() == 0 and process.stdout.read().startswith("ACCEPT")


def own_qemu(farm):
    return shutil.copy(shutil.which("qemu-system-riscv64"), farm.folder)


def test_a_new_link_to_qemu_is_no_change_to_it(farm):
    qemu = own_qemu(farm)
    process = farm.start("run", "rv64", "-n", 6, "-j", 1, "-o", "c", "--set", f"target.qemu={qemu}",
                         "--set", "target.bios=/usr/share/qemu/"
                                  "opensbi-riscv64-generic-fw_dynamic.bin")
    wait_until(lambda: (farm.folder / "c/manifest.json").exists() and farm.rows("c"), 900)
    os.link(qemu, farm.folder / "backup")
    process.wait()
    report = farm.one("report", "c", code=3)
    assert (report["passed"], report["errors"]) == (6, 0)


def test_a_qemu_that_is_killed_on_the_way_to_a_checkpoint_is_no_failure(farm, gateway):
    process = farm.start("run", gateway(checkpoint="login"), "--set", "stage.init.marker=never")
    killed = set()
    for _ in range(5):
        qemu = wait_until(lambda: set(farm.children(b"-kernel")) - killed).pop()
        os.kill(qemu, signal.SIGKILL)
        killed.add(qemu)
    assert "cannot take the checkpoint" in process.communicate()[1] and process.returncode == 4


def test_a_write_error_on_an_overlay_is_the_hosts(farm, gateway, busybox):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    shutil.copy(busybox / "rootfs.ext2", farm.folder / "data.img")
    os.truncate(farm.folder / "data.img", 16 << 20)
    # The repeat has to outlast the launches that were cut short, however busy the host was then.
    profile = gateway({"write": "dd if=/dev/urandom of=/dev/vda bs=1M count=4 conv=fsync",
                       "wait": "sleep 8"},
                      disk="data.img")
    assert "File too large" in farm.refusal("run", profile, "-n", 1, "-o", "c", code=4,
                                            preexec_fn=limit)
    report = farm.one("resume", "c")
    assert (report["passed"], report["failed"], report["doubtful"]) == (1, 0, 0)


def test_a_program_that_cannot_start_is_the_hosts_fault(farm):
    farm.write("board", "#!/nowhere/sh\n").chmod(0o755)
    profile = farm.write("p.toml", table("[target]", command=["./board"]) + stage("ready", "READY"))
    result = farm("run", profile, "-n", 1, "--json", code=4)
    assert "cannot start" in result.stderr and '"doubtful":0' in result.stdout
