#!/usr/bin/env python3
"""Times verify on a corpus of 700 inputs to libexif, which libFuzzer makes from the library's test images."""

import argparse
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True

from libraries import FLAWGRAFT, Library, fetch, flawgraft, must, once, read_lines, table, timed

INPUTS = 700
HARNESS = r"""
#include <libexif/exif-data.h>
#include <stdlib.h>
static void entry(ExifEntry *e, void *unused) { char text[256]; exif_entry_get_value(e, text, sizeof text); }
static void content(ExifContent *c, void *unused) { exif_content_foreach_entry(c, entry, NULL); }
int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t size)
{
	char text[256];
	unsigned char *saved = NULL;
	unsigned saved_size;
	ExifData *data = exif_data_new_from_data(bytes, size);
	if (!data) return 0;
	exif_data_foreach_content(data, content, NULL);
	ExifMnoteData *note = exif_data_get_mnote_data(data);
	for (unsigned i = 0; note && i < exif_mnote_data_count(note); i++)
		exif_mnote_data_get_value(note, i, text, sizeof text);
	exif_data_save_data(data, &saved, &saved_size);
	free(saved);
	exif_data_unref(data);
	return 0;
}
"""
MAKEFILE = """CPPFLAGS = -I. -w -DGETTEXT_PACKAGE='""' -DLOCALEDIR='""'
fuzz: $(patsubst %.c,%.o,harness.c $(wildcard libexif/*.c libexif/*/*.c))
\t$(CC) $(CFLAGS) $^ $(LIB_FUZZING_ENGINE) -lm -o $@
"""


def prepare(original, source, corpus):
    """Writes the library with a harness, and fuzzes it until there are enough inputs."""
    shutil.copytree(original / "libexif", source / "libexif", dirs_exist_ok=True)
    for name, text in {"harness.c": HARNESS, "Makefile": MAKEFILE, "config.h": "", "libexif/_stdint.h": "#include <stdint.h>\n"}.items():
        (source / name).write_text(text)
    fuzzing = shutil.copytree(source, source.with_name("fuzzing"), dirs_exist_ok=True)
    must("make CC=clang CFLAGS=-fsanitize=fuzzer", fuzzing)
    corpus.mkdir(exist_ok=True)
    for image in original.glob("test/testdata/*.jpg"):
        shutil.copy(image, corpus)
    while len(list(corpus.iterdir())) < INPUTS:
        subprocess.run([fuzzing / "fuzz", corpus, "-max_total_time=3"], cwd=fuzzing, capture_output=True)
    for spare in random.Random(0).sample(sorted(corpus.iterdir()), len(list(corpus.iterdir())) - INPUTS):
        spare.unlink()


def measure(program, samples, source, corpus, extra):
    copy = shutil.copytree(samples, samples.with_name("verified"))
    command = [program, "verify", copy, "--project", source, "--build", "make", "--test", "./fuzz", "--corpus", corpus, "--json", *extra]
    summary, _, cpu = timed(lambda: json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
    shutil.rmtree(copy)
    return [summary["samples"], summary["outcomes"].get("confirmed", 0), round(cpu), f"{summary['samples'] / cpu:.2f}"]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("work", metavar="WORK", type=lambda path: Path(path).resolve())
parser.add_argument("--libexif", type=Path, help="the package, if it is unpacked already")
parser.add_argument("--baseline", metavar="PROGRAM", help="release 0.1, to time on the same samples")
parser.add_argument("--samples", type=int, default=351)
options = parser.parse_args()
source, corpus, samples = (options.work / name for name in ("source", "corpus", "samples"))
options.work.mkdir(parents=True, exist_ok=True)
once(options.work / "prepared.json", lambda: prepare(options.libexif or fetch(Library("libexif", "", "", "", ()), options.work), source, corpus))
flawgraft("generate", source, "--per-function", 3, "-o", samples, "--force")
made = [sample for sample in read_lines(samples / "samples.jsonl") if sample["file"] != "harness.c"]
drawn = sorted(random.Random(0).sample(range(len(made)), min(options.samples, len(made))))
(samples / "samples.jsonl").write_text("".join(json.dumps(made[at]) + "\n" for at in drawn))
rows = [["this build, no failed calls", *measure(FLAWGRAFT, samples, source, corpus, ["--no-failed-calls"])]]
if options.baseline:
    rows.append(["baseline", *measure(options.baseline, samples, source, corpus, [])])
table(f"{INPUTS} inputs", ["program", "samples", "confirmed", "CPU s", "samples a CPU second"], rows)
