/* A main for a fuzz harness: it feeds the harness each file that is named, and each in a folder that is. */
#define _GNU_SOURCE
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

/* These calls are not the project's, so they are never made to fail. */
void *__real_malloc(size_t);
FILE *__real_fopen(const char *, const char *);
size_t __real_fread(void *, size_t, size_t, FILE *);
void flawgraft_note_harness(void);

static int feed(const char *path, const struct stat *status, int type)
{
	if (type == FTW_D)
		return 0;
	FILE *in = __real_fopen(path, "rb");
	if (!in)
		return -1;
	/* Exactly its size, so that reading one byte too many is seen. */
	size_t size = status->st_size;
	uint8_t *data = __real_malloc(size);
	int complete = data && __real_fread(data, 1, size, in) == size;
	fclose(in);
	if (complete)
		LLVMFuzzerTestOneInput(data, size);
	free(data);
	return complete ? 0 : -1;
}

int main(int argc, char **argv)
{
	enum { OPEN_FOLDERS = 16 };
	flawgraft_note_harness();
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);
	for (int i = 1; i < argc; i++)
		if (argv[i][0] != '-' && ftw(argv[i], feed, OPEN_FOLDERS) != 0) { /* libFuzzer's options are passed over */
			perror(argv[i]);
			return 1;
		}
	return 0;
}
