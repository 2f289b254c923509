#!/usr/bin/env python3
"""Times the review server on 200,000 samples, beside reading and searching the same file with wc and grep.

Usage: bench/review-speed.py SAMPLES, a folder that generate wrote. If it has fewer, they are repeated with fresh ids
and a comment that makes the code differ. Needs Linux.
"""
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

COUNT = 200_000
FLAWGRAFT = os.environ.get("FLAWGRAFT", Path(__file__).parent.parent / "bin/flawgraft")


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def children_cpu():
    return os.times().children_user + os.times().children_system


def report(name, actions, cpu=children_cpu):
    before = cpu()
    times = [1000 * seconds(action) for action in actions]
    each = 1000 * (cpu() - before) / len(times)
    print(f"{name:34} median {statistics.median(times):6.1f} ms, slowest of {len(times):3} {max(times):6.1f} ms, {each:6.1f} ms of CPU each")


def measure(folder):
    began = time.perf_counter()
    server = subprocess.Popen([FLAWGRAFT, "review", folder, "--addr", "127.0.0.1:0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    address = server.stdout.readline().strip()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(path, label=None):
        body = label and json.dumps(label).encode()
        return direct.open(urllib.request.Request(address + path, body, {"Content-Type": "application/json"})).read()

    def cpu():
        return sum(map(int, Path(f"/proc/{server.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    def show(row):
        fetch(f"api/items/{row['item']}?number={row['number']}")

    def browse(query):
        for row in json.loads(fetch("api/samples?" + query))["rows"][:1]:
            show(row)

    def label_and_go_on(row, following):
        fetch("api/labels", {"rater": "benchmark", "model": True, "item": row["item"], "verdict": "unsure"})
        show(following)

    try:
        for path in ("", "report.css", "review.css", "review.js", "api/session"):
            fetch(path)
        browse("")
        print(f"first page, with its sample        {time.perf_counter() - began:.2f} s after starting")
        choices = json.loads(fetch("api/choices"))
        print(f"all samples read                   {time.perf_counter() - began:.2f} s after starting, {cpu():.2f} s of CPU")
        queue = json.loads(fetch("api/queue"))["rows"]
        report("next sample", [lambda row=row: show(row) for row in queue], cpu)
        report("label, saved, and next sample", [lambda pair=pair: label_and_go_on(*pair) for pair in itertools.pairwise(queue)], cpu)
        filters = [f"{name}={choice['value']}" for name in ("cwe", "evidence", "project") for choice in choices[name][:10]]
        filters += ["min=0.2", "min=0.05&max=0.1&order=score", "labelled=unlabelled", "labelled=unsure&order=score&cwe=CWE-476"]
        report("filter, and its first sample", [lambda query=query: browse(query) for query in filters * 3], cpu)
        words = ("kfree", "mutex_unlock", "len", "copy_from_user", "e", "no_such_name", "NULL", "skb")
        report("search, and its first sample", [lambda word=word: browse("search=" + word) for word in words * 3], cpu)
        report("figures", [lambda: fetch("api/figures")] * 10, cpu)
        peak = next(line for line in open(f"/proc/{server.pid}/status") if line.startswith("VmHWM"))
        print(f"most memory                        {int(peak.split()[1]) // 1024} MB")
    finally:
        server.terminate()


with tempfile.TemporaryDirectory() as scratch:
    path = Path(scratch, "samples.jsonl")
    with open(Path(sys.argv[1], "samples.jsonl")) as given, open(path, "w") as out:
        for number, line in zip(range(COUNT), itertools.cycle(given)):
            out.write(line.replace('"id":"', f'"id":"{number}-', 1).replace('","fixed":"', f' /* {number} */","fixed":"', 1))
        os.fsync(out)
    print(f"{COUNT} samples, {path.stat().st_size >> 20} MB")
    report("wc -l", [lambda: subprocess.run(["wc", "-l", path], capture_output=True)] * 3)
    report("grep -c kfree", [lambda: subprocess.run(["grep", "-c", "kfree", path], capture_output=True)] * 3)
    measure(scratch)
