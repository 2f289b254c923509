#!/usr/bin/env python3
"""Takes Debian source packages through generate and verify, with no set-up, and prints the yield.

It needs a deb-src line for apt, dpkg-dev, clang with its sanitizers, bubblewrap, and the packages' build dependencies.
A finished package is kept in WORK and not run again. Shards may share WORK; a run without --shard prints them all.
"""

import argparse
import json
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.dont_write_bytecode = True

from libraries import FLAWGRAFT, once, read_lines, source_of, table, timed

OUT_OF_TIME = "out of time"
UNBUILT = ("not-built", "does-not-compile")


def generate(source, samples, options):
    """Makes the default samples, and keeps a random draw of them."""
    command = [FLAWGRAFT, "generate", source, "--per-function", str(options.per_function), "-o", samples, "--force"]
    subprocess.run(command, check=True, capture_output=True)
    lines = (samples / "samples.jsonl").read_bytes().splitlines(keepends=True)
    drawn = sorted(random.Random(0).sample(range(len(lines)), min(len(lines), options.most_samples)))
    (samples / "samples.jsonl").write_bytes(b"".join(lines[at] for at in drawn))
    return len(lines)


def verify(source, samples, options):
    """Returns why verify did not finish, or nothing."""
    command = [FLAWGRAFT, "verify", samples, "--project", source, "--jobs", str(options.jobs), "--fuzz", options.fuzz]
    log = samples.with_name("verify.log")
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            if process.wait(options.most_seconds) == 0:
                return ""
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            return OUT_OF_TIME
    errors = [line for line in log.read_text(errors="replace").splitlines() if line.startswith("flawgraft:")]
    return (errors or ["failed"])[0].removeprefix("flawgraft: ").replace(str(source), source.name)[:80]


def run_package(package, options):
    folder = options.work / package
    folder.mkdir(parents=True, exist_ok=True)

    def job():
        try:
            source = source_of(package, options)
            made = once(folder / "generated.json", lambda: generate(source, folder / "samples", options))
        except subprocess.CalledProcessError as failure:
            return {"failure": f"{Path(failure.cmd[0]).name} {failure.cmd[1]} failed", "cpu": 0}
        return {"source": str(source), "made": made, "failure": verify(source, folder / "samples", options)}

    def timed_job():
        result, wall, cpu = timed(job)
        return result | {"wall": wall, "cpu": cpu}

    result = once(folder / "result.json", timed_job)
    print(f"{package}: {result['failure'] or 'done'}, {result['cpu']:.0f} CPU s", file=sys.stderr, flush=True)
    samples = read_lines(folder / "samples/samples.jsonl") + read_lines(folder / "samples/rejected.jsonl")
    if result["failure"] == OUT_OF_TIME:  # a sample without a verdict counts as built and unproven
        verdicts = {verdict["id"]: verdict for verdict in read_lines(folder / "samples/verdicts.jsonl")}
        for sample in samples:
            sample["evidence"] |= verdicts.get(sample["id"], {"outcome": "not-reached"})
    elif result["failure"]:
        samples = []
    return result | {"samples": samples}


def finding(sample):
    return sample["evidence"].get("finding")


def share(count, total):
    return f"{count}, {count / max(total, 1):.0%}"


def yield_row(name, samples, cpu, note):
    built = [s for s in samples if s["evidence"].get("outcome") not in UNBUILT]
    proofs = [finding(s) for s in built if finding(s)]
    reached = sum(s["evidence"].get("outcome") != "not-reached" for s in built)
    return [
        name, len(samples), len(built), reached, share(len(proofs), len(built)),
        share(sum(f["latent"] for f in proofs), len(built)), sum("failed_call" in f["proof"] for f in proofs),
        sum(f["proof"].get("input", {}).get("crafted", False) for f in proofs), round(cpu), note,
    ]


