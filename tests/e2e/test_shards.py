"""One campaign on several machines."""

import json
import re
import subprocess

import pytest

from harness import ANY_TIME, ROOT, fetch, table, wait_until

FIFTH_FAILS = "echo run $BOOTFARM_RUN; [ $BOOTFARM_RUN = 5 ] || echo READY"


def run_shards(farm, profile, *words, of=3, only=None, folder="night"):
    for index in only or range(of):
        farm("run", profile, "--seed", 9, "--shard", f"{index}/{of}", "-o", f"{folder}/{index}",
             *words, code=(0, 1, 3))


def test_shards_make_the_campaign_of_one_process(farm):
    profile = farm.scripted(FIFTH_FAILS, table("[gate]", p_min=0.7))
    whole = farm.one("run", profile, "-n", 20, "--seed", 9, "-o", "whole")
    run_shards(farm, profile, "-n", 20)
    for folders in ["night"], ["night/2", "night/0", "night/1"]:
        merged = farm.one("report", *folders)
        for key in "runs", "failures", "lower_bound", "method", "decision", "missing_shards":
            assert merged[key] == whole[key]
        assert ([(row["run"], row["seed"]) for row in farm.rows(*folders)]
                == [(row["run"], row["seed"]) for row in farm.rows("whole")])
    assert merged["method"] == "clopper-pearson"
    assert "bootfarm log night/1 5" in farm("report", "night").stdout
    assert "run 5" in farm("log", "night", 5).stdout
    compared = farm.one("compare", "whole", "night", *ANY_TIME, code=3)
    assert compared["candidate"] == {**compared["base"], "folder": "night"}


def test_a_shard_that_is_missing_repeated_or_foreign_is_noticed(farm):
    profile = farm.scripted("echo READY")
    run_shards(farm, profile, "-n", 9, only=[0, 2])
    report = farm.one("report", "night", code=3)
    assert (report["runs"], report["method"], report["missing_shards"]) == (6, "anytime", [1])
    assert "a shard is missing: 1" in report["warnings"][0]
    assert farm.one("report", "night/0", code=3)["missing_shards"] == [1, 2]
    assert "shard 0/3 of the seed 9 is given twice" in farm.refusal(
        "report", "night/0", "night/2", "night/0")
    run_shards(farm, profile, "-n", 12, only=[1], folder="longer")
    assert "a different -n" in farm.refusal("report", "night/0", "longer/1")
    run_shards(farm, profile, "-n", 9, of=2, only=[1], folder="halves")
    assert "repeat each other" in farm.refusal("report", "night/0", "halves/1")


def test_more_shards_than_runs_and_several_profiles(farm):
    first, second = (farm.scripted("echo READY", name=name) for name in "ab")
    run_shards(farm, first, second, "-n", 2)
    farm("export", "night", "-o", "night.tar")
    (farm.folder / "unpacked").mkdir()
    subprocess.run(["tar", "-xf", "night.tar", "-C", "unpacked", "--strip-components=1"],
                   cwd=farm.folder, check=True)
    for folders in ["night"], ["night/0", "night/1", "night/2"], ["unpacked"]:
        reports = farm.all("report", *folders)
        assert [(report["profile"], report["runs"]) for report in reports] == [("a", 2), ("b", 2)]


def test_failures_of_all_shards_add_up_however_they_are_named(farm):
    profile = farm.scripted("[ $BOOTFARM_RUN -gt 2 ] && echo READY",
                            table("[gate]", max_failures=1))
    run_shards(farm, profile, "-n", 6, of=2)
    assert farm.one("resume", "night", code=1)["failed"] == 2
    assert "given twice" in farm.refusal("report", "night", "night/0")
    for index in 0, 1:
        farm("check", "--profile", profile, f"night/{index}", "-o", f"again/{index}", code=3)
    assert farm.one("report", "again", code=1)["failed"] == 2
    (farm.folder / "night/1").rename(farm.folder / "late")
    assert farm.one("report", "night", "late", code=1)["failed"] == 2


