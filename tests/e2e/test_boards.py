"""Real boards, for which a QEMU guest or a script stands behind a pty or ser2net."""

import fcntl
import signal
import socket
import threading
import tomllib
from pathlib import Path

import pytest

from harness import failure_of, free_port, slow, stage, table, wait_until
from stand import REFERENCE_STAGES

BOOTS = "echo booting; echo READY"
STAGES = stage("boot", "booting", "20s") + stage("ready", "READY", "20s")


def scripted(stand, script=BOOTS, more=STAGES, **keys):
    return stand.farm.write("rig.toml", stand.board("one", stand.scripted("one", script), **keys)
                            + more)


@pytest.mark.parametrize("link", ["pty", "tcp", "telnet", "rfc2217"])
def test_a_guest_boots_behind_each_kind_of_port(farm, stand, link):
    profile = farm.write("rig.toml", stand.board("one", stand.reference("one"), link)
                         + REFERENCE_STAGES)
    report = farm.one("run", profile, "-n", 3, "-o", "out")
    assert (report["passed"], report["errors"]) == (3, 0)
    assert [(one["name"], one["runs"], one["failed"]) for one in report["boards"]] == [
        ("one", 3, 0)]
    assert stand.switched("one") == ["off"] + ["on", "off"] * 3
    assert farm("log", "out", 2).stdout.count("Linux version") == 1


@pytest.mark.parametrize("runs", [30, slow(300)])
def test_a_pool_tells_a_lost_port_from_a_bad_image(farm, stand, runs):
    good = Path(farm.one("guest", "path", "rv64")["initrd"])
    images = {"left": good, "middle": good, "right": farm.write("bad.cpio", "junk")}
    boards = [stand.board(name, stand.reference(name, initrd=f"{name}.image"), port_deadline="1s",
                          flash=["./relay", name, "flash", image])
              for name, image in images.items()]
    run = farm.start("run", farm.write("rig.toml", "".join(boards) + REFERENCE_STAGES), "-n", runs,
                     "-o", "out", "--metrics-file", "farm.prom")
    wait_until(lambda: stand.switched("middle").count("on") >= 2)
    stand.unplug("middle")
    text, _ = run.communicate()
    print(text)
    assert run.returncode == 1
    report = farm.one("report", "out", code=1)
    left, middle, right = report["boards"]
    assert report["runs"] == runs == left["runs"] + middle["runs"] + right["runs"]
    assert (left["failed"], left["errors"], left["set_aside"]) == (0, 0, False)
    assert (middle["failed"], middle["set_aside"], middle["fails_more"]) == (0, True, False)
    assert (right["failed"], right["errors"], right["fails_more"]) == (right["runs"], 0, True)
    assert "only on board 'right'" in text and "middle.port is missing" in text
    assert [stand.switched(name).count("flash") for name in images] == [1, 1, 1]
    assert not any(map(stand.is_on, images))
    metrics = (farm.folder / "farm.prom").read_text().splitlines()
    assert [line[-1] for line in metrics if line.startswith("bootfarm_board_set_aside")] == [*"010"]


def test_stale_bytes_are_not_this_boots(farm, stand):
    profile = scripted(stand, "echo booting", stage("boot", "booting")
                       + stage("ready", "READY", "1s"))
    with open(farm.folder / "one.port", "rb"), open(farm.folder / "one.uart", "w") as uart:
        print("booting\nREADY", file=uart, flush=True)
        assert failure_of(farm.one("run", profile, "-n", 1, code=1))[0] == "timeout"


def test_a_port_may_come_and_go_with_the_power(farm, stand):
    guest = "exec socat pty,link=one.port,raw,echo=0,wait-slave,pty-interval=0.01 EXEC:'sh one.sh'"
    stand.scripted("one", BOOTS)
    profile = farm.write("rig.toml", stand.board("one", guest, serial="one.port") + STAGES)
    farm.write("relay", (farm.folder / "relay").read_text().replace(
        'rm -f "$1.pid"', 'rm -f "$1.pid" "$1.port"').replace("kill -KILL ", "kill -KILL -"))
    report = farm.one("run", profile, "-n", 3)
    assert (report["passed"], report["errors"]) == (3, 0)


