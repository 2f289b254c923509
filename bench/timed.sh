# Sourced by the benchmarks.

flawgraft=${FLAWGRAFT:-$(dirname "${BASH_SOURCE[0]}")/../bin/flawgraft}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# timed LABEL COMMAND... runs a command, keeps its output in $scratch/stdout, and prints its cost. It needs GNU time.
timed() {
	local label=$1
	shift
	/usr/bin/time -o "$scratch/time" -f '%e %U %S %M' "$@" >"$scratch/stdout" 2>"$scratch/stderr" || {
		cat "$scratch/stderr" >&2
		return 1
	}
	awk -v label="$label" '{ printf "%-44s %7.1f s wall %7.1f s CPU %6d MB\n", label, $1, $2 + $3, $4 / 1024 }' "$scratch/time"
}
