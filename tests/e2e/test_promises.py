"""What users may rely on in every later release: the interface, and the folders of each format.

A line in tests/data/interface is never changed or removed. A new name gets a new line.
"""

import json
import re
import shutil
import signal

import pytest

from harness import DATA, failure_of, run_stage, stage, table, wait_until
from races import racy_profile

KEPT = DATA / "format-1"
# The keys beneath these are data, such as a label's name.
MAPS = {"labels", "classes", "not_activated", "spectrum", "bip", "centres", "sites",
        "reached_sites", "measures", "builds[].stages"}


def assert_pinned(name, found):
    pinned = set((DATA / "interface" / name).read_text().splitlines())
    assert sorted(pinned - found) == [], "these were promised"
    assert not found - pinned, "pin these:\n" + "\n".join(sorted(found - pinned))


def fields(path, value):
    # Whether there are warnings, and whether a time changes for the better, depends on the host.
    if isinstance(value, list) and not path.endswith((".warnings", "[].bisect")):
        return {field for item in value for field in fields(path + "[]", item)} or {path}
    if isinstance(value, dict) and not path.rstrip("[]").endswith(
            tuple("." + name for name in MAPS)):
        return {field for key, item in value.items()
                for field in fields(f"{path}.{key}", item)} or {path}
    return {path}


def assert_holds(whole, part):
    """Later releases may add fields, and may word their sentences anew."""
    if isinstance(part, dict):
        for key in part.keys() - {"reasons", "warnings", "notes"}:
            assert_holds(whole[key], part[key])
    elif isinstance(part, list):
        assert len(whole) == len(part)
        for one, other in zip(whole, part):
            assert_holds(one, other)
    else:
        assert whole == (pytest.approx(part) if isinstance(part, float) else part)


def test_a_campaign_of_format_1_opens_whole(farm):
    report = farm.one("report", KEPT / "campaign", code=1)
    assert_holds(report, json.loads((KEPT / "campaign.json").read_text()))
    for row in farm.rows(KEPT / "campaign"):
        assert ("Kernel panic" in farm("log", KEPT / "campaign", row["run"]).stdout) == (
            row["class"] == "panic")
    for name in "text", "html", "markdown", "junit", "kcidb":
        assert "Attempted to kill init" in farm("report", KEPT / "campaign", "--format", name,
                                                code=1).stdout


@pytest.mark.parametrize("name, failed, words", [
    ("campaign", ("campaign", 2), "Attempted to kill init"),
    ("powercut", ("powercut", 2), "grep -q 1 /dev/vda"),
    ("shake", ("shake/steps/25", 1), "app: FATAL")])
def test_a_folder_of_format_2_opens_whole(farm, name, failed, words):
    kept = shutil.copytree(DATA / "format-2", farm.folder, dirs_exist_ok=True)
    shutil.unpack_archive(kept / "shake.tar.xz", kept)
    report = farm.one("report", name, code=1)
    assert_holds(report, json.loads((kept / f"{name}.json").read_text()))
    assert words in farm("log", *failed).stdout


# Format 2 has a launch that was cut short, which stays in doubt unless its repeat is as slow.
@pytest.mark.parametrize("kept, code", [("format-1", 0), ("format-2", (0, 3))])
def test_a_kept_campaign_resumes(farm, kept, code):
    shutil.copytree(DATA / kept / "unfinished", farm.folder / "runs")
    before = farm.rows("runs")
    assert farm.one("resume", "runs", code=code)["passed"] == 6
    assert 0 < len(before) < 6 and farm.rows("runs")[:len(before)] == before


def test_format_1_is_read_by_todays_rules_and_loses_its_password(farm):
    folder = shutil.copytree(KEPT / "late-panic", farm.folder / "runs")
    report = farm.one("report", folder, code=1)
    assert (report["runs"], failure_of(report)) == (2, ("panic", "after ready"))
    farm("export", folder, "-o", "runs.tar")
    assert b"tulip" in (folder / "manifest.json").read_bytes()
    assert b"tulip" not in (farm.folder / "runs.tar").read_bytes()
    report = farm.one("resume", folder, code=1)
    assert (report["passed"], report["failed"]) == (3, 1)
    assert json.loads((folder / "manifest.json").read_text())["format"] == 2
    assert b"tulip" not in (folder / "manifest.json").read_bytes()


def test_a_study_of_format_1_opens_whole(farm):
    assert_holds(farm.one("report", KEPT / "study"), json.loads((KEPT / "study.json").read_text()))


def test_a_later_format_is_refused(farm):
    shutil.copytree(KEPT / "campaign", farm.folder / "runs")
    manifest = farm.folder / "runs/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 3}))
    assert "use a later release" in farm.refusal("report", "runs")


def test_a_manifest_may_lack_a_later_key_and_no_key_of_format_1(farm):
    farm("run", farm.scripted("echo READY", "[gate]\np_min = 0.9\n"), "-n", 1, "-o", "c", code=3)
    path = farm.folder / "c/manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["parts"], manifest["gate"]["optional_properties"]
    path.write_text(json.dumps(manifest))
    assert farm.one("report", "c", code=3)["passed"] == 1
    del manifest["gate"]["p_min"]
    path.write_text(json.dumps(manifest))
    assert "is damaged" in farm.refusal("report", "c")


def test_commands_and_flags(farm):
    commands = re.findall(r"^  ([a-z]+)  ", farm("--help").stdout, re.M)
    assert_pinned("flags.txt", {
        f"{command} {flag}" for command in commands
        for names in re.findall(r"^  (-\S+)", farm(command, "--help").stdout, re.M)
        for flag in names.split(",")})


