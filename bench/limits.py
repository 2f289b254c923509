#!/usr/bin/env python3
"""Tries inputs just under and past each stated limit, and odd ones at two sizes, with 2 GiB of memory and 60 s of processor time.

Usage: bench/limits.py [PATTERN], where PATTERN chooses cases by name.
"""
import gzip
import json
import re
import sys
import tempfile
from pathlib import Path

from harness import heading, row, run

CAPS = "ulimit -d 2097152; ulimit -t 60; "
MIB = 1 << 20
GUARDED = "int ok(int *p)\n{\n\tif (!p)\n\t\treturn 0;\n\treturn *p;\n}\n"
RECORD = json.dumps({"fixed": GUARDED, "vulnerable": GUARDED.replace("!p", "0")}) + "\n"
GENERATE, CONVERT = "flawgraft generate {} -o out --force", "flawgraft convert {} --to pairs -o out.jsonl --force"


def lines(pattern, count):
    return "".join(pattern.replace("@", str(i)) + "\n" for i in range(count))


def function(body):
    return "int f(struct s *p, int *a, int n)\n{\n\tint x = 0;\n" + body + "\treturn x;\n}\n"


# Each has a name, a file, its content, the command, and what the command must say.
LIMITS = [
    ("a C file of 31 MiB", "a.c", lambda: GUARDED + "int t[] = {" + "0x12, " * (31 * MIB // 6) + "};", GENERATE, "1 sample"),
    ("a C file of 33 MiB", "a.c", lambda: " " * 33 * MIB, GENERATE, "larger than 32 MiB"),
    ("a function of 1.9 MiB", "a.c", lambda: function(lines("\tif (n > @) return -1;\n\ta[n] = @;", 48_000)), GENERATE, "of 1 function"),
    ("a function of 3 MiB", "a.c", lambda: function("\tx++;\n" * (MIB // 2)), GENERATE, "larger than 2 MiB"),
    ("190 nested blocks", "a.c", lambda: function(lines("if (n > @) {", 190) + "if (!p) return 0; x = p->a;" + "}" * 190), GENERATE, "1 sample"),
    ("500,000 nested brackets", "a.c", lambda: function("x = " + "(" * 500_000 + "1" + ")" * 500_000 + ";"), GENERATE, "nest"),
    ("100,000 nested #if", "a.c", lambda: function("#if A\n" * 100_000 + "x++;\n" + "#endif\n" * 100_000), GENERATE, "nest"),
    ("a chain of 50,000 else if", "a.c", lambda: function(lines("if (n == @) x++; else", 50_000) + "x--;"), GENERATE, "nest"),
    ("a chain of 500,000 operators", "a.c", lambda: function("x = " + "!" * 500_000 + "n;"), GENERATE, "nest"),
    ("a million open braces", "a.c", lambda: GUARDED + "void f() {" * 1_000_000, GENERATE, "1 sample"),
    ("a JSON record of 33 MiB", "a.jsonl", lambda: json.dumps({"func": "x" * 33 * MIB}) + "\n" + RECORD, CONVERT, "larger than 32 MiB"),
    ("JSON nested a million deep", "a.jsonl", lambda: RECORD + '{"a":' * 1_000_000 + "1" + "}" * 1_000_000 + "\n", CONVERT, "not a valid JSON"),
    ("a line of 3 GiB, compressed", "a.jsonl.gz", lambda: gzip.compress(RECORD.encode() + b'{"func":"') + gzip.compress(b"x" * 64 * MIB) * 48, CONVERT, "larger than 32 MiB"),
    ("a CSV cell that never ends, compressed", "a.csv.gz", lambda: gzip.compress(b'func,target\nint f(){},0\n"') + gzip.compress(b"x\n" * 32 * MIB) * 48, CONVERT, "a.csv.gz"),
    ("a CSV row of 10^9 cells, compressed", "a.csv.gz", lambda: gzip.compress(b"func,target\nint f(){},0\n") + gzip.compress(b"," * 64 * MIB) * 16, CONVERT, "a.csv.gz"),
    ("a patch of 3 GiB, compressed", "a.patch.gz", lambda: gzip.compress(b"--- a/a.c\n+++ b/a.c\n") + gzip.compress(b"x" * 64 * MIB) * 48, CONVERT, "a.patch.gz"),
]

# Each makes C of about so many lines.
SHAPES = {
    "guards": lambda n: function(lines("\tif (n > @)\n\t\treturn -1;\n\ta[n] = @;", n // 3)),
    "null checks": lambda n: function(lines("\tchar *q@ = malloc(n);\n\tif (!q@)\n\t\treturn -1;\n\t*q@ = 0;\n\tfree(q@);", n // 5)),
    "gotos": lambda n: function(lines("\tif (get(p, @))\n\t\tgoto out@;", n // 4) + lines("out@:\n\tkfree(p->m@);", n // 4)),
    "cases": lambda n: function("\tswitch (n) {\n" + lines("\tcase @:\n\t\tif (!p) return 0;\n\t\tx = p->m@;\n\t\tbreak;", n // 4) + "\t}\n"),
    "declarations": lambda n: function(lines("\tint v@ = 0;", n // 2) + lines("\tx += v@;", n // 2)),
    "loops and locks": lambda n: function(lines("\tmutex_lock(&p->lock);\n\tfor (x = 0; x < n; x++)\n\t\ta[x] = @;\n\tmutex_unlock(&p->lock);", n // 4)),
    "unknown macros": lambda n: function(lines("\tFOO(@ x y) ] bar baz @ [", n)),
    "functions that call the next": lambda n: "".join(f"int f{i}(int *p)\n{{\n\tif (!p) return 0;\n\treturn f{i + 1}(p);\n}}\n" for i in range(n // 5)),
}


def attempt(work, name, content, command):
    (work / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    run("rm -rf out", work)  # a run that makes nothing would not replace it
    done = run(CAPS + command.format(name), work)
    return done, done.status in (0, 1) and not re.search("internal error|goroutine", done.stdout + done.stderr)


def main(pattern=""):
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        heading("Input", "CPU", "Memory", "Result")
        for title, name, content, command, expected in LIMITS:
            if re.search(pattern, title):
                done, sound = attempt(work, name, content(), command)
                said = [line.strip() for line in (done.stdout + done.stderr).splitlines() if expected in line]
                failed |= not (sound and said)
                row(title, f"{done.cpu:.1f} s", f"{done.megabytes:.0f} MB", said[0][:90] if sound and said else f"FAIL {done.status}: {(done.stderr + done.stdout)[:200]!r}")
        heading("Shape", "--min-evidence", "5,000 lines", "20,000 lines", "Growth")
        for title, shape in SHAPES.items():
            for evidence in ("flow", "none") if re.search(pattern, title) else ():
                (small, _), (large, sound) = (attempt(work, "a.c", shape(n), f"{GENERATE} --min-evidence {evidence}") for n in (5_000, 20_000))
                # Below a fifth of a second, a ratio is noise.
                sound = sound and large.cpu <= 6 * max(small.cpu, 0.2)
                failed |= not sound
                row(title, evidence, *(f"{r.cpu:.2f} s, {r.megabytes:.0f} MB" for r in (small, large)), f"{large.cpu / small.cpu:.1f}" + ("" if sound else " FAIL"))
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
