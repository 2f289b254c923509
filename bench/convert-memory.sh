#!/usr/bin/env bash
# Converts a 2 GB BigVul CSV, made by repeating a dataset of pairs, beside its floor: Python's csv module reading it.
# Usage: bench/convert-memory.sh PAIRS
set -euo pipefail
source "$(dirname "$0")/common.sh"

"$flawgraft" convert "${1:?usage: bench/convert-memory.sh PAIRS}" --to bigvul -o "$scratch/once.csv" &>/dev/null
cp "$scratch/once.csv" "$scratch/big.csv"
while (($(wc -c <"$scratch/big.csv") < 2 * 1024 ** 3)); do
	tail -n +2 "$scratch/once.csv" >>"$scratch/big.csv"
done
echo "$(wc -c <"$scratch/big.csv") bytes"

timed "Python's csv module, reading only" python3 -c '
import csv, sys
csv.field_size_limit(1 << 30)
for row in csv.reader(open(sys.argv[1], newline="", encoding="utf-8")): pass' "$scratch/big.csv"
for format in pairs parquet; do
	timed "convert --to $format" "$flawgraft" convert "$scratch/big.csv" --to "$format" -o "$scratch/out" --force
	head -n 1 "$scratch/stdout"
done
