#!/usr/bin/env python3
"""Draws default samples for judging blind, with harmless edits shuffled in, and scores the verdicts.

  bench/blind-draw.py draw SEED TREE... OUT   writes OUT/items.txt for the judge and OUT/key.json
  bench/blind-draw.py score OUT               reads OUT/verdicts.jsonl, and writes OUT/corpus.jsonl for bench/fit

SAMPLES in the environment sets their number (100), and GENERATE adds flags, as in GENERATE="--min-confidence 0".

An item shows the whole function with its edit, its place and a weakness, but no reason. A harmless item gets the
weakness of a random real one. The judge may read the unedited project, and writes a JSON object for each item:

  n        the item's number
  verdict  "yes" if a fault of that weakness can really be triggered, "other" if one of quite another kind can, and "no"
           if the edit is harmless, callers rule the case out, or the code is not built on Linux. A read that stays
           within its allocation is no fault, nor is a wrap-around from which nothing wrong follows
  trigger  "input" (crafted or unusual data), "failure" (of a call), "race", "ordinary", "always" or "none"
  shipped  whether a competent project could have released the code
"""
import collections
import difflib
import hashlib
import json
import os
import pathlib
import random
import re
import subprocess
import sys

FLAWGRAFT = os.environ.get("FLAWGRAFT", pathlib.Path(__file__).parent / "../bin/flawgraft")
SAMPLES, CONTROLS = int(os.environ.get("SAMPLES", 100)), 20
# What a harmless edit takes out: a message, or a null check before free.
HARMLESS = [
    re.compile(r'\s*(fprintf\s*\(stderr,|\w*(debug|dbg|log|warn)\w*\s*\()\s*"[^;]*\);\s*', re.I),
    re.compile(r"\s*if\s*\(([\w>.-]+)( != NULL)?\)\s*free\s*\(\1\);\s*"),
]


def generate(*arguments):
    run = subprocess.Popen([FLAWGRAFT, "generate", "--json", *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return (json.loads(line) for line in run.stdout)


def harmless_kind(sample):
    ranges = sample["edit"]["ranges"]
    removed = sample["fixed"].encode()[ranges[0]["start"] : ranges[0]["end"]].decode(errors="replace")
    for kind, (pattern, edit) in enumerate(zip(HARMLESS, ["delete-statements", "unwrap-branch"])):
        if len(ranges) == 1 and sample["edit"]["kind"] == edit and pattern.fullmatch(removed):
            return kind
    return None


def draw(seed, trees, out):
    chance = random.Random(seed)
    samples = chance.sample(list(generate(*trees, *os.environ.get("GENERATE", "").split())), SAMPLES)
    controls = collections.defaultdict(list)
    for sample in generate(*trees, "--min-evidence", "none", "--per-function", "8"):
        if sample["evidence"]["level"] == "none" and len(sample["fixed"]) < 3000 and harmless_kind(sample) is not None:
            controls[harmless_kind(sample)].append(sample)
    items = list(samples)
    for pool in controls.values():
        items += [{**s, "cwe": chance.choice(samples)["cwe"]} for s in chance.sample(pool, min(len(pool), CONTROLS // len(controls)))]
    chance.shuffle(items)
    out.mkdir()
    with (out / "items.txt").open("w") as text:
        for number, item in enumerate(items, 1):
            lines = difflib.unified_diff(item["fixed"].splitlines(), item["vulnerable"].splitlines(), lineterm="", n=100_000)
            print(f"=== {number} {' '.join(item['cwe'])} {item['project']}/{item['file']}:{item['line']}", *list(lines)[3:], sep="\n", file=text)
    (out / "key.json").write_text(json.dumps(items))


def score(out):
    key = json.loads((out / "key.json").read_text())
    verdicts = {v["n"]: v for v in map(json.loads, (out / "verdicts.jsonl").read_text().splitlines())}
    counts, corpus = collections.defaultdict(collections.Counter), []
    for number, item in enumerate(key, 1):
        v, evidence = verdicts[number], item["evidence"]
        if evidence["level"] == "none":
            counts["harmless"][v["verdict"]] += 1
            continue
        true = v["verdict"] == "yes"
        counts["samples"].update({v["verdict"]: 1, "good": true and v["shipped"] and v["trigger"] != "always", "input": true and v["trigger"] == "input"})
        counts[f"confidence from {int(evidence['confidence'] * 10) / 10}"][v["verdict"]] += 1
        counts["triggers of the true"][v["trigger"]] += true
        if not true:
            print(number, v["verdict"], evidence["rule"], item["origin"], evidence["why"])
        digest = hashlib.sha256(item["fixed"].encode()).hexdigest()[:12]
        corpus.append({"project": item["project"], "file": item["file"], "function": item["function"], "digest": digest,
                       "ranges": item["edit"]["ranges"], "rule": evidence["rule"], "verdict": v["verdict"], "trigger": v["trigger"],
                       "shipped": v["shipped"]})
    (out / "corpus.jsonl").write_text("".join(sorted(json.dumps(row, separators=(",", ":")) + "\n" for row in corpus)))
    for group, count in sorted(counts.items()):
        print(group, dict(count))


if sys.argv[1:2] == ["draw"]:
    draw(int(sys.argv[2]), sys.argv[3:-1], pathlib.Path(sys.argv[-1]))
elif sys.argv[1:2] == ["score"]:
    score(pathlib.Path(sys.argv[2]))
else:
    sys.exit(__doc__)
