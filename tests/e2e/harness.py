"""Runs the built program as a user would."""

import csv
import io
import json
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RELEASE = str(ROOT / "build/bootfarm")
PROGRAM = os.environ.get("BOOTFARM", RELEASE)
DATA = ROOT / "tests/data"
# A script's few milliseconds are the host's, and change with its load.
ANY_TIME = ["--time-tolerance", "1000000%"]


def slow(*values):
    """A case that only `scripts/test --all` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


ARCHITECTURES = [slow("armv7"), "aarch64", "rv64"]


def stage(name, marker, deadline="120s", **more):
    keys = {"name": name, "marker": marker, "deadline": deadline, **more}
    return table("[[stage]]", **keys)


def run_stage(name, line, deadline="120s", **more):
    return table("[[stage]]", name=name, run=line, deadline=deadline, **more)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, default=str)


def table(title, **keys):
    return title + "\n" + "".join(f"{key} = {toml(value)}\n" for key, value in keys.items())


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "the condition never held"
        time.sleep(0.02)
    return result


def fetch(url):
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return direct.open(url).read().decode()
    except OSError:
        return ""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Farm:
    """The program, in a folder of its own."""

    def __init__(self, folder, program=PROGRAM):
        self.folder = folder
        self.program = program
        self.started = []

    def __call__(self, *words, code=0, **options):
        """`code` is the exit code to expect, or a tuple of them."""
        options = {"errors": "surrogateescape", "timeout": 1200, **options}
        result = subprocess.run([self.program, *map(str, words)], cwd=self.folder,
                                capture_output=True, **options)
        codes = code if isinstance(code, tuple) else (code,)
        assert result.returncode in codes, result.stdout + result.stderr
        return result

    def all(self, command, *words, **options):
        output = self(command, "--json", *words, **options).stdout
        return [json.loads(line) for line in output.splitlines()]

    def one(self, *words, **options):
        (result,) = self.all(*words, **options)
        return result

    def refusal(self, *words, code=2, **options):
        return self(*words, code=code, **options).stderr

    def rows(self, *folders):
        output = self("report", *folders, "--format", "csv", code=(0, 1, 3)).stdout
        return list(csv.DictReader(io.StringIO(output)))

    def start(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        self.started.append(
            subprocess.Popen([self.program, *map(str, words)], cwd=self.folder, **options))
        return self.started[-1]

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def scripted(self, script, more="", name="board", deadline="60s"):
        """A profile whose guest is a shell script, which has said "booting" and may say READY."""
        self.write(f"{name}.sh", "echo booting\n" + script + "\n")
        return self.write(f"{name}.toml",
                          table("[target]", command=["sh", f"{name}.sh"])
                          + stage("boot", "booting") + stage("ready", "READY", deadline) + more)

    def children(self, word=b""):
        """The live processes that run in this folder, other than the farms themselves.

        With `word`, only those that have it in their command line.
        """
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "cwd").readlink() == self.folder and (
                        word in (process / "cmdline").read_bytes()):
                    found.append(int(process.name))
            except OSError:
                pass
        return [pid for pid in found if pid not in [farm.pid for farm in self.started]]


def failure_of(report):
    """The class and signature of a report's only failure."""
    (failure,) = report["failures"]
    return failure["class"], failure["signature"]
