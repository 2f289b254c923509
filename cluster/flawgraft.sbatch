#!/bin/sh
# Runs one shard of generate, verify or study in each task of an array that starts at 0. Give it the command
# of a whole run; with -o DIR, shard I is written to DIR/I. Options to sbatch replace those below.
#
#   job=$(sbatch --parsable --array=0-15 flawgraft.sbatch generate linux-6.1 -o parts)
#   sbatch --dependency=afterok:$job --wrap 'flawgraft merge parts/* -o samples'
#
# To repeat some of the shards, say how many there are in all:
#
#   SHARDS=16 sbatch --array=3,7 flawgraft.sbatch generate linux-6.1 -o parts
#
#SBATCH --job-name=flawgraft
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=flawgraft-%A_%a.log
set -u
: "${1:?name a command of flawgraft}" "${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=0-N}"

parts='' previous=''
for word; do
	case $previous in -o | --output) parts=$word ;; esac
	case $word in --output=*) parts=${word#*=} ;; esac
	previous=$word
done
[ -z "$parts" ] || set -- "$@" --output "$parts/$SLURM_ARRAY_TASK_ID"
# A task may be requeued after it has finished.
[ "$1" != generate ] || set -- "$@" --force

GOMAXPROCS=${SLURM_CPUS_PER_TASK:-1} "${FLAWGRAFT:-flawgraft}" "$@" --shard "auto/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}"
status=$?

# Slurm requeues a task whose node fails, but not one whose program is killed.
if [ $status -gt 128 ] && [ "${SLURM_RESTART_COUNT:-0}" -lt 3 ]; then
	echo "flawgraft was killed by signal $((status - 128)), so the task is requeued" >&2
	scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit $status
