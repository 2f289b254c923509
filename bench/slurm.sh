#!/usr/bin/env bash
# Runs cluster/flawgraft.sbatch on a Slurm of one node, which it starts on loopback and stops again. One task of
# generate and one of verify are killed and requeued, and what merge gives must equal a whole run.
# Usage, as root: bench/slurm.sh. Needs Debian's slurmctld, slurmd, slurm-client and munge, and clang.
set -euo pipefail
# Slurm listens on the address of the machine's name.
[[ $(hostname) == localhost ]] || exec unshare --uts sh -c 'hostname localhost && exec "$0"' "$0"
source "$(dirname "$0")/common.sh"
script=$bench/../cluster/flawgraft.sbatch
project=$(debian_source cjson)
cd "$scratch"
chmod 755 .
export SLURM_CONF=$scratch/slurm.conf FLAWGRAFT=$flawgraft

cat >slurm.conf <<END
ClusterName=flawgraft
SlurmctldHost=localhost
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$scratch/munge.socket,cred_expire=5
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=localhost CPUs=4 RealMemory=16384
PartitionName=all Nodes=ALL Default=YES
END
mkdir state spool
mungekey --keyfile munge.key
trap 'scancel --me || true; kill $(jobs -p); wait; rm -rf "$scratch"' EXIT
munged --foreground --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" --pid-file "$PWD/munge.pid" --seed-file "$PWD/munge.seed" &>munged.log &

# await COMMAND... waits until a command succeeds.
await() {
	local deadline=$((SECONDS + 600))
	until "$@" &>/dev/null; do
		((SECONDS < deadline)) || { tail ./*.log >&2 && fail "still not true: $*"; }
		sleep 0.1
	done
}
node_is_idle() { [[ $(sinfo --noheader --format %t) == idle ]]; }
all_have_ended() { [[ -z $(squeue --noheader) ]]; }
kill_task() {
	local processes
	processes=$(scontrol listpids "$(squeue --noheader --job "$1" --format %A)" | awk 'NR > 1 { print $1 }' | paste -sd,)
	kill -9 "$(ps -o pid=,comm= -p "$processes" | awk '$2 == "flawgraft" { print $1 }')"
}

await test -S munge.socket
slurmctld -D &>slurmctld.log &
slurmd -D &>slurmd.log &
await node_is_idle

# finish JOB WHOLE SHARDS merges once the array has succeeded, and checks that its task 1 was requeued.
finish() {
	sbatch --quiet --dependency="afterok:$1" --kill-on-invalid-dep=yes --output merge.log --wrap "'$flawgraft' merge $3 -o merged --force"
	await all_have_ended
	cat "flawgraft-$1_1.log" merge.log
	[[ $(scontrol show job "$1_1") == *Restarts=1* ]] || fail "task 1 was not requeued once"
	diff -r "$2" merged
	echo "PASS: $2"
}

tree=$(debian_source libgit2)
"$flawgraft" generate "$tree" -o whole-generate >/dev/null
job=$(sbatch --parsable --array=0-3 "$script" generate "$tree" -o parts)
await kill_task "${job}_1"
finish "$job" whole-generate 'parts/*'
[[ $(ls -A parts | xargs) == '0 1 2 3' ]] || fail "the killed task left something behind"

rm -r parts/2 parts/3
"$flawgraft" merge parts/* -o merged --force 2>&1 | grep 'missing: shards 2-3 of 4' || ((PIPESTATUS[1] == 0))
SHARDS=4 sbatch --quiet --wait --array=2,3 "$script" generate "$tree" -o parts
"$flawgraft" merge parts/* -o merged --force >/dev/null
diff -r whole-generate merged
echo "PASS: two shards submitted again"

sbatch --quiet --wait --array=1-7:3 --wrap "'$flawgraft' generate '$tree' -o stepped/\$SLURM_ARRAY_TASK_ID"
"$flawgraft" merge stepped/* -o merged --force >/dev/null
diff -r whole-generate merged
echo "PASS: the array 1-7:3, with no --shard"

tests=(--project "$project" --build 'cd tests && for t in misc_tests parse_value; do $CC $t.c unity/src/unity.c -lm -o $t || exit; done'
	--test 'cd tests && ./parse_value && ./misc_tests')
"$flawgraft" generate "$project/cJSON.c" -o samples >/dev/null
cp -r samples whole-verify
"$flawgraft" verify whole-verify "${tests[@]}" &>/dev/null
job=$(sbatch --parsable --array=0-2 "$script" verify samples "${tests[@]}")
await test -s samples/shard/verify-1-of-3.jsonl
await kill_task "${job}_1"
finish "$job" whole-verify samples