def test_profile_keys(farm):
    found = set()
    for title in ("", "[target]", "[[stage]]", "[[rule]]", "[console]", "[checks]", "[gate]",
                  "[compare]", "[[known]]", "[monitor]", "[[target.board]]", "[collect]", "[cycle]",
                  "[powercut]", "[[measure]]"):
        profile = farm.write("p.toml", f"{title}\nzzzzzz = 1\n" + stage("ready", "READY"))
        keys = farm.refusal("check", "-p", profile, profile).split("use one of: ")[1]
        found |= {f"{title} {key}".strip() for key in keys.strip().split(", ")}
    assert_pinned("profile-keys.txt", found)


@pytest.fixture
def rig(stand):
    """A board that fails its check, and whose log is collected."""
    shell = "export PS1='# '; exec socat - EXEC:'sh -i',pty,stderr,setsid,ctty"
    return stand.farm.write("rig.toml", stand.board("one", stand.scripted("one", shell))
                            + stage("shell", "# ") + table("[checks.commands]", no="false")
                            + table("[collect]", commands={"log": "echo text"})
                            + table("[[measure]]", name="m", pattern=r"^(\d)$",
                                    command="echo 1", optional=True))


def test_json_fields_and_csv_columns(farm, firmware, gateway, rig, lab, busybox):
    cut = gateway(disk=farm.write("data.img", "0" * 512), more=(
        run_stage("write", "echo 1 >/dev/vda")
        + table("[powercut]", **{"from": "write"}, verify={"old": "! grep -q 1 /dev/vda"})))
    log = farm.write("log", "booting\nBUG: once\n")
    sound = farm.scripted("echo READY", name="sound")
    farm("run", sound, "-n", 300, "-o", "sound")
    farm("run", farm.scripted("[ $BOOTFARM_RUN -gt 5 ] && echo READY || echo odd", name="clued"),
         "-n", 20, "-o", "clued", code=1)
    farm("run", rig, "-n", 1, "-o", "rig", code=1)
    for shard in 0, 1:
        farm("run", farm.scripted("echo $$; sleep 0.01; echo READY"), "-n", 2, "--seed", 1,
             "--shard", f"{shard}/2", "-o", f"shards/{shard}")
    for night in range(4):
        farm("run", farm.scripted(f"echo {1 + night // 2}; echo READY", table(
            "[[measure]]", name="m", pattern=r"^(\d)$", better="lower"), "measured"), "-n", 5,
            "-o", f"nights/{night}", "--label", f"commit={night}", "-j", 1 + night // 3)
    images = [farm.write("good", "echo READY"), farm.write("bad", "")]
    hunted = farm.write("hunted.toml", table("[target]", command=["sh", "$BOOTFARM_OUTPUT"])
                        + stage("ready", "READY"))
    trace = DATA / "traces/mission-boost.log"
    found = {f"csv {column}" for column in farm.rows("sound")[0]}
    for words in [
            ("run", sound, "--dry-run"), ("report", KEPT / "campaign"), ("report", "sound"),
            ("report", "rig"), ("powercut", cut, "-n", 2), ("explain", "clued"),
            ("shake", racy_profile(farm, lab, busybox, "folder"), "-n", 1, "--set",
             "console.forbid=['rcS']"),
            ("report", "shards"), ("check", "-p", sound, log), ("compare", "sound", "sound"),
            ("trend", "clued", "nights"), ("compare", "nights/0", "nights/2"),
            ("compare", "sound", "shards"), ("replay", "shards", 1), ("export", "sound"),
            ("sensitivity", sound, "-n", 1, "--only", "--fault", "marker-removal"),
            ("sensitivity", "aarch64", "--mutate", "/init", "-n", 6, "--seed", 1, "--set",
             "target.clock=guest"),
            ("bisect", hunted, "--images", *images), ("monitor", "--spec", "mission"),
            ("monitor", "--spec", "mission", trace), ("monitor", "--decode", trace),
            ("monitor", "--spec", "mission", log),
            ("monitor", "--ltl", "G a", farm.write("trace", "[]\n")),
            ("mechanism", shutil.copytree(KEPT / "study", farm.folder / "study")),
            ("growth", farm.write("times", "1 2 9 30")), ("doctor",), ("guest", "path", "rv64"),
            ("plan", "-n", 500, "--failure-rate", "1/300"), ("plan", sound, "--for", "1h"),
            ("init", "-n", 1, "--ready", "board: started", "--", "qemu-system-arm", "-M",
             "mps2-an385", "-kernel", firmware)]:
        for line in farm.all(*words, code=(0, 1, 3)):
            found |= fields(words[0], line)
    assert_pinned("fields.txt", found)


def test_metrics_and_their_labels(farm, rig):
    farm("report", KEPT / "campaign", "--follow", "--metrics-file", "farm.prom", code=1)
    farm("run", rig, "-n", 1, "--metrics-file", "rig.prom", code=1)
    text = (farm.folder / "farm.prom").read_text() + (farm.folder / "rig.prom").read_text()
    found = set(re.findall(r"^# TYPE (.*)", text, re.M))
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.M):
        found |= {f"{name} {{{label}}}" for label in re.findall(r'(\w+)="(?:\\.|[^"])*"', labels)}
    assert_pinned("metrics.txt", found)


@pytest.mark.parametrize("script, words, code", [
    ("echo READY", [], 0), ("exit", [], 1), ("echo READY", ["--set", "gate.p_min=2"], 2),
    ("echo READY", ["--set", "gate.p_min=0.99"], 3),
    ("", ["--set", "target.command=['false']"], 4)])
def test_exit_codes(farm, script, words, code):
    farm("run", farm.scripted(script), "-n", 2, *words, code=code)


def test_the_exit_code_of_an_interruption(farm):
    process = farm.start("run", farm.scripted("touch begun; sleep 600"))
    wait_until((farm.folder / "begun").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
