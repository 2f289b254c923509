"""Every command, with its floor or peer, and the inputs that they need. All are made from one tree of C."""
import json
import random
import re
import shutil
import subprocess
from dataclasses import dataclass

from harness import debian_source, must


@dataclass(frozen=True)
class Case:
    """A command that writes, writes to `out`. A word in capitals is an input."""
    name: str
    command: str
    floor: str


READ_JSON = """python3 -c 'import json, sys\nfor line in open(sys.argv[1], "rb"): json.loads(line)' """
READ_CSV = """python3 -c 'import csv, sys\ncsv.field_size_limit(1 << 30)\nfor row in csv.reader(open(sys.argv[1], newline="")): pass' """
BUILD, TEST = "cd tests && $CC $CFLAGS misc_tests.c unity/src/unity.c -lm -o unit", "cd tests && ./unit"
SMALL_EDITOR, SMALL_DETECTOR = "--epochs 1 --width 32", "--epochs 1"

FLOORS = {
    "a bare parse": "bareparse SRC/",
    "a bare parse on one core": "taskset -c 0 bareparse SRC/",
    "generate on the tree": "flawgraft generate SRC -o floor --force",
    "starting Python": "python3 -c pass",
    "cat": "cat PARTS/*/*.jsonl > joined",
    "one build and test": f"rm -rf built && cp -r PROJECT/. built && cd built && export CC=clang CFLAGS=-fsanitize=address,undefined && ({BUILD}) && {TEST}",
    "cp -r of its trees": "rm -rf copy && cp -r BENCHMARK/trees copy",
    "Python reading the findings": READ_JSON + "FINDINGS.sarif",
    "Python reading the samples": READ_JSON + "SAMPLES/samples.jsonl",
    "Python reading the pairs": READ_JSON + "PAIRS",
    "Python reading the CSV": READ_CSV + "BIGVUL.csv",
    "git log -p": "git -C REPO log -p > /dev/null",
    "convert of the pairs": "flawgraft convert PAIRS --to pairs -o /dev/null",
    "generate on its pairs": "flawgraft generate SOME.jsonl --min-evidence none -o floor --force",
    "generate on its few pairs": "flawgraft generate FEW.jsonl --min-evidence none -o floor --force",
    "train and eval": "flawgraft train graft SPLIT/train.jsonl --valid SPLIT/valid.jsonl -o floor.model --force && flawgraft eval SPLIT/test.jsonl --model floor.model",
}

CASES = [
    Case("start-up", "flawgraft --version", "starting Python"),
    Case("generate", "flawgraft generate SRC -o out", "a bare parse"),
    Case("generate, one core", "taskset -c 0 flawgraft generate SRC -o out", "a bare parse on one core"),
    Case("the Go API", "api SRC", "a bare parse"),
    Case("generate --shard 1/4", "flawgraft generate SRC --shard 1/4 -o out", "generate on the tree"),
    Case("merge", "flawgraft merge PARTS/* -o out", "cat"),
    Case("verify", f"cp -r VARIANTS out && flawgraft verify out --project PROJECT --build '{BUILD}' --test '{TEST}'", "one build and test"),
    Case("benchmark", "flawgraft benchmark CHOSEN --project SRC -o out", "cp -r of its trees"),
    Case("score", "flawgraft score BENCHMARK FINDINGS.sarif", "Python reading the findings"),
    Case("review", "flawgraft review items SAMPLES --rater bench && flawgraft review figures SAMPLES", "Python reading the samples"),
    Case("mine", "flawgraft mine REPO --min-signal none --max-functions 0 -o out", "git log -p"),
    Case("mine by message", "flawgraft mine REPO -o out", "git log -p"),
    Case("convert to Parquet", "flawgraft convert PAIRS --to parquet -o out", "Python reading the pairs"),
    Case("convert from CSV", "flawgraft convert BIGVUL.csv --to pairs -o out", "Python reading the CSV"),
    Case("convert to patches", "flawgraft convert PAIRS --to patches -o out", "Python reading the pairs"),
    *(Case(f"convert to {name}", f"flawgraft convert SAMPLES --to {name} -o out", "Python reading the samples")
      for name in ("pairs", "codexglue", "linevul", "bigvul", "files", "chat", "huggingface")),
    Case("check", "flawgraft check PAIRS -o out", "generate on the tree"),
    Case("check --project", "flawgraft check PAIRS --project SRC -o out", "generate on the tree"),
    Case("split", "flawgraft split PAIRS -o out", "convert of the pairs"),
    Case("augment", "flawgraft augment BASE.jsonl SAMPLES -o out", "convert of the pairs"),
    Case("train graft", "flawgraft train graft SOME.jsonl -o out", "generate on its pairs"),
    Case("eval", "flawgraft eval SOME.jsonl", "generate on its pairs"),
    *(Case(f"train {kind}", f"flawgraft train {kind} FEW.jsonl {SMALL_EDITOR} -o out", "generate on its few pairs") for kind in ("graph2edit", "hoppity", "sequencer")),
    *(Case(f"train {kind}", f"flawgraft train {kind} FEW.jsonl {SMALL_DETECTOR} -o out", "generate on its few pairs") for kind in ("devign", "reveal")),
    Case("detect", "flawgraft detect FEW.jsonl --model DETECTOR", "generate on its few pairs"),
    Case("study", "flawgraft study --pairs SPLIT --editors graft -o out", "train and eval"),
    Case("study detectors", "flawgraft study detectors --train SPLIT/train.jsonl --test SPLIT/test.jsonl "
         "--arms oversampling-10 --detectors tokens --seeds 2 -o out", "train and eval"),
]


