"""Metrics, alerts and dashboards, against a real Prometheus."""

import json
import re
import socket
import subprocess
import time
import urllib.parse

import pytest

from harness import ROOT, fetch, free_port, stage, table, wait_until

DASHBOARDS = sorted(ROOT.glob("grafana/dashboards/*.json"))
FLAKY = "sleep 0.05; [ $((BOOTFARM_RUN % 10)) = 0 ] && echo 'BUG: tenth' && exit; echo READY"
ENDS = """Mobscr
  export event Booting, Ready;
  event Booting = console('booting'); event Ready = console('READY');
END
Eventspec
  import event Booting, Ready;
  property ends = G(Booting -> F Ready);
END
"""


def test_the_final_metrics_equal_the_report(farm):
    process = farm.start("run", farm.scripted(FLAKY), "-n", 20, "--json", "--metrics",
                         "127.0.0.1:0", "--linger", "10m", "--metrics-file", "farm.prom",
                         "--label", 'commit=a"b')
    url = process.stderr.readline().split()[-1]
    report = json.loads(process.stdout.readline())
    for text in fetch(url), (farm.folder / "farm.prom").read_text():
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
        values = {name.replace('profile="board"', "P"): float(value) for name, value in
                  re.findall(r"^bootfarm_(.*) (\S+)$", text, re.MULTILINE)}
        assert values['runs_total{P,verdict="pass"}'] == report["passed"] == 18
        assert values['failures_total{class="forbidden_message",P,stage="boot"}'] == 2
        assert values['runs_active{P}'] == 0
        assert values['time_to_result_seconds_count{P}'] == 18
        assert values['stage_duration_seconds_count{P,stage="ready"}'] == 18
        tenth = '{class="forbidden_message",P,signature="BUG: tenth"}'
        assert values["signature_latest_run" + tenth] == 20
        for bound in "lower_bound", "upper_bound":
            assert values[f"pass_probability_{bound}{{P}}"] == pytest.approx(report[bound])
        assert r'commit="a\"b"' in text


def test_a_campaign_that_is_scraped_waits_for_the_scrape_of_its_end(farm):
    profile = farm.scripted("until [ -e go ]; do sleep 0.05; done; echo READY")
    process = farm.start("run", profile, "-n", 1, "--json", "--metrics", "127.0.0.1:0")
    url = process.stderr.readline().split()[-1]
    fetch(url)
    farm.write("go", "")
    assert any("waiting for a last scrape" in line for line in process.stderr)
    assert re.search(r"^bootfarm_campaign_running\S* 0$", fetch(url), re.MULTILINE)
    assert process.wait() == 0
    assert "scrape" not in farm("run", profile, "-n", 1, "--metrics", "127.0.0.1:0").stderr


def test_a_busy_port_is_refused_before_any_run(farm):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = farm.refusal("run", farm.scripted("echo READY"), "--metrics",
                               f"127.0.0.1:{taken.getsockname()[1]}", code=4)
    assert "Address already in use" in message
    assert not (farm.folder / "runs").exists()


def test_the_alerts_fire_when_they_should():
    subprocess.run(["promtool", "check", "config", ROOT / "config/prometheus/prometheus.yml"],
                   check=True)
    subprocess.run(["promtool", "test", "rules", ROOT / "tests/prometheus/alerts.yml"], check=True)


