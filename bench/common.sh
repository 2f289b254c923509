# Sourced by the scripts here.

bench=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
flawgraft=$(realpath "${FLAWGRAFT:-$bench/../bin/flawgraft}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# debian_source PACKAGE prints the folder of a source package, which it fetches once.
debian_source() {
	"$bench/../suite/fetch.sh" "$bench/../bin/_sources" "$1" || fail "cannot fetch $1"
	realpath "$bench/../bin/_sources/$1"-[0-9]*
}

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
