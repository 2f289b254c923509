#!/usr/bin/env python3
"""Print N tiny labelled functions with a planted signal: a vulnerable one writes before it checks the index.

Both classes have one guard and the same tokens, so neither length nor a bag of tokens can tell them apart."""
import json
import random
import sys

count, seed = int(sys.argv[1]), int(sys.argv[2])
random.seed(seed)
fillers = ["total += {v};", "log_value({v});", "total = total * {n} + 1;", "touch(buf, {n});", "flags |= {n};"]
for i in range(count):
    target = random.random() < 0.5
    index, other = random.sample(["i", "n", "pos", "len", "at", "off"], 2)
    body = [random.choice(fillers).format(v=random.choice([index, other]), n=random.randint(1, 9)) for _ in range(random.randint(1, 3))]
    body.insert(random.randint(0, len(body)), f"if ({index} >= size)\n\t\treturn -1;")
    body.insert(len(body) if not target else 0, f"buf[{index}] = {other};")
    text = f"int f{seed}_{i}(char *buf, int size, int {index}, int {other})\n{{\n\tint total = 0;\n\t" + "\n\t".join(body) + "\n\treturn total;\n}\n"
    print(json.dumps({"idx": i, "func": text, "target": int(target)}))
