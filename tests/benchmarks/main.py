"""Measures bootfarm beside its baselines, and prints a Markdown table. Exits with 1 on a miss."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench import HEADER, Bench
from boots import checkpoint, cold, flags, systemd
from farm import crowd, parsing, qemus, scaling, trivial
from monitors import monitors
from peers import peers
from tracing import tracing

ROWS = {rows.__name__: rows
        for rows in (cold, systemd, flags, peers, checkpoint, trivial, crowd, qemus, parsing,
                     scaling, monitors, tracing)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    arguments = parser.parse_args()
    if arguments.rounds < 1 or set(arguments.rows) - set(ROWS):
        parser.error("give at least one round, and rows among " + ", ".join(ROWS))
    print(HEADER)
    held = True
    # Not in /tmp, where a tmpfs would make the journal's syncs free.
    with tempfile.TemporaryDirectory(prefix="bootfarm-benchmark.", dir="/var/tmp") as folder:
        for name in arguments.rows or ROWS:
            for row in ROWS[name](Bench(Path(folder), arguments.rounds)):
                print(row.markdown(), flush=True)
                held = held and row.holds()
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
