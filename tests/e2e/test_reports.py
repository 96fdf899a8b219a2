"""Each format, read by a program that its users would read it with."""

import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
import urllib.error
import urllib.request

import junitparser
import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness import stage, table, wait_until

HOSTILE = "<script>alert('x')</script><img src=x> ]]> `|` @all =cmd()"
FLAKY = """[ $((BOOTFARM_RUN % 5)) = 0 ] || exec echo READY
printf 'Kernel panic - not syncing: %s \\377\\302\\233\\n' "$(cat hostile)"
"""


@pytest.fixture
def flaky(farm):
    farm.write("hostile", HOSTILE)
    farm("run", farm.scripted(FLAKY, table("[gate]", p_min=0.99)), "-n", 40, "-o", "flaky", code=1)
    return "flaky"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in "--headless=new", "--no-sandbox", \
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1":
        options.add_argument(flag)
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


def show(browser, farm, *words, code=(0, 1, 3)):
    """Opens a report on a phone, and gives its text and the titles of its charts."""
    page = farm.write("report.html", farm(*words, "--format", "html", code=code).stdout)
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True})
    browser.get(page.as_uri())
    assert browser.get_log("browser") == []
    assert not re.search(r"\b(nan|inf)\b", page.read_text())
    ask = browser.execute_script
    assert ask("return document.querySelectorAll('script, img, a, iframe').length") == 0
    assert ask("return performance.getEntriesByType('resource')") == []
    assert ask("return document.documentElement.scrollWidth") <= 360
    return ask("return document.body.innerText"), ask(
        "return [...document.querySelectorAll('svg')].filter(chart => chart.getBBox().height > 50)"
        ".map(chart => chart.getAttribute('aria-label'))")


def test_a_campaigns_page(farm, flaky, browser):
    text, charts = show(browser, farm, "report", flaky)
    assert text.startswith("REJECT")
    assert HOSTILE in text and "bootfarm log flaky 5" in text
    assert charts == ["Lower bound on the pass probability", "Times over the campaign",
                      "Time from launch to ready", "Where the time goes"]


def test_a_page_is_dark_on_a_dark_screen_and_light_on_paper(farm, flaky, browser):
    show(browser, farm, "report", flaky)

    def is_light(media, scheme):
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        return "255" in browser.execute_script(
            "return getComputedStyle(document.body).backgroundColor")

    assert is_light("screen", "light") and is_light("print", "dark")
    assert not is_light("screen", "dark")


def test_the_pages_of_a_comparison_a_study_and_several_profiles(farm, flaky, browser):
    sound = farm.scripted("echo READY", name="sound")
    farm("run", sound, "board.toml", "-n", 40, "-o", "both", code=1)
    text, _ = show(browser, farm, "report", "both")
    assert re.search(r"board\s+REJECT\s+32/40.*\s+sound\s+ACCEPT\s+40/40", text)
    text, charts = show(browser, farm, "compare", "both/sound", flaky)
    assert text.startswith("REGRESSION") and HOSTILE in text and len(charts) == 2
    text, charts = show(browser, farm, "sensitivity", sound, "-n", 3, "--sweep",
                        "noise:rate=0.001,0.9")
    assert charts == ["Runs by fault and outcome", "Detection by dose"]


@pytest.mark.release
@pytest.mark.slow
def test_a_page_of_100_000_runs_with_endless_signatures_is_under_5_mb(farm):
    shout = farm.write("shout.c", r"""#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int run = atoi(getenv("BOOTFARM_RUN"));
  if (run % 20)
    return puts("READY") < 0;
  printf("BUG: in ");
  for (; run > 0; run /= 19)
    putchar('g' + run % 19);
  for (int i = 0; i < 6000; ++i)
    putchar(i % 200 ? '&' : '\n');
}""")
    subprocess.run(["gcc", "-static", shout, "-o", farm.folder / "shout"], check=True)
    profile = farm.write("big.toml", table("[target]", command=["./shout"]) + stage("up", "READY"))
    page = farm("run", profile, "-n", 100_000, "-j", 8, "--format", "html", code=1).stdout
    assert "95000/100000 passed" in page
    assert len(page.encode()) < 5_000_000


def test_the_gate_is_junits_failing_case(farm, flaky):
    def cases(*words, code):
        xml = farm(*words, "--format", "junit", code=code).stdout.encode()
        return [case for suite in junitparser.JUnitXml.fromstring(xml) for case in suite]

    (case,) = cases("report", flaky, code=1)
    (failure,) = case.result
    assert (case.name, failure.type) == ("gate", "reject") and HOSTILE in failure.text
    (case,) = cases("run", "board.toml", "-n", 10, "--set", "gate.p_min=0.2", code=0)
    assert case.result == []


def test_markdown_keeps_a_guests_text_inside_code(farm, flaky):
    text = farm("report", flaky, "--format", "markdown", code=1).stdout
    assert "**REJECT**" in text.splitlines()[0] and "<script>" in text
    prose = re.sub(r"(?s)(`+)(?!`).*?(?<!`)\1(?!`)", "", text)
    assert not set(prose) & set("<@`\x9b")


def test_kcidb_ties_a_test_to_its_build_and_checkout(farm):
    commit = "ab" * 20
    report = json.loads(farm("run", farm.scripted("echo READY"), "-n", 2, "--format", "kcidb",
                             "--label", "origin=acme", "--label", f"commit={commit}").stdout)
    (checkout,), (build,), (test,) = report["checkouts"], report["builds"], report["tests"]
    assert checkout["git_commit_hash"] == commit
    assert (build["checkout_id"], test["build_id"]) == (checkout["id"], build["id"])
    assert test["id"].startswith("acme:") and test["status"] == "PASS"


