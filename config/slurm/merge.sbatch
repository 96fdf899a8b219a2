#!/bin/bash
# Reports the shards that `submit` started, however they ended. Its exit code is the decision's.
#SBATCH --job-name=bootfarm-merge
#SBATCH --requeue
"$BOOTFARM" report "$1" --format html >"$1/report.html"
"$BOOTFARM" report "$1" --format json >"$1/report.json"
exec "$BOOTFARM" report "$1"
