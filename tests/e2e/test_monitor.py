"""`monitor`, on formulas and on the traces of a FreeRTOS demo."""

import gzip
import json
import os
import re
import subprocess

import pytest

from harness import DATA, ROOT

TRACES = DATA / "traces"


def lines(*steps):
    return "".join(json.dumps(step) + "\n" for step in steps)


def results(objects):
    return {one["property"]: one["result"] for one in objects if one["type"] == "property"}


def test_verdicts_are_those_of_spot(farm):
    cases = [json.loads(line) for line in (DATA / "ltl3.jsonl").read_text().splitlines()]
    assert len(cases) == 300
    for case in cases:
        steps = farm.all("monitor", "--ltl", case["formula"], "-", input=lines(*case["trace"]),
                         code=(0, 1, 3))
        assert [step["verdict"] for step in steps] == case["verdicts"], case


@pytest.mark.parametrize("trace, code, words", [
    ([["p"], ["q"]], 0, "HELD  formula: true where the trace ends, though later events could"),
    ([["q"], ["p"]], 3, "LEFT OPEN  formula: false where the trace ends, though later events"),
    ([["q"]], 3, "NEVER EXERCISED"),
    ([["p"], [], ["r"]], 1, "line 1: {p}\n      | line 2: {}\n      | line 3: {r}\nVIOLATED"),
    ([], 3, ""),
])
def test_the_end_of_a_trace_has_an_answer(farm, trace, code, words):
    farm.write("trace", lines(*trace))
    assert words in farm("monitor", "--ltl", "G(p -> !r U q)", "trace", code=code).stdout


def test_a_trace_is_read_as_people_save_it(farm):
    clean = lines(["p"], [], ["q"])
    (farm.folder / "saved").write_bytes(
        b"\xef\xbb\xbf" + b'# a title\r\n [ "p" ] \r\n\r\n[]\r\n{"q": true, "p": false}')
    (farm.folder / "packed").write_bytes(gzip.compress(clean.encode()))
    for name in ("saved", "packed"):
        steps = farm.all("monitor", "--ltl", "p & X X q", name)
        assert [step["verdict"] for step in steps] == ["?", "?", "true"]
    farm.write("bad", clean + "[p]\n")
    assert "bad:4: this is no step" in farm.refusal("monitor", "--ltl", "G p", "bad")


@pytest.mark.parametrize("text, cause", [
    ("@\r@\r", ":1: its lines end with CR"), ("[\n@,\n@\n]\n", ":1: this is no event"),
    ("// saved\n@\n", ":1: this is no event"), ("@\n@,\n", ":2: this is no event")])
def test_a_trace_in_another_form_is_refused_with_the_cause(farm, text, cause):
    farm.write("trace", text.replace("@", '{"event": "create", "time": 0, "name": "a"}'))
    assert cause in farm.refusal("monitor", "--spec", "starvation", "trace")


def test_an_empty_trace_does_not_decode(farm):
    assert "no trace" in farm("monitor", "--decode", farm.write("trace", ""), code=3).stderr


def test_a_deadline_needs_times(farm):
    formula = "G(p -> q within 5 ms)"
    timed = lines({"time": 1.7e9, "true": ["p"]}, {"time": 1.7e9 + 0.006, "true": ["q"]})
    *_, last = farm.all("monitor", "--ltl", formula, "-", input=timed, code=1)
    assert (last["violation"]["kind"], last["violation"]["time_s"]) == ("missed_deadline", 0.005)
    untimed = farm("monitor", "--ltl", formula, "-", input=lines(["p"], ["q"]), code=3)
    assert "it needs times, and line 1 has none" in untimed.stdout


def test_a_stream_is_answered_line_by_line(farm):
    process = farm.start("monitor", "--ltl", "G !p", "--json", "-", stdin=subprocess.PIPE)
    for step, verdict in (([], "?"), (["p"], "false")):
        process.stdin.write(lines(step))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["verdict"] == verdict


@pytest.mark.parametrize("formula, states, outlook", [
    ("G F p", 1, "never_decided"), ("G p | F !p", 1, "always_true"),
    ("G p & X !p", 1, "always_false"), ("G(s -> ((!b & p) U e))", 3, "only_false"),
    ("F p", 2, "only_true"), ("p U q", 3, "true_or_false"),
])
def test_a_monitor_says_what_it_can_ever_tell(farm, formula, states, outlook):
    monitor = farm.one("monitor", "--ltl", formula)
    assert (monitor["states"], monitor["outlook"]) == (states, outlook)


def test_graphviz_draws_any_name(farm):
    drawing = farm("monitor", "--ltl", "'a\"<b>\\' U q", "--dot").stdout
    graph = json.loads(subprocess.check_output(["dot", "-Tjson"], input=drawing, text=True))
    assert sorted(node["label"] for node in graph["objects"] if "fillcolor" in node) == [
        "?", "false", "true"]
    assert len(graph["edges"]) == 6


@pytest.mark.parametrize("spec, trace, result", [
    ("mission", "mission-correct.log", "held"),
    ("mission", "mission-boost.log", "violated"),
    ("mission", "mission-slice.log", "violated"),
    ("mission", "mission-boost.dump", "violated"),
    ("deadline", "mission-correct.log", "held"),
    ("deadline", "inversion-mutex.log", "never_exercised"),
    ("priority-inversion", "inversion-semaphore.log", "violated"),
    ("priority-inversion", "inversion-mutex.log", "held"),
    ("starvation", "inversion-mutex.log", "held"),
])
def test_the_library_judges_freertos(farm, spec, trace, result):
    found = farm.all("monitor", "--spec", spec, TRACES / trace,
                     code={"held": 0, "violated": 1, "never_exercised": 3}[result])
    assert list(results(found).values()) == [result]