def print_yield(results):
    rows = [yield_row(name, r["samples"], r["cpu"], r["failure"]) for name, r in results.items()]
    samples, cpu = [s for r in results.values() for s in r["samples"]], sum(r["cpu"] for r in results.values())
    rows.append(yield_row("all", samples, cpu, f"{sum(not r['failure'] for r in results.values())} of {len(results)} ran"))
    header = ["package", "samples", "in built code", "reached", "proven", "latent", "by failed call", "by crafted input"]
    table("Yield", [*header, "CPU s", ""], rows)
    latent = Counter(s["cwe"][0] for s in samples if finding(s) and finding(s)["latent"])
    print(f"\n{latent.total()} latent proofs over {len(latent)} CWEs, {3600 * latent.total() / max(cpu, 1):.0f} a processor-hour:")
    print(", ".join(f"{name} {count}" for name, count in latent.most_common()))


def print_feedback(results, path):
    """A kind of sample whose guard fires and stays clean is a false label for the analysis to mend."""
    kinds, harmless = defaultdict(Counter), []
    for sample in (s for r in results.values() for s in r["samples"]):
        evidence = sample["evidence"]
        counts = kinds[evidence.get("rule", ""), evidence.get("trigger", ""), sample["edit"]["kind"]]
        counts.update(samples=1, exercised=int(evidence.get("exercised", 0)), proven=int(bool(finding(sample))))
        if evidence.get("harmless"):
            counts["harmless"] += 1
            harmless.append(sample)
    path.write_text("".join(json.dumps(sample) + "\n" for sample in harmless))
    columns = ["samples", "exercised", "proven", "harmless"]
    rows = [[*kind, *(counts[column] for column in columns)] for kind, counts in kinds.items() if counts["exercised"]]
    table(f"By kind; the harmless are in {path}", ["rule", "trigger", "edit", *columns], sorted(rows, key=lambda row: (-row[-1], row)))


def print_replays(results, options):
    """Replays random proofs, each from a copy of its folder and its project at another path."""
    proofs = [(name, s["id"]) for name, r in results.items() for s in r["samples"] if finding(s) and not r["failure"]]
    drawn, failed = random.Random(0).sample(proofs, min(options.replays, len(proofs))), []
    for package, sample in drawn:
        def replay():
            copy = options.work / "elsewhere"
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(options.work / package / "samples", copy / "samples")
            shutil.copytree(results[package]["source"], copy / "source", symlinks=True)
            return subprocess.run([FLAWGRAFT, "replay", "samples", sample, "--project", "source"], cwd=copy, capture_output=True).returncode

        if once(options.work / package / f"replay-{sample}.json", replay):
            failed.append(f"{package}/{sample}")
    print(f"\n{len(drawn) - len(failed)} of {len(drawn)} random proofs replay.", *failed)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("work", metavar="WORK", type=lambda path: Path(path).resolve())
parser.add_argument("packages", metavar="LIST", type=Path, help="a file of package names; # starts a comment")
parser.add_argument("--sources", type=lambda path: Path(path).resolve(), help="a folder of packages that are unpacked already")
parser.add_argument("--shard", default="0/1", metavar="I/N", help="take every Nth package, from the Ith")
parser.add_argument("--per-function", type=int, default=1)
parser.add_argument("--most-samples", type=int, default=sys.maxsize, help="of a package, drawn at random")
parser.add_argument("--most-seconds", type=int, default=3600, help="wall time for verify on a package")
parser.add_argument("--fuzz", default="0s", metavar="DURATION", help="for each package")
parser.add_argument("--jobs", type=int, default=0)
parser.add_argument("--replays", type=int, default=0, help="random proofs to replay")
options = parser.parse_args()
index, count = map(int, options.shard.split("/"))
packages = [name for line in options.packages.read_text().splitlines() for name in line.partition("#")[0].split()]
results = {package: run_package(package, options) for package in packages[index::count]}
print_yield(results)
print_feedback(results, options.work / f"harmless-{index}-of-{count}.jsonl")
if options.replays:
    print_replays(results, options)
