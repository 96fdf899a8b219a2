"""Failure-mechanism studies, on real compiled programs."""

import csv
import io
import os
import platform
import signal
import subprocess

import numpy
import pytest
from scipy.special import rel_entr

from harness import DATA, Farm, table, wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the tracer is for x86-64")


def study(farm, name, top="", **program):
    program.setdefault("sources", [DATA / f"programs/{name}.c"])
    return farm.write("study.toml", top + "\n" + table("[[program]]", name=name, **program))


def rows(farm, *words, **options):
    return list(csv.DictReader(io.StringIO(farm("mechanism", *words, **options).stdout)))


def test_known_control_flow_gives_exactly_its_states(farm):
    states = rows(farm, "trace", study(farm, "known"), "--states", "known/1")
    own = [state for state in states if state["function"] in ("main", "twice")]
    turn = [("CJS", "1"), ("CLS", ""), ("BRETS", ""), ("ARETS", "")]
    assert [(state["kind"], state["condition"]) for state in own] == [
        ("UJS", "1"), *turn, *turn, ("CJS", "0"), ("BRETS", "")]
    assert [state["value"] for state in own if state["kind"] == "BRETS"] == ["0x2", "0x4", "0x0"]
    tests = [state for state in own if state["kind"] == "CJS"]
    assert {state["stack_size"] for state in tests} == {"24"}
    assert len({state["stack_hash"] for state in tests}) == 3
    for callee, caller in ((own[3], own[4]), (own[7], own[8])):
        assert int(callee["return_address"], 16) % 4096 == int(caller["address"], 16) % 4096

    report = farm.one("mechanism", "spectra", "study.toml", "--set", "k=3")
    digits = "".join(str(["UJS", "CJS", "CLS", "BRETS", "ARETS"].index(state["kind"]))
                     for state in states)
    windows = [digits[i:i + 3] for i in range(len(digits) - 2)]
    assert report["inputs"][0]["spectrum"] == pytest.approx(
        {window: windows.count(window) / len(windows) for window in windows})


@pytest.fixture(scope="module")
def constructs(tmp_path_factory):
    farm = Farm(tmp_path_factory.mktemp("constructs"))
    faults = rows(farm, "inject", study(farm, "constructs", "mutants = 100"), "-o", "out",
                  "--format", "csv")
    return farm, faults, subprocess.check_output(farm.folder / "out/programs/1", text=True).split()


def test_a_saved_mutant_has_its_fault(constructs):
    farm, faults, lines = constructs
    (fault,) = [one for one in faults if (one["operator"], one["function"]) == ("OMLAC", "omlac")]
    said = farm("mechanism", "mutant", "out", "--run", fault["run"], "--save", "mutant").stderr
    assert f"{fault['location']} in omlac" in said and "`no` is left out of the &&" in said
    mutated = subprocess.check_output(farm.folder / "mutant", text=True).split()
    assert [pair for pair in zip(lines, mutated, strict=True) if pair[0] != pair[1]] == [("1", "7")]


def test_an_example_has_a_diff_and_does_not_rest_on_uninitialised_memory(farm):
    farm.write("dirty.c", """#include <stdio.h>
void litter(void) { volatile long here[8]; for (int i = 0; i < 8; ++i) here[i] = (long)here; }
long pick(void) {
  long first = 5;
  return first;
}
int main(void) { litter(); return printf("same\\n%ld\\n", pick()) < 0; }""")
    path = study(farm, "dirty", sources=["dirty.c"], flags=["-w"], functions="^pick$")
    (function,) = farm.one("mechanism", path, "-o", "out")["functions"]
    assert function["example_fault"].items() >= {
        "operator": "OWVAV", "location": "dirty.c:4", "source": "long first = 5;",
        "diff": "line 2:\n- 5\n+ 250", "differs_untraced": False}.items()
    assert function["low"] < function["share"] <= function["high"]
    assert {fault["operator"]: fault["differs_untraced"] for fault in rows(
        farm, "out", "--format", "csv")} == {"OMVIV": "true", "OWVAV": "false"}


def test_a_fault_that_is_never_reached_is_not_run(constructs):
    assert {(one["reached"], one["run"], one["failure"]) for one in constructs[1]
            if one["function"] == "unused"} == {("false", "", "none")}


def test_each_error_and_each_failure(farm):
    outside = farm.write("precious", "kept")
    expected = {"harmless": ("none", "none"), "local": ("stack_data", "none"),
                "null_pointer": ("state_type", "abnormal_end"),
                "endless": ("state_type", "timeout"),
                "returned": ("return_value", "wrong_output"),
                "keep_safe": ("return_address", "abnormal_end"),
                "keep_tame": ("state_type", "abnormal_end"),
                "keep_quiet": ("state_type", "timeout")}
    path = study(farm, "mishaps", "mutants = 100\nlimits.output = '1M'", flags=["-w"],
                 functions=f"^({'|'.join(expected)})$", input=[{"args": [outside]}])
    missing = {one["function"]: one for one in rows(farm, path, "--format", "csv")
               if one["operator"].startswith("OMV")}
    assert {name: (one["error"], one["failure"]) for name, one in missing.items()} == expected
    assert missing["null_pointer"]["distance_states"] == "0"
    assert (missing["keep_tame"]["status"], outside.read_text()) == ("10", "kept")


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_clocks_dice_and_addresses_are_pinned(farm, flags):
    path = study(farm, "restless", flags=flags)
    assert farm.one("mechanism", "trace", path)["inputs"][0]["status"] == 0


