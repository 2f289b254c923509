#!/usr/bin/env python3
"""Writes a dataset of pairs in every format, reads each back with flawgraft, and reads each table with pandas.

Usage: bench/round-trip.py PAIRS    (needs pandas and pyarrow)
"""
import os
import pathlib
import subprocess
import sys
import tempfile

import pandas

FLAWGRAFT = os.environ.get("FLAWGRAFT", pathlib.Path(__file__).parent / "../bin/flawgraft")
# Each format's output and the columns that hold its code.
FORMATS = {
    "pairs": ("out.jsonl.gz", ["vulnerable", "fixed"]),
    "codexglue": ("out.jsonl", ["func"]),
    "primevul-paired": ("out.jsonl", ["func"]),
    "linevul": ("out.csv", ["processed_func"]),
    "bigvul": ("out.csv", ["func_before", "func_after"]),
    "parquet": ("out.parquet", ["vulnerable", "fixed"]),
    "files": ("files", None),
    "patches": ("patches", None),
}


def convert(source, to, target):
    subprocess.run([FLAWGRAFT, "convert", source, "--to", to, "-o", target, "--force"], check=True, capture_output=True)
    return target


def table(path):
    if path.suffix == ".csv":
        return pandas.read_csv(path, low_memory=False)
    return pandas.read_parquet(path) if path.suffix == ".parquet" else pandas.read_json(path, lines=True)


def main(dataset, scratch):
    def functions(path):
        return table(convert(path, "codexglue", scratch / "functions.jsonl"))[["func", "target"]]

    expected = functions(dataset)
    print(f"{len(expected) // 2} pairs")
    faults = 0
    for name, (file, columns) in FORMATS.items():
        path = convert(dataset, name, scratch / file)
        whole = functions(path).equals(expected)
        by_pandas = columns and list(table(path)[columns].to_numpy().ravel()) == list(expected["func"])
        print(f"{name:16} read back whole: {whole}    same code in pandas: {by_pandas}")
        faults += not whole or by_pandas is False
    return faults


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(sys.argv[1], pathlib.Path(folder)) if len(sys.argv) == 2 else __doc__)
