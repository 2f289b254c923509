#!/usr/bin/env bash
# Scores Clang's analyser, gcc -fanalyzer and cppcheck on the proven flaws of Debian source packages. It runs the very
# lines that docs/benchmark.md gives, and does not repeat a package's finished steps.
#
# usage: analysers.sh WORK PACKAGE...
# FLAWGRAFT names the program. VERIFY_FLAGS and BENCHMARK_FLAGS are passed on, as in --fuzz 30s and --per-function 1.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
flawgraft=$(realpath "${FLAWGRAFT:-$root/bin/flawgraft}")
documented=$(sed -n '/^for tree in out\/trees/,/^done/p' "$root/docs/benchmark.md")
mkdir -p "$1"
cd "$1"
shift

for package in "$@"; do (
	mkdir -p "$package"
	cd "$package"
	if [[ ! -d source ]]; then
		apt-get source -qq "$package" >/dev/null
		mv "$package"-*/ source
	fi
	[[ -d samples ]] || "$flawgraft" generate source -o samples
	if [[ ! -d out ]]; then
		"$flawgraft" verify samples --project source ${VERIFY_FLAGS:-}
		"$flawgraft" benchmark samples --project source --min-evidence sanitizer -o out ${BENCHMARK_FLAGS:-}
	fi
	if [[ ! -s scores.json ]]; then
		rm -rf findings
		sh -c "$documented" >analysers.log 2>&1 || true # score names the runs that failed
		"$flawgraft" score out findings --json --flaws flaws.jsonl --report missed.html --force >scores.json
	fi
) >&2; done

echo '| package | analyser | flaws | found by function | found by line | false alarms | latent flaws | found |'
echo '| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |'
for package in "$@"; do
	jq -c --arg package "$package" '.tools[] | (.by_latent | map(select(.name == "latent"))[0]) as $latent |
		[$package, .tool, (.all | .items, .by_function.found, .by_line.found, .by_function.false_alarms),
		 $latent.items // 0, $latent.by_function.found // 0]' "$package/scores.json"
done | jq -rs '. + (group_by(.[1]) | map(["all", .[0][1]] + (map(.[2:]) | transpose | map(add)))) | .[] |
	"| " + (map(tostring) | join(" | ")) + " |"'
