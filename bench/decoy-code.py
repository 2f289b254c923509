#!/usr/bin/env python3
"""Compiles decoys in place with gcc -O2, and counts by rule those whose file gives the very same machine code.

A decoy that gives other code is printed, to be read. One that drops a message always does.

Usage: bench/decoy-code.py COUNT SOURCE_FOLDER...   (folders whose files compile with their own headers alone)
"""
import collections
import functools
import json
import os
import pathlib
import random
import re
import subprocess
import sys
import tempfile

FLAWGRAFT = os.environ.get("FLAWGRAFT", pathlib.Path(__file__).parent / "../bin/flawgraft")


@functools.cache
def assemble(folder, text):
    command = ["gcc", "-O2", "-S", "-w", "-DNDEBUG", "-D__LINE__=1", "-I", folder, "-x", "c", "-", "-o", "-"]
    done = subprocess.run(command, input=text, capture_output=True)
    return None if done.returncode else re.sub(rb"\.L[A-Z]*\d+|\.\d+", b"", done.stdout)


cases = []
for source in sys.argv[2:]:
    with tempfile.TemporaryDirectory() as scratch:
        out = pathlib.Path(scratch, "samples")
        subprocess.run([FLAWGRAFT, "generate", source, "--decoys", "-o", out], check=True, capture_output=True)
        offsets = {s["id"]: s.get("offset", 0) for s in map(json.loads, (out / "samples.jsonl").open())}
        cases += [(pathlib.Path(source, d["file"]), offsets[d["sample"]], d) for d in map(json.loads, (out / "decoys.jsonl").open())]
random.Random(1).shuffle(cases)
counts = collections.Counter()
for path, start, decoy in cases:
    original = text = path.read_bytes()
    if counts.total() == int(sys.argv[1]):
        break
    if not assemble(path.parent, original):
        continue
    for edit in reversed(decoy["edit"]["ranges"]):
        text = text[: start + edit["start"]] + edit["text"].encode() + text[start + edit["end"] :]
    code = assemble(path.parent, text)
    outcome = "same code" if code == assemble(path.parent, original) else "other code" if code else "does not compile"
    counts[outcome, decoy["harmless"]["rule"]] += 1
    if outcome != "same code":
        print(outcome, decoy["origin"], [(original[start + e["start"] : start + e["end"]], e["text"]) for e in decoy["edit"]["ranges"]], file=sys.stderr)
for key, count in sorted(counts.items()):
    print(count, *key)
