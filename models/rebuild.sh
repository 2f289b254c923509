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

# A commit that only speaks of a crash or a leak is taken if it is small.
mined=()
while read -r project; do
	name=$work/${project#*/}
	mine=("$flawgraft" mine "$histories/$project" --project "$project" --until 2024-12-31)
	[[ -f $name.jsonl.zst ]] || "${mine[@]}" --commits "$data/fix-commits.jsonl.zst" --min-signal security --max-functions 10 -o "$name.jsonl.zst" </dev/null
	[[ -f $name-small.jsonl.zst ]] || "${mine[@]}" --min-signal fix --max-functions 2 -o "$name-small.jsonl.zst" </dev/null
	mined+=("$name.jsonl.zst" "$name-small.jsonl.zst")
done <"$here/histories.txt"

# The mainline patch of each Linux CVE, at a commit of 2024. Each gets a header with its CVE, by which it can be excluded.
linux=(git -C "$histories/Divested-Mobile/Kernel_Patches")
"${linux[@]}" ls-tree -r b48fe4d1f | sed -nE 's,^\S+ blob (\S+)\t(CVE-[0-9-]+)/\^[^/]*/[0-9]+\.patch$,\1 \2,p' |
	"${linux[@]}" cat-file --batch='@@@%(rest)' |
	awk '/^@@@CVE-/ { cve = substr($0, 4); getline; wanted = /^From [0-9a-f]+ /; if (wanted) print $0 "\nX-CVE: " cve; next } wanted' >"$work/linux.patch"

"$flawgraft" train graft "$data/pairs/train.jsonl.zst" "$data/patchdb-hunks.jsonl.zst" "$work/linux.patch" "${mined[@]}" \
	--valid "$data/pairs/valid.jsonl.zst" --exclude "$data/pairs/test.jsonl.zst" --exclude "$data/pairs/vulgen-sample.jsonl.zst" --exclude "$data/reserved.txt" \
	-o "$here/graft.model" --force
