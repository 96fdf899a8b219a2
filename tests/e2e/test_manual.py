"""The commands, profiles and links that the manual shows. Campaigns are cut to a few boots."""

import os
import re
import shlex
import shutil
import subprocess
import tomllib

import pytest

from harness import DATA, PROGRAM, ROOT, stage

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SHORTER = {r"-n \d\d+": "-n 3", r"--for 8h": "--for 1s", r"--time-limit \w+": "--time-limit 3s",
           r":9464": ":0", r" --linger \w+": "", r"gateway 17": "gateway 1",
           r"sensitivity (\S+)( -n \d+)?": r"sensitivity \1 -n 1 --set console.grace=0s",
           r"run gateway.toml( --fault \S+)?$": r"\g<0> -n 3 --seed 1",
           r"--follow": "--follow --time-limit 1s"}
# Any other example exits with 0. A gate cannot accept the few boots that these are cut to.
CODES = {r"\|\| true": 0, r"workload=boost": 1, r"check .* logs/": 1,
         r"run (gateway|old)\.toml|compare|resume|report (night|boots|runs/tonight)": 3,
         r"check .* runs/gateway|trend": 3}
# They wait for a person, or boot for minutes. Other tests cover them.
SLOW = re.compile(r"--gdb|bisect|run debian|powercut|shake|init --serial|(doctor|run) rig|"
                  r"sensitivity gateway.toml +(#|--fault)|--sweep|--mutate|"
                  r"plan gateway")


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.M | re.S)


def commands(page):
    text = "".join(blocks(page, "(?:sh|yaml)")).replace("\\\n", "")
    return re.findall(r"^ *(?:- )?(?:run: )?(bootfarm .*)", text, re.M)


@pytest.fixture
def desk(farm, lab, busybox):
    """What the pages take for granted."""
    shutil.copy(lab, farm.folder / "Image")
    shutil.copy(busybox / "rootfs.cpio.gz", farm.folder)
    (profile,) = blocks(ROOT / "docs/profile.md", "toml")
    for name in "gateway", "old", "new", "stricter":
        farm.write(f"{name}.toml", profile.replace('"gateway"', f'"{name}"'))
    farm.write("logs/1.log", "Linux version 6\n")
    shutil.copy(DATA / "traces/mission-boost.log", farm.folder / "serial.log")
    return farm


@pytest.mark.parametrize("page", filter(commands, PAGES), ids=lambda page: page.name)
def test_a_pages_commands_run(desk, page):
    environment = {**os.environ, "GITHUB_STEP_SUMMARY": "summary", "CI_PIPELINE_ID": "1"}
    if page.name == "consoles.md":
        desk("run", "gateway.toml", "-n", 1, "-o", "runs/gateway", code=3)
    for line in commands(page):
        if SLOW.search(line):
            # A flag that is unknown is named before the operand that is added here.
            words = shlex.split(line, comments=True)[1:]
            assert desk.refusal(*words, "--nothing").split(": ")[-1].startswith("--nothing;")
            continue
        code = next((code for words, code in CODES.items() if re.search(words, line)), 0)
        for long, short in SHORTER.items():
            line = re.sub(long, short, line)
        # A page may write to one place twice, or make what the others take for granted.
        for made in re.findall(r"-o (\S+)", line):
            subprocess.run(["rm", "-rf", made], cwd=desk.folder, check=True)
        result = subprocess.run(shlex.quote(PROGRAM) + line.removeprefix("bootfarm"), shell=True,
                                cwd=desk.folder, env=environment, capture_output=True, text=True)
        assert result.returncode == code, line + "\n" + result.stdout + result.stderr


@pytest.mark.parametrize("text", [text for page in PAGES for text in blocks(page, "toml")],
                         ids=lambda text: text.split()[0])
def test_a_profile_or_study_is_read(farm, text):
    keys = tomllib.loads(text)
    if "program" in keys:
        (farm.folder / "build").mkdir()
        subprocess.run(["cc", "-o", farm.folder / "build/parser", DATA / "programs/known.c"])
        farm.write("inputs/nested.json", "[]")
        farm("mechanism", "trace", farm.write("study.toml", text))
        return
    farm.write("gateway.toml", blocks(ROOT / "docs/profile.md", "toml")[0])
    farm.write("gateway.spec", blocks(ROOT / "docs/languages.md", "")[0])
    stages = "" if "stage" in keys else stage("init", "init") + stage("ready", "READY")
    farm("check", "-p", farm.write("p.toml", text + stages), farm.write("log", "x\n"), code=1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
                              for title in titles]
