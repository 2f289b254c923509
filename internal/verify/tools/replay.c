/* A main for a fuzz harness that has none: it feeds the harness each file that is named. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

int main(int argc, char **argv)
{
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);
	for (int i = 1; i < argc; i++) {
		struct stat status;
		FILE *in = fopen(argv[i], "rb");
		if (!in || fstat(fileno(in), &status) != 0) {
			perror(argv[i]);
			return 1;
		}
		/* Exactly its size, so that reading one byte too many is seen. */
		size_t size = status.st_size;
		uint8_t *data = malloc(size);
		int complete = data && fread(data, 1, size, in) == size;
		fclose(in);
		if (complete)
			LLVMFuzzerTestOneInput(data, size);
		free(data);
		if (!complete) {
			fprintf(stderr, "%s: cannot be read as a file\n", argv[i]);
			return 1;
		}
	}
	return 0;
}
