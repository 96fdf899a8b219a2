"""A password is in no folder, log, report or export, and can be given again."""

import os
import shutil
import subprocess

import pytest

from harness import stage, table

SECRET = "k7-marzipan"
# It echoes what is typed, and says it again in its farewell.
ASKS = """printf '{}'; read -r word; echo "$word"; [ "$word" = "$(cat ../key)" ] && echo welcome
[ $BOOTFARM_RUN = "$BAD_RUN" ] && echo "BUG: bad token $word"; exit 0"""


@pytest.fixture
def asking(farm):
    """Writes a profile whose guest wants the secret at a prompt."""
    def write(prompt="Password: ", marker=None, **keys):
        farm.write("key", SECRET)
        farm.write("board/guest.sh", ASKS.format(prompt))
        return farm.write("board/p.toml", table("[target]", command=["sh", "guest.sh"])
                          + stage("ask", marker or prompt, **keys) + stage("in", "welcome", "20s"))
    return write


def everything_about(farm, folder):
    """All that a stranger could read of a campaign."""
    farm("export", folder, "-o", f"{folder}.tar")
    texts = [path.read_bytes() for path in (farm.folder / folder).rglob("*") if path.is_file()]
    texts += [(farm.folder / f"{folder}.tar").read_bytes(),
              subprocess.check_output(["zstd", "-dc", farm.folder / folder / "consoles.zst"])]
    for name in "text", "json", "html", "markdown", "junit", "kcidb":
        for words in ("report", folder), ("compare", folder, folder):
            texts.append(farm(*words, "--format", name, code=(0, 1, 3)).stdout.encode())
    return b"".join(texts).decode(errors="replace")


@pytest.mark.parametrize("keys, words", [
    ({"prompt": "Unlock: ", "send_env": "UNLOCK_KEY"}, []),
    ({"send": SECRET + "\n"}, []),
    ({"send": SECRET + "\n", "echo": False}, []),
    ({"prompt": "Passphrase for data: ", "marker": "data: ", "send": SECRET + "\n"}, []),
    ({"prompt": "Enter PIN: ", "send": SECRET + "\n"}, []),
    ({"prompt": "API token: ", "send": SECRET + "\n"}, []),
    ({"send": "outdated\n"}, ["--set", f'stage.ask.send="{SECRET}\\n"']),
], ids=["send_env", "send", "blind", "by its prompt", "PIN", "token", "--set"])
def test_a_secret_that_the_guest_echoes_is_kept_nowhere(farm, asking, keys, words):
    environment = {**os.environ, "UNLOCK_KEY": SECRET, "BAD_RUN": "2"}
    result = farm("run", asking(**keys), "-n", 2, "-o", "c", *words, code=1, env=environment)
    assert "1/2 passed" in result.stdout and "bad token [***1.1]" in result.stdout
    shown = result.stdout + result.stderr + everything_about(farm, "c")
    assert "marzipan" not in shown and "outdated" not in shown


def test_a_real_logins_password_in_the_second_line_is_kept_nowhere(farm, gateway):
    profile = gateway({"user": "test $USER = admin"})
    words = "--set", r'stage.login.send="admin\nsecret\n"', "--set", r"stage.shell.marker=[$#] $"
    assert farm.one("run", profile, "-n", 1, "-o", "c", *words)["passed"] == 1
    assert "secret" not in everything_about(farm, "c")


def test_resume_and_replay_read_the_variable_anew(farm, asking):
    profile = asking(send_env="UNLOCK_KEY")
    given = {"env": {**os.environ, "UNLOCK_KEY": SECRET + "\r\n"}}
    assert "types $UNLOCK_KEY, which is empty or not set" in farm.refusal("run", profile)
    farm("run", profile, "-n", 9, "-o", "c", "--time-limit", "1ms", code=3, **given)
    assert "$UNLOCK_KEY" in farm.refusal("resume", "c")
    farm("resume", "c", **given)
    assert "$UNLOCK_KEY" in farm.refusal("replay", "c", 1)
    assert farm.one("replay", "c", 1, **given)["identical"]
    assert farm.one("check", "-p", profile, "c")["passed"] == 9


def test_a_password_comes_again_from_its_profile_or_from_set(farm, asking):
    profile = asking(send=SECRET + "\n")
    farm("run", profile, "-n", 9, "-o", "c", "--time-limit", "1ms", code=3)
    shutil.copytree(farm.folder / "c", farm.folder / "copy")
    assert farm.one("resume", "c")["passed"] == 9
    profile.unlink()
    assert "types a secret, which no campaign keeps" in farm.refusal("resume", "copy")
    assert farm.one("resume", "copy", "--set", f'stage.ask.send="{SECRET}\\n"')["passed"] == 9
    assert "marzipan" not in everything_about(farm, "copy")


def test_no_report_prints_the_words_of_a_command_or_a_send(farm):
    for name in "first", "second":
        command = ["sh", "-c", "echo hello; read -r line; echo READY", f"--token={name}-token"]
        farm("run", farm.write("p.toml", table("[target]", command=command)
                               + stage("hello", "hello", send=f"{name}-typed\n", echo=False)
                               + stage("ready", "READY")), "-n", 1, "-o", name)
    for name in "text", "json", "html", "markdown", "junit", "kcidb":
        text = farm("compare", "first", "second", "--format", name, code=3).stdout
        assert "-token" not in text and "-typed" not in text
    differences = farm.one("compare", "first", "second", code=3)["differences"]
    assert {"command", "stages"} <= {found["what"] for found in differences}
