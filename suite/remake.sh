#!/usr/bin/env bash
# Remakes recipe.json.zst from the packages and budgets of packages.txt. A search depends on the machine's speed, so the
# flaws will differ: give them a new VERSION. Finished steps are kept in WORK, which also gets any input that shows a
# fault of an original, so keep it private. FLAWGRAFT names the program.
#
# usage: remake.sh WORK VERSION
#
# The builds had Debian 12 with what `make tools` installs and these packages, and so should a replay:
# g++ libtool-bin autoconf-archive autopoint gettext bison flex check libb2-dev libbsd-dev libbz2-dev libcmocka-dev
# libcunit1-dev libexpat1-dev libgpg-error-dev libgtest-dev libjpeg-dev libltdl-dev liblzma-dev libmd-dev libncurses-dev
# libnss3-dev libogg-dev libpcap0.8-dev libpng-dev libpopt-dev libssl-dev libyaml-dev zlib1g-dev miscfiles psmisc python3-cram
set -euo pipefail
here=$(dirname "$(realpath "$0")")
flawgraft=$(realpath "${FLAWGRAFT:-$here/../bin/flawgraft}")
version=${2:?usage: remake.sh WORK VERSION}
"$here/fetch.sh" "$1/src"
cd "$1"
mkdir -p out

while read -r package _ budget; do
	source=$(compgen -G "src/$package-[0-9]*") || continue
	[[ -e out/${source#src/} ]] || "$flawgraft" generate "$source" --prove "$budget" -o "out/${source#src/}" </dev/null ||
		echo "warning: $package failed" >&2
done < <(grep -v '^#' "$here/packages.txt")

"$flawgraft" suite pack src out --packages "$here/packages.txt" --version "$version" -o "$here/recipe.json.zst" --force
