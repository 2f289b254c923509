#!/usr/bin/env python3
"""Counts how many of the functions that CVE-tagged commits change come out of `flawgraft mine`.

The reference shares no code with flawgraft: Universal Ctags finds each function in both versions of a file,
and one counts if its text differs once comments and white space are gone.
Usage: bench/mine-recall.py REPO
"""
import collections
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile

FLAWGRAFT = os.environ.get("FLAWGRAFT", pathlib.Path(__file__).parent / "../bin/flawgraft")
LITERAL_OR_LAYOUT = re.compile(rb"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|/\*.*?\*/|//[^\n]*|\s+""", re.S)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def functions(repo, blob):
    text = run("git", "-C", repo, "cat-file", "blob", blob)
    lines = text.split(b"\n")
    found = collections.defaultdict(list)
    with tempfile.NamedTemporaryFile(suffix=".c") as file:
        file.write(text)
        file.flush()
        tags = run("ctags", "--kinds-C=f", "-I", "_U_", "-x", "--_xformat=%N %n %e", file.name)
    for tag in tags.decode().splitlines():
        name, first, *end = tag.split()
        # Where conditionals hide the end from Ctags, it is the next brace in the first column.
        last = int(end[0]) if end else lines.index(b"}", int(first)) + 1
        body = b"\n".join(lines[int(first) - 1 : last])
        found[name].append(LITERAL_OR_LAYOUT.sub(lambda match: match.group(1) or b"", body))
    return found


def main(repo):
    commits = run("git", "-C", repo, "log", "--no-merges", "-E", "--grep=CVE-[0-9]{4}-[0-9]{4}", "--format=%H").decode().split()
    expected = set()
    for commit in commits:
        changed = run("git", "-C", repo, "diff-tree", "-r", "--diff-filter=M", "--name-only", commit + "^", commit, "--", "*.c", "*.h")
        for path in changed.decode().splitlines():
            before, after = functions(repo, f"{commit}^:{path}"), functions(repo, f"{commit}:{path}")
            expected |= {(commit, path, name) for name in before.keys() & after.keys() if before[name] != after[name]}
    pairs = map(json.loads, run(FLAWGRAFT, "mine", repo, "--min-signal", "cve", "-o", "-").splitlines())
    mined = {(pair["commit"], pair["file"], pair["function"]) for pair in pairs if pair["commit"] in commits}
    print(f"{len(commits)} commits change {len(expected)} functions; {len(expected & mined)} mined, and {len(mined - expected)} more")
    for word, keys in ("missed", expected - mined), ("extra", mined - expected):
        for key in sorted(keys):
            print(word, *key)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