class Workload:
    """A folder whose inputs are made when a command first names them."""

    def __init__(self, folder, tree, megabytes, env):
        self.folder, self.tree, self.megabytes, self.env = folder, tree, megabytes, env
        folder.mkdir(parents=True, exist_ok=True)
        # Training and verify cost more for each sample, so they get fewer.
        some, few, variants, chosen = (max(least, round(megabytes * rate)) for least, rate in ((30, 100), (15, 15), (4, 5), (10, 10)))
        self.recipes = {
            "SRC": self.draw_files,
            "SAMPLES": "flawgraft generate SRC -o SAMPLES",
            "PARTS": "for i in 0 1 2 3; do flawgraft generate SRC --shard $i/4 -o PARTS/$i; done",
            "PAIRS": "flawgraft convert SAMPLES --to pairs -o PAIRS",
            "BIGVUL.csv": "flawgraft convert PAIRS --to bigvul -o BIGVUL.csv",
            "SOME.jsonl": lambda: self.draw_pairs("SOME.jsonl", some, 3000),
            "FEW.jsonl": lambda: self.draw_pairs("FEW.jsonl", few, 1000),
            "BASE.jsonl": "flawgraft convert SOME.jsonl --to codexglue -o BASE.jsonl",
            "SPLIT": "flawgraft split SOME.jsonl --by random -o SPLIT",
            "DETECTOR": "flawgraft train devign FEW.jsonl --updates 1 -o DETECTOR",
            "PROJECT": lambda: (folder / "PROJECT").symlink_to(debian_source("cjson")),
            "VARIANTS": f"mkdir VARIANTS && flawgraft generate PROJECT/cJSON.c --min-evidence none --per-function 99 --json | shuf -n {variants} --random-source PROJECT/cJSON.c > VARIANTS/samples.jsonl",
            "CHOSEN": f"mkdir CHOSEN && shuf -n {min(chosen, 100)} --random-source SAMPLES/samples.jsonl SAMPLES/samples.jsonl > CHOSEN/samples.jsonl",
            "BENCHMARK": "flawgraft benchmark CHOSEN --project SRC -o BENCHMARK",
            "FINDINGS.sarif": self.write_findings,
            "REPO": self.write_history,
        }

    def prepare(self, command, making=None):
        for name, recipe in self.recipes.items():
            if name != making and re.search(rf"\b{re.escape(name)}\b", command) and not (self.folder / name).exists():
                if callable(recipe):
                    recipe()
                else:
                    self.prepare(recipe, name)
                    must(recipe, self.folder, self.env)

    def read(self, name):
        self.prepare(name)
        return (self.folder / name).read_bytes().splitlines(keepends=True)

    def draw_files(self):
        """Takes C files and headers at random, so that every size is of the same kind."""
        files = sorted(path for path in self.tree.rglob("*.[ch]") if path.is_file() and "/." not in f"/{path.relative_to(self.tree)}")
        random.Random(1).shuffle(files)
        room = self.megabytes * 1e6
        for path in files:
            size = path.stat().st_size
            if room > 0 and size <= room + self.megabytes * 1e5:
                copy = self.folder / "SRC" / path.relative_to(self.tree)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
                room -= size * (path.suffix == ".c")

    def draw_pairs(self, name, count, most_bytes):
        pairs = [line for line in self.read("PAIRS") if len(json.loads(line)["fixed"]) <= most_bytes]
        (self.folder / name).write_bytes(b"".join(random.Random(1).sample(pairs, min(count, len(pairs)))))

    def write_findings(self):
        """An analyser that complains of every hundredth line of three trees."""
        self.prepare("BENCHMARK")
        trees = self.folder / "BENCHMARK/trees"
        results = [
            {"ruleId": "CWE-476", "locations": [{"physicalLocation": {"artifactLocation": {"uri": str(path)}, "region": {"startLine": line}}}]}
            for tree in sorted(trees.iterdir())[:3] for path in sorted(tree.rglob("*.c")) for line in range(1, path.read_bytes().count(b"\n"), 100)
        ]
        (self.folder / "FINDINGS.sarif").write_text(json.dumps({"runs": [{"tool": {"driver": {"name": "bench"}}, "results": results}]}))

    def write_history(self):
        """A history in which every fifth sample's flaw is put in, and then fixed."""
        samples = [json.loads(line) for line in self.read("SAMPLES/samples.jsonl")[::5]]
        must("git init -qb main REPO", self.folder)
        with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=self.folder / "REPO", stdin=subprocess.PIPE) as git:
            for sample in samples:
                text = (self.folder / "SRC" / sample["file"]).read_bytes()
                flawed = text.replace(sample["fixed"].encode(), sample["vulnerable"].encode(), 1)
                for message, content in (b"Change", flawed), (b"Fix a crash", text):
                    git.stdin.write(b"commit refs/heads/main\ncommitter bench <> 1700000000 +0000\ndata %d\n%s\nM 644 inline %s\ndata %d\n%s\n"
                                    % (len(message), message, sample["file"].encode(), len(content), content))
