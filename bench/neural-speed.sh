#!/bin/sh
# Trains each neural editor with its defaults on 1,500 tiny functions, and tests it on 200 others.
set -e
bench=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
python3 "$bench/tiny-pairs.py" 1500 1 >"$work/train.jsonl"
python3 "$bench/tiny-pairs.py" 150 2 >"$work/valid.jsonl"
python3 "$bench/tiny-pairs.py" 200 3 >"$work/test.jsonl"
for kind in ${*:-graph2edit hoppity sequencer}; do
	echo "$kind"
	bash -c 'time "$@"' - flawgraft train "$kind" "$work/train.jsonl" --valid "$work/valid.jsonl" -o "$work/$kind.model" --json
	bash -c 'time "$@"' - flawgraft eval "$work/test.jsonl" --model "$work/$kind.model" | grep '^all'
done
