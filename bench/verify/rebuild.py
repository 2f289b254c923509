"""The plain way that verify replaces: for each variant, run make in a tree that is already built, and then the tests."""

import os
import random
import shutil

from confirm import is_confirmed
from libraries import fetch, must, once, shell, table, timed

FLAGS = "-fsanitize=address,undefined -fno-sanitize-recover=all -g1 -O0 -fno-omit-frame-pointer -ftrivial-auto-var-init=pattern"


def measure(library, work, samples, count):
    source, tree = fetch(library, work), work / library.package / "rebuilt"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(source, tree, symlinks=True)
    logs = tree / "reports"
    options = f"log_path={logs}/log:exitcode=0:symbolize=0:allocator_may_return_null=1:hard_rss_limit_mb=2048"
    env = os.environ | {"CC": "clang", "CFLAGS": FLAGS, "LDFLAGS": FLAGS, "ASAN_OPTIONS": options, "UBSAN_OPTIONS": options}
    must(f"{library.configure} && {library.make}", tree, env=env)

    def confirms():
        shutil.rmtree(logs, ignore_errors=True)
        logs.mkdir()
        if shell(library.make, tree, env=env).returncode:
            return False
        passes = not shell("ulimit -t 3; " + " && ".join(library.tests), tree, env=env).returncode
        reports = "".join(log.read_text(errors="replace") for log in logs.iterdir())
        return "ERROR: AddressSanitizer" in reports or "runtime error" in reports or passes and "LeakSanitizer" in reports

    cpu, disagreements, last = 0, [], None
    for sample in sorted(random.Random(0).sample(samples, count), key=lambda s: s["file"]):
        if last not in (None, sample["file"]):  # not timed
            shutil.copyfile(source / last, tree / last)
            must(library.make, tree, env=env)
        last, text, start = sample["file"], (source / sample["file"]).read_bytes(), sample.get("offset", 0)
        (tree / last).write_bytes(text[:start] + sample["vulnerable"].encode() + text[start + len(sample["fixed"].encode()):])
        confirmed, _, seconds = timed(confirms)
        cpu += seconds
        if confirmed != is_confirmed(sample):
            disagreements.append(sample["id"])
    shutil.rmtree(tree)
    return {"count": count, "cpu_each": cpu / count, "disagreements": disagreements}


def print_throughput(libraries, work, results, count):
    costs = {}
    for library in libraries:
        summary, samples = results[library.package]
        plain = once(work / library.package / "rebuild.json", lambda: measure(library, work, samples, count))
        confirming = summary["cost"]["confirming_seconds"]
        agreeing = plain["count"] - len(plain["disagreements"])
        costs[library.package] = [plain["cpu_each"] * len(samples), summary["cpu"] - confirming, confirming, agreeing, plain["count"]]
    costs["all"] = list(map(sum, zip(*costs.values())))
    table(
        "Throughput, in CPU seconds for all samples",
        ["library", "rebuilding each", "verify, before confirming", "speed-up", "confirming hits", "speed-up in all", "same verdict"],
        [[name, round(plain), round(finding), f"{plain / finding:.1f}", round(confirming), f"{plain / (finding + confirming):.1f}", f"{agreeing} of {tried}"]
         for name, (plain, finding, confirming, agreeing, tried) in costs.items()],
    )
