#!/usr/bin/env bash
# Trains the embedded model again. MODEL_CARD.md describes the two folders.
# Usage: models/rebuild.sh DATA HISTORIES [WORK]; with WORK, mined pairs are kept there for the next run.
set -euo pipefail
here=$(dirname "$0")
flawgraft=${FLAWGRAFT:-$here/../bin/flawgraft}
data=${1:?usage: models/rebuild.sh DATA HISTORIES [WORK]} histories=${2:?} work=${3:-}
if [[ -z $work ]]; then
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
fi

mined=()
while read -r project; do
	pairs=$work/${project#*/}.jsonl.zst
	[[ -f $pairs ]] || "$flawgraft" mine "$histories/$project" --project "$project" --until 2024-12-31 \
		--commits "$data/fix-commits.jsonl.zst" --min-signal security --max-functions 10 -o "$pairs" </dev/null
	mined+=("$pairs")
done <"$here/histories.txt"

"$flawgraft" train graft "$data/pairs/train.jsonl.zst" "$data/patchdb-hunks.jsonl.zst" "${mined[@]}" \
	--valid "$data/pairs/valid.jsonl.zst" --exclude "$data/pairs/test.jsonl.zst" --exclude "$data/pairs/vulgen-sample.jsonl.zst" --exclude "$data/reserved.txt" \
	-o "$here/graft.model" --force
