/* A main for a fuzz harness: it feeds the harness each file that is named, and each in a folder that is. */
#define _GNU_SOURCE
#include <dirent.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

/* These calls are not the project's, so they are never made to fail. */
void *__real_malloc(size_t);
FILE *__real_fopen(const char *, const char *);
size_t __real_fread(void *, size_t, size_t, FILE *);
DIR *__real_opendir(const char *);
void flawgraft_note_harness(void);
const uint8_t *flawgraft_next_input(size_t *size);

/* The harness gets a block of exactly the input's size, so that reading one byte too many is seen. AddressSanitizer
   would round 0 bytes up to 1. */
static void pass(const uint8_t *data, size_t size)
{
	uint8_t *block = __real_malloc(size + !size);
	LLVMFuzzerTestOneInput(memcpy(block + !size, data, size), size);
	free(block);
}

static int feed(const char *path)
{
	FILE *in = __real_fopen(path, "rb");
	if (!in || fseeko(in, 0, SEEK_END) != 0)
		return -1;
	size_t size = ftello(in);
	rewind(in);
	uint8_t *data = __real_malloc(size);
	int complete = data && __real_fread(data, 1, size, in) == size;
	fclose(in);
	if (complete)
		pass(data, size);
	free(data);
	return complete ? 0 : -1;
}

static int feed_all(const char *path)
{
	DIR *folder = __real_opendir(path);
	if (!folder)
		return feed(path);
	int failed = 0;
	for (struct dirent *entry; !failed && (entry = readdir(folder));) {
		char inner[PATH_MAX];
		snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name);
		failed = entry->d_name[0] != '.' && feed_all(inner);
	}
	closedir(folder);
	return failed;
}

int main(int argc, char **argv)
{
	flawgraft_note_harness();
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);
	size_t size;
	for (const uint8_t *data; (data = flawgraft_next_input(&size));) /* only while it is fuzzed */
		pass(data, size);
	for (int i = 1; i < argc; i++)
		if (argv[i][0] != '-' && feed_all(argv[i]) != 0) { /* libFuzzer's options are passed over */
			perror(argv[i]);
			return 1;
		}
	return 0;
}
