"""The job array, on a real Slurm of one node."""

import getpass
import json
import os
import subprocess

import pytest

from harness import PROGRAM, ROOT, free_port, wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
"""
# The daemons listen where the host's name resolves to, which may be nowhere, or not 127.0.0.1.
AS_LOCALHOST = "bwrap --dev-bind / / --die-with-parent --unshare-uts --hostname localhost".split()


@pytest.fixture
def slurm(tmp_path_factory):
    """Runs a command that reaches this test's own cluster, and gives its output."""
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(CONFIGURATION.format(
        folder=folder, user=getpass.getuser(), ports=[free_port(), free_port()]))
    (folder / "key").write_bytes(os.urandom(64))
    (folder / "key").chmod(0o600)
    environment = {**os.environ, "SLURM_CONF": str(folder / "slurm.conf"), "BOOTFARM": PROGRAM}
    daemons = []

    def start(name, *words):
        with (folder / f"{name}.log").open("w") as log:
            daemons.append(subprocess.Popen([*AS_LOCALHOST, f"/usr/sbin/{name}", *words],
                                            env=environment, stdout=log, stderr=log))

    def ask(*words, **variables):
        return subprocess.check_output(list(map(str, words)), env={**environment, **variables},
                                       text=True, cwd=folder).strip()

    try:
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket",
              f"--key-file={folder}/key", f"--pid-file={folder}/munged.pid",
              f"--seed-file={folder}/munged.seed")
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: ask("sinfo", "-h", "-o", "%t") == "idle")
        yield ask
        ask("scancel", "--me")
        wait_until(lambda: not ask("squeue", "-h"))
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


@pytest.mark.slow
def test_a_preempted_array_merges_into_the_runs_of_one_process(farm, slurm):
    # On the guest clock, so that the times have to be the same too.
    campaign = "rv64", "-n", 18, "--set", "target.clock=guest", "--set", "gate.p_min=0.8"
    farm("run", *campaign, "--seed", 7, "-o", "alone")
    night = farm.folder / "night 100%"
    array, merge = slurm(ROOT / "config/slurm/submit", 3, night, *campaign, BOOTFARM_SEED="7",
                         BOOTFARM_METRICS_PORT=str(free_port())).split()
    journal = night / "shard-0/journal.msgpack"
    wait_until(lambda: journal.exists() and journal.stat().st_size > 0)
    (target,) = json.loads((night / "shard-0.target.json").read_text())
    slurm("scontrol", "requeue", f"{array}_0")
    wait_until(lambda: not slurm("squeue", "-h"), 300)

    assert target["labels"] == {"shard": "0"}
    assert "going on after" in (night / "log-0.txt").read_text()
    assert "ExitCode=0:0" in slurm("scontrol", "show", "job", merge)
    assert (night / "report.txt").read_text().startswith("ACCEPT")
    report = json.loads((night / "report.json").read_text())
    assert (report["runs"], report["errors"], report["method"]) == (18, 0, "clopper-pearson")

    def runs(folder):
        return [(row["run"], row["seed"], row["time_s"]) for row in farm.rows(folder)]

    assert runs(night) == runs("alone")
