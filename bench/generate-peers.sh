#!/usr/bin/env bash
# Times generate on a part of a tree beside Coccinelle, and compares the functions that it finds in the whole
# tree with those that ctags lists.
# Usage: bench/generate-peers.sh TREE PART, where PART is relative to TREE. Needs: universal-ctags, coccinelle, jq, time.
set -euo pipefail
source "$(dirname "$0")/common.sh"
tree=${1:?usage: bench/generate-peers.sh TREE PART} part=$1/${2:?}

timed "$2: generate" "$flawgraft" generate "$part" -o "$scratch/part"
head -n 1 "$scratch/stdout"
timed "$2: Coccinelle, one rule" spatch --sp-file "$bench/remove-guard.cocci" --dir "$part" --no-includes --very-quiet \
	--jobs "$(nproc)" --temp-files "$scratch/spatch"

"$flawgraft" generate "$tree" -o "$scratch/samples"
(cd "$tree" && find . -name '*.c' -type f | cut -c3- | ctags -L - --kinds-C=f --sort=no -x --_xformat='%F %N') | sort >"$scratch/listed"
cat "$scratch"/samples/{samples,skipped}.jsonl | jq -r 'select(.origin) | "\(.file) \(.function)"' | sort >"$scratch/found"
echo "$(comm -12 "$scratch/listed" "$scratch/found" | wc -l) of the $(wc -l <"$scratch/listed") functions that ctags lists were found by name"