def test_a_slow_port_gets_its_keys_one_by_one(farm, stand):
    # Of the keys that come together, it takes only the first.
    farm.write("slow.py", "import os\nprint('booting\\nlogin: ', end='', flush=True)\n"
               "line = b''\nwhile not line.endswith((b'\\n', b'\\r')):\n"
               "    line += os.read(0, 99)[:1]\n"
               "print('READY' if line.strip() == b'root' else 'who?')\n")
    stages = stage("login", "login: ", send="root\n", echo=False) + stage("ready", "READY", "3s")
    profile = scripted(stand, "python3 slow.py", stages, key_delay="150ms")
    assert farm.one("run", profile, "-n", 1)["passed"] == 1
    profile.write_text(profile.read_text().replace("150ms", "0ms"))
    assert farm.one("run", profile, "-n", 1, code=1)["failed"] == 1


@pytest.mark.parametrize("fault, failure", [("reset", "reboot"), ("power-cut", "timeout"),
                                            ("panic", "panic")])
def test_a_board_takes_the_faults_that_it_can(farm, stand, lab, busybox, fault, failure):
    # No pty carries a break, and QEMU's own telnet server does.
    port = free_port()
    guest = (f"exec qemu-system-aarch64 -M virt -cpu cortex-a53 -nodefaults -display none "
             f"-kernel {lab} -initrd {busybox}/rootfs.cpio.gz -append sysrq_always_enabled "
             f"-serial telnet:127.0.0.1:{port},server=on,wait=on")
    profile = farm.write("rig.toml", stand.board("one", guest, serial=f"telnet://127.0.0.1:{port}")
                         + stage("kernel", "Linux version") + stage("ready", "gateway login: ")
                         + stage("never", "never printed", "8s"))
    report = farm.one("run", profile, "-n", 1, "--fault", f"{fault}:stage=ready", code=1)
    assert failure_of(report)[0] == failure
    assert report["faults"][0]["activated"] == 1 and not stand.is_on("one")


def test_a_fault_that_no_board_takes_is_refused(farm, stand):
    profile = scripted(stand)
    assert "the target is a board" in farm.refusal("run", profile, "--fault", "freeze")


def test_a_board_ends_off_and_serves_one_farm(farm, stand):
    profile = scripted(stand, "echo booting; [ -e go ] && echo READY")
    run = farm.start("run", profile, "-n", 2, "-o", "out")
    wait_until(lambda: stand.is_on("one"))
    assert "another bootfarm is using" in farm.refusal("run", profile, "-n", 1, code=4)
    assert stand.is_on("one")
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130 and not stand.is_on("one")

    run = farm.start("resume", "out")
    wait_until(lambda: stand.is_on("one"))
    run.kill()
    run.wait()
    before = len(stand.switched("one"))
    farm.write("go", "")
    assert farm.one("resume", "out", code=(0, 3))["passed"] == 2
    assert stand.switched("one")[before] == "off" and not stand.is_on("one")


@pytest.mark.parametrize("keys, message", [
    ({"serial": "absent", "port_deadline": "100ms"}, "absent is missing"),
    ({"serial": "relay", "port_deadline": "100ms"}, "relay is no serial port"),
    ({"power_on": ["sleep", "600"], "hook_deadline": "100ms"}, "power_on did not end within 100ms"),
    ({"flash": ["sh", "-c", "echo no cable; exit 1"]}, "flash exited with status 1: no cable"),
    ({"serial": f"tcp://127.0.0.1:{free_port()}", "port_deadline": "100ms"}, "cannot connect to"),
])
def test_a_broken_stand_is_named_and_fails_no_run(farm, stand, keys, message):
    # A campaign tries for a minute before it gives a stand up.
    profile = scripted(stand, **keys)
    assert message in farm("doctor", profile, code=1).stdout
    result = farm("run", profile, "-n", 1, "-o", "out", "--time-limit", "2s", code=(3, 4))
    assert "board 'one': " in result.stdout and message in result.stdout
    assert farm.one("report", "out", code=3)["runs"] == 0 and not stand.is_on("one")


def test_a_busy_port_is_left_alone(farm, stand):
    profile = scripted(stand)
    with open(farm.folder / "one.port", "rb") as terminal:
        fcntl.flock(terminal, fcntl.LOCK_EX)
        assert "one.port is busy" in farm("run", profile, "--time-limit", "1s", code=3).stdout
    assert stand.switched("one") == []


