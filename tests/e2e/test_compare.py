"""Two builds, compared."""

import os
import random

import numpy
import pytest
from scipy import stats

from harness import ANY_TIME, stage, table


def campaign(farm, name, times, failures=0, said=lambda run: "", more=""):
    """A campaign with exactly these times, by way of saved logs."""
    endings = [f"{said(run)}[{time:12.6f}] READY" for run, time in enumerate(times)]
    endings += [f"[    1.000000] Kernel panic - not syncing: {name} broke"] * failures
    random.Random(1).shuffle(endings)
    for run, ending in enumerate(endings):
        farm.write(f"{name}-logs/{run}.log", f"[    0.500000] booting\n{ending}\n")
    profile = farm.write("board.toml", stage("boot", "booting") + stage("ready", "READY") + more)
    farm("check", "--profile", profile, f"{name}-logs", "-o", name, code=(0, 1, 3))
    return name


def test_the_tests_agree_with_scipy(farm):
    dice = numpy.random.default_rng(1)
    # Rounded, so that there are many ties.
    before, after = (numpy.round(dice.gamma(40, scale, 300), 1) for scale in (0.05, 0.052))
    result = farm.one("compare", campaign(farm, "old", before, 3), campaign(farm, "new", after, 18),
                      code=1)
    assert result["pass_rate"]["p"] == pytest.approx(
        stats.fisher_exact([[300, 3], [300, 18]], alternative="greater")[1])
    ranks = stats.mannwhitneyu(after, before, alternative="greater", method="asymptotic")
    assert result["mann_whitney"]["u"] == ranks.statistic
    assert result["mann_whitney"]["p"] == pytest.approx(ranks.pvalue)
    assert [found["signature"] for found in result["new_failures"]] == ["new broke"]
    assert [found["signature"] for found in result["gone_failures"]] == ["old broke"]


def test_the_intervals_agree_with_scipys_bootstrap(farm):
    dice = numpy.random.default_rng(2)
    before, after = (numpy.round(dice.gamma(40, scale, 400), 6) for scale in (0.05, 0.06))
    folders = campaign(farm, "old", before), campaign(farm, "new", after)
    result = farm.one("compare", *folders, code=1)
    for percent in 50, 95:
        def growth(old, new, axis=-1):
            return numpy.percentile(new, percent, axis) - numpy.percentile(old, percent, axis)

        ours = result["time_s"][f"p{percent}"]
        theirs = stats.bootstrap((before, after), growth, confidence_level=0.9, method="percentile",
                                 random_state=dice).confidence_interval
        assert ours["growth"] == pytest.approx(growth(before, after))
        assert ours["interval"] == pytest.approx(theirs, abs=0.1 * (theirs.high - theirs.low))


def test_the_exit_codes_and_the_tolerance(farm):
    times = [1 + run / 10000 for run in range(200)]
    old = campaign(farm, "old", times)
    new = campaign(farm, "new", [time * 1.05 for time in times])
    text = farm("compare", old, new, "--full").stdout
    assert text.startswith("NO REGRESSION") and "p99 cannot be bounded" in text
    assert farm.one("compare", old, new, "--time-tolerance", "2%", code=1)["regression"]
    few = farm.one("compare", old, campaign(farm, "few", times[::10]), code=3)
    assert (few["regression"], few["runs_to_tell"]) == (False, 149)
    assert "holds no campaign" in farm.refusal("compare", old, "old-logs")


def test_a_profiles_tolerance_counts_and_another_j_brings_a_warning(farm):
    farm("run", farm.scripted("echo READY"), "-n", 40, "-j", 1, "-o", "old")
    slow = farm.scripted("sleep 0.1; echo READY", table("[compare]", pass_tolerance=0.2))
    farm("run", slow, "-n", 40, "-j", 8, "-o", "new")
    result = farm.one("compare", "old", "new", code=1)
    assert result["pass_tolerance"] == 0.2
    assert {"-j", "command 2"} <= {found["what"] for found in result["differences"]}
    assert "one interleaved campaign" in result["warnings"][0]


def test_a_slowed_init_is_named_by_its_stage(farm):
    farm("run", "rv64", "-n", 8, "-o", "old", code=3)
    farm("run", "rv64", "-n", 8, "-o", "new", "--fault", "pid1-delay:delay=1s", code=3)
    result = farm.one("compare", "old", "new", code=1)
    assert (result["regression"], result["grown_stage"]) == (True, "init")


