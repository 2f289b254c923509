#!/usr/bin/env python3
"""Compiles every sample of some CMake projects in place of its function, and counts new warnings of unused things.

Usage: bench/compile-in-place.py [GENERATE_FLAG...] SOURCE_FOLDER...
"""
import collections
import concurrent.futures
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
SCARS = re.compile(r"\[-W(unused-(?:variable|label|but-set-variable|value)|empty-body|dangling-else|implicit-function-declaration)\]")


def compile_text(entry, text):
    """Returns the compiler's errors, if any, and the number of warnings that mark a scar."""
    words = shlex.split(entry["command"])
    flags = [w for w in words[1:] if re.match(r"-[DIU]|-std", w)]
    command = [words[0], *flags, "-iquote", os.path.dirname(entry["file"]), "-Wall", "-Wextra", "-fsyntax-only", "-x", "c", "-"]
    done = subprocess.run(command, input=text, cwd=entry["directory"], capture_output=True)
    messages = done.stderr.decode(errors="replace")
    return messages if done.returncode else "", SCARS.findall(messages)


def check(source, flags, scratch):
    copy = shutil.copytree(source, scratch / "source", symlinks=True)  # some projects rename their files when configured
    subprocess.run(["cmake", "-S", copy, "-B", scratch / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"], check=True, capture_output=True)
    entries = {e["file"]: e for e in json.loads((scratch / "build/compile_commands.json").read_text())}
    subprocess.run([FLAWGRAFT, "generate", copy, "-o", scratch / "samples", *flags], check=True, capture_output=True)
    samples = [json.loads(line) for line in (scratch / "samples/samples.jsonl").open()]
    built = [s for s in samples if str(copy / s["file"]) in entries]
    texts = {s["file"]: (copy / s["file"]).read_bytes() for s in built}
    before = {name: compile_text(entries[str(copy / name)], text) for name, text in texts.items()}

    def outcome(sample):
        text, (errors, scars) = texts[sample["file"]], before[sample["file"]]
        if errors:
            return "original does not compile"
        start = sample.get("offset", 0)
        for edit in reversed(sample["edit"]["ranges"]):
            text = text[: start + edit["start"]] + edit["text"].encode() + text[start + edit["end"] :]
        errors, new_scars = compile_text(entries[str(copy / sample["file"])], text)
        if errors or len(new_scars) > len(scars):
            print(sample["origin"], sample["function"], sample["edit"]["kind"], re.findall("error: .*", errors)[:1] or new_scars, file=sys.stderr)
        return "does not compile" if errors else "compiles with a scar" if len(new_scars) > len(scars) else "compiles"

    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        counts = collections.Counter(pool.map(outcome, built))
    print(f"{source.name}: {dict(counts)}; {len(samples) - len(built)} more in files that the build leaves out")


for argument in sys.argv[1:]:
    if not argument.startswith("-"):
        with tempfile.TemporaryDirectory() as folder:
            check(pathlib.Path(argument).resolve(), [a for a in sys.argv[1:] if a.startswith("-")], pathlib.Path(folder))
