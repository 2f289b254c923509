#!/usr/bin/env python3
"""Compares the functions that generate takes as built with those that the compiler sees, in some CMake projects.

Each is judged twice: from its build files alone, and with its compilation database.
Usage: bench/what-is-built.py SOURCE_FOLDER...
"""
import collections
import json
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile

FLAWGRAFT = os.environ.get("FLAWGRAFT", pathlib.Path(__file__).parent / "../bin/flawgraft")
MARKER = re.compile(r'# (\d+) "(.*)"')


def compiled_lines(database):
    """Returns the files and lines of which something is left after preprocessing."""
    lines = set()
    for entry in json.loads(database.read_text()):
        words = shlex.split(entry["command"])
        del words[words.index("-o") : words.index("-o") + 2]
        text = subprocess.run([*words, "-E"], cwd=entry["directory"], capture_output=True, text=True, errors="replace").stdout
        for line in text.split("\n"):
            if marker := MARKER.match(line):
                number, file = int(marker[1]), os.path.normpath(os.path.join(entry["directory"], marker[2]))
                continue
            if line.strip():
                lines.add((file, number))
            number += 1
    return lines


def taken_as_built(source, output):
    subprocess.run([FLAWGRAFT, "generate", source, "-o", output], capture_output=True)
    records = [json.loads(line) for name in ("samples", "skipped") for line in (output / f"{name}.jsonl").open()]
    return {r["origin"]: "leaves it out" not in r.get("reason", "") for r in records if r.get("function") and "test" not in r.get("reason", "")}


def is_compiled(copy, origin, lines):
    file, start = origin.rsplit(":", 1)
    text = (copy / file).read_text(errors="replace").split("\n")
    brace = next(at for at in range(int(start) - 1, len(text)) if "{" in text[at])
    return (str(copy / file), brace + 1) in lines


total = collections.defaultdict(collections.Counter)
for source in map(pathlib.Path, sys.argv[1:]):
    with tempfile.TemporaryDirectory() as folder:
        scratch = pathlib.Path(folder)
        copy = shutil.copytree(source, scratch / "source", symlinks=True)
        if subprocess.run(["cmake", "-S", copy, "-B", copy / "out", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"], capture_output=True).returncode:
            print(f"{source.name}: cannot be configured")
            continue
        lines = compiled_lines(copy / "out/compile_commands.json")
        for means, tree in ("build files", source), ("database", copy):
            for origin, taken in taken_as_built(tree, scratch / means).items():
                if not origin.startswith("out/"):
                    compiled = is_compiled(copy, origin, lines)
                    total[means]["right" if taken == compiled else "wrongly taken" if taken else "wrongly left out"] += 1
                    if taken != compiled:
                        print(source.name, means, origin, "taken" if taken else "left out", sep="\t", file=sys.stderr)
for means, counts in total.items():
    print(f"{means}: {dict(counts)}")
