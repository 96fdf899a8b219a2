"""Each limit of docs/limits.md, just below and far above, with memory and CPU time capped."""

import json
import re
import resource
import shutil
import subprocess

import pytest

from harness import DATA, ROOT, failure_of, slow, stage, table

pytestmark = pytest.mark.release
MIB = 1 << 20
READY = stage("ready", "READY")


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (1500 * MIB, 1500 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))


def sparse(farm, name, size, head=b""):
    with open(farm.folder / name, "wb") as file:
        file.write(head)
        file.truncate(size)
    return name


def padded(text, size):
    return text + "#" * (size - len(text) - 1) + "\n"


def checked(farm, profile, log="READY\n"):
    return "check", "-p", farm.write("p.toml", profile), farm.write("log", log), "--json"


def specified(farm, body, trace=None):
    words = "monitor", "--spec", farm.write("s.spec", body)
    return words if trace is None else (*words, farm.write("trace", trace))


def medl(statements):
    return f"Eventspec import event a, b; {statements} END\n"


def joined(piece, count, glue=""):
    return glue.join(piece.replace("@", str(i)) for i in range(count))


def tree(parts):
    """A disjunction that is wide, and not deep."""
    half = len(parts) // 2
    return parts[0] if half == 0 else f"({tree(parts[:half])} | {tree(parts[half:])})"


def formula(farm, text):
    return "monitor", "--ltl", text


def studied(farm, more):
    shutil.copy(DATA / "programs/known.c", farm.folder)
    return "mechanism", "trace", farm.write("study.toml", more)


def campaign(farm, size):
    farm("run", farm.scripted("echo READY"), "-n", 1, "-o", f"{size}")
    with open(farm.folder / f"{size}/manifest.json", "a") as manifest:
        manifest.write(" " * min(size, 100 * MIB))
        manifest.truncate(size)
    return "report", size


def history(farm, count):
    repository = farm.folder / str(count)
    subprocess.run(["git", "init", "-q", repository], check=True)
    commits = "".join(f"commit refs/heads/main\ncommitter t <t@localhost> {i} +0000\ndata 0\n\n"
                      for i in range(count + 1))
    subprocess.run(["git", "fast-import", "--quiet"], input=commits, text=True, cwd=repository)
    profile = farm.write("p.toml", table("[target]", command=["false"]) + READY)
    return ("bisect", profile, "--repo", repository, "--good", f"main~{count}", "--bad", "main",
            "--build", 'echo $BOOTFARM_COMMIT >"$BOOTFARM_OUTPUT/x"', "--time-limit", "1ms")


def executable(farm, size):
    subprocess.run(["cc", "-o", farm.folder / "big", DATA / "programs/known.c"], check=True)
    sparse(farm, "big", size, (farm.folder / "big").read_bytes())
    return studied(farm, table("[[program]]", file="big"))


def symbols(farm, size):
    line = b"80000000 T start\n"
    return "run", "rv64", "--dry-run", "--set", "target.symbols=" + str(
        farm.folder / sparse(farm, "map", size, line))


def dump(farm, size):
    head = (DATA / "traces/mission-boost.dump").read_bytes()
    return "monitor", "--decode", sparse(farm, "dump", size, head)


def extended(farm, count):
    for level in range(count):
        farm.write(f"base{level}.toml", f'extends = "base{level - 1}.toml"\n' if level else READY)
    return checked(farm, f'extends = "base{count - 1}.toml"\n')


def payload(farm, count, together=10**9):
    for name in range(count):
        place = farm.folder / f"{count}/{name // together}"
        place.mkdir(parents=True, exist_ok=True)
        (place / str(name)).touch()
    return "run", "rv64", "-n", 1, "--set", f'target.disk={{folder="{farm.folder}/{count}"}}'


def nights(farm, count):
    farm("run", farm.scripted("echo READY"), "-n", 5, "-o", f"{count}/0")
    manifest = json.loads((farm.folder / f"{count}/0/manifest.json").read_text())
    for night in range(1, count):
        copy = shutil.copytree(farm.folder / f"{count}/0", farm.folder / f"{count}/{night}")
        (copy / "manifest.json").write_text(json.dumps({**manifest, "seed": night}))
    return "trend", count


def run_with(*words):
    return lambda farm, n: ("run", farm.scripted("echo READY"), "--time-limit", "200ms",
                            *(word.replace("@", str(n)) for word in words))


