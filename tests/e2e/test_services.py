"""Probes from the host, and what is brought into a guest and out of it."""

import os
import pty
import socket
import subprocess
import sys

import pytest

from harness import failure_of, run_stage, slow, table, wait_until

# In a share of the runs, of 256, the server dies and says why in its log.
START_WEB = r"""
busybox ifconfig eth0 10.0.2.15 up
busybox mkdir -p /tmp/www /var/log
echo hello >/tmp/www/index.html
echo "httpd: starting" >/var/log/messages
"""

PROBE = """import os, sys, urllib.request
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
port = os.environ["BOOTFARM_PORT_80"]
print(port, file=open("ports", "a"))
sys.exit(direct.open(f"http://127.0.0.1:{port}/", timeout=5).read() != b"hello\\n")
"""


@pytest.mark.parametrize("runs, share", [(14, 128), slow(100, 26)])
def test_a_probe_catches_a_dead_server_whose_log_is_in_the_report(farm, gateway, runs, share):
    farm.write("payload/start", START_WEB + r"""
if [ "$(dd if=/dev/urandom bs=1 count=1 2>/dev/null | busybox od -An -tu1)" -lt $1 ]; then
    echo "httpd: bind: Address already in use" >>/var/log/messages
else
    busybox httpd -h /tmp/www
fi
""")
    farm.write("probe.py", PROBE)
    profile = gateway(
        more=run_stage("web", f"mount -o ro /dev/vda /mnt && sh /mnt/start {share}")
        + table("[checks]", deadline="5s", probes={"web": [sys.executable, "probe.py"]})
        + table("[collect]", files=["/var/log/messages"], commands={"kernel": "dmesg"}),
        disk=[{"folder": "payload"}], forward=[80])
    report = farm.one("run", profile, "-n", runs, "-j", 3, "--seed", 1, "-o", "out", code=1)
    failed = [run for failure in report["failures"] for run in failure["runs"]]
    for failure in report["failures"]:
        assert failure["class"] == "check_failed" and "check 'web'" in failure["signature"]
    assert report["checks"] == [{"name": "web", "passed": report["passed"],
                                 "failed": report["failed"]}]
    assert report["passed"] > 0 and "^C" not in str(report["clues"])
    for kind in ["text", "html", "markdown"]:
        text = farm("report", "out", "--format", kind, code=1).stdout
        assert "httpd: bind: Address already in use" in text
    print(farm("report", "out", code=1).stdout)
    assert farm("log", "out", failed[0], "--file", "/var/log/messages").stdout == (
        "httpd: starting\nhttpd: bind: Address already in use\n")
    assert "Linux version" in farm("log", "out", failed[0], "--file", "kernel").stdout
    assert "Address already" not in farm("log", "out", failed[0]).stdout
    passed = min(set(range(1, runs + 1)) - set(failed))
    assert "nothing was collected" in farm.refusal("log", "out", passed, "--file", "kernel")
    assert len(set((farm.folder / "ports").read_text().split())) > runs / 2
    again = farm.one("check", "--profile", profile, "out", code=1)
    assert (again["passed"], again["failed"]) == (report["passed"], report["failed"])


def test_a_forwarded_guest_reaches_nothing(farm, gateway):

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        reach = (f"busybox ifconfig eth0 10.0.2.15 up && ! busybox nc -w 2 10.0.2.2 "
                 f"{server.getsockname()[1]} </dev/null")
        assert farm.one("run", gateway({"closed": reach}, forward=[80]), "-n", 1)["passed"] == 1
        with pytest.raises(BlockingIOError):
            server.accept()


def test_every_check_runs_and_has_its_own_result(farm, gateway):
    profile = gateway({"first": "false", "second": "true", "third": "test -e /nothing"},
                      table("[checks.probes]", host=["true"]))
    report = farm.one("run", profile, "-n", 2, code=1)
    assert "first" in failure_of(report)[1]
    assert [(one["name"], one["passed"], one["failed"]) for one in report["checks"]] == [
        ("first", 0, 2), ("second", 2, 0), ("third", 0, 2), ("host", 2, 0)]


def test_a_probe_is_tried_again_and_one_that_hangs_fails(farm):
    third_time = ["sh", "-c", "echo >>tries; test $(wc -l <tries) = 3"]
    profile = farm.scripted("echo READY; sleep 600", table("[checks.probes]", late=third_time))
    assert farm.one("run", profile, "-n", 1)["passed"] == 1
    profile = farm.scripted("echo READY; sleep 600",
                            table("[checks]", deadline="300ms", probes={"stuck": ["sleep", "601"]}))
    assert failure_of(farm.one("run", profile, "-n", 1, code=1))[0] == "check_failed"
    wait_until(lambda: not farm.children(b"601"))


