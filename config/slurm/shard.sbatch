#!/bin/bash
# One shard of what `submit` started. After a preemption Slurm runs it again, and it resumes.
#SBATCH --job-name=bootfarm
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail
shards=$1 folder=$2/shard-$SLURM_ARRAY_TASK_ID
shift 2
# Slurm signals the farm too, which needs a moment to keep its runs.
trap : TERM

watching=(-j "$SLURM_CPUS_PER_TASK")
if [ -n "${BOOTFARM_METRICS_PORT:-}" ]; then
    address=${BOOTFARM_METRICS_HOST:-127.0.0.1}:$((BOOTFARM_METRICS_PORT + SLURM_ARRAY_TASK_ID))
    watching+=(--metrics "$address")
    # For Prometheus's discovery by file.
    printf '[{"targets": ["%s"], "labels": {"shard": "%s"}}]\n' \
        "${address/#0.0.0.0/$SLURMD_NODENAME}" "$SLURM_ARRAY_TASK_ID" >"$folder.target.json"
    trap 'rm -f "$folder.target.json"' EXIT
fi

has_begun() {
    [ -n "$(find "$folder" -name manifest.json 2>/dev/null)" ]
}

if has_begun; then
    "$BOOTFARM" resume "$folder" "${watching[@]}"
else
    "$BOOTFARM" run --shard "$SLURM_ARRAY_TASK_ID/$shards" -o "$folder" "${watching[@]}" "$@"
fi
status=$?
# A shard's own decision is none of the campaign's.
((status == 1 || status == 3)) && has_begun || exit $status