# The words for an input of some size; the largest size; one far above; a word of the refusal.
REFUSED = {
    "profile": (lambda f, n: checked(f, padded(READY, n)), MIB, 50 * MIB, "limit"),
    "stages": (lambda f, n: checked(f, joined(stage("s@", "m@;"), n), joined("m@;\n", n)),
               1000, 15_000, "1000 stages"),
    "faults": (lambda f, n: checked(f, READY + joined(table("[[fault]]", name="noise"), n)),
               8, 10_000, "8 faults"),
    "boards": (lambda f, n: checked(f, joined(table("[[target.board]]", serial="p@", power_on=["a"],
                                                    power_off=["b"]), n) + READY),
               256, 10_000, "256 boards"),
    "checks": (lambda f, n: checked(f, READY + "[checks.commands]\n" + joined("c@ = 'true'\n", n)),
               1000, 50_000, "1000 checks"),
    "boots": (lambda f, n: checked(f, READY + table("[cycle]", boots=n)), 10_000, 10**9, "10000"),
    "collected": (lambda f, n: checked(f, READY + table("[collect]", files=[*map(str, range(n))])),
                  32, 50_000, "32 commands"),
    "cuts": (lambda f, n: ("powercut", "powercut", "-n", n), None, 10**9, "100000"),
    "bases": (extended, 32, 1000, "32 bases"),
    "measures": (lambda f, n: checked(f, READY + joined(
        table("[[measure]]", name="m@", pattern="@=(.)"), n)), 100, 10_000, "100 measures"),
    "folder": (lambda f, n: payload(f, n, 500), 99_800, 150_000, "100000"),
    "directory": (payload, 5000, 20_000, "5000"),
    "builds": (nights, 10_000, 12_000, "10000"),
    "shakes": (lambda f, n: ("shake", "rv64", "-n", n), None, 10**9, "100000"),
    "planted": (lambda f, n: ("sensitivity", "rv64", "--mutate", "/init", "-n", n),
                None, 10**9, "100000"),
    "debug file": (lambda f, n: ("sensitivity", "rv64", "--mutate", "/init", "--debug-file",
                                 sparse(f, "debug", n)), None, 10_000 * MIB, "limit"),
    "name": (lambda f, n: checked(f, stage("x" * n, "READY")), 100, 500_000, "100 characters"),
    "pattern": (lambda f, n: checked(f, stage("a", "READY|" + r"\w{1000}" * n)), 20, 10_000,
                "too large"),
    "send": (lambda f, n: checked(f, stage("a", "READY", send="x" * n)), 900, 500_000, "900"),
    "duration": (lambda f, n: checked(f, stage("a", "READY", f"{n}d")), 366, 10**30, "a year"),
    "runs": (run_with("-n", "@"), 10**9, 10**30, "1000000000"),
    "jobs": (run_with("-n", "2", "-j", "@"), 10**5, 10**9, "100000"),
    "shards": (run_with("--seed", "1", "--shard", "0/@"), 10**4, 10**9, "10000"),
    "scenarios": (lambda f, n: ("sensitivity", f.scripted("echo READY"), "-n", 1, "--only",
                                "--sweep", "noise:rate=" + joined("0.0000@1", n, ",")),
                  99, 5000, "99 faults"),
    "manifest": (campaign, 64 * MIB, 10_000 * MIB, "limit"),
    "symbols": (symbols, 256 * MIB, 10_000 * MIB, "limit"),
    "commits": (history, 50_000, 120_000, "50000 commits"),
    "specification": (lambda f, n: specified(f, padded(medl("property p = G a;"), n)),
                      MIB, 50 * MIB, "limit"),
    "properties": (lambda f, n: specified(f, medl(joined("property p@ = G a;", n))),
                   200, 40_000, "200 properties"),
    "rules": (lambda f, n: specified(f, medl(joined("on a do resume_scheduler();", n))),
              200, 30_000, "200 feedback rules"),
    "terms": (lambda f, n: specified(f, medl("property p = G a;" + joined("const c@ = @;", n))),
              19_990, 45_000, "20000"),
    "propositions": (lambda f, n: formula(f, "G " + tree([f"p{i}" for i in range(n)])),
                     256, 10_000, "256 propositions"),
    "operators": (lambda f, n: formula(f, "X " * n + "a"), 200, 290, "200"),
    "nesting": (lambda f, n: formula(f, "(" * n + "a" + ")" * n), 300, 60_000, "300 deep"),
    "states": (lambda f, n: formula(f, "G(a -> " + "X " * n + "b)"), 13, 150, "large"),
    "trace line": (lambda f, n: specified(f, medl("property p = G a;"),
                                          '["a"' + " " * (n - 5) + "]\n"), MIB, 50 * MIB, "1 MiB"),
    "dump": (dump, 256 * MIB, 10_000 * MIB, "256 MiB"),
    "inputs": (lambda f, n: studied(f, table("[[program]]", file="absent", input=[{}] * n)),
               None, 100_000, "500 inputs"),
    "mutants": (lambda f, n: studied(f, f"mutants = {n}\n"
                                     + table("[[program]]", sources=["known.c"])),
                1000, 10**9, "1000"),
    "program": (executable, 256 * MIB, 10_000 * MIB, "limit"),
    "failure list": (lambda f, n: ("growth", f.write("times", "1234.56\n" * (n // 8))),
                     16 * MIB, 100 * MIB, "limit"),
}


@pytest.mark.parametrize("name", [
    slow(name) if name in ("program", "commits", "folder", "builds") else name for name in REFUSED])
def test_input_is_taken_up_to_its_limit_and_refused_far_above(farm, name):
    words, largest, far_above, cause = REFUSED[name]
    if largest is not None:
        farm(*words(farm, largest), code=(0, 1, 3), preexec_fn=cap)
    assert cause in farm.refusal(*words(farm, far_above), preexec_fn=cap)


@pytest.mark.parametrize("profile, cause", [
    (joined("a", 400_000, ".") + " = 1", "200 parts"),
    ("a = " + "[" * 400_000, "nested value depth"),
    ("a = " + "{a=" * 200_000, "nested value depth")], ids=["key", "list", "table"])
def test_deep_toml_is_refused(farm, profile, cause):
    assert cause in farm.refusal(*checked(farm, profile), preexec_fn=cap)


def nested_tap(depth):
    return ("".join(" " * i + "1..1\n" for i in range(depth))
            + "".join(" " * i + "ok 1\n" for i in reversed(range(depth))))


@pytest.mark.parametrize("log, largest, far_above, failure_class", [
    (lambda n: ("x" * 1023 + "\n") * n, 64 * 1024 - 1, 200 * 1024, "parser_error"),
    (lambda n: "x\n" * n, 2 * MIB, 20 * MIB, "parser_error"),
    (lambda n: "x" * n + "\n", MIB, 50 * MIB, "parser_error"),
    (nested_tap, 32, 5000, "check_failed")], ids=["size", "lines", "line", "tap"])
@pytest.mark.slow
def test_a_console_past_a_limit_fails(farm, log, largest, far_above, failure_class):
    farm(*checked(farm, READY + "[checks]", log(largest) + "READY\n"), preexec_fn=cap)
    result = farm(*checked(farm, READY + "[checks]", log(far_above) + "READY\n"), code=1,
                  preexec_fn=cap)
    assert json.loads(result.stdout)["class"] == failure_class


@pytest.mark.parametrize("count, left_out", [(10_000, 0), (100_000, 90_000)])
def test_findings_past_their_limit_are_counted(farm, count, left_out):
    log = farm.write("log", "WARNING: CPU: 0 PID: 1 at a.c:1 f+0x1/0x2\n" * count)
    report = farm.one("check", log, preexec_fn=cap)
    assert (len(report["findings"]), report["findings_left_out"]) == (10_000, left_out)


@pytest.mark.slow
def test_signatures_past_their_limit_share_a_group(farm):
    script = "echo BUG: $(echo $BOOTFARM_RUN | tr 0-9 g-p)"
    report = farm.one("run", farm.scripted(script), "-n", 1500, code=1, preexec_fn=cap)
    assert sorted(group["count"] for group in report["failures"]) == [1] * 1000 + [500]


@pytest.mark.parametrize("count, code", [(1024, 0), (100_000, 3)])
def test_too_many_tasks_are_a_gap(farm, count, code):
    trace = farm.write("trace", joined('{"event": "create", "time": @e-9, "name": "t@"}\n', count))
    farm("monitor", "--spec", "starvation", "--optional", "starvation", trace, code=code,
         preexec_fn=cap)


@pytest.mark.parametrize("count, code", [slow(10**6, 0), slow(1_200_000, 3)])
def test_too_many_blocks_are_a_gap(farm, count, code):
    spec = ("Mobscr export condition c; condition c = heap_used < 10000000; END "
            "Eventspec import condition c; property p = G c; END")
    trace = joined('{"event": "allocate", "time": 0, "id": @, "value": 1}\n', count)
    farm(*specified(farm, spec, trace), code=code, preexec_fn=cap)


def test_commands_that_are_never_answered_are_given_up(farm):
    spec = ("Mobscr export event e; event e = allocated; END Eventspec import event e;"
            "on e do resume_scheduler(); END")
    trace = '{"event": "allocate", "time": 0, "id": 1}\n' * 100_000
    lines = farm.all(*specified(farm, spec, trace), preexec_fn=cap)
    assert [line["answer"] for line in lines] == ["none"] * 100_000


def test_a_console_at_any_rate_is_held_back_and_not_dropped(farm):
    script = "yes 'a line of a flood, which goes on and on' | head -n 1500000; echo 'BUG: last'"
    report = farm.one("run", farm.scripted(script), "-n", 1, code=1, preexec_fn=cap)
    assert failure_of(report) == ("forbidden_message", "BUG: last")


def test_the_table_names_every_limit():
    header = (ROOT / "models/limits.hpp").read_text()
    constants = re.findall(r"^constexpr \S+ (\w+) =", header, re.M)
    page = (ROOT / "docs/limits.md").read_text()
    assert [name for name in constants if f"`{name}`" not in page] == ["kib", "mib"]