def test_a_dropped_line_is_the_stands_error_and_negotiation_is_no_text(farm, stand):
    def serve(server):
        for words in [b"booting\r\n",
                      b"boo\xff\xfb\x01ting\r\nRE\xff\xfa\x2c\x6b\x00\xff\xf0ADY\r\n"]:
            with server.accept()[0] as line:
                wait_until(lambda: stand.is_on("one"))
                line.sendall(words)
                while b"ADY" in words and line.recv(99):
                    pass
            wait_until(lambda: not stand.is_on("one"))

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve, args=[server], daemon=True)
        thread.start()
        address = f"telnet://127.0.0.1:{server.getsockname()[1]}"
        profile = farm.write("rig.toml", stand.board("one", "exec sleep 600", serial=address)
                             + STAGES)
        report = farm.one("run", profile, "-n", 1, code=(0, 3))
    assert (report["passed"], report["failed"]) == (1, 0)
    assert [error["message"] for error in report["error_messages"]] == [
        f"board 'one': {address} dropped the line"]


@pytest.mark.parametrize("afterwards, advice", [
    ("while sleep 0.02; do echo tick; done", "still talks after power_off"),
    ("", "stayed silent the second time")])
def test_doctor_finds_a_power_off_that_does_nothing(farm, stand, afterwards, advice):
    profile = scripted(stand, f"{BOOTS}; {afterwards}", STAGES.replace("20s", "3s"),
                       power_off=["true"],
                       power_on=["sh", "-c", "[ -e one.pid ] || ./relay one on"])
    assert advice in farm("doctor", profile, code=(1, 4)).stdout


def test_init_drafts_a_board_that_doctor_and_run_take(farm, stand):
    stand.board("one", stand.reference("one"))
    farm("init", "--serial", "one.port", "--power-on", "./relay one on", "--power-off",
         "./relay one off", "--ready", "bootfarm-init: ready", "-n", 1, "-o", "rig.toml")
    (board,) = tomllib.loads((farm.folder / "rig.toml").read_text())["target"]["board"]
    assert board["power_on"] == ["./relay", "one", "on"]
    farm("doctor", "rig.toml")
    assert farm.one("run", "rig.toml", "-n", 1, code=(0, 3))["passed"] == 1


def test_a_board_cycles_and_is_probed(farm, stand):
    probe = ["sh", "-c", "echo $BOOTFARM_BOARD $BOOTFARM_RUN >>probed"]
    profile = scripted(stand, more=STAGES + table("[cycle]", boots=3, by="power")
                       + table("[checks.probes]", who=probe))
    assert farm.one("run", profile, "-n", 1)["passed"] == 1
    assert stand.switched("one") == ["off"] + ["on", "off"] * 3
    assert (farm.folder / "probed").read_text() == "one 1\n" * 3


@pytest.mark.parametrize("second_boot, stages, passed", [
    ("exec sleep 600", stage("ready", "READY", "2s"), 0), (":", STAGES, 1)], ids=["dead", "sound"])
def test_the_old_boots_words_are_not_the_new_ones(farm, stand, second_boot, stages, passed):
    script = f"[ -e warm ] && {second_boot}; touch warm; echo booting\n"
    slow_reset = ["sh", "-c", "sleep 0.5; ./relay one off; ./relay one on; sleep 0.5"]
    profile = scripted(stand, script + "while echo READY; do sleep 0.1; done",
                       stages + table("[cycle]", boots=2), reset=slow_reset)
    assert farm.one("run", profile, "-n", 1, code=1 - passed)["passed"] == passed


def test_power_is_cut_at_seeded_moments_on_a_board(farm, stand):
    # The update empties its file, and fills it a second later.
    script = ('echo booting; grep -q . one.image && echo READY || exit\n'
              'read -r word; : >one.image; sleep 1; echo new >one.image; sleep 1; echo UPDATED')
    stages = (stage("boot", "booting") + stage("ready", "READY", "2s", send="go\n", echo=False)
              + stage("update", "UPDATED") + table("[powercut]", **{"from": "update"}))
    profile = scripted(stand, script, stages,
                       flash=["./relay", "one", "flash", farm.write("image", "old\n")])
    report = farm.one("powercut", profile, "-n", 6, "--seed", 1, "-o", "out", code=1)
    assert (report["tested"], report["exhaustive"]) == (6, False)
    assert 0 < report["failed"] < 6 and report["failures"][0]["cut_s"] < 1
    assert "a sample of moments" in farm("report", "out", code=1).stdout
