"""Verifies samples with and without flow evidence, and compares how often each kind is confirmed."""

import json
import math
import random
from collections import Counter, defaultdict

from libraries import fetch, flawgraft, once, read_lines, table, timed

SIMPLE_EDITS = {"delete-statements", "unwrap-branch", "keep-operand", "drop-initialiser"}
OUTCOMES = ["confirmed", "passes", "fails-without-report", "timed-out", "not-reached", "not-built", "does-not-compile"]


def make_samples(library, source, folder, per_function):
    """Writes the samples with flow evidence, and for each function one simple edit without, drawn at random."""
    files = set(library.files(source))

    def generate(into, *options):
        """Reads the whole tree, whose headers and other functions decide the labels, and keeps the library's own samples."""
        flawgraft("generate", source, *options, "-o", into, "--force")
        return [sample for sample in read_lines(into / "samples.jsonl") if sample["file"] in files]

    samples, simple = generate(folder, "--per-function", per_function), defaultdict(list)
    for sample in generate(folder.with_name("every-edit"), "--per-function", 1000, "--min-evidence", "none"):
        if sample["evidence"]["level"] == "none" and sample["edit"]["kind"] in SIMPLE_EDITS:
            simple[sample["origin"]].append(sample)
    samples += [random.Random(origin).choice(sorted(edits, key=lambda edit: edit["vulnerable"])) for origin, edits in simple.items()]
    (folder / "samples.jsonl").write_text("".join(json.dumps(sample) + "\n" for sample in samples))


def verify(library, work, per_function):
    """Returns verify's summary with its times, and the samples."""
    source, folder = fetch(library, work), work / library.package / "samples"

    def job():
        once(folder.with_name("generated.json"), lambda: make_samples(library, source, folder, per_function))
        tests = [word for test in library.tests for word in ("--test", test)]
        build = f"{library.configure} && {library.make}"
        summary, wall, cpu = timed(lambda: flawgraft("verify", folder, "--project", source, "--cc", "clang", "--jobs", 2, "--build", build, *tests))
        return summary | {"wall": wall, "cpu": cpu}

    return once(folder.with_name("verify.json"), job), read_lines(folder / "samples.jsonl") + read_lines(folder / "rejected.jsonl")


def is_confirmed(sample):
    return sample["evidence"]["outcome"] == "confirmed"


def has_flow(sample):
    return "rule" in sample["evidence"]


def print_outcomes(results):
    rows = [[name, s["samples"], *(s["outcomes"].get(o, 0) for o in OUTCOMES), round(s["wall"]), round(s["cpu"])] for name, (s, _) in results.items()]
    rows.append(["all", *map(sum, list(zip(*rows))[1:])])
    table("Outcomes", ["library", "samples", *OUTCOMES, "wall s", "CPU s"], rows)
    confirmed = [sample for _, samples in results.values() for sample in samples if is_confirmed(sample)]
    print(f"\n{sum(map(has_flow, confirmed))} of the confirmed had flow evidence. By weakness:")
    print(", ".join(f"{name} {count}" for name, count in Counter(sample["cwe"][0] for sample in confirmed).most_common()))


def rate(samples, with_leaks):
    """Counts the confirmed and the reached. Without leaks, a sample that leaks or was meant to is in neither."""
    reached = [s for s in samples if s["evidence"]["outcome"] not in ("not-reached", "not-built", "does-not-compile")]
    if not with_leaks:
        reached = [s for s in reached if s["evidence"].get("rule") != "leak" and s["evidence"].get("finding", {}).get("sanitizer") != "leak"]
    return sum(map(is_confirmed, reached)), len(reached)


def ratio(a, m, b, n):
    """The ratio of a/m to b/n, with Katz's 95% interval."""
    if not a or not b:
        return "-"
    value, spread = a / m / (b / n), 1.96 * math.sqrt(1 / a - 1 / m + 1 / b - 1 / n)
    return f"{value:.2f} ({value / math.exp(spread):.2f}-{value * math.exp(spread):.2f})"


def print_rates(title, results):
    groups = {name: samples for name, (_, samples) in results.items()}
    groups["all"] = [sample for samples in groups.values() for sample in samples]
    rows = []
    for name, samples in groups.items():
        for with_leaks in (True, False):
            default = rate([s for s in samples if has_flow(s) and s["rank"] == 1], with_leaks)
            simple = rate([s for s in samples if not has_flow(s)], with_leaks)
            shares = [f"{a} of {m}, {a / max(m, 1):.0%}" for a, m in (default, simple)]
            rows.append([name, "with" if with_leaks else "without", *shares, ratio(*default, *simple)])
    table(title, ["library", "leaks", "default samples", "simple variants", "ratio"], rows)
