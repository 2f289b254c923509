"""The Debian source packages that the benchmark verifies, and how each is built and tested."""

import glob
import json
import os
import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

FLAWGRAFT = os.path.abspath(os.environ.get("FLAWGRAFT", Path(__file__).parent / "../../bin/flawgraft"))


@dataclass(frozen=True)
class Library:
    package: str
    sources: str  # patterns for the library's own files, without its tests
    configure: str
    make: str
    tests: tuple[str, ...]
    prepare: str = "true"  # run once on the fetched source

    def files(self, root):
        return sorted(name for pattern in self.sources.split() for name in glob.glob(pattern, root_dir=root))


# Seven stress tests take 99% of expat's test time, and the eighth fails as Debian ships it.
EXPAT_SKIPPED = (
    "alloc_tracker_reset_neutrality|varying_buffer_fills|deep_nested_[a-z_]*|big_tokens_take_linear_time"
    "|bypass_heuristic_when_close_to_bufsize|nsalloc_realloc_attributes"
)
CTEST = ("ctest --test-dir build",)

STUDIED = [
    Library("cjson", "cJSON.c cJSON_Utils.c", "cmake -B build -DENABLE_CJSON_UTILS=ON", "make -j2 -C build", CTEST),
    Library(
        "jansson", "src/*.c", "cmake -B build -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF", "make -j2 -C build", CTEST,
    ),
    Library("zlib", "*.c", "./configure --static", "make -j2 static", ("make teststatic",)),
    Library(
        "expat", "expat/lib/*.c", "cmake -S expat -B build -DEXPAT_BUILD_DOCS=OFF", "make -j2 -C build runtests", ("build/tests/runtests",),
        # Debian's patches need two macros that only its own build sets. No test reads the 80 MB of testdata.
        prepare=r"rm -r testdata && sed -i 's/^#cmakedefine XML_DTD$/& 1\n#define XML_GE 1/' expat/expat_config.h.cmake && "
        rf"sed -Ei 's/^START_TEST\(test_({EXPAT_SKIPPED})\) \{{/& return;/' expat/tests/runtests.c",
    ),
]

UNSEEN = [
    Library("json-c", "*.c", "cmake -B build -DBUILD_STATIC_LIBS=OFF", "make -j2 -C build", ("USE_VALGRIND=0 ctest --test-dir build",)),
    Library("libcbor", "src/*.c src/cbor/*.c src/cbor/internal/*.c", "cmake -B build -DWITH_TESTS=ON -DWITH_EXAMPLES=OFF -DSANITIZE=OFF -DCBOR_CUSTOM_ALLOC=ON", "make -j2 -C build", CTEST),
]


def shell(command, cwd, **options):
    return subprocess.run(command, shell=True, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", **options)


def must(command, cwd, **options):
    done = shell(command, cwd, **options)
    if done.returncode:
        raise SystemExit(f"{command} failed in {cwd}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def flawgraft(*args, cwd=None):
    return json.loads(subprocess.run([FLAWGRAFT, *map(str, args), "--json"], cwd=cwd, stdout=subprocess.PIPE, check=True).stdout)


def fetch(library, work):
    """Returns the library's source folder."""
    folder = work / library.package / "source"
    if not folder.exists():
        download = folder.with_name("download")
        download.mkdir(parents=True, exist_ok=True)
        must(f"apt-get source {library.package}", download)
        unpacked = next(path for path in download.iterdir() if path.is_dir())
        must(library.prepare, unpacked)
        unpacked.rename(folder)
    return folder


def source_of(package, options):
    """The package's unpacked source, fetched unless --sources has it."""
    for folder in sorted(options.sources.glob(f"{package}-[0-9]*/")) if options.sources else []:
        return folder
    download = options.work / package / "download"
    if not download.exists():
        partial = download.with_suffix(".part")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        subprocess.run(["apt-get", "source", package], cwd=partial, check=True, capture_output=True)
        partial.rename(download)
    return next(path for path in download.iterdir() if path.is_dir())


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def timed(job):
    """Returns a job's result, its wall time, and the processor time of what it ran."""
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall_before, cpu_before = time.monotonic(), cpu()
    result = job()
    return result, time.monotonic() - wall_before, cpu() - cpu_before


def once(path, job):
    """Keeps a part's result, so that an interrupted benchmark goes on where it was."""
    if not path.exists():
        path.write_text(json.dumps(job()))
    return json.loads(path.read_text())


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
