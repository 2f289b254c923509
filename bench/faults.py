#!/usr/bin/env python3
"""Kills each writing command at random moments, and runs it on disks that are too small.

Run it as root, which may mount a tmpfs. It needs what speed.py does.
"""
import argparse
import contextlib
import http.client
import itertools
import json
import os
import random
import re
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from harness import ENV, debian_source, heading, must, row, run
from workload import CASES, Workload

# These go on in what a kill has left. Every other output is whole or absent.
RESUMING = ("verify", "study")
PAGE = 4096
# What holds times.
UNREPEATABLE = re.compile(r"((\w+/)?results/|tables/speed|report\.(md|html)$)")


def check(holds, complaint):
    if not holds:
        raise SystemExit("FAIL: " + complaint)


def content(path, timed=False):
    """The bytes of a file, or of each file in a folder, or None."""
    if path.is_dir():
        names = (str(file.relative_to(path)) for file in path.rglob("*") if file.is_file())
        return {name: (path / name).read_bytes() for name in names if ".flawgraft-" not in name and not (timed and UNREPEATABLE.match(name))}
    return path.read_bytes() if path.exists() else None


def debris(folder):
    return [path for pattern in (".flawgraft-*", "out/**/.flawgraft-*", "tmp/*") for path in folder.glob(pattern)]