def test_every_panels_query_returns_data_and_counts_a_run_once(farm, stand):
    address = f"127.0.0.1:{free_port()}"
    soak = farm.start("run", farm.scripted(FLAKY, table("[gate]", p_min=0.5)), "--for", "10m",
                      "--metrics", "127.0.0.1:0")
    study = farm.start("sensitivity", "rv64", "-n", 1, "--only", "--fault", "panic",
                       "--metrics", "127.0.0.1:0", "--linger", "10m")
    farm.write("ends.spec", ENDS)
    script = "echo booting; echo free 7; echo 1..1; echo ok 1 disk; echo READY"
    pool = farm.write("pool.toml", stand.board("left", stand.scripted("left", script))
                      + stage("boot", "booting") + stage("ready", "READY")
                      + table("[[measure]]", name="free", pattern=r"free (\d+)")
                      + table("[checks]", require=["disk"])
                      + table("[monitor]", specs=["ends.spec"]))
    boards = farm.start("run", pool, "--for", "10m", "--metrics", "127.0.0.1:0")
    sharded = farm.scripted("echo READY", name="night")
    for shard in "01":
        farm("run", sharded, "-n", 6, "--seed", 1, "--shard", f"{shard}/2", "-o", f"night/{shard}")
    merge, shards = (farm.start(*words, "night", "--metrics", "127.0.0.1:0", "--linger", "10m")
                     for words in (["report", "--follow"], ["resume"]))
    targets = [next(line for line in process.stderr if "http://" in line).split("/")[2]
               for process in (soak, study, boards, merge, shards)]
    study.stdout.readline()
    config = farm.write("prometheus.yml", json.dumps({
        "global": {"scrape_interval": "500ms"},
        "scrape_configs": [{"job_name": "bootfarm", "static_configs": [{"targets": targets}]}]}))
    farm.started.append(subprocess.Popen(
        ["prometheus", f"--config.file={config}", f"--web.listen-address={address}",
         "--storage.tsdb.path=data"],
        cwd=farm.folder, stderr=subprocess.DEVNULL))

    def values(expression, profile=".*"):
        for name, value in ("$profile", profile), ("$__range", "1h"), ("$__rate_interval", "1m"):
            expression = expression.replace(name, value)
        # Asked tomorrow, last night's campaign is this one.
        now = time.time() + (86400 if "offset 1d" in expression else 0)
        query = urllib.parse.urlencode({"query": expression, "time": now})
        answer = fetch(f"http://{address}/api/v1/query?{query}")
        return [float(series["value"][1]) for series in json.loads(answer)["data"]["result"]
                if series["value"][1] != "NaN"] if answer else []

    waiting = {target["expr"] for dashboard in DASHBOARDS
               for panel in json.loads(dashboard.read_text())["panels"]
               for target in panel["targets"]}
    assert len(waiting) > 20

    def all_answered():
        waiting.difference_update([expression for expression in waiting if values(expression)])
        return not waiting

    wait_until(all_answered)
    assert not values("bootfarm_runs_totl")
    wait_until(lambda: sum(values('bootfarm_runs_total{profile=~"night.*"}')) == 12)
    (runs,) = [panel["targets"][0]["expr"]
               for panel in json.loads(DASHBOARDS[1].read_text())["panels"]
               if panel["title"] == "Runs"]
    assert [sum(values(runs, chosen)) for chosen in ("night.*", "night/.*", "night")] == [6, 6, 6]


def test_the_dashboards_have_grafanas_types(farm):
    sdk = subprocess.check_output([ROOT / "tests/grafana/fetch-types"], text=True).strip()

    def type_errors(dashboard):
        panels = dashboard.pop("panels")
        lines = [f"const whole: Plain<dashboard.Dashboard> = {json.dumps(dashboard)};"]
        for i, panel in enumerate(panels):
            kind, targets = panel["type"], panel.pop("targets")
            lines.append(f"const p{i}: Plain<dashboard.Panel> = {json.dumps(panel)};")
            lines.append(f"const t{i}: Plain<prometheus.Dataquery>[] = {json.dumps(targets)};")
            if "options" in panel:
                lines.append(f"const o{i}: Plain<{kind}.Options> = "
                             f"{json.dumps(panel['options'])};")
            if custom := panel.get("fieldConfig", {}).get("defaults", {}).get("custom"):
                lines.append(f"const c{i}: Plain<{kind}.FieldConfig> = {json.dumps(custom)};")
        source = (ROOT / "tests/grafana/prelude.ts").read_text() + "\n".join(lines)
        return subprocess.run(["tsc", "--noEmit", "--strict", "--skipLibCheck", "--baseUrl", sdk,
                               "--moduleResolution", "node", farm.write("check.ts", source)],
                              capture_output=True, text=True).stdout

    for path in DASHBOARDS:
        assert type_errors(json.loads(path.read_text())) == ""
    misspelt = DASHBOARDS[0].read_text().replace('"gridPos"', '"gridPosition"')
    assert "gridPosition" in type_errors(json.loads(misspelt))
