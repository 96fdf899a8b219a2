"""Numbers on the console, in the gate, the reports, `compare` and `bisect`."""

import statistics
import xml.etree.ElementTree as xml

import pytest

from harness import ANY_TIME, failure_of, table


def measure(name="free", pattern=r"free: (\S+)", **more):
    return table("[[measure]]", name=name, pattern=pattern, **more)


def test_a_measure_is_in_every_report(farm):
    profile = farm.scripted("echo 'free: 1'; echo free: 2 free: $((BOOTFARM_RUN * 10)); echo READY",
                            measure(unit="kB") + measure("heat", r"heat (\S+)", optional=True))
    report = farm.one("run", profile, "-n", 9, "-o", "out", "--metrics-file", "farm.prom")
    values = range(10, 100, 10)
    assert report["measures"]["free"].items() >= {
        "count": 9, "mean": 50, "p50": 50, "min": 10, "max": 90, "unit": "kB",
        "p95": pytest.approx(statistics.quantiles(values, n=20, method="inclusive")[-1])}.items()
    assert (report["measures"]["heat"]["count"], report["checks"]) == (0, [])
    assert [(row["measure_free"], row["measure_heat"]) for row in farm.rows("out")] == [
        (str(value), "") for value in values]
    assert 'bootfarm_measure_sum{measure="free",profile="board",unit="kB"} 450' in (
        farm.folder / "farm.prom").read_text()
    for kind in "text", "html", "markdown":
        assert "kB" in farm("report", "out", "--format", kind).stdout


@pytest.mark.parametrize("line, problem", [
    ("free: 4.9", "is below its min of 5"), ("free: 0x20", "is above its max of 30"),
    ("free: -7", "is below its min of 5"), ("nothing", "was never printed"),
    ("free: 1,024", "is no plain number; mend the group in its pattern"),
    ("free: nan", "is no plain number; mend the group in its pattern"),
    ("free: 5", None), ("free: +3e1", None)])
def test_a_run_and_its_saved_log_are_judged_alike(farm, line, problem):
    profile = farm.scripted(f"echo READY; echo {line}", measure(min=5, max=30))
    report = farm.one("run", profile, "-n", 1, "-o", "out", code=1 if problem else 0)
    farm.write("saved.log", farm("log", "out", 1).stdout)
    log = farm.one("check", "-p", profile, "saved.log", code=1 if problem else 0)
    if problem:
        assert failure_of(report) == ("check_failed", f"measure 'free' {problem}") == (
            log["class"], log["signature"])
    else:
        assert log["measures"]["free"] == report["measures"]["free"]["p50"]


def test_commands_are_typed_and_each_measure_reads_its_own(farm, gateway):
    number = r"^(\d+)$"
    profile = gateway({"up": "true"},
                      measure(pattern=r"MemFree: +(\d+)", command="cat /proc/meminfo")
                      + measure("a", number, command="echo -n 7; false")
                      + measure("b", number, command="echo 8")
                      + measure("stale", r"Linux version (\d)", command="false", optional=True)
                      + measure("echo", r"load (\d+)", command="true load 5", optional=True))
    report = farm.one("run", profile, "-n", 1, "-o", "out")
    values = {name: figures["p50"] for name, figures in report["measures"].items()}
    assert 200_000 < values.pop("free") < 262_144
    assert values == {"a": 7, "b": 8, "stale": None, "echo": None}
    assert [check["name"] for check in report["checks"]] == ["up"]
    farm.write("saved.log", farm("log", "out", 1).stdout)
    assert farm.one("check", "-p", profile, "saved.log")["measures"].items() >= values.items()
    stricter = farm.one("check", "-p", profile, "--set", "measure.b.max=7", "out", code=1)
    assert stricter["failed"] == 1


@pytest.mark.parametrize("text, message", [
    (measure(pattern=r"\d+"), "put the number in parentheses"),
    (measure() + measure(), "name of another figure"), (measure(min=2, max=1), "above max"),
    (measure(min="20 MB"), "plain number"), (measure(better="more"), "higher, lower")])
def test_a_bad_measure_is_refused(farm, text, message):
    assert message in farm.refusal("run", farm.scripted("echo READY", text))


def test_compare_calls_a_loss_a_regression_only_if_it_is_worse(farm):
    def campaign(name, line, **terms):
        farm("run",
             farm.scripted(f"echo {line}; echo READY", measure(optional=True, **terms), name),
             "-n", 12, "-j", 2, "-o", name)
        return name

    def compare(*sides, code):
        return farm.one("compare", *sides, "--pass-tolerance", "0.5", *ANY_TIME, code=code)
    base = campaign("base", "free: $((100 + BOOTFARM_RUN % 3))", better="higher")
    report = compare(base, campaign("less", "free: 80", better="higher"), code=1)
    assert report["reasons"] == ["free went from 101 to 80"]
    assert report["measures"]["free"]["worse_by"] == 21
    compare(base, campaign("more", "free: 150", better="higher"), code=0)
    compare(base, campaign("unjudged", "free: 80"), code=0)
    compare(base, campaign("tolerated", "free: 80", better="higher", tolerance="30%"), code=0)
    assert "no value" in compare(base, campaign("mute", "", better="higher"), code=3)["reasons"][0]


def test_bisect_finds_the_image_that_lost_memory(farm):
    images = [farm.write(f"images/{i}", f"free: {900 if i < 5 else 700}\nimage {i}\nREADY\n")
              for i in range(8)]
    profile = farm.scripted('cat "$BOOTFARM_OUTPUT"', measure())
    result = farm.all("bisect", profile, "--measure", "free", "--images", *images)[-1]
    assert (result["culprit"], result["threshold"]) == (str(images[5]), 800)
    assert "did you mean 'free'" in farm.refusal("bisect", profile, "--measure", "fre")


def test_a_flaky_case_fails_no_job_that_the_gate_accepts(farm):
    script = "echo free: $BOOTFARM_RUN; echo 1..1; echo ok 1 disk; echo READY"
    profile = farm.scripted(script, measure(min=2) + measure("heat", r"heat (\d+)", optional=True)
                            + table("[checks]", require=["disk"]))
    for allowed, element in (1, "flakyFailure"), (0, "failure"):
        suites = xml.fromstring(farm("run", profile, "-n", 4, "--format", "junit", "--set",
                                     f"gate.max_failures={allowed}", code=1 - allowed).stdout)
        cases = {case.get("name"): [child.tag for child in case][:1]
                 for case in suites.iter("testcase")}
        assert (cases["disk"], cases["free"], cases["heat"]) == ([], [element], ["skipped"])
        assert (suites.get("tests"), suites.get("failures")) == ("4", "0" if allowed else "2")
