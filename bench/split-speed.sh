#!/usr/bin/env bash
# Splits the first 100,000 pairs of some datasets beside its floor: reading, checking and writing them.
# Usage: bench/split-speed.sh PAIRS...
set -euo pipefail
source "$(dirname "$0")/common.sh"

"$flawgraft" convert "${@:?usage: bench/split-speed.sh PAIRS...}" --to pairs -o "$scratch/all.jsonl" &>/dev/null
head -n 100000 "$scratch/all.jsonl" >"$scratch/pairs.jsonl"
wc -lc <"$scratch/pairs.jsonl" | awk '{ print $1, "pairs,", $2, "bytes" }'

timed "convert --to pairs" "$flawgraft" convert "$scratch/pairs.jsonl" --to pairs -o "$scratch/all.jsonl" --force
timed "split" "$flawgraft" split "$scratch/pairs.jsonl" -o "$scratch/split"
cat "$scratch/stdout"
