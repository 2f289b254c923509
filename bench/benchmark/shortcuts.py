#!/usr/bin/env python3
"""Measures how far memory of the source, or length, tells the sides of a benchmark's pairs apart.

usage: shortcuts.py BENCHMARK...

It shares no code with flawgraft: the tokens come from a regular expression, and the differences from difflib. Each
figure is the share of the pairs in which the flawed side has more, with ties as half, so 50 is chance.
"""

import difflib
import json
import re
import sys
from pathlib import Path

COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.S)
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\w+|->|\+\+|--|<<|>>|&&|\|\||[-+*/<>=!&|^]=|\S')
KEYWORDS = set("break case continue default do else for goto if return sizeof switch while".split())


def tokens(code):
    return TOKEN.findall(COMMENT.sub(" ", code))


def nameless(code):
    return ["name" if re.match(r"[A-Za-z_]", token) and token not in KEYWORDS else token for token in tokens(code)]


def lines(code):
    return [line.strip() for line in code.splitlines()]


def difference(split):
    def count(source, code):
        before, after = split(source), split(code)
        blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
        return len(before) + len(after) - 2 * sum(block.size for block in blocks)

    return count


MEASURES = {
    "differs as text": lambda source, code: code != source,
    "differs in tokens, names aside": lambda source, code: nameless(code) != nameless(source),
    "difference in tokens": difference(tokens),
    "difference in tokens, names aside": difference(nameless),
    "difference in lines": difference(lines),
    "length in bytes": lambda _, code: len(code),
    "length in tokens": lambda _, code: len(tokens(code)),
    "length in lines": lambda _, code: len(lines(code)),
}


def pairs_of(folder):
    records = map(json.loads, (folder / "functions.jsonl").read_text().splitlines())
    code = {record["id"]: record["func"] for record in records}
    items = json.loads((folder / "answers.json").read_text())["items"]
    return [(item["original"]["code"], code[item["flawed"]["id"]], code[item["original"]["id"]]) for item in items]


def ordered(pairs, measure):
    gaps = [measure(source, flawed) - measure(source, safe) for source, flawed, safe in pairs]
    return 100 * sum(0.5 if gap == 0 else gap > 0 for gap in gaps) / len(gaps)


if __name__ == "__main__":
    benchmarks = {Path(name).name: pairs_of(Path(name)) for name in sys.argv[1:]}
    print("| | " + " | ".join(f"{name} ({len(pairs)})" for name, pairs in benchmarks.items()) + " |")
    print("| --- |" + " ---: |" * len(benchmarks))
    for name, measure in MEASURES.items():
        print(f"| {name} | " + " | ".join(f"{ordered(pairs, measure):.1f}" for pairs in benchmarks.values()) + " |")
