"""The same boot to the same marker under labgrid and LAVA, with a loop for each core."""

import json
import shlex
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from labgrid import Environment

from bench import CORES, Bench, Cost, Row, rate, ratios, seconds
from boots import qemu_line, value_in

MARKER = "bootfarm-init: ready"


def under_labgrid(bench: Bench, line: list[str], boots: int) -> Cost:
    """Without the start of Python and of labgrid, which a long loop would not feel."""
    driver = {"qemu_bin": "qemu", "machine": value_in(line, "-machine"),
              "cpu": value_in(line, "-cpu"), "memory": value_in(line, "-m"), "kernel": "kernel",
              "boot_args": value_in(line, "-append"),
              # labgrid's own `quit` fails on a QEMU that has powered off.
              "extra_args": shlex.join(["-nodefaults", "-no-user-config", "-no-shutdown",
                                        "-initrd", value_in(line, "-initrd")])}
    file = bench.folder / "labgrid.yaml"
    file.write_text(json.dumps({"targets": {"main": {"drivers": {"QEMUDriver": driver}}},
                                "tools": {"qemu": line[0]},
                                "images": {"kernel": value_in(line, "-kernel")}}))
    qemu = Environment(str(file)).get_target().get_driver("QEMUDriver")
    start = time.perf_counter()
    for _ in range(boots):
        qemu.on()
        qemu.expect(MARKER, timeout=60)
        qemu.off()
    return Cost(time.perf_counter() - start, 0, "")


def under_lava(bench: Bench, line: list[str], boots: int) -> Cost:
    images = {name: {"url": "file://" + value_in(line, f"-{name}"),
                     "image_arg": f"-{name} {{{name}}}"} for name in ("kernel", "initrd")}
    options = ["-nodefaults -no-user-config -display none -no-shutdown -serial stdio"]
    options += [shlex.join([option, value_in(line, option)])
                for option in ("-machine", "-cpu", "-m", "-append")]
    timeouts = {"job": {"minutes": 2}, "action": {"minutes": 1}, "connection": {"minutes": 1}}
    files = {
        "device": {
            "available_architectures": ["aarch64"],
            "constants": {"spawn_maxread": "4092", "failure_retry": 1, "boot_retry": 1},
            "timeouts": {"actions": {}, "connections": {}},
            "actions": {"deploy": {"methods": {"image": None}},
                        "boot": {"connections": {"serial": None},
                                 "methods": {"qemu": {"parameters": {"command": line[0],
                                                                     "options": options}}}}}},
        "dispatcher": {},
        "job": {
            "device_type": "qemu", "job_name": "boot", "timeouts": timeouts,
            "context": {"arch": "aarch64"},
            "actions": [{"deploy": {"to": "tmpfs", "images": images}},
                        {"boot": {"method": "qemu", "media": "tmpfs"}},
                        {"test": {"monitors": [{"name": "boot", "start": "Linux version",
                                                "end": MARKER,
                                                "pattern": r"ok \d (?P<test_case_id>\w+)"}]}}]}}
    for name, content in files.items():
        (bench.folder / f"{name}.yaml").write_text(json.dumps(content))
    total = 0.0
    for boot in range(boots):
        total += bench.run("lava-run", "--job-id", f"{bench.folder.name}-{boot}", "--output-dir",
                           bench.folder / "lava", "--device", "device.yaml", "--dispatcher",
                           "dispatcher.yaml", "job.yaml").seconds
    return Cost(total, 0, "")


def on_each_core(loop: Callable[[Bench, list[str], int], Cost], bench: Bench, line: list[str],
                 boots: int) -> Cost:
    benches = [Bench(Path(tempfile.mkdtemp(dir=bench.folder)), 1) for _ in range(CORES)]
    with ProcessPoolExecutor(CORES) as pool:
        costs = list(pool.map(loop, benches, [line] * CORES, [boots // CORES] * CORES))
    return Cost(statistics.mean(seconds(costs)), 0, "")


def peers(bench: Bench) -> Iterator[Row]:
    boots, jobs = 12 * CORES, 2 * CORES
    line = qemu_line(bench, "aarch64")
    ours, labgrid, lava = bench.in_turn(partial(bench.campaign, "aarch64", boots),
                                        partial(on_each_core, under_labgrid, bench, line, boots),
                                        partial(on_each_core, under_lava, bench, line, jobs))
    for name, costs, count, least in ("labgrid", labgrid, boots, 1.25), ("LAVA", lava, jobs, 4):
        yield Row("Boots of `aarch64` to its last marker", name,
                  [ratio * boots / count for ratio in ratios(seconds(costs), seconds(ours))], "×",
                  least=least,
                  detail=f"{rate(boots * 60, ours)} and {rate(count * 60, costs)} boots a minute")
