"""Profiles that extend each other."""

import json

import pytest

from harness import failure_of, stage, table


def extending(farm, name, text, base="board.toml"):
    return farm.write(name, f'extends = "{base}"\n{text}')


def test_tables_merge_by_key_and_stages_by_name(farm):
    farm.scripted("echo one; echo two; echo READY; echo late",
                  table("[gate]", p_min=0.5, max_failures=0) + table("[console]", forbid=["late"]))
    variant = extending(farm, "small.toml", stage("second", "two", after="boot")
                        + stage("first", "one", after="boot")
                        + table("[[stage]]", name="boot", remove=True)
                        + table("[[stage]]", name="ready", markers=["READY"])
                        + stage("last", "late") + table("[gate]", p_min=0.1)
                        + table("[console]", remove=["forbid"]))
    report = farm.one("run", variant, "-n", 2)
    assert [one["name"] for one in report["stages"]] == ["first", "second", "ready", "last"]
    assert (report["profile"], report["gate"]["p_min"], report["gate"]["max_failures"]) == (
        "small", 0.1, 0)


def test_paths_and_commands_stay_relative_to_their_own_file(farm):
    farm.write("shared/say.sh", "echo booting; cat word")
    farm.write("shared/word", "READY\n")
    farm.write("shared/root.toml", table("[target]", command=["sh", "say.sh"],
                                         inputs=["say.sh", "word"]) + stage("ready", "READY"))
    extending(farm, "boards/middle.toml", "", "../shared/root.toml")
    farm.write("products/a/probe", "#!/bin/sh\ntest -e probe").chmod(0o755)
    variant = extending(farm, "products/a/a.toml", table("[checks.probes]", here=["./probe"])
                        + table("[target]", command=["sh", "-c", "echo READY; sleep 5"]),
                        "../../boards/middle.toml")
    assert farm.one("run", variant, "-n", 1)["checks"][0]["passed"] == 1
    farm("run", "boards/middle.toml", "-n", 1, "--keep-inputs", "-o", "out")
    for path in farm.folder.glob("shared/*"):
        path.unlink()
    assert farm.one("replay", "out", 1)["verdict"] == "pass"


def test_a_shipped_profile_and_a_kernel_in_another_folder(farm, lab):
    (farm.folder / "base").mkdir()
    (farm.folder / "base/Image").symlink_to(lab)
    extending(farm, "base/own.toml", table("[target]", kernel="Image"), "aarch64")
    variant = extending(farm, "big.toml", table("[target]", memory="192M"), "base/own.toml")
    report = farm.one("run", variant, "-n", 1, code=3)
    assert report["passed"] == 1 and all(check["passed"] == 1 for check in report["checks"])


@pytest.mark.parametrize("base, text, message", [
    ("board.toml", "[[stage]]\nname = 'redy'\nremove = true", "v.toml:3: name: the base has no"),
    ("board.toml", stage("x", "x", after="bot"), "v.toml:6: after: the base has no stage 'bot'"),
    ("board.toml", "[[stage]]\nname = 'new'", "v.toml:2: [[stage]] has no 'marker'"),
    ("board.toml", "[gate]\npmin = 1", "v.toml:3: unknown key 'pmin'"),
    ("board.toml", "[gat]\nremove = true", "v.toml:2: gat: the base has no such table"),
    ("bad.toml", "", "bad.toml:3: unknown key 'dedline'"),
    ("absent.toml", "", "v.toml:1: extends: there is no profile 'absent.toml'"),
    ("loop.toml", "", "loop.toml:1: extends: this makes a loop"),
    ("./v.toml", "", "v.toml:1: extends: this makes a loop")])
def test_an_error_names_its_own_file_and_line(farm, base, text, message):
    farm.scripted("echo READY")
    extending(farm, "loop.toml", "", "v.toml")
    extending(farm, "bad.toml", "[[stage]]\ndedline = '1s'\nname = 'ready'")
    assert message in farm.refusal("run", extending(farm, "v.toml", text, base))


def test_a_campaign_outlives_its_base_and_keeps_no_password_of_it(farm):
    farm.write("board.sh", "printf 'Password: '; read word; echo; echo \"got ${#word}\"")
    farm.write("board.toml", table("[target]", command=["sh", "board.sh"])
               + stage("login", "Password: ", send="old-secret\n", echo=False)
               + stage("spare", "never", send="unused-secret\n") + stage("ready", "got 10"))
    extending(farm, "middle.toml", table("[[stage]]", name="login", send="new-secret\n")
              + table("[[stage]]", name="spare", remove=True))
    farm("run", extending(farm, "v.toml", "", "middle.toml"), "-n", 1, "-o", "out")
    assert "secret" not in (farm.folder / "out/manifest.json").read_text()
    assert farm.one("replay", "out", 1)["verdict"] == "pass"
    farm("run", "v.toml", "-n", 1, "-o", "mute", "--set", "stage.login.send=", "--set",
         "stage.ready.deadline=10ms", "--set", "console.grace=0s", code=1)
    assert "secret" not in (farm.folder / "mute/manifest.json").read_text()
    (farm.folder / "board.toml").unlink()
    assert farm.one("replay", "out", 1, "--set", 'stage.login.send="new-secret\\n"')[
        "verdict"] == "pass"


def test_variants_make_one_table(farm):
    farm.scripted("echo 'free 64'; echo READY",
                  table("[[measure]]", name="free", pattern=r"free (\d+)", unit="MB"))
    extending(farm, "strict.toml", table("[[measure]]", name="free", min=100))
    lines = farm("run", "board.toml", "strict.toml", "-n", 2, "-o", "out", code=1).stdout
    assert [line.split()[:3] for line in lines.splitlines()[-2:]] == [
        ["board", "ACCEPT", "2/2"], ["strict", "REJECT", "0/2"]]
    assert lines.endswith("64 MB\n") and len(lines.splitlines()) < 12
    strict = json.loads(farm("report", "out/strict", "--json", code=1).stdout)
    assert failure_of(strict) == ("check_failed", "measure 'free' is below its min of 100 MB")
