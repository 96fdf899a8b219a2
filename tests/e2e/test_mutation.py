"""Bugs planted in a guest's program."""

import hashlib
import signal
import subprocess

import pytest

from harness import ROOT, slow, stage, table, wait_until

GREETS = {"greets": "counter | grep -q hello"}


def shell(farm, line):
    subprocess.run(line, shell=True, cwd=farm.folder, check=True)


@pytest.fixture
def counter(farm, busybox):
    """The BusyBox initrd, with a stripped /bin/counter whose debug information lies beside it."""
    shell(farm, f"""mkdir -p root/bin && cp {ROOT}/tests/images/counter.c . &&
        aarch64-linux-gnu-gcc -g -static-pie counter.c -o counter.debug &&
        aarch64-linux-gnu-objcopy -S --add-gnu-debuglink=counter.debug \
            counter.debug root/bin/counter &&
        ln -s /bin/counter root/bin/alias &&
        (cat {busybox}/rootfs.cpio.gz; cd root; find . | cpio -o -H newc | gzip) >initrd""")
    return "initrd"


def survivors(report):
    return {(one["operator"], one["location"]) for one in report["mutation"]["survivors"]}


@pytest.mark.parametrize("clock", ["host", slow("guest")])
def test_a_check_for_a_survivor_catches_it(farm, gateway, counter, clock):
    words = "--mutate", "/bin/alias", "--functions", "^(greet|set_limit|repair)$", "--seed", 1
    profile = gateway(GREETS, initrd=counter, clock=clock)
    report = farm.one("sensitivity", profile, *words, "-o", "out")
    figures = report["mutation"]
    assert survivors(report) == {("OMVAV", "counter.c:13"), ("OWVAV", "counter.c:13")}
    assert figures["survivors"][0]["source"] == "limit = 40;"
    assert (figures["sites"], figures["mutants"], figures["activated"], figures["detected"]) == (
        5, 3, 3, 1)
    assert figures["caught_by"] == [{"name": "check 'greets'", "count": 1}]
    assert [one["function"] for one in figures["unreached_functions"]] == ["repair"]
    assert figures["from_checkpoint"] == (3 if clock == "host" else 0)
    assert farm.one("report", "out") == report
    shell(farm, f"{farm.program} export out -o copy.tar && tar xf copy.tar")
    assert survivors(farm.one("report", "copy")) == survivors(report)
    (farm.folder / "copy/mutation.json").unlink()
    assert "mutation.json" in farm.refusal("report", "copy")
    survivor = figures["survivors"][0]
    assert farm.one("replay", survivor["folder"], survivor["run"], code=(0, 1))["verdict"] == "pass"

    profile = gateway({**GREETS, "limit": "counter | grep -q 'limit 40'"}, initrd=counter,
                      clock=clock)
    assert survivors(farm.one("sensitivity", profile, *words, "--min-score", 1)) == set()


def test_code_that_runs_early_boots_cold_and_a_stopped_study_resumes(farm, lab, counter):
    profile = farm.write("early.toml", table("[target]", arch="aarch64", kernel=lab, initrd=counter,
                                             append='rdinit=/bin/sh -- -c "counter;sh"')
                         + stage("greeted", "counter: hello", "15s") + stage("shell", "# ", "15s"))
    study = farm.start("sensitivity", profile, "--mutate", "/bin/counter", "--functions",
                       "^(greet|set_limit)$", "--min-score", "50%", "-j", 1, "-o", "out")
    wait_until((farm.folder / "out/mutants/manifest.json").exists)
    study.send_signal(signal.SIGKILL)
    study.wait()
    assert "not complete" in farm.one("report", "out", code=3)["reasons"][0]
    figures = farm.one("resume", "out", "-j", 2, code=1)["mutation"]
    assert (figures["from_checkpoint"], figures["caught_by"]) == (
        0, [{"name": "missing_marker before stage 'greeted'", "count": 1}])


@pytest.mark.parametrize("make", ["mke2fs -q -t ext4 -d whole disk 16M", "mksquashfs whole disk"])
def test_a_stripped_program_on_a_disk_gets_addresses(farm, gateway, busybox, counter, make):
    shell(farm, f"rm counter.debug; mkdir whole; cd whole; zcat {busybox}/rootfs.cpio.gz | cpio -i;"
                f"cp -a ../root/. .; cd ..; {make}")
    profile = gateway(GREETS, initrd="", disk="disk", append="root=/dev/vda", clock="guest")
    figures = farm.one("sensitivity", profile, "--mutate", "/bin/alias", "-n", 4, "--seed", 1,
                       "--set", "checks.deadline=2s")["mutation"]
    assert figures["activated"] == 4 and figures["survivors"]
    assert all(one["location"].startswith("0x") for one in figures["survivors"])


def test_firmware_is_a_target_too(farm):
    farm.write("main.c", r"""
static void put(char c) { *(volatile char*)0x40004000 = c; }
static void say(const char* text) { while (*text) put(*text++); }
int unread;
static void calibrate(void) {
  unread = 7;
}
static void greet(void) {
  say("board: ready\n");
}
void start(void) { *(volatile int*)0x40004008 = 1; calibrate(); greet(); for (;;) __asm("wfi"); }
__attribute__((section(".vectors"))) void* vectors[] = {(void*)0x20010000, start};
""")
    shell(farm, "arm-linux-gnueabihf-gcc -g -mcpu=cortex-m3 -mfloat-abi=soft -nostdlib -static "
                "-fno-pie -Wl,--build-id=none,-e,0,--section-start=.vectors=0,-Ttext=0x1010,"
                "-Tbss=0x20000000 main.c -o firmware.elf")
    profile = farm.write("board.toml", table("[target]", arch="cortex-m", machine="mps2-an385",
                                             kernel="firmware.elf", clock="guest")
                         + stage("ready", "board: ready", "1s"))
    report = farm.one("sensitivity", profile, "--mutate", "firmware.elf", "--functions",
                      "^(calibrate|greet)$")
    assert survivors(report) == {("OMVAV", "main.c:6"), ("OWVAV", "main.c:6")}
    assert report["mutation"]["caught_by"] == [{"name": "timeout before stage 'ready'", "count": 1}]


def test_nothing_is_scored_without_evidence(farm, gateway, counter):
    def reason(checks):
        return farm.one("sensitivity", gateway(checks, initrd=counter), "--mutate", "/bin/counter",
                        code=3)["reasons"][0]
    assert "runs none of the program" in reason({"other": "true"})
    summed = "counter && busybox md5sum /bin/counter | grep " + hashlib.md5(
        (farm.folder / "root/bin/counter").read_bytes()).hexdigest()
    assert "as a checksum would" in reason({"intact": summed})
    assert "fails with no bug planted" in reason({"broken": "counter; false"})


def test_what_cannot_be_mutated_is_refused(farm, gateway, counter):
    def refusal(*words):
        return farm.refusal("sensitivity", gateway(initrd=counter), *words)
    assert "a script" in refusal("--mutate", "/etc/init.d/rcS")
    assert "no such file" in refusal("--mutate", "/usr/bin/env")
    assert "no such file" in refusal("--mutate", "/bin")
    assert "not from the same build" in refusal(
        "--mutate", "/bin/sh", "--debug-file", "counter.debug")
    assert "go with --mutate" in refusal("--min-score", "0.5")
    assert "takes QEMU" in farm.refusal(
        "sensitivity", farm.scripted("echo READY"), "--mutate", "/a")