def test_text_fits_a_narrow_window_and_has_colour_only_where_wanted(farm, flaky):
    def on_terminal(**variables):
        ours, theirs = os.openpty()
        variables = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
        farm.start("report", flaky, stdout=theirs, env=variables).wait()
        return os.read(ours, 1 << 16).decode()

    assert "\x1b[1;31mREJECT" in on_terminal()
    plain = on_terminal(NO_COLOR="1", COLUMNS="40")
    assert not set(plain) & set("\x1b\x9b")
    assert max(map(len, plain.splitlines())) <= 40


@pytest.mark.parametrize("name", ["night.tar.gz", "night.zip"])
def test_an_export_rebuilds_its_report(farm, flaky, name):
    expected = farm.one("report", flaky, code=1)
    farm("export", flaky, "-o", name)
    assert "never overwritten" in farm.refusal("export", flaky, "-o", name)
    shutil.rmtree(farm.folder / flaky)
    shutil.unpack_archive(farm.folder / name, farm.folder)
    night = farm.folder / "night"
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=night, check=True)
    assert b"not syncing" in (night / "logs/run-40.log").read_bytes()
    assert farm.one("report", night, code=1) == expected


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_export_that_is_stopped_leaves_no_archive(farm, number):
    farm("run", farm.scripted("head -c 20M /dev/urandom | base64; echo READY"), "-n", 1, "-o", "c")
    process = farm.start("export", "c", "-o", "c.tar.xz",
                         preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: list(farm.folder.glob("c.tar*")))
    process.send_signal(number)
    assert process.wait() != 0
    assert [file.suffix for file in farm.folder.glob("c.tar*")] == (
        [".partial"] if number == signal.SIGKILL else [])


def test_an_export_is_no_more_open_than_its_files(farm):
    profile = farm.scripted("echo READY")
    (farm.folder / "board.sh").chmod(0o700)
    farm("run", profile, "-n", 1, "-o", "c", "--keep-inputs", umask=0o077)
    farm("export", "c", "-o", "c.tar", umask=0o022)
    with tarfile.open(farm.folder / "c.tar") as archive:
        assert {member.mode & 0o077 for member in archive} == {0}
    assert (farm.folder / "c.tar").stat().st_mode & 0o077 == 0


def test_a_page_lists_each_groups_runs_and_holds_a_console(farm, flaky, browser):
    text, _ = show(browser, farm, "report", flaky)
    assert "Runs 5, 10, 15, 20, 25, 30, 35, 40" in text
    console = browser.execute_script(
        "return document.querySelector('details details pre').textContent")
    assert console.startswith("booting\nKernel panic - not syncing: " + HOSTILE)


def test_a_trends_page_marks_its_changes(farm, browser):
    for night in range(6):
        farm("run", farm.scripted(f"echo free {9 if night < 3 else 5}; echo READY", table(
            "[[measure]]", name=HOSTILE, pattern=r"free (\d)", better="higher")), "-n", 5,
            "-o", f"nights/n{night}")
    _, charts = show(browser, farm, "trend", "nights")
    assert charts == ["pass_ratio", "time_s", "stage boot", "stage ready", HOSTILE]
    assert browser.execute_script(
        "return [...document.querySelectorAll('svg')].pop().querySelector('.rule + text')"
        ".textContent") == "n3"


def test_the_result_on_a_terminal_is_a_few_lines(farm):
    farm.write("hostile", "x")
    words = "run", farm.scripted(FLAKY, table("[gate]", p_min=0.5)), "-n", 40
    brief = farm(*words, "-o", "out").stdout.splitlines()
    assert brief[0].startswith("ACCEPT") and "8 × panic" in brief[1] and len(brief) <= 6
    assert "bootfarm report out" in brief[-1]
    assert "launch to ready" in farm(*words, "--full").stdout


def test_the_live_page_keeps_itself_current_and_is_read_only(farm, browser):
    farm.write("hostile", HOSTILE)
    profile = farm.scripted(
        "[ $BOOTFARM_RUN -le 3 ] || until [ -e go ]; do sleep 0.05; done\n" + FLAKY)
    process = farm.start("run", profile, "-n", 10, "--metrics", "127.0.0.1:0")
    url = process.stderr.readline().split()[-1].removesuffix("metrics")

    def text():
        return browser.execute_script("return document.body.innerText")
    browser.get(url)
    wait_until(lambda: "3/3 passed" in text())
    assert "Running" in text() and "bootfarm resume" not in text()

    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for path, more, status in (("", {"data": b"x"}, 405), ("manifest.json", {}, 404),
                               ("", {"headers": {"Host": "elsewhere.test"}}, 403)):
        with pytest.raises(urllib.error.HTTPError, match=str(status)):
            direct.open(urllib.request.Request(url + path, **more))

    farm.write("go", "")
    assert process.wait() == 1
    wait_until(lambda: "no longer answers" in text())
    assert "Ended" in text() and "8/10 passed" in text() and HOSTILE in text()
    assert not browser.execute_script("return document.querySelector('body script, img')")
    browser.get("about:blank")
    browser.get_log("browser")


def test_kcidb_tells_two_campaigns_with_one_seed_apart(farm):
    profile = farm.scripted("echo READY")
    first, second = (json.loads(farm("run", profile, "-n", 1, "--seed", 1, "--format", "kcidb",
                                     "-o", name).stdout) for name in ("a", "b"))
    assert first["tests"][0]["id"] != second["tests"][0]["id"]
    assert first["tests"] == json.loads(farm("report", "a", "--format", "kcidb").stdout)["tests"]
    assert first["checkouts"][0]["patchset_hash"] == ""
