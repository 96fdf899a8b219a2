"""Many runs at once, and a host that has too little."""

import os
import resource

from harness import table


def limited(kind, soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (soft, hard))}


def test_the_descriptor_limit_is_raised_as_far_as_it_goes(farm):
    # No run gets ready before the last has started.
    profile = farm.scripted("[ $BOOTFARM_RUN = 200 ] && touch all\n"
                            "until [ -e all ]; do sleep 0.5; done; echo READY")
    report = farm.one("run", profile, "-n", 200, "-j", 200,
                      **limited(resource.RLIMIT_NOFILE, 64, 2048))
    assert (report["jobs"], report["passed"], report["errors"]) == (200, 200, 0)


def test_too_few_descriptors_lower_the_jobs_or_refuse(farm):
    words = "run", farm.scripted("echo READY"), "-n", 50, "-j", 50
    result = farm(*words, **limited(resource.RLIMIT_NOFILE, 100, 100))
    assert "for lack of descriptors" in result.stderr and "error" not in result.stdout
    assert "not even one run fits" in farm.refusal(*words, code=4,
                                                   **limited(resource.RLIMIT_NOFILE, 20, 20))


def test_a_flood_does_not_starve_the_other_consoles(farm):
    # The flood ends only once every other run has been judged and the next has been admitted.
    script = """[ $BOOTFARM_RUN = 50 ] && touch served
[ $BOOTFARM_RUN = 1 ] || exec echo READY
until [ -e served ]; do yes 'a line of a flood, which goes on and on' | head -c 4M; done
echo; echo READY"""
    profile = farm.scripted(script, table("[console]", max_size="100G"))
    assert farm.one("run", profile, "-n", 50, "-j", 2)["passed"] == 50


def test_crowding_is_a_warning_on_the_host_clock_alone(farm):
    def warnings(*words):
        return farm.one("run", "rv64", "-n", 2, "-j", 2, *words, code=3,
                        preexec_fn=lambda: os.sched_setaffinity(0, core))["warnings"]

    core = {min(os.sched_getaffinity(0))}
    assert "2 jobs on 1 core" in warnings()[0]
    assert warnings("--set", "target.clock=guest") == []
