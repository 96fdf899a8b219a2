"""The farm's own actors and folders, among simulated hangs, stops, kills and damage."""

import subprocess
import tempfile

import pytest

from harness import ROOT


def simulate(seeds, sabotage):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        return subprocess.run([ROOT / "build/simulator", folder, "1", str(seeds), sabotage],
                              capture_output=True, text=True)


def test_the_farm_keeps_its_three_properties():
    result = simulate(700, "none")
    assert result.returncode == 0 and "0 findings in 700 seeds" in result.stdout, result.stdout


@pytest.mark.parametrize("sabotage, finding", [
    ("forget-cuts", "too many accepts at the gate; hangs"),
    ("excuse-errors", "too many accepts at the gate; fails by silent death"),
    ("ignore-losses", "a lost folder led to an accept")])
@pytest.mark.slow
def test_a_fault_that_is_put_back_is_found(sabotage, finding):
    result = simulate(700, sabotage)
    assert result.returncode == 1 and finding in result.stdout, result.stdout
