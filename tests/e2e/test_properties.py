"""Temporal properties in live runs, and steering."""

import re

import pytest

from harness import failure_of, stage, table

BOOST = ("--set", "target.append=workload=boost")

STEPS = """Mobscr
  export event Step; export task worker, idle;
  monobj mark step; monobj task worker; monobj task idle = "IDLE";
  event Step = marked(step);
END
Eventspec
  import event Step; import task worker, idle;
  on Step when value(Step) == 1 do suspend(worker) until Step when value(Step) == 2;
  on Step when value(Step) == 3 do set_priority(worker, 5);
  on Step when value(Step) == 4 do interrupt(worker);
  on Step when value(Step) == 5 do suspend_scheduler() until Step when value(Step) == 6;
  on Step when value(Step) == 7 do mask(9) until Step when value(Step) == 8;
  on Step when value(Step) == 9 do suspend(idle);
  on Step when value(Step) == 10 do delete(worker);
END
"""


@pytest.mark.parametrize("clock", ["host", "guest"])
def test_the_correct_workload_raises_no_alarm(farm, clock):
    report = farm.one("run", "mission", "-n", 4, "--set", f"target.clock={clock}")
    assert (report["passed"], report["properties"][0]["held"]) == (4, 4)


@pytest.mark.parametrize("clock", ["host", "guest"])
def test_a_violation_fails_the_run_and_steers_the_guest(farm, clock):
    report = farm.one("run", "mission", "-n", 2, "-o", "out", *BOOST, "--set",
                      f"target.clock={clock}", "--metrics-file", "metrics", code=1)
    assert failure_of(report) == ("property_violation", "property 'mission' is violated")
    assert "task b gets priority 4" in report["failures"][0]["excerpt"]
    # Where b is resumed only in a's next job, it breaks the property again, and is steered again.
    assert report["steering"]["done"] >= 4
    assert re.findall(r"(\w+)\(b\) was done", "".join(report["failures"][0]["excerpt"]))[:2] == [
        "suspend", "resume"]
    assert re.search(r'property_runs_total\{.*result="violated"\} 2',
                     (farm.folder / "metrics").read_text())

    events = farm.all("monitor", "--decode", "-", input=farm("log", "out", 1).stdout)
    names = {event["id"]: event["name"] for event in events if event["event"] == "create"}
    course = " ".join(f"{event['event']}:{names[event['id']]}" for event in events
                      if event["id"] in names)
    # A quick host suspends b before it has told that it runs.
    assert re.search("priority:b (run:b )?suspend:b (run:a )?delay:a .*ready:b", course), course
    again = farm.one("check", "--profile", "mission", "out", code=1)
    assert again["failures"] == report["failures"]


@pytest.mark.parametrize("clock", ["host", "guest"])
def test_a_cortex_m_board_takes_every_command(farm, firmware, clock):
    farm.write("steps.spec", STEPS)
    profile = farm.write("board.toml",
                         table("[target]", arch="cortex-m", kernel=firmware, clock=clock)
                         + stage("steered", "board: steered")
                         + table("[monitor]", specs=["steps.spec"]))
    report = farm.one("run", profile, "-n", 1, "-o", "out")
    assert (report["steering"]["done"], report["steering"]["failed"]) == (9, 1)
    assert re.findall("board: (.*)", farm("log", "out", 1).stdout)[1:8] == [
        "suspend worker", "resume worker", "priority 5 worker", "abort delay worker",
        "scheduler held", "interrupt masked", "delete worker"]

    flooded = farm.one("run", profile, "-n", 1, "--set", "stage.steered.marker=flooded", code=1)
    assert failure_of(flooded) == ("parser_error", "the guest's buffer was full")
    assert "lost 11 events" in flooded["failures"][0]["excerpt"]


def test_init_drafts_a_profile_for_firmware(farm, firmware):
    farm("init", "--ready", "board: started", "-n", 3, "-o", "board.toml", "--",
         "qemu-system-arm", "-M", "mps2-an385", "-nographic", "-kernel", firmware)
    assert farm.one("run", "board.toml", "-n", 2, code=(0, 3))["passed"] == 2


def test_boot_order_counts_in_the_gate(farm):
    profile = farm.scripted(
        '[ $BOOTFARM_RUN = 2 ] || echo "Mounted /data"\n'
        '[ $BOOTFARM_RUN = 3 ] || echo "Starting gateway"\necho READY',
        table("[monitor]", specs=["boot-order"]))
    report = farm.one("run", profile, "-n", 4, code=1)
    assert report["failures"][0]["runs"] == [2]
    assert report["properties"] == [{"name": "boot_order", "held": 2, "violated": 1, "left_open": 0,
                                     "never_exercised": 1, "unjudged": 0}]
    idle = farm.one("run", profile, "-n", 1, "--set", "monitor.set.service=nothing", code=3)
    assert "property 'boot_order' was never exercised" in idle["warnings"][0]
    assert idle["fingerprint"] != report["fingerprint"]


def test_a_changed_specification_is_no_part_of_a_replay(farm):
    spec = farm.write("own.spec", "Mobscr export event A; event A = stage('boot'); END\n"
                                  "Eventspec import event A; property p = F A; END\n")
    profile = farm.scripted("echo READY", table("[monitor]", specs=["own.spec"]))
    farm("run", profile, "-n", 1, "-o", "out")
    spec.write_text("// Layout is no change.\n" + spec.read_text().replace(";", ";\r\n"))
    assert "edited" not in farm("replay", "out", 1).stderr
    spec.write_text(spec.read_text().replace("F A", "G A"))
    assert "edited" in farm("replay", "out", 1).stderr
    spec.write_text(spec.read_text().replace("'boot'", "'bot'"))
    assert "did you mean 'boot'" in farm.refusal("run", profile)
