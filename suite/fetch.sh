#!/usr/bin/env bash
# Unpacks Debian 12 source packages into FOLDER, but for those that are there: the ones named, or else all of the suite.
# It asks the mirrors that apt is set up with, and needs dpkg-dev but no root and no deb-src line. It takes the version in
# packages.txt if the mirror still has it, and else the current one. A package that fails is named and passed over.
#
# usage: fetch.sh FOLDER [PACKAGE...]
set -euo pipefail
list=$(dirname "$(realpath "$0")")/packages.txt
mkdir -p "${1:?usage: fetch.sh FOLDER [PACKAGE...]}"
sources=$(realpath "$1")
shift
(($# > 0)) || mapfile -t all < <(awk '/^[^#]/ { print $1 }' "$list")
scratch=$(mktemp -d "$sources/.download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

apt() {
	apt-get -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$scratch" \
		-o Dir::State::Lists="$scratch/lists" "$@" >"$scratch/log" 2>&1 </dev/null
}

# A mirror of another release of Debian has Debian 12 too.
read_index() {
	local release
	release=$(. /etc/os-release && echo "${VERSION_CODENAME-}")
	mkdir -p "$scratch/lists/partial"
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Identifier: Packages' | sort -u |
		sed -nE "s/^(.*) $release(-updates|-security)?\$/deb-src \\1 bookworm\\2 main/p" >"$scratch/sources.list"
	apt update || true # one of the mirrors may serve something else
}

fetch() { (rm -rf "$scratch/new" && mkdir "$scratch/new" && cd "$scratch/new" && apt source --only-source "$1"); }

found=0
for package in "$@" "${all[@]}"; do
	if ! compgen -G "$sources/$package-[0-9]*" >/dev/null; then
		[[ -d $scratch/lists ]] || read_index
		version=$(awk -v package="$package" '$1 == package { print $2 }' "$list")
		echo "fetching $package $version" >&2
		if [[ -z $version ]] || ! fetch "$package=$version"; then
			if ! fetch "$package"; then
				echo "warning: $package: $(tail -n 1 "$scratch/log")" >&2
				continue
			fi
			[[ -z $version ]] || echo "warning: apt has no $package $version, so this is its current version" >&2
		fi
		mv "$scratch"/new/*/ "$sources"
	fi
	found=$((found + 1))
done

if ((found == 0)); then
	echo "apt gave no package. It needs dpkg-dev, and a mirror of Debian among its sources." >&2
	exit 1
fi