class Trial:
    def __init__(self, case, workload):
        # On several cores, a network's sums differ in their last bits from run to run.
        self.name, self.folder, self.env = case.name, workload.folder, workload.env | ({"GOMAXPROCS": "1"} if case.name.startswith("train") else {})
        self.out, self.resumes = workload.folder / "out", case.name.startswith(RESUMING)
        workload.prepare(case.command)
        self.setup, _, self.command = case.command.rpartition("out && ")
        self.command += "" if self.resumes else " --force"
        self.reset()
        self.seconds = must(self.command, self.folder, self.env).wall
        self.whole = self.content()
        self.bytes = sum(-(-path.stat().st_size // PAGE) * PAGE for path in (self.out, *self.out.rglob("*")) if path.is_file())

    def reset(self):
        must("rm -rf out out.checkpoint" + (f" && {self.setup} out" if self.setup else ""), self.folder)

    def content(self):
        return content(self.out, self.name.startswith("study"))

    def finish(self):
        must(self.command, self.folder, self.env)
        check(self.content() == self.whole, f"{self.name}: the run after a fault gives something else")
        check(not debris(self.folder), f"{self.name}: left {debris(self.folder)}")

    def check_harmless(self, before):
        now = self.content()
        if self.name == "verify":
            check(now["samples.jsonl"] in (before["samples.jsonl"], self.whole["samples.jsonl"]), "verify: the samples are half-written")
            check(set(before.get("verdicts.jsonl", b"").split(b"\n")[:-1]) <= set(now.get("verdicts.jsonl", b"").split(b"\n")), "verify: a verdict is lost")
        elif self.resumes:
            check((before or {}).items() <= (now or {}).items() <= self.whole.items(), f"{self.name}: a file is lost or half-written")
        else:
            check(now in (before, self.whole), f"{self.name}: the output is lost or half-written")

    def kill(self, rounds):
        """Half of the kills fall while an earlier output is being replaced. Returns how many found the command alive."""
        landed = 0
        for number in range(rounds):
            if number == 0 or not self.resumes and number < rounds // 2:
                self.reset()
            elif not self.resumes and not self.out.exists():
                self.finish()
            before = self.content()
            child = subprocess.Popen("exec " + self.command, shell=True, cwd=self.folder, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            # Outputs are put in place at the end, so late moments are likelier.
            delay = self.seconds * random.random() ** 0.5
            time.sleep(delay)
            child.send_signal(random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
            landed += child.wait() != 0
            self.seconds = self.seconds * 1.05 if child.returncode else delay
            self.check_harmless(before)
            check(len(debris(self.folder)) <= 3, f"{self.name}: debris piles up: {debris(self.folder)}")
            if self.resumes and child.returncode == 0:
                self.reset()
        self.finish()
        return landed

    def starve(self, rounds):
        """The disk holds the output, and for verify also its copies of the project. Returns how many runs were refused."""
        refused, disk = 0, self.folder / "disk"
        disk.mkdir(exist_ok=True)
        for number in range(rounds):
            on_copies = self.name == "verify" and number % 2 == 0
            size = random.uniform(1e6, 25e6) if on_copies else self.bytes * random.uniform(0.1, 1) + (self.bytes if self.name == "verify" else 0)
            self.reset()
            # A tmpfs has at least one page.
            must(f"mount -t tmpfs -o size={(int(size) // PAGE + 1) * PAGE} tmpfs disk && echo > disk/page", self.folder)
            try:
                if self.setup:
                    must(f"{self.setup} disk/out", self.folder)
                self.out = self.folder / "out" if on_copies else disk / "out"
                before = self.content()
                command = self.command if on_copies else re.sub(r" out\b", " disk/out", self.command)
                done = run(command, self.folder, self.env | {"TMPDIR": str(disk)} if on_copies else self.env)
                refused += done.status == 1
                check(done.status == 1 and "no space left" in done.stderr.lower() or done.status == 0, f"{self.name}: ended with {done.status}: {done.stderr[-500:]}")
                self.check_harmless(before)
                check(not debris(disk), f"{self.name}: left {debris(disk)}")
                must("mount -o remount,size=1g disk", self.folder)
                must(command, self.folder, self.env)
                check(self.content() == self.whole, f"{self.name}: the run after a full disk gives something else")
            finally:
                self.out = self.folder / "out"
                must("umount disk", self.folder)
        return refused


def label_until_fault(folder, env, rater, seconds):
    """Sends labels to a review until it is killed or refuses one. Returns the notes of those that it acknowledged."""
    server = subprocess.Popen(["flawgraft", "review", folder, "--addr", "127.0.0.1:0"], env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    killer, acknowledged = threading.Timer(seconds, server.kill), set()
    connection = http.client.HTTPConnection(server.stdout.readline().split("/")[2])
    connection.request("GET", f"/api/queue?rater={rater}")
    items = [entry["item"] for entry in json.load(connection.getresponse())["rows"]]
    killer.start()
    with contextlib.suppress(OSError, http.client.HTTPException):
        for number, item in enumerate(itertools.cycle(items)):
            label = {"rater": rater, "model": True, "item": item, "verdict": "vulnerable", "note": f"{rater}-{number}"}
            connection.request("POST", "/api/labels", json.dumps(label), {"Content-Type": "application/json"})
            response = connection.getresponse()
            if response.read() is None or response.status != 200:
                break
            acknowledged.add(label["note"])
    killer.cancel()
    server.kill()
    server.wait()
    return acknowledged


def stored_notes(folder):
    """A line that a full disk cut short is no label."""
    for line in (folder / "labels.jsonl").read_text().splitlines():
        with contextlib.suppress(json.JSONDecodeError):
            yield json.loads(line)["note"]


def try_review(workload, rounds):
    workload.prepare("SAMPLES")
    folder, acknowledged = workload.folder / "disk/samples", set()
    must("mkdir -p disk && mount -t tmpfs tmpfs disk && cp -r SAMPLES disk/samples", workload.folder)
    try:
        for number in range(2 * rounds):
            is_full = number % 2
            used = int(must("du -sk disk", workload.folder).stdout.split()[0])
            must(f"mount -o remount,size={used + (8 if is_full else 1 << 20)}k disk", workload.folder)
            acknowledged |= label_until_fault(folder, workload.env, f"rater{number}", 20 if is_full else random.uniform(0.02, 0.2))
            stored = set(stored_notes(folder))
            check(acknowledged, "review: no label was acknowledged")
            check(acknowledged <= stored, f"review: acknowledged labels are lost: {sorted(acknowledged - stored)[:5]}")
        must("flawgraft review figures disk/samples", workload.folder, workload.env)
    finally:
        must("umount disk", workload.folder)
    row(f"review: {len(acknowledged)} labels", rounds, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the commands whose name matches")
    parser.add_argument("--rounds", type=int, default=8, help="kills of each command; there are a quarter as many full disks")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    random.seed(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(f"{scratch}/tmp")
        workload = Workload(Path(scratch), debian_source("postgresql-15"), 0.5, ENV | {"TMPDIR": f"{scratch}/tmp"})
        heading("Command", "Kills that landed", "Full disks")
        for case in CASES:
            if re.search(args.pattern, case.name) and re.search(r" out\b", case.command) and "one core" not in case.name:
                trial = Trial(case, workload)
                row(case.name, trial.kill(args.rounds), trial.starve(max(args.rounds // 4, 1)))
        if re.search(args.pattern, "review"):
            try_review(workload, args.rounds)


if __name__ == "__main__":
    main()
