/* What instrumented code calls at each switch, block and comparison. This file alone is optimised, and its wrappers end
   in a tail call, so that they leave no frame in a report. */
#include "runtime.h"

int memcmp(const void *, const void *, size_t);
int strcmp(const char *, const char *), strcasecmp(const char *, const char *);
int strncmp(const char *, const char *, size_t), strncasecmp(const char *, const char *, size_t);
int __libc_start_main(main_function *, int, char **, void *, void *, void *, void *);
void exit(int);

struct switches switches = {.active = -1};
static struct trace *trace;
static int logs_comparisons;
static uint32_t last_block;
/* Counts the comparisons that a run has logged at each site. */
static uint8_t logged[1 << 12];

#define CALLER ((uintptr_t)__builtin_return_address(0))

static uint32_t hash(uint64_t number, int bits)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
	return number * golden_ratio >> (64 - bits);
}

/* Notes what the run has seen of a variant, and tells whether that variant is switched on. */
int flawgraft_on(int variant, int marks)
{
	if (switches.notes_modules)
		note_switch(CALLER);
	if ((size_t)variant < switches.count && (switches.marks[variant] & marks) != marks)
		__atomic_fetch_or(&switches.marks[variant], marks, __ATOMIC_RELAXED);
	return variant == switches.active;
}

/* Passes on a truth value, and sets marks if it is the one for which the variant acts differently. */
int flawgraft_when(int variant, int marks, int infecting, int value)
{
	if (value == infecting)
		flawgraft_on(variant, marks);
	return value;
}

void start_trace(struct trace *into, int with_comparisons)
{
	trace = into, last_block = 0;
	if ((logs_comparisons = with_comparisons))
		__builtin_memset(logged, 0, sizeof logged);
}

/* Counts the edge from the last basic block. */
void __wrap___sanitizer_cov_trace_pc(void)
{
	if (trace) {
		uint32_t block = hash(CALLER, COVERAGE_BITS);
		uint8_t *count = &trace->coverage[block ^ last_block];
		*count += *count < UINT8_MAX;
		last_block = block >> 1, trace->blocks++;
	}
}

/* Logs a site's first few comparisons, and ever fewer of its later ones. */
static struct comparison *log_at(uintptr_t site)
{
	uint32_t at = trace->comparison_count;
	uint8_t *count = &logged[hash(site, 12)];
	*count += *count < UINT8_MAX;
	if (at >= MOST_COMPARISONS || (*count > 4 && *count & (*count - 1)))
		return NULL;
	trace->comparison_count = at + 1, trace->comparisons[at].site = hash(site, 16);
	return &trace->comparisons[at];
}

__attribute__((noinline)) static void log_numbers(uintptr_t site, uint64_t left, uint64_t right, int size)
{
	struct comparison *c = left != right ? log_at(site) : NULL;
	if (c) {
		c->is_number = 1, c->sizes[0] = c->sizes[1] = size;
		__builtin_memcpy(c->operands[0], &left, sizeof left);
		__builtin_memcpy(c->operands[1], &right, sizeof right);
	}
}

__attribute__((noinline)) static void log_bytes(uintptr_t site, const char *left, const char *right, size_t most,
                                                int are_strings)
{
	/* One site may compare with each name of a table. */
	struct comparison *c = most ? log_at(site + (uint8_t)*left + ((uint8_t)*right << 8)) : NULL;
	for (int side = 0; c && side < 2; side++) {
		const char *from = side ? right : left;
		size_t size = 0;
		for (; size < most && size < LONGEST_OPERAND && (!are_strings || from[size]); size++)
			c->operands[side][size] = from[size];
		c->is_number = 0, c->sizes[side] = size;
	}
}

#define TRACE_NUMBERS(name, type)                                                                                     \
	void __wrap___sanitizer_cov_trace_##name(type left, type right)                                                   \
	{                                                                                                                 \
		if (logs_comparisons)                                                                                         \
			log_numbers(CALLER, left, right, sizeof left);                                                            \
	}
#define TRACE_BYTES(name, most, are_strings, parameters, arguments)                                                   \
	int __wrap_##name parameters                                                                                      \
	{                                                                                                                 \
		if (logs_comparisons)                                                                                         \
			log_bytes(CALLER, left, right, most, are_strings);                                                        \
		return name arguments;                                                                                        \
	}

/* toolchain.go reads the names to wrap from the lines below. */
TRACE_NUMBERS(cmp1, uint8_t)
TRACE_NUMBERS(cmp2, uint16_t)
TRACE_NUMBERS(cmp4, uint32_t)
TRACE_NUMBERS(cmp8, uint64_t)
TRACE_NUMBERS(const_cmp1, uint8_t)
TRACE_NUMBERS(const_cmp2, uint16_t)
TRACE_NUMBERS(const_cmp4, uint32_t)
TRACE_NUMBERS(const_cmp8, uint64_t)
TRACE_BYTES(memcmp, size, 0, (const void *left, const void *right, size_t size), (left, right, size))
TRACE_BYTES(strncmp, size, 1, (const char *left, const char *right, size_t size), (left, right, size))
TRACE_BYTES(strncasecmp, size, 1, (const char *left, const char *right, size_t size), (left, right, size))
TRACE_BYTES(strcmp, SIZE_MAX, 1, (const char *left, const char *right), (left, right))
TRACE_BYTES(strcasecmp, SIZE_MAX, 1, (const char *left, const char *right), (left, right))

/* cases has their number, their width in bits, and then their values. */
void __wrap___sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases)
{
	for (uint64_t i = 0; logs_comparisons && i < cases[0]; i++)
		if (logged[hash(CALLER + (i << 32), 12)] < 2)
			log_numbers(CALLER + (i << 32), cases[2 + i], value, (cases[1] + 7) / 8);
}

int __wrap___libc_start_main(main_function *main, int argc, char **argv, void *a, void *b, void *c, void *d)
{
	return __libc_start_main(main_to_run(main), argc, argv, a, b, c, d);
}

void __wrap_exit(int status)
{
	leave_main();
	void (*volatile leave)(int) = exit; /* a call that cannot return is never made a tail call */
	leave(status);
}
