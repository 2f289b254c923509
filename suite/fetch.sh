#!/usr/bin/env bash
# Unpacks the suite's Debian source packages into FOLDER, but for those that are there. It needs dpkg-dev and a deb-src
# line for Debian 12. Where apt no longer has a version it takes the current one, and a package that fails is passed over.
#
# usage: fetch.sh FOLDER
set -euo pipefail
packages=$(dirname "$(realpath "$0")")/packages.txt
mkdir -p "$1"
sources=$(realpath "$1")
download=$(mktemp -d "$sources/.download.XXXXXX")
trap 'rm -rf "$download"' EXIT

fetch() { (cd "$download" && rm -rf ./* && apt-get source -qq --only-source "$1" >.log 2>&1 </dev/null); }

found=0
while read -r package version _; do
	if ! compgen -G "$sources/$package-[0-9]*" >/dev/null; then
		echo "fetching $package $version" >&2
		if ! fetch "$package=$version"; then
			if ! fetch "$package"; then
				echo "warning: $package: $(tail -n 1 "$download/.log")" >&2
				continue
			fi
			echo "warning: apt has no $package $version, so this is its current version" >&2
		fi
		mv "$download"/*/ "$sources"
	fi
	found=$((found + 1))
done < <(grep -v '^#' "$packages")

if ((found == 0)); then
	echo "apt gave no package. It needs dpkg-dev, a deb-src line for Debian 12, and then apt-get update." >&2
	exit 1
fi
