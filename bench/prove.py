#!/usr/bin/env python3
"""Runs `generate --prove` on Debian source packages, with no other flag, and prints the yield for its processor time.

It needs `make build tools`, GNU time, and the packages that suite/remake.sh lists. Finished steps are kept in WORK.
"""

import argparse
import json
import random
import shutil
import sys
from pathlib import Path
from shlex import quote

sys.dont_write_bytecode = True

from harness import debian_source, heading, row, run

# The families bounds, lifetime and integer of internal/cwe.
SCARCE = {
    118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 130, 131, 170, 193, 242, 467, 785, 786, 787, 788, 805, 806, 823,
    415, 416, 562, 590, 672, 675, 761, 762, 763, 825, 911, 1341,
    128, 189, 190, 191, 192, 194, 195, 196, 197, 369, 680, 681, 682, 1335,
}


def once(path, command):
    """Runs a command in the folder of a file, unless that has its result."""
    if not path.exists():
        path.write_text(json.dumps(vars(run(command, path.parent))))
    return json.loads(path.read_text())


def is_crafted(sample):
    return sample["evidence"]["finding"]["proof"]["means"] == "crafted"


def has_harness(source):
    return any(b"LLVMFuzzerTestOneInput" in path.read_bytes() for path in source.rglob("*.c*") if path.is_file())


def prove(package, options):
    source, folder = debian_source(package), options.work / package
    folder.mkdir(parents=True, exist_ok=True)
    result = once(folder / "run.json", f"flawgraft generate {quote(str(source))} --prove {options.budget} -o samples")
    samples = [json.loads(line) for file in folder.glob("samples/samples.jsonl") for line in file.read_text().splitlines()]
    errors = [line for line in result["stderr"].splitlines() if line.startswith("flawgraft:")]
    failure = "".join(errors[:1]).removeprefix("flawgraft: ").replace(str(source), source.name)[:70]
    add_row(package, samples, result["wall"], result["cpu"], failure)
    return result | {"source": source, "samples": samples}


def add_row(name, samples, wall, cpu, note):
    scarce = sum(int(s["cwe"][0].removeprefix("CWE-")) in SCARCE for s in samples)
    latent = sum(s["evidence"]["finding"]["latent"] for s in samples)
    row(name, len(samples), scarce, sum(map(is_crafted, samples)), latent, round(wall), round(cpu), round(3600 * scarce / cpu), note)


def print_totals(results):
    add_row("all", [s for r in results for s in r["samples"]], *(sum(r[key] for r in results) for key in ("wall", "cpu")), "")
    bare = [r for r in results if not has_harness(r["source"])]
    print(f"\n{sum(bool(r['samples']) for r in results)} of {len(results)} give proofs. Of the {len(bare)} with no harness, "
          f"{sum(any(map(is_crafted, r['samples'])) for r in bare)} give proofs by crafted input.", flush=True)


def print_replays(results, options):
    """Replays random proofs, each from a copy of its folder and its project at another path."""
    proofs = [(package, s["id"]) for package, r in results.items() for s in r["samples"]]
    drawn, failed = random.Random(0).sample(proofs, min(options.replays, len(proofs))), []
    for package, sample in drawn:
        copy = options.work / "elsewhere" / package
        if not copy.exists():
            shutil.copytree(options.work / package / "samples", copy / "samples")
            shutil.copytree(results[package]["source"], copy / "source", symlinks=True)
        if once(copy / f"{sample}.json", f"flawgraft replay samples {sample} --project source")["status"]:
            failed.append(f"{package}/{sample}")
    print(f"\n{len(drawn) - len(failed)} of {len(drawn)} random proofs of {len(dict(drawn))} projects replay.", *failed)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("work", metavar="WORK", type=lambda path: Path(path).resolve())
parser.add_argument("packages", metavar="PACKAGE", nargs="+")
parser.add_argument("--budget", default="2m", metavar="DURATION", help="for each package")
parser.add_argument("--replays", type=int, default=0, help="random proofs to replay")
options = parser.parse_args()
heading("package", "proven", "bounds, lifetime or integer", "crafted", "latent", "s", "CPU s", "an hour", "")
results = {package: prove(package, options) for package in options.packages}
print_totals(results.values())
if options.replays:
    print_replays(results, options)
