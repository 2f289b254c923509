"""What the scripts here share."""
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
FLAWGRAFT = os.path.abspath(os.environ.get("FLAWGRAFT", BENCH / "../bin/flawgraft"))
ENV = os.environ | {"PATH": f"{os.path.dirname(FLAWGRAFT)}:{os.environ['PATH']}", "BENCH": str(BENCH)}


@dataclass
class Run:
    status: int
    wall: float
    cpu: float
    megabytes: float
    stdout: str
    stderr: str


def run(command, cwd, env=ENV):
    """Runs a line of shell. GNU time tells the memory, since a child of Python's would start with Python's own."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err, tempfile.NamedTemporaryFile("r") as memory:
        began = time.monotonic()
        child = subprocess.Popen(["/usr/bin/time", "-qo", memory.name, "-f%M", "sh", "-c", command], cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall, child.returncode = time.monotonic() - began, os.waitstatus_to_exitcode(status)
        texts = [os.pread(file.fileno(), 1 << 20, 0).decode(errors="replace") for file in (out, err)]
        return Run(child.returncode, wall, usage.ru_utime + usage.ru_stime, int(memory.read()) / 1024, *texts)


def must(command, cwd, env=ENV):
    done = run(command, cwd, env)
    if done.status:
        raise SystemExit(f"{command} ended with {done.status} in {cwd}:\n{done.stderr[-2000:]}")
    return done


def debian_source(package):
    return Path(must(f"""bash -c 'source "$BENCH/common.sh" && debian_source {package}'""", BENCH).stdout.strip())


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