def test_one_image_on_a_busier_host_is_no_regression(farm):
    def one_core():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    for name, jobs in ("quiet", 1), ("busy", 12):
        farm("run", "rv64", "-n", 12, "-j", jobs, "-o", name, "--set", "stage.kernel.deadline=2m",
             "--set", "stage.init.deadline=2m", code=3, preexec_fn=one_core)
    result = farm.one("compare", "quiet", "busy", "--time-tolerance", "50%", code=3)
    assert result["candidate"]["cpu_wait"] > max(result["base"]["cpu_wait"] or 0, 0.7)


def test_a_known_bug_that_grows_frequent_is_a_regression(farm):
    known = table("[[known]]", signature="old", ticket="GW-7", rate="100%")
    for name, every in ("rare", 30), ("frequent", 2):
        script = f"[ $((BOOTFARM_RUN % {every})) = 0 ] && echo 'Kernel panic - not syncing: old'"
        farm("run", farm.scripted(script + "; echo READY", known), "-n", 60, "-o", name)
    result = farm.one("compare", "rare", "frequent", code=1)
    assert result["pass_rate"]["regression"] and result["candidate"]["failed"] == 30


STEADY = [1 + run / 10000 for run in range(300)]
WARNING = "[    0.600000] WARNING: CPU: 1 PID: 9 at phy.c:7 phy_link_up+0x8/0x40\n"


def test_a_slow_tail_under_unchanged_percentiles_is_a_regression(farm):
    old = campaign(farm, "old", STEADY)
    tail = campaign(farm, "tail", [time * (20 if run % 30 == 0 else 1)
                                   for run, time in enumerate(STEADY)])
    result = farm.one("compare", old, tail, "--time-tolerance", "5000%", code=0)
    assert result["slow_tail"]["candidate"] == 0
    result = farm.one("compare", old, tail, code=1)
    assert (result["slow_tail"]["candidate"], result["slow_tail"]["regression"]) == (10, True)
    farm("compare", old, campaign(farm, "stray", [*STEADY[1:], 20]))


def test_a_known_bug_that_fails_no_run_may_not_grow_either(farm):
    known = table("[[known]]", signature="fifo overrun", ticket="GW-2", rate="50%")
    for name, every in ("rare", 100), ("frequent", 5):
        campaign(farm, name, STEADY, more=known,
                 said=lambda run: "" if run % every else "[    0.600000] BUG: fifo overrun\n")
    result = farm.one("compare", "rare", "frequent", code=1)
    assert result["reasons"] == ["known bug GW-2 went from 3/300 to 60/300"]
    farm("compare", "frequent", "rare")


def test_a_finding_that_only_the_candidate_has_is_named(farm):
    old, new = campaign(farm, "old", STEADY), campaign(farm, "new", STEADY, said=lambda _: WARNING)
    (finding,) = farm.one("compare", old, new)["new_findings"]
    assert (finding["signature"], finding["count"]) == ("WARNING at phy.c in phy_link_up", 300)
    assert "1 new finding" in farm("compare", old, new).stdout.splitlines()[0]
    assert farm.one("compare", new, new)["new_findings"] == []


def test_a_candidate_that_plainly_fails_is_told_to_run_more_only_if_that_can_tell(farm):
    old, new = campaign(farm, "old", STEADY[:2]), campaign(farm, "new", STEADY[:1], failures=1)
    assert 5 < farm.one("compare", old, new, code=3)["runs_to_tell"] < 20
    assert "more runs will not help" in farm("compare", new, new, code=3).stdout


def test_campaigns_that_measure_different_things_are_refused(farm):
    profile = farm.scripted("echo READY")
    farm("run", profile, "-n", 1, "-o", "live")
    farm("run", farm.write("early.toml", profile.read_text().rsplit("[[stage]]", 1)[0]), "-n", 1,
         "-o", "early")
    assert "the same last stage" in farm.refusal("compare", "live", "early")
    assert "timed by saved logs" in farm.refusal("compare", "live", campaign(farm, "logs", [1]))


def test_retries_hide_no_regression(farm):
    farm("run", farm.scripted("echo READY"), "-n", 20, "-o", "old")
    script = "mkdir tried-$BOOTFARM_RUN 2>/dev/null && kill -9 $$; echo READY"
    farm("run", farm.scripted(script), "-n", 20, "-o", "new", code=3)
    lenient = "--pass-tolerance", "20%", *ANY_TIME
    farm("compare", "old", "old", *lenient)
    result = farm.one("compare", "old", "new", *lenient, code=3)
    assert any("20 errors" in warning for warning in result["warnings"])


def test_two_clocks_do_not_compare(farm):
    for clock in "host", "guest":
        farm("run", "rv64", "-n", 1, "--set", f"target.clock={clock}", "-o", clock, code=3)
    assert "same target.clock" in farm.refusal("compare", "host", "guest")
