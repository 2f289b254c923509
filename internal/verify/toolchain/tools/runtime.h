/* The runtime is one shared library, which every program and library that verify builds is linked to. */
#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>

#define INTERNAL __attribute__((visibility("hidden")))

/* The descriptors of a fork server. One for fuzzing also has memory that it shares, and a file for reports. */
enum { REQUESTS = 4, REPLIES = 5, ARENA = 6, REPORTS = 7 };

/* Ours are moved up to here while fuzzing. */
enum { CLEAR_OF_THE_PROGRAM = 200 };

enum { LARGEST_INPUT = 1 << 16 };

/* What the fork server says of a run. */
struct reply {
	int64_t wait_status, microseconds;
};

/* Whether a process has changed a file, and whether that may lie outside its working folder. */
enum { WROTE = 1, WROTE_ELSEWHERE = 2 };

/* The file that a process leaves. The marks, one byte a variant, are followed by events: a letter and a text each. */
struct record {
	uint8_t exited, status, wrote, is_harness;
	uint32_t used;
	uint8_t marks[];
};

INTERNAL extern struct record *record;
INTERNAL const char *setting(const char *name);
INTERNAL int is_of_system(const char *module);
INTERNAL void note(char letter, const char *text);
INTERNAL void note_bytes(char letter, const char *text, const uint8_t *data, size_t size);
INTERNAL void note_switch(size_t address);

/* probes.c */
INTERNAL extern struct switches {
	int active, notes_modules;
	uint8_t *marks;
	size_t count;
} switches;

enum { COVERAGE_BITS = 15, MOST_COMPARISONS = 2048, LONGEST_OPERAND = 29 };

/* What a run of fuzzing leaves. */
struct trace {
	uint32_t blocks, comparison_count;
	uint8_t coverage[1 << COVERAGE_BITS];
	struct comparison {
		uint16_t site, is_number;
		uint8_t sizes[2], operands[2][LONGEST_OPERAND];
	} comparisons[MOST_COMPARISONS];
};

INTERNAL void start_trace(struct trace *into, int with_comparisons);

/* faults.c */
INTERNAL extern char *main_stack_top;
INTERNAL int spell_stack(char *text, void **frame, int most);
INTERNAL void start_faults(char **argv);

/* fuzzing.c */
INTERNAL extern int is_fuzzing;
INTERNAL void start_fuzzing(void);
INTERNAL void write_next_input(const char *path);
const uint8_t *flawgraft_next_input(size_t *size);

/* rerun.c */
typedef int main_function(int argc, char **argv, char **environment);
INTERNAL main_function *main_to_run(main_function *own);
INTERNAL void leave_main(void);

/* drivers.c */
INTERNAL void start_drivers(void);
