#!/bin/bash
# Replays a folder of traces as a Slurm job array, waits, and exits with the suite's status:
#
#     slurm.sh TRACES TARGET SHARDS RESULTS [SBATCH_OPTION...]
#     slurm.sh traces nvidia 16 results --partition gpu --gres gpu:1
#
# The nodes must see both folders and have cltape in PATH. A job that is requeued goes on where it
# was, and so does this script when it is run again with the same RESULTS. The nodes must have one
# build of the driver, or merge refuses their shards.
set -eu
export TRACES=$1 TARGET=$2 SHARDS=$3 RESULTS=$4
shift 4
mkdir -p "$RESULTS"

# Status 125, for a shard in which nothing could be replayed, is left to merge.
status=0
sbatch --wait --requeue --array "1-$SHARDS" --job-name cltape --output "$RESULTS/shard-%a.log" "$@" <<'END' || status=$?
#!/bin/sh
cltape suite "$TRACES" --on "$TARGET" -j "${SLURM_CPUS_PER_TASK:-1}" \
    --shard "$SLURM_ARRAY_TASK_ID/$SHARDS" --run "$SLURM_ARRAY_JOB_ID" \
    --db "$RESULTS/shard-$SLURM_ARRAY_TASK_ID-of-$SHARDS.db" --resume || [ $? = 125 ]
END

cd "$RESULTS"
cltape merge shard-*-of-"$SHARDS".db -o all.db --junit junit.xml --html matrix.html
exit $status