def test_following_outlasts_folders_that_are_replaced_or_copied_in(farm):
    run_shards(farm, farm.scripted("true"), "-n", 4, of=2, only=[0])
    follower = farm.start("report", "night", "--follow", "--metrics-file", "merged.prom")
    metrics = farm.folder / "merged.prom"
    wait_until(lambda: metrics.exists() and '"fail"} 2' in metrics.read_text())
    profile = farm.scripted("echo READY")
    for index in 0, 1:
        farm("run", profile, "-n", 4, "--seed", 1, "--shard", f"{index}/2", "-o", f"new/{index}")
    (farm.folder / "new/1/manifest.json").rename(farm.folder / "manifest.json")
    (farm.folder / "night").rename(farm.folder / "old")
    (farm.folder / "new").rename(farm.folder / "night")
    with pytest.raises(subprocess.TimeoutExpired):
        follower.wait(2)
    (farm.folder / "manifest.json").rename(farm.folder / "night/1/manifest.json")
    assert follower.wait(60) == 0
    assert '"fail"} 0' in metrics.read_text() and '"pass"} 4' in metrics.read_text()


@pytest.mark.parametrize("words, cause", [
    (["--shard", "0/2"], "needs --seed"),
    (["--shard", "2/2", "--seed", 1], "from 0 to N-1"),
    (["--shard", "1", "--seed", 1], "write I/N"),
    (["--shard", "0/2", "--seed", 1, "--until-decided"], "cannot go with --until-decided")])
def test_unsound_sharding_is_refused(farm, words, cause):
    assert cause in farm.refusal("run", farm.scripted("echo READY"), *words)


def test_shards_by_the_clock_show_their_times_by_host(farm):
    run_shards(farm, farm.scripted("sleep 0.0$((BOOTFARM_RUN % 2 * 8 + 1)); echo READY"),
               "--for", "1s", of=2)
    for index, name in enumerate(["slow", "quick"]):
        file = farm.folder / f"night/{index}/manifest.json"
        manifest = json.loads(file.read_text())
        manifest["host"]["name"] = name
        file.write_text(json.dumps(manifest))
    report = farm.one("report", "night")
    quick, slow = report["hosts"]
    assert (report["complete"], report["uncounted"], report["method"]) == (True, 0, "anytime")
    assert (slow["host"], quick["runs"] + slow["runs"]) == ("slow", report["runs"])
    assert slow["runs"] == len(farm.rows("night/0")) and slow["time_s"]["min"] >= 0.09


def test_following_publishes_the_merge_until_a_killed_shard_is_resumed(farm):
    script = "while [ $BOOTFARM_RUN = 20 ] && [ ! -e go ]; do sleep 0.1; done; echo READY"
    profile = farm.scripted(script, table("[gate]", p_min=0.8))
    follower = farm.start("report", "night", "--follow", "--json", "--metrics", "127.0.0.1:0")
    url = follower.stderr.readline().split()[-1]

    def metric(name):
        found = re.search(rf"^bootfarm_{name} (\S+)$", fetch(url), re.MULTILINE)
        return found and float(found[1])

    run_shards(farm, profile, "-n", 60, of=2, only=[0])
    stalled = farm.start("run", profile, "-n", 60, "--seed", 9, "--shard", "1/2", "-o", "night/1",
                         "-j", 1)
    wait_until(lambda: metric('runs_total{.*"pass"}') == 39)
    stalled.kill()
    stalled.wait()
    # The nine runs before the stall are too young to count, and the other shard is enough.
    report = farm.one("report", "night")
    assert (report["runs"], report["uncounted"], report["complete"]) == (30, 9, False)
    assert "shard 1/2" in report["warnings"][0]
    assert metric("pass_probability_lower_bound{.*}") == pytest.approx(report["lower_bound"])
    assert metric('gate_decision{decision="accept".*}') == 1

    farm.write("go", "")
    farm("resume", "night/1")
    final = json.loads(follower.stdout.readline())
    assert (final["runs"], final["method"], follower.wait()) == (60, "clopper-pearson", 0)


def test_prometheus_takes_the_discovery_of_shards():
    subprocess.run(["promtool", "check", "config", ROOT / "config/prometheus/shards.yml"],
                   check=True)
