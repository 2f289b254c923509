#include <stdio.h>
#include <stdlib.h>

static unsigned trail;
static int step(int x) { trail = trail * 31 + x; return x % 3; }

#define SAME(f, g) \
	for (int a = -4; a < 9; a++) \
		for (int b = -4; b < 9; b++) { \
			trail = 0; int one = f(a, b); unsigned first = trail; \
			trail = 0; int two = g(a, b); \
			if (one != two || first != trail) return printf("%s differs at %d, %d\n", #g, a, b), 1; \
		}

static int case_guards(int a, int b)
{
	int result = 7;
	int twice = a * 2;
	int next = b + 1;
	if (a < 0)
		return -1;
	if (step(b) == 0)
		return -1;
	if (a > b) {
		if (step(a))
			twice += next;
	}
	result = step(twice);
	if (result)
		return result;
	return 0;
}

static int case_loop(int a, int b)
{
	int *p = a > 0 ? malloc(sizeof *p) : NULL;
	int i, sum;
	sum = 0;
	for (i = 0; i < a; i++) {
		if (!b || i != 0)
			sum |= step(i);
		if (b == 8 && i == 7)
			fprintf(stderr, "the last round of %d\n", a);
		switch (i) {
		case 1:
			sum--;
			break;
		default:
			sum = sum ^ b;
			break;
		}
	}
	if (p)
		free(p);
	p = NULL;
	sum = step(sum);
	return sum;
}

static int case_narrow(int a, int b)
{
	unsigned char small;
	int unused = step(a);
	fprintf(stderr, "%.0d", unused - unused);
	small = a * 100 + b;
	if (small == 0)
		step(9);
	small = a * 90;
	return small;
}
