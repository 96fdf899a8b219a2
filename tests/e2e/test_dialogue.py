"""Typing at real shells, and at small programs that stand for a login or a boot loader."""

import os
import sys
from pathlib import Path

import pytest

from harness import failure_of, stage, table

BASH = ["bash", "--noprofile", "--norc", "-i"]
SHELLS = {"bash": ("vt220", 80, BASH), "narrow bash": ("xterm", 37, BASH),
          "scrolling bash": ("dumb", 80, BASH), "dash": ("vt220", 80, ["dash", "-i"]),
          "ash": ("vt100", 80, ["busybox", "ash", "-i"]),
          "zsh": ("xterm", 80, ["zsh", "-f", "-i"])}
SHELL = stage("shell", "# $", "30s")
PADDING = "true " + "some  words -e /x " * 12
RAW = """
import os, select, termios, time, tty
tty.setraw(0)
def say(text): os.write(1, text.encode())
def key(wait): return os.read(0, 1) if select.select([0], [], [], wait)[0] else b""
"""
LOGIN = """
import os, sys, termios, time
loud = termios.tcgetattr(0)
quiet = loud[:3] + [loud[3] & ~termios.ECHO] + loud[4:]
while True:
    os.write(1, b"box login: ")
    sys.stdin.readline()
    {}
    os.write(1, b"Password: ")
    time.sleep(0.6)
    termios.tcsetattr(0, termios.TCSAFLUSH, quiet)
    word = sys.stdin.readline()
    termios.tcsetattr(0, termios.TCSANOW, loud)
    if word == "sesame\\n":
        print(flush=True)
        os.execvp("dash", ["dash", "-i"])
    print("\\nLogin incorrect", flush=True)
"""


def once(function, old, new):
    """Has the line replace the first `old` that passes through `function`."""
    return (f"done = []\ndef {function}(data):\n    if done or {old!r} not in data: return data\n"
            f"    done.append(1)\n    return data.replace({old!r}, {new!r}, 1)")


def checks(**commands):
    return table("[checks.commands]", **commands)


@pytest.fixture
def boot(farm):
    def run(stages, shell=SHELLS["bash"], changes="", code=0, runs=1, **options):
        term, columns, program = shell
        command = [sys.executable, Path(__file__).with_name("terminal.py"), term, str(columns),
                   changes or "pass", *program]
        profile = farm.write("p.toml", table("[target]", command=command) + stages
                             + table("[console]", grace="0s"))
        return farm.one("run", profile, "-n", runs, code=code, **options)
    return run


@pytest.fixture
def keys(farm):
    return lambda: (farm.folder / "keys.log").read_bytes()


def python(farm, source):
    return "vt220", 80, [sys.executable, farm.write("guest.py", source)]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_long_line_is_typed_once_and_its_echo_is_no_answer(boot, keys, shell):
    def asking(command):
        return (stage("shell", "# $", send=f"{PADDING}; {command} && echo ALL GOOD; echo O''VER\n")
                + stage("answer", "ALL GOOD") + stage("over", "OVER"))

    boot(asking("true"), SHELLS[shell])
    assert keys().count(b"ALL GOOD") == 1
    report = boot(asking("false"), SHELLS[shell], code=1)
    assert failure_of(report)[1] == "stage 'over' came before stage 'answer'"
    boot(SHELL + checks(a=PADDING, b="true", c=PADDING), SHELLS[shell])
    assert keys().count(b"sh -c") == 3


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("lost", [30, 66, 67, 68, 69, 108])
def test_a_line_that_lost_a_character_is_not_entered(boot, farm, shell, lost):
    # With the prompt, the 68th character ends a row of 80.
    text = "a" + "".join(f" {letter}" for letter in "bcdefghijklmnopqrstuvwxyz" * 2)
    drop = ("count = [0]\ndef keys(data):\n"
            "    if data.startswith(b'\\x1b'): return data\n"
            f"    at = {lost} - 1 - count[0]\n    count[0] += len(data)\n"
            "    return data[:at] + data[at + 1:] if 0 <= at < len(data) else data")
    boot(stage("shell", "# $", send=f"echo '{text}' >got; echo O''VER\n") + stage("over", "OVER"),
         SHELLS[shell], drop)
    assert (farm.folder / "got").read_text() == text + "\n"


@pytest.mark.slow
def test_a_line_that_never_arrives_whole_is_named(boot, keys):
    report = boot(stage("shell", "# $", send="echo x\n") + stage("never", "never", "40s"),
                  changes="keys = lambda data: data.replace(b'h', b'')", code=1)
    assert failure_of(report)[1].endswith("no try brought the typed line to the guest whole")
    assert b"\n" not in keys()


@pytest.mark.parametrize("message", [b"[    9.000000] eth0: up\r\n", b"random: crng init done\r\n",
                                     b"[  OK  ] Started Time Service.\r\n"])
@pytest.mark.parametrize("before, after", [(b"root@box:~# ", b""), (b"root@b", b"ox:~# "),
                                           (b"PAGER=c", b"at"), (b"k:1:", b"0:")])
