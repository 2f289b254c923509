#!/usr/bin/env bash
# Installs the last commit in each way that the docs give, and runs generate outside any checkout.
set -euo pipefail
source "$(dirname "$0")/common.sh"
unset GOEXPERIMENT
export GOTOOLCHAIN=auto # as Go ships
project=$(debian_source cjson)
cd "$scratch"
git clone --quiet "file://$(dirname "$bench")" clone

make --silent -C clone install GOBIN="$scratch/installed"
make --silent -C clone dist
mkdir unpacked
tar -xzf clone/dist/flawgraft-*.tar.gz -C unpacked --strip-components 1
du -h clone/dist/*.tar.gz

mkdir module
cp clone/bench/api/main.go module
(
	cd module
	go mod init example.com/user
	go mod edit -go 1.27.3 -require github.com/flawgraft/flawgraft@v0.0.0 -replace github.com/flawgraft/flawgraft=../clone
	go mod tidy
	go build -o ../api
) &>module.log || fail "$(cat module.log)"
rm -rf clone

for way in installed unpacked; do
	env -i "$way/flawgraft" --version
	env -i "$way/flawgraft" generate "$project" -o "$way-samples" >/dev/null
done
diff -r installed-samples unpacked-samples
[[ $(env -i ./api "$project") == "$(wc -l <installed-samples/samples.jsonl) samples" ]] || fail "the Go API gives other samples"
[[ -z $(find unpacked/licences -type d -empty) ]] || fail "no licence for $(find unpacked/licences -type d -empty)"
echo "PASS: make install, make dist and the Go API each give $(wc -l <installed-samples/samples.jsonl) samples"
