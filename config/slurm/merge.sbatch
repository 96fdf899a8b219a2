#!/bin/bash
# Reports the shards that `submit` started, however they ended. Its exit code is the decision's.
#SBATCH --job-name=bootfarm-merge
#SBATCH --requeue
shopt -s nullglob
shards=()
for manifest in "$1"/shard-*/manifest.json "$1"/shard-*/*/manifest.json; do
    shard=${manifest#"$1"/}
    shard=$1/${shard%%/*}
    [ "${shards[*]: -1}" = "$shard" ] || shards+=("$shard")
done
"$BOOTFARM" report "${shards[@]}" --format html >"$1/report.html"
"$BOOTFARM" report "${shards[@]}" --format json >"$1/report.json"
exec "$BOOTFARM" report "${shards[@]}"
