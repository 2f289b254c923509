#!/usr/bin/env python3
"""Measures what gives away the labels of chat records, other than the flaw.

usage: exports.py CHAT.jsonl

It shares no code with flawgraft, and needs scikit-learn. Each figure is a percentage, and 50 is chance. The
classifiers are logistic regressions, cross-validated in five folds. The answers are divided by pair, and the code by
project, so it takes five projects.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

sys.path.insert(0, str(Path(__file__).parent / "benchmark"))
from shortcuts import KEYWORDS, ordered, tokens

LENGTHS = {"bytes": len, "tokens": lambda code: len(tokens(code)), "lines": lambda code: code.count("\n")}


def function_of(record):
    return record["messages"][1]["content"].rsplit("```c\n", 1)[1]


def first_sentence(record):
    return re.match(r"(?:`[^`]*`|[^`])*?(?:\.\s|$)", record["messages"][2]["content"], re.S).group()


def punctuation(code):
    return [token for token in tokens(code) if token in KEYWORDS or not re.match(r"[\w\"]", token)]


def accuracy(features, labels, groups):
    guesses = cross_val_predict(LogisticRegression(max_iter=5000), features, labels, groups=groups, cv=GroupKFold(5))
    return 100 * np.mean(guesses == labels)


if __name__ == "__main__":
    records = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    labels = np.array(["Verdict: vulnerable" in record["messages"][2]["content"] for record in records])
    assert labels[::2].all() and not labels[1::2].any(), "each flawed record is followed by its safe one"
    functions = [function_of(record) for record in records]
    pairs = [(None, flawed, safe) for flawed, safe in zip(functions[::2], functions[1::2])]
    print(f"{len(pairs)} pairs")
    for name, length in LENGTHS.items():
        print(f"the flawed side has more {name}: {ordered(pairs, lambda _, code: length(code)):.1f}")
    words = CountVectorizer(token_pattern=r"\w+").fit_transform(map(first_sentence, records))
    print(f"a bag of the first sentence's words: {accuracy(words, labels, np.arange(len(labels)) // 2):.1f}")
    projects = [record["project"] for record in records]
    counts = CountVectorizer(analyzer=punctuation).fit_transform(functions).toarray()
    print(f"a bag of the function's keywords and punctuation: {accuracy(np.log1p(counts), labels, projects):.1f}")
    gaps = np.sign(counts - counts[np.arange(len(counts)) ^ 1])
    print(f"the same, compared with the other side: {accuracy(gaps, labels, projects):.1f}")
