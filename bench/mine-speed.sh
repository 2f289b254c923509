#!/usr/bin/env bash
# Times mining every commit of a repository beside its floor, git log -p over the same commits.
# Usage: bench/mine-speed.sh REPO
set -euo pipefail
source "$(dirname "$0")/common.sh"
repo=${1:?usage: bench/mine-speed.sh REPO}

timed "git log -p" sh -c 'git -C "$0" log -p >/dev/null' "$repo"
timed "mine, every commit" "$flawgraft" mine "$repo" --min-signal none --max-functions 0 -o /dev/null
head -n 1 "$scratch/stdout"
timed "mine, by message" "$flawgraft" mine "$repo" -o /dev/null
head -n 1 "$scratch/stdout"