def test_a_guest_that_ends_before_its_probe_has_not_passed(farm):
    profile = farm.scripted("echo READY", table("[checks.probes]", slow=["sleep", "5"]))
    assert farm.one("run", profile, "-n", 1, code=1)["passed"] == 0


def test_what_is_collected_is_never_judged_and_has_a_limit(farm, gateway):
    commands = {"old": "echo 'Kernel panic - not syncing: last week'",
                "long": "busybox seq 1000000 1140000; echo end"}
    profile = gateway(more=table("[collect]", when="always", commands=commands))
    assert farm.one("run", profile, "-n", 1, "-o", "out")["passed"] == 1
    assert farm("log", "out", 1, "--file",
                "old").stdout == "Kernel panic - not syncing: last week\n"
    kept = farm("log", "out", 1, "--file", "long").stdout
    assert len(kept) == 1 << 20 and kept.endswith("\n1140000\nend\n")
    assert kept.startswith("###\n1")


def test_collecting_leaves_a_hangs_last_words_alone(farm, gateway):
    profile = gateway(more=run_stage("install", "echo writing slot B; sleep 600", "3s")
                      + table("[console]", grace="0s", sysrq=False)
                      + table("[collect]", commands={"note": "echo hi # a comment"}))
    report = farm.one("run", profile, "-n", 1, "-o", "out", code=1)
    assert failure_of(report)[1].endswith("last said: writing slot B")
    assert farm("log", "out", 1, "--file", "note").stdout == "hi\n"


def test_a_shell_that_has_died_holds_no_run_up(farm, gateway):
    profile = gateway({"crash": "echo c >/proc/sysrq-trigger"},
                      table("[collect]", files=["/etc/passwd"]))
    report = farm.one("run", profile, "-n", 1, code=1)
    assert failure_of(report)[0] == "panic" and report["failures"][0]["collected"] == []


def test_the_disks_of_failed_runs_are_kept(farm, gateway):
    disk = farm.write("data.img", "\0" * 65536)
    profile = gateway({"mark": "echo evidence | dd of=/dev/vda conv=fsync && false"}, disk=disk)
    farm("run", profile, "-n", 1, "--keep-disk", "-o", "out", code=1)
    (kept,) = (farm.folder / "out/disks").iterdir()
    assert kept.read_bytes().startswith(b"evidence\n") and kept.stat().st_size == 65536
    assert disk.read_text() == "\0" * 65536
    assert "no disk" in farm.refusal("run", gateway(), "--keep-disk")


def test_a_folder_is_part_of_the_experiment(farm, gateway):
    note = farm.write("payload/sub/note", "one")
    profile = gateway({"read": "mount /dev/vda /mnt && grep -q one /mnt/sub/note",
                       "read-only": "! busybox touch /mnt/new"}, disk={"folder": "payload"})
    farm("run", profile, "-n", 1, "-o", "plain")
    farm("run", profile, "-n", 1, "-o", "kept", "--keep-inputs")
    farm("export", "kept", "-o", "kept.tar")
    note.write_text("two")
    assert "fingerprint has changed" in farm.refusal("replay", "plain", 1)
    subprocess.run(["tar", "-xf", "kept.tar", "-C", "payload"], cwd=farm.folder, check=True)
    assert farm.one("replay", "payload/kept", 1, code=(0, 1, 3))["verdict"] == "pass"


def test_a_console_that_asks_the_terminal_can_be_printed(farm):
    farm("run", farm.scripted(r"printf '# \033[6nREADY\n'"), "-n", 1, "-o", "out")
    assert farm("log", "out", 1, "--times").stdout.endswith(" # READY\n")


def test_a_live_console_can_be_followed(farm):
    profile = farm.scripted("echo waiting; until [ -e go ]; do sleep 0.05; done; echo READY")
    run = farm.start("run", profile, "-n", 1, "-o", "out")
    wait_until((farm.folder / "out/manifest.json").exists)
    follower = farm.start("log", "out", "--follow")
    assert [follower.stdout.readline() for _ in range(2)] == ["booting\n", "waiting\n"]
    farm.write("go", "")
    assert follower.stdout.read() == "READY\n"
    assert (follower.wait(), run.wait()) == (0, 0)


def test_a_replay_hands_over_its_shell(farm, gateway):
    farm("run", gateway({"broken": "echo 21 >/tmp/clue; false"}), "-n", 1, "-o", "out", code=1)
    terminal, slave = pty.openpty()
    replay = farm.start("replay", "out", 1, "--shell", stdin=slave, stdout=slave, stderr=slave)
    os.close(slave)
    shown = b""
    for awaited, keys in [(b"Ctrl-]", b"echo $((2 * $(cat /tmp/clue)))!\r"), (b"42!", b"\x1d")]:
        while awaited not in shown:
            shown += os.read(terminal, 4096)
        os.write(terminal, keys)
    assert replay.wait() in (0, 1)
    os.close(terminal)
    assert not farm.children()
