#!/usr/bin/env python3
"""Runs `generate --prove` on Debian source packages, with no other flag, and prints the yield for its processor time.

It needs a deb-src line for apt, dpkg-dev, clang with its sanitizers, bubblewrap, and the packages' build dependencies.
A finished package is kept in WORK and not run again.
"""

import argparse
import random
import shutil
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True

from libraries import FLAWGRAFT, once, read_lines, source_of, table, timed

# The families bounds, lifetime and integer of internal/cwe.
SCARCE = {
    118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 130, 131, 170, 193, 242, 467, 785, 786, 787, 788, 805, 806, 823,
    415, 416, 562, 590, 672, 675, 761, 762, 763, 825, 911,
    128, 189, 190, 191, 192, 194, 195, 196, 197, 369, 680, 681, 682, 1335,
}


def proof(sample):
    return sample["evidence"]["finding"]["proof"]


def has_harness(source):
    return any(b"LLVMFuzzerTestOneInput" in path.read_bytes() for path in source.rglob("*.c*") if path.is_file())


def run_package(package, options):
    folder = options.work / package
    folder.mkdir(parents=True, exist_ok=True)
    source = source_of(package, options)

    def prove():
        with (folder / "log").open("w") as log:
            command = [FLAWGRAFT, "generate", source, "--prove", options.budget, "-o", folder / "samples"]
            subprocess.run(command, stdout=log, stderr=log)

    _, wall, cpu = once(folder / "time.json", lambda: timed(prove))
    samples = read_lines(folder / "samples/samples.jsonl")
    errors = [line for line in (folder / "log").read_text(errors="replace").splitlines() if line.startswith("flawgraft:")]
    failure = "".join(errors[:1]).removeprefix("flawgraft: ").replace(str(source), source.name)[:70]
    print(f"{package}: {len(samples)} proofs, {cpu:.0f} CPU s {failure}", file=sys.stderr, flush=True)
    return {"source": source, "samples": samples, "wall": wall, "cpu": cpu, "failure": failure}


def row(name, samples, wall, cpu, note):
    scarce = sum(int(s["cwe"][0].removeprefix("CWE-")) in SCARCE for s in samples)
    crafted = sum(proof(s)["means"] == "crafted" for s in samples)
    latent = sum(s["evidence"]["finding"]["latent"] for s in samples)
    return [name, len(samples), scarce, crafted, latent, round(wall), round(cpu), round(3600 * scarce / cpu), note]


def print_yield(results):
    rows = [row(name, r["samples"], r["wall"], r["cpu"], r["failure"]) for name, r in results.items()]
    everything = [s for r in results.values() for s in r["samples"]]
    wall, cpu = (sum(r[key] for r in results.values()) for key in ("wall", "cpu"))
    header = ["package", "proven", "bounds, lifetime or integer", "crafted", "latent", "s", "CPU s", "an hour", ""]
    table("Yield, with one proof for each site", header, [*rows, row("all", everything, wall, cpu, "")])
    bare = [r for r in results.values() if not has_harness(r["source"])]
    crafted = sum(any(proof(s)["means"] == "crafted" for s in r["samples"]) for r in bare)
    print(f"\n{sum(bool(r['samples']) for r in results.values())} of {len(results)} give proofs. "
          f"Of the {len(bare)} with no harness, {crafted} give proofs by crafted input.")


def print_replays(results, options):
    """Replays random proofs, each from a copy of its folder and its project at another path."""
    proofs = [(name, s["id"]) for name, r in results.items() for s in r["samples"]]
    drawn, failed = random.Random(0).sample(proofs, min(options.replays, len(proofs))), []
    for package, sample in drawn:
        def replay():
            copy = options.work / "elsewhere"
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(options.work / package / "samples", copy / "samples")
            shutil.copytree(results[package]["source"], copy / "source", symlinks=True)
            command = [FLAWGRAFT, "replay", "samples", sample, "--project", "source"]
            return subprocess.run(command, cwd=copy, capture_output=True).returncode

        if once(options.work / package / f"replay-{sample}.json", replay):
            failed.append(f"{package}/{sample}")
    print(f"\n{len(drawn) - len(failed)} of {len(drawn)} random proofs of {len(dict(drawn))} projects replay.", *failed)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("work", metavar="WORK", type=lambda path: Path(path).resolve())
parser.add_argument("packages", metavar="LIST", type=Path, help="a file of package names; # starts a comment")
parser.add_argument("--sources", type=lambda path: Path(path).resolve(), help="a folder of packages that are unpacked already")
parser.add_argument("--budget", default="2m", metavar="DURATION", help="for each package")
parser.add_argument("--replays", type=int, default=0, help="random proofs to replay")
options = parser.parse_args()
packages = [name for line in options.packages.read_text().splitlines() for name in line.partition("#")[0].split()]
results = {package: run_package(package, options) for package in packages}
print_yield(results)
if options.replays:
    print_replays(results, options)
