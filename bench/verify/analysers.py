"""Runs three analysers on a benchmark of the confirmed samples, and scores their SARIF."""

import filecmp
import math
import os
import shlex
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from libraries import fetch, flawgraft, must, once, table

GCC = shlex.quote(os.environ.get("ANALYZER_GCC", "gcc"))


def commands(clang_flags):
    return {
        "Clang Static Analyzer": f"clang --analyze {clang_flags} -Xclang -analyzer-output=sarif -w {{flags}} {{file}} -o {{sarif}}",
        "gcc -fanalyzer": f"{GCC} -std=gnu17 -fpermissive -fanalyzer -fdiagnostics-format=sarif-stderr -S -o /dev/null {{flags}} {{file}} 2>{{sarif}}",
        "Flawfinder": "flawfinder --sarif --minlevel=0 {file} >{sarif}",
    }


def units(library, tree, original, compiles):
    """The files to analyse in a tree. One that is as in the original, with all it includes, holds no sample."""
    files = library.files(tree)
    changed = [name for name in files if tree == original or not filecmp.cmp(tree / name, original / name, shallow=False)]
    if not compiles:
        return changed
    texts = {name: (tree / name).read_text(errors="replace") for name in files}

    def includes(name, other):
        return f'include "{os.path.basename(other)}"' in texts[name]

    whole = [name for name in files if not any(includes(other, name) for other in files)]
    return [name for name in whole if name in changed or any(includes(name, other) for other in changed)]


def analyse(library, work, tool, command):
    out, configured = work / library.package / "benchmark", work / library.package / "configured"
    findings = work / library.package / "findings" / tool
    flags = library.includes.format(configured=shlex.quote(str(configured)))
    jobs = []
    for tree in sorted((out / "trees").iterdir()):
        (findings / tree.name).mkdir(parents=True, exist_ok=True)
        for name in units(library, tree, out / "trees/original", "{flags}" in command):
            jobs.append((tree, name, findings / tree.name / (name.replace("/", "-") + ".sarif")))

    def run(job):
        tree, name, sarif = job
        partial = sarif.with_suffix(".part")
        if not sarif.exists():
            must(command.format(flags=flags, file=shlex.quote(name), sarif=shlex.quote(str(partial))), tree)
            partial.rename(sarif)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, jobs))
    report = flawgraft("score", out, findings)
    if report["failed_inputs"] or len(report["tools"]) != 1:
        raise SystemExit(f"{findings} is not the SARIF of one tool")
    return report["tools"][0]


def write_benchmark(library, work, per_function):
    source, folder = fetch(library, work), work / library.package
    shutil.copytree(source, folder / "configured", symlinks=True, dirs_exist_ok=True)
    must(library.configure, folder / "configured")
    return flawgraft("benchmark", folder / "samples", "--project", source, "--min-evidence", "sanitizer", "--per-tree", 1000,
                     "--per-function", per_function, "-o", folder / "benchmark", "--force")


def share(count, total):
    """A count with Wilson's 95% interval, as score gives for one benchmark."""
    z, p = 1.96, count / total
    centre, spread = p + z * z / (2 * total), z * math.sqrt(p * (1 - p) / total + z * z / (4 * total * total))
    low, high = (max(0, 100 * bound / (1 + z * z / total)) for bound in (centre - spread, centre + spread))
    return f"{count}, {p:.0%} ({low:.0f}-{high:.0f})"


def print_scores(libraries, work, per_function, clang_flags):
    made = [once(work / library.package / "benchmark.json", lambda: write_benchmark(library, work, per_function)) for library in libraries]
    total = sum(summary["items"] for summary in made)
    rows, found, items = [], {}, sum((Counter(summary["by_cwe"]) for summary in made), Counter())
    for tool, command in commands(clang_flags).items():
        results = [analyse(library, work, tool, command) for library in libraries]
        counts = [sum(result["all"][level][count] for result in results) for level in ("by_function", "by_line") for count in ("found", "false_alarms")]
        rows.append([tool, *(share(count, total) for count in counts)])
        found[tool] = sum((Counter({group["name"]: group["by_function"]["found"] for group in result["by_cwe"]}) for result in results), Counter())
    table(f"Analysers on {total} confirmed samples in {sum(summary['trees'] for summary in made)} trees",
          ["analyser", "found by function", "false alarms", "found by line", "false alarms"], rows)
    table("Found by function", ["weakness", "samples", *found], [[name, count, *(found[tool][name] for tool in found)] for name, count in items.most_common()])