def test_a_property_of_a_task_that_never_ran_lists_those_that_did(farm):
    words = "monitor", "--spec", "deadline", TRACES / "inversion-mutex.log"
    assert re.search("no task named 'a'; these tasks ran: .*high", farm(*words, code=3).stdout)
    farm(*words, "--optional", "deadline")


def with_counter(log, counter):
    """The trace in a log, as a firmware with another counter would have sent it."""
    def line(found):
        number, count, *rest = (int(field, 16) for field in found[1].split())
        fields = [number, counter(count) % 2**32, *rest]
        mixed = 0x811c9dc5
        for field in fields:
            mixed = (mixed ^ field) * 0x9e3779b1 % 2**32
            mixed ^= mixed >> 15
        checksum = mixed >> 16
        return "@bf " + " ".join(f"{field:x}" for field in [*fields, checksum])
    return re.sub(r"@bf ((?:\w+ ){5})\w+", line, log.read_text())


@pytest.mark.parametrize("counter, code, words", [
    (lambda count: count, 1, "missed its deadline"), (lambda count: 0, 3, "counter stands still"),
    (lambda count: -count, 3, "counter (runs backwards|stands still)")],
    ids=["a clock", "still", "backwards"])
def test_a_counter_that_is_no_clock_meets_no_deadline(farm, counter, code, words):
    log = farm.write("log", with_counter(TRACES / "mission-correct.log", counter))
    result = farm("monitor", "--spec", "deadline", "--set", "deadline=4ms", log, code=code)
    assert re.search(words, result.stdout)
    farm("monitor", "--spec", "mission", log)


def test_settings_tighten_the_library(farm):
    late = farm("monitor", "--spec", "deadline", "--set", "deadline=4ms",
                TRACES / "mission-correct.log", code=1)
    assert "missed its deadline of 4ms" in late.stdout
    starved = farm("monitor", "--spec", "starvation", "--set", "longest_wait=10ms",
                   TRACES / "inversion-semaphore.log", code=1)
    assert "for task 'low'" in starved.stdout
    assert "did you mean 'deadline'" in farm.refusal("monitor", "--spec", "deadline",
                                                     "--set", "dedline=4ms")


def test_the_papers_case_shows_its_cause_and_its_steering(farm):
    violation, *rest = farm.all("monitor", "--spec", "mission", TRACES / "mission-slice.log",
                                code=1)
    assert violation["witness"][-1]["event"] == "task b runs, and preempts a"
    assert [(one["command"], one["answer"]) for one in rest if one["type"] == "steering"] == [
        ("suspend(b)", "done"), ("resume(b)", "done")]


def test_a_decoded_trace_is_a_trace(farm):
    decoded = farm("monitor", "--decode", TRACES / "inversion-semaphore.log").stdout
    words = ("monitor", "--spec", "priority-inversion")
    again, *_ = farm.all(*words, "-", input=decoded, code=1)
    first, *_ = farm.all(*words, TRACES / "inversion-semaphore.log", code=1)
    assert (again["signature"], again["time_s"]) == (first["signature"], first["time_s"])


@pytest.mark.parametrize("line, words", [
    ('{"Event": "ready", "name": "a"}', "t:3: this is no event"),
    ('{"event": "ready", "name": "a", "time": 0.5}', "t:3: the time goes back"),
])
def test_a_doubtful_event_is_refused(farm, line, words):
    farm.write("t", '# a title\n{"event": "create", "name": "a", "time": 1}\n' + line)
    assert words in farm.refusal("monitor", "--spec", "deadline", "t")


def test_every_hook_reports_on_freertos(farm):
    events = farm.all("monitor", "--decode", TRACES / "tour.log")
    assert {event["event"] for event in events} >= {
        "create", "priority", "destroy", "ready", "run", "block", "delay", "suspend", "enter",
        "leave", "queue", "mutex", "name", "send", "receive", "overflow", "allocate", "free",
        "mark", "acknowledge"}
    assert set(results(farm.all("monitor", "--spec", TRACES / "tour.spec",
                                TRACES / "tour.log")).values()) == {"held"}


def test_a_missing_line_never_passes(farm):
    log = (TRACES / "mission-correct.log").read_text().splitlines(keepends=True)
    farm.write("holed.log", "".join(log[:20] + log[21:]))
    result = farm("monitor", "--spec", "mission", "holed.log", code=3)
    assert "GAP  nothing is judged from line 21 on" in result.stdout
    farm.write("silent.log", "no trace here\n")
    assert "sent no trace" in farm("monitor", "--spec", "mission", "silent.log", code=3).stdout


def test_commands_go_to_the_port_that_is_named(farm):
    controller, port = os.openpty()
    farm("monitor", "--spec", "mission", TRACES / "mission-boost.log", "--steer", os.ttyname(port),
         code=1)
    assert [line.split()[2] for line in os.read(controller, 999).decode().splitlines()] == [
        "2", "3"]


def test_the_header_has_only_the_hooks_that_are_needed(farm):
    pedl, medl = (ROOT / "config/specs/mission.spec").read_text().split("Eventspec")
    farm.write("own.pedl", pedl)
    farm.write("own.medl", "Eventspec" + medl)
    header = farm("monitor", "--spec", "own.pedl", "--header").stdout.splitlines()
    assert [line.split()[1] for line in header if line.endswith(" 1")] == [
        "BOOTFARM_TASKS", "BOOTFARM_SCHEDULING", "BOOTFARM_PRIORITIES"]
    assert farm.one("monitor", "--spec", "own.medl")["states"] == 3