def test_links_modes_and_temporary_files_are_output_too(farm):
    farm.write("lib/part.c", "int part(void) { return -1; }")
    subprocess.run(["cc", "-shared", "-olibpart.so", "part.c"], cwd=farm.folder / "lib", check=True)
    farm.write("maker.c", """#include <fcntl.h>
        #include <sys/stat.h>
        #include <unistd.h>
        int part(void);
        void temporary(void) { creat("/tmp/made", 0644); }
        void mode(void) { chmod("/tmp/made", 0600); }
        static char name[] = "a";
        void target(void) { name[0] = 'b'; }
        int main(void) { temporary(); mode(); target(); symlink(name, "link"); return part(); }""")
    path = study(farm, "maker", "readable = 'lib'", sources=["maker.c"],
                 flags=["-w", "-Llib", "-lpart"], functions="^(temporary|mode|target)$")
    assert {fault["failure"] for fault in rows(farm, path, "-o", "out", "--format", "csv")} == {
        "wrong_output"}
    assert "maker/1 exits with 255" in farm("report", "out").stdout


@pytest.mark.parametrize("word, reason", [
    ("fork", "it is not repeatable, since it starts a process"),
    ("proc", "two runs differ in stack_data at state"), ("abort", "signal 6 ends it"),
])
def test_an_unsound_program_is_refused_with_the_reason(farm, word, reason):
    path = study(farm, "restless", input=[{"args": [word]}])
    assert reason in farm.refusal("mechanism", "trace", path)


def test_a_stripped_and_optimised_program_needs_no_source(farm):
    farm.write("in, put", "b\na\n")
    path = study(farm, "tac", "mutants = 1", sources=[], file="/usr/bin/tac",
                 input=[{"args": ["in, put"], "files": ["in, put"]}])
    faults = rows(farm, path, "--format", "csv")
    assert all(fault["function"].startswith("sub_") for fault in faults)
    assert {fault["failure"] for fault in faults} > {"none"}
    farm.write("script", "#!/bin/sh\n")
    assert "study.toml:2: s cannot be studied: it is no ELF file" in farm.refusal(
        "mechanism", study(farm, "s", sources=[], file="script"))


def test_without_a_sandbox_it_runs_only_when_told(farm):
    farm.write("bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1\n").chmod(0o755)
    broken = {"env": {**os.environ, "PATH": f"{farm.folder}/bin:{os.environ['PATH']}"}}
    path = study(farm, "known", "mutants = 1", functions="^main$")
    assert "(no namespaces)" in farm.refusal("mechanism", path, code=4, **broken)
    farm("mechanism", "inject", path, "-o", "out", "--no-sandbox", **broken)
    assert "--no-sandbox" in farm.refusal("resume", "out")
    report = farm.one("mechanism", "out", "--no-sandbox", **broken)
    assert report["mutants_run"] == report["mutants"] > 0


def test_a_full_disk_gives_no_mutant_wrong_output(farm):
    farm.write("talker.c", """#include <stdio.h>
        void unneeded(void) { int unread = 5; }
        int main(void) { unneeded(); return printf("%150000s", "") < 0; }""")
    path = study(farm, "talker", sources=["talker.c"], flags=["-w"], functions="^unneeded$")
    # The study starts with room, goes on with next to none, and ends with room again.
    script = """mkdir disk && mount -t tmpfs -o size=20m none disk && "$0" mechanism inject "$1" \\
    -o disk/out >&2 && dd if=/dev/zero of=disk/filler bs=4k; truncate -s -60k disk/filler
"$0" resume disk/out >&2; echo $?; rm disk/filler; "$0" resume disk/out --format csv"""
    code, *lines = subprocess.check_output(
        ["unshare", "-m" if os.getuid() == 0 else "-Urm", "sh", "-c", script, farm.program, path],
        cwd=farm.folder, text=True).splitlines()
    assert (code, {fault["failure"] for fault in csv.DictReader(lines)}) == ("4", {"none"})


def test_a_study_is_not_exported_as_a_campaign(farm):
    assert "is a failure-mechanism study" in farm.refusal("export", DATA / "format-1/study")


def test_the_small_study_survives_a_kill_and_reports(farm):
    process = farm.start("mechanism", "small", "-o", "out")
    journal = farm.folder / "out/runs/journal.msgpack"
    wait_until(lambda: journal.exists() and journal.stat().st_size > 500, 300)
    assert "in use" in farm.refusal("resume", "out")
    process.send_signal(signal.SIGKILL)
    process.wait()
    partial = farm.one("report", "out", code=3)
    assert 0 < partial["mutants_run"] < partial["mutants"]
    report = farm.one("resume", "out")
    assert report == farm.one("mechanism", "small", "-o", "again")
    assert not (farm.folder / "out/scratch").exists()
    assert "other programs, inputs or limits" in farm.refusal("mechanism", "small", "-o", "out",
                                                              "--set", "seed=2")

    first, second = (numpy.array([one["spectrum"].get(numpy.base_repr(bin, 5).zfill(6), 0)
                                  for bin in range(5**6)]) * 0.999 + 0.001 / 5**6
                     for one in report["inputs"][:2])
    assert report["clusters"]["golden"]["divergences"][0][1] == pytest.approx(
        (rel_entr(first, second) + rel_entr(second, first)).sum() / 2)

    faults = rows(farm, "out", "--format", "csv")
    words, sites = report["inputs"][-1], report["programs"][-1]["sites"]
    own = [fault for fault in faults if fault["input"] == words["name"]]
    for failure, share in words["failures"].items():
        assert share["low"] <= share["share"] <= share["high"]
        assert share["share"] == pytest.approx(
            sum(sites[fault["operator"]] for fault in own if fault["failure"] == failure)
            / sum(sites.values()))
    page = farm("report", "out", "--format", "html").stdout
    assert all(part in page for part in ("Map by golden", "Golden spectra", "OMLPA (algorithm)"))
