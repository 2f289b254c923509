#!/usr/bin/env python3
"""Measures verify, benchmark and score on libraries from Debian's source packages.

It needs a deb-src line for apt, dpkg-dev, clang with its sanitizers, cmake, make, g++, libcmocka-dev, flawfinder, and in
ANALYZER_GCC a gcc that writes SARIF (14 or later). Finished parts are kept in WORK and not run again.
"""

import argparse
import sys
from pathlib import Path

sys.dont_write_bytecode = True

import confirm
import rebuild
from libraries import STUDIED, UNSEEN

PARTS = ["confirm", "throughput", "unseen"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("work", metavar="WORK", type=Path)
parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--only", nargs="+", metavar="PACKAGE", help="use only these libraries")
parser.add_argument("--per-function", type=int, default=50, help="samples with flow evidence to make of a function")
parser.add_argument("--rebuilds", type=int, default=8, help="variants of each library to time the plain way")
options = parser.parse_args()
work = options.work.resolve()
studied, unseen = ([library for library in group if not options.only or library.package in options.only] for group in (STUDIED, UNSEEN))

if set(options.parts) - {"unseen"}:
    results = {library.package: confirm.verify(library, work, options.per_function) for library in studied}
if "confirm" in options.parts:
    confirm.print_outcomes(results)
    confirm.print_rates("Confirmed, of those reached, in the libraries that the rules were studied on", results)
if "throughput" in options.parts:
    rebuild.print_throughput(studied, work, results, options.rebuilds)
if "unseen" in options.parts:
    confirm.print_rates("Confirmed, of those reached, in unseen libraries", {library.package: confirm.verify(library, work, 1) for library in unseen})
