#!/usr/bin/env python3
"""Times every command and the Go API on a small input, a large one and ten times the large one, each beside its floor or peer.

Needs make build, Go, git, clang, GNU time, and Debian's source packages.
"""
import argparse
import re
import shlex
import sys
import tempfile
from pathlib import Path

from harness import BENCH, ENV, debian_source, heading, must, row
from workload import CASES, FLOORS, Workload

SMALL_MEGABYTES = 0.25


def measure(command, workload):
    """What is over in a moment is run three times, and the best counts."""
    workload.prepare(command)
    runs = []
    while not runs or len(runs) < 3 and runs[0].wall < 0.3:
        must("rm -rf out out.checkpoint", workload.folder)
        runs.append(must(command, workload.folder, workload.env))
    return min(runs, key=lambda run: run.wall)


def cost(run):
    return f"{run.wall:.2f} s", f"{run.cpu:.2f} s", f"{run.megabytes:.0f} MB"


def compare(case, workloads, floors, peer):
    """With a peer, which is another flawgraft, the floor is the same command run by that."""
    runs, name = [], peer.name if peer else case.floor
    command = re.sub(r"\bflawgraft ", lambda _: f"{shlex.quote(str(peer))} ", case.command) if peer else FLOORS[case.floor]
    for label, workload in workloads.items():
        if (command, label) not in floors:
            floors[command, label] = measure(command, workload)
        floor, run = floors[command, label], measure(case.command, workload)
        runs.append(run)
        growth = f"{run.cpu / runs[1].cpu:.1f}, {run.megabytes / runs[1].megabytes:.1f}" if len(runs) == 3 else ""
        row(case.name, label, *cost(run), name, *cost(floor), f"{run.wall / floor.wall:.1f}", f"{run.cpu / floor.cpu:.1f}", growth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the commands whose name matches")
    parser.add_argument("--size", type=float, default=3, help="megabytes of C in the large input (default 3)")
    parser.add_argument("--tree", type=Path, help="the C to draw from (default: Debian's postgresql-15, which has 49 MB)")
    parser.add_argument("--use", metavar="INPUT=PATH", action="append", default=[], help="run once, with your own SRC, or for the commands that need only them, PAIRS or REPO")
    parser.add_argument("--against", metavar="PROGRAM", type=Path, help="compare with another flawgraft, such as the last release")
    args = parser.parse_args()
    tree = args.tree or (None if args.use else debian_source("postgresql-15"))
    with tempfile.TemporaryDirectory() as scratch:
        env = ENV | {"PATH": f"{scratch}:{ENV['PATH']}", "GOTOOLCHAIN": "go1.27.3", "GOEXPERIMENT": "simd"}
        must(f"go build -o {scratch}/ ./bareparse ./api", BENCH, env)
        sizes = {"given": args.size} if args.use else {f"{size:g} MB": size for size in (SMALL_MEGABYTES, args.size, 10 * args.size)}
        workloads = {label: Workload(Path(scratch, f"size{i}"), tree, size, env) for i, (label, size) in enumerate(sizes.items())}
        for name, path in (use.split("=", 1) for use in args.use):
            (workloads["given"].folder / name).symlink_to(Path(path).resolve())
        floors, failed = {}, False
        heading("Command", "Input", "Wall", "CPU", "Memory", "Floor or peer", "Wall", "CPU", "Memory", "Ratio, wall", "Ratio, CPU", "Growth of CPU, memory")
        for case in (case for case in CASES if re.search(args.pattern, case.name)):
            try:
                compare(case, workloads, floors, args.against and args.against.resolve())
            except SystemExit as failure:
                failed = True
                print(failure, file=sys.stderr)
    return failed


if __name__ == "__main__":
    sys.exit(main())
