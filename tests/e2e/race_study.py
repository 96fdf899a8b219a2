"""Counts the boots that five planted races take to meet, and prints a Markdown table."""

import statistics
import sys
from pathlib import Path

from conftest import image, lab_kernel
from harness import Farm, failure_of
from races import RACES, racy_profile, systemd_profile

GUEST_CLOCK = ["--set", "target.clock=guest"]
SEEDS = range(1, 6)


def result(farm, folder, *words):
    """A study that was stopped goes on where it was."""
    begun = (farm.folder / folder).exists()
    return farm.one(*(["resume", folder] if begun else [*words, "-o", folder]),
                    code=(0, 1, 3), timeout=None)


def race_row(farm, name, culprit, write):
    searches = [result(farm, f"shake-{seed}", "shake", write(False), "-n", 32, "--seed", seed)
                for seed in SEEDS]
    findings = [finding for search in searches for finding in search["findings"]]
    named = sum([cause["target"] for cause in finding["cause"]] == [culprit]
                for finding in findings)
    firsts = [search["first_failure_run"] or float("inf") for search in searches]
    again = result(farm, "again", *findings[0]["reproduce"][1:3], "-n", 20,
                   *findings[0]["reproduce"][5:])
    assert failure_of(again) == (findings[0]["class"], findings[0]["signature"])
    plain = result(farm, "plain", "run", write(False), "-n", 1000, "--seed", 1, *GUEST_CLOCK)
    mended = result(farm, "mended", "shake", write(True), "-n", 200, "--seed", 1)
    return (name, f"{plain['failed']} of {plain['runs']}", statistics.median(firsts),
            ", ".join(map(str, firsts)), f"{named} of {len(findings)}", f"{again['failed']} of 20",
            f"{len(mended['findings'])} in {mended['runs']}, {mended['decision']}")


def replay_row(farm, profile):
    def median(folder, jobs, runs):
        return result(farm, folder, "run", profile, "-n", runs, "-j", jobs, "--seed", 1,
                      *GUEST_CLOCK)["time_s"]["p50"]
    alone, crowded = median("alone", 2, 100), median("crowded", 16, 100)
    same = sum(farm.one("replay", "crowded", run, code=(0, 1))["identical"]
               for run in range(1, 101))
    return f"{same} of 100 replays identical; median {alone} s at -j 2, {crowded} s at -j 16"


def main(top, *chosen):
    def farm_for(name):
        (Path(top) / name).mkdir(parents=True, exist_ok=True)
        return Farm(Path(top).resolve() / name)
    lab, busybox, systemd = lab_kernel(), image("busybox"), image("small-systemd")
    print("| Race | Plain boots lost | Median boots to find | By seed | Named | Repeated "
          "| Findings once mended |")
    for name in chosen or [*RACES, "unit", "replays"]:
        farm = farm_for(name)
        if name == "replays":
            row = [replay_row(farm, systemd_profile(farm, lab, systemd))]
        elif name == "unit":
            row = race_row(farm, name, "provision",
                           lambda mended: systemd_profile(farm, lab, systemd, mended))
        else:
            row = race_row(farm, name, RACES[name][0],
                           lambda mended: racy_profile(farm, lab, busybox, name, mended))
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
