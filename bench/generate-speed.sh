#!/usr/bin/env bash
# Times generate on a tree beside a bare parse, on a part of it beside Coccinelle, and on one small file,
# and compares the functions that it finds with those that ctags lists.
# Usage: bench/generate-speed.sh TREE PART FILE, where PART and FILE are relative to TREE.
# Needs: universal-ctags, coccinelle, hyperfine, time.
set -euo pipefail
bench=$(dirname "$0")
source "$bench/common.sh"
tree=${1:?usage: bench/generate-speed.sh TREE PART FILE} part=$1/${2:?} file=$1/${3:?}

export GOTOOLCHAIN=go1.27.3 GOEXPERIMENT=simd
go -C "$bench" build -o "$scratch/" ./bareparse ./api
find "$tree" -name '*.c' -type f -exec cat {} + >/dev/null # so that neither side pays for the disk

timed "bare parse" "$scratch/bareparse" "$tree"
timed "generate" "$flawgraft" generate "$tree" -o "$scratch/samples"
cat "$scratch/stdout"
timed "Go API" "$scratch/api" "$tree"

timed "$2: bare parse" "$scratch/bareparse" "$part"
timed "$2: generate" "$flawgraft" generate "$part" -o "$scratch/part"
head -n 1 "$scratch/stdout"
timed "$2: Coccinelle, one rule" spatch --sp-file "$bench/remove-guard.cocci" --dir "$part" --no-includes --very-quiet \
	--jobs "$(nproc)" --temp-files "$scratch/spatch"

hyperfine --shell=none --warmup 3 --style basic "$flawgraft generate $file" | grep -E 'Time|Range'

(cd "$tree" && find . -name '*.c' -type f | cut -c3- | ctags -L - --kinds-C=f --sort=no -x --_xformat='%F %N') | sort >"$scratch/listed"
cat "$scratch"/samples/{samples,skipped}.jsonl | jq -r 'select(.origin) | "\(.file) \(.function)"' | sort >"$scratch/found"
echo "$(comm -12 "$scratch/listed" "$scratch/found" | wc -l) of the $(wc -l <"$scratch/listed") functions that ctags lists were found by name"
