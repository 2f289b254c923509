"""Print pairs of tiny functions whose fix is one null check: tiny-pairs.py COUNT SEED."""
import json
import random
import string
import sys

count, seed = map(int, sys.argv[1:])
random.seed(seed)
for number in range(count):
    function, p, n, x, field, callee = ("".join(random.choices(string.ascii_lowercase, k=7)) for _ in range(6))
    others = [f"{x} += {n};", f"{callee}({x}, {n});", f"if ({n} > {random.randrange(99)}) {x}++;", f"{x} = {n} * 2;", f"{n}--;"]
    before, after = (random.sample(others, random.randrange(4)) for _ in range(2))

    def text(guard):
        body = [f"int {x} = 0;", *before, *guard, f"{x} = {p}->{field};", *after, f"return {x};"]
        return f"int {function}(struct item *{p}, int {n})\n{{\n\t" + "\n\t".join(body) + "\n}"

    print(json.dumps({"id": number, "fixed": text([f"if ({p} == NULL) return -1;"]), "vulnerable": text([])}))