def test_a_prompt_an_echo_and_a_result_survive_a_message(boot, keys, message, before, after):
    boot(stage("shell", "root@box:~# $", "30s") + checks(it="true"),
         changes=once("shown", before + after, before + message + after))
    assert keys().count(b"sh -c true") == 1


def test_a_report_inside_an_escape_is_seen(boot):
    lockup = b"[   22.000001] watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [app:71]\r\n"
    report = boot(SHELL, changes=once("shown", b"root", b"\x1b]0;ti" + lockup + b"tle\x07root"),
                  code=1)
    assert failure_of(report)[1] == "soft lockup"


def test_the_terminals_size_is_answered(boot):
    script = r"stty -echo; printf '\e7\e[999;999H\e[6n\e8'; read -rsd R size; echo size ${size:2}"
    boot(stage("size", "^size 24;80$"), ("vt100", 80, ["bash", "-c", script]))


@pytest.mark.parametrize("pager", ["less", "busybox more"])
def test_a_pager_is_kept_away_or_paged_through(boot, pager):
    boot(stage("shell", "# $", send=f"seq 70 | {pager}; echo O''VER\n") + stage("over", "OVER"))
    boot(SHELL + checks(it='test "$PAGER $SYSTEMD_PAGER" = "cat cat"'))


@pytest.mark.parametrize("early", ["pass", "termios.tcsetattr(0, termios.TCSANOW, quiet)"])
def test_a_password_survives_a_flush_and_a_refusal_is_named(boot, farm, early):
    stages = (stage("login", "login: ", send="root\n")
              + stage("password", "Password: ", send_env="WORD") + stage("shell", "# $", "8s"))
    login = python(farm, LOGIN.format(early))
    boot(stages, login, env={**os.environ, "WORD": "sesame"})
    report = boot(stages, login, code=1, env={**os.environ, "WORD": "wrong"})
    assert failure_of(report)[1] == "no stage 'shell'; the login was refused: Login incorrect"


@pytest.mark.parametrize("choice", ["\x1b[B\r", "2\r", "\r"])
def test_keys_for_a_menu_are_typed_once(boot, farm, keys, choice):
    menu = python(farm, RAW + r"""
say("Shell> ")
while (pressed := key(60)) != b"\r":
    say(pressed.decode())
say("\r\n\x1b[2JChoose an entry.")
time.sleep(4)
say("Starting\r\n")
""")
    boot(stage("firmware", "Shell> ", send="grub\r") + stage("menu", "Choose an", send=choice)
         + stage("slot", "Starting"), menu)
    assert keys() == b"grub\r" + choice.encode()


def test_an_optional_stage_may_come_or_not(boot, farm):
    guest = farm.write("guest.sh", "echo up; [ -e odd ] && rm odd || "
                                   "{ touch odd; read -p 'Go on? ' x; }; sleep 0.7; echo READY")

    def stages(deadline):
        return (stage("up", "up") + stage("question", "Go on", deadline, optional=True, send="y\n")
                + stage("ready", "READY"))

    shell = "vt220", 80, ["bash", guest]
    report = boot(stages("30s"), shell, runs=4)
    assert [entry["duration_s"]["count"] for entry in report["stages"]] == [4, 2, 4]
    (farm.folder / "odd").touch()
    boot(stages("1ms"), shell)


def test_a_repeated_key_stops_a_countdown_that_starts_late(boot, farm):
    loader = python(farm, RAW + r"""
say("DRAM: 1 GiB\r\n")
time.sleep(0.5)
termios.tcflush(0, termios.TCIFLUSH)
say("=> " if key(5) else "Starting kernel\r\n")
""")
    boot(stage("memory", "DRAM:", send=" ", repeat="100ms") + stage("prompt", "=> "), loader)


@pytest.mark.parametrize("failed, code", [("", 0), ("gw.service loaded failed failed Gateway", 1)])
def test_systemd_is_asked_once_there_is_a_shell(boot, farm, failed, code):
    farm.write("bin/systemctl", f"#!/bin/sh\nsleep 1.5; echo {failed}\n").chmod(0o755)
    start = "PATH=$PWD/bin:$PATH; echo '[  OK  ] Started gw.service - Gateway.'; exec dash -i"
    for stages in SHELL, SHELL + checks(it="true"):
        report = boot(stages, ("vt220", 80, ["sh", "-c", start]), code=code)
        assert [f["signature"] for f in report["failures"]] == ["unit failed: gw.service"][:code]
        assert not report["warnings"]


def test_services_that_nobody_could_ask_about_are_reported(farm):
    profile = farm.scripted("echo '[  OK  ] Started gw.service - Gateway.'; echo READY")
    (warning,) = farm.one("run", profile, "-n", 1, "-o", "c")["warnings"]
    assert "services were not checked" in warning
    assert farm.one("check", input=farm("log", "c", 1).stdout)["services_unchecked"]
