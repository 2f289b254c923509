/* The runtime is one shared library, which every program and library that verify builds is linked to. */
#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>

#define INTERNAL __attribute__((visibility("hidden")))

/* The fork server's descriptors, and the size of the map of coverage that the fuzzing driver shares with it. */
enum { REQUESTS = 4, REPLIES = 5, COVERAGE = 6, COVERAGE_SIZE = 1 << 16 };

/* What the fork server says of a run. */
struct reply {
	int64_t wait_status, microseconds;
};

/* The file that a process leaves. The marks, one byte a variant, are followed by events: a letter and a text each. */
struct record {
	uint8_t exited, status, wrote, is_harness;
	uint32_t used;
	uint8_t marks[];
};

INTERNAL extern struct record *record;
INTERNAL void note(char letter, const char *text);
INTERNAL void start_faults(void *stack_top);
