/* A libFuzzer harness for a whole program. It writes each input to FLAWGRAFT_INPUT, has the program's fork server
   run it, and hands libFuzzer the blocks that it covered. The program's command follows -ignore_remaining_args=1. */
#include "runtime.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t counters[COVERAGE_SIZE];
static uint8_t *coverage;
static int requests[2], replies[2];
static struct {
	uint32_t size;
	char words[1 << 16];
} request;

static void add_word(const char *word)
{
	size_t size = strlen(word) + 1;
	if (request.size + size > sizeof request.words)
		_exit(1);
	memcpy(request.words + request.size, word, size);
	request.size += size;
}

/* Moves a descriptor clear of those that the server expects. */
static int high(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, COVERAGE + 1);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	char **command = *argv;
	while (strcmp(*command++, "-ignore_remaining_args=1") != 0)
		;
	add_word(".");
	add_word(getenv("FLAWGRAFT_STDIN"));
	for (char **word = command; *word; word++)
		add_word(*word);
	int map = high(memfd_create("coverage", MFD_CLOEXEC));
	if (ftruncate(map, COVERAGE_SIZE) || pipe2(requests, O_CLOEXEC) || pipe2(replies, O_CLOEXEC))
		_exit(1);
	coverage = mmap(NULL, COVERAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	if (fork() == 0) {
		int in = high(requests[0]), out = high(replies[1]), nowhere = high(open("/dev/null", O_WRONLY));
		dup2(in, REQUESTS), dup2(out, REPLIES), dup2(map, COVERAGE);
		dup2(nowhere, STDOUT_FILENO), dup2(nowhere, STDERR_FILENO);
		putenv("FLAWGRAFT_SERVE=1"), putenv("FLAWGRAFT_COVERAGE=1");
		execv(command[0], command);
		_exit(1);
	}
	close(replies[1]);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reply reply;
	int input = open(getenv("FLAWGRAFT_INPUT"), O_WRONLY | O_CREAT, 0666);
	if (input < 0 || write(input, data, size) != (ssize_t)size || ftruncate(input, size) || close(input))
		_exit(1);
	memset(coverage, 0, COVERAGE_SIZE);
	if (write(requests[1], &request, sizeof request.size + request.size) < 0 ||
	    read(replies[0], &reply, sizeof reply) != sizeof reply)
		_exit(1);
	memcpy(counters, coverage, COVERAGE_SIZE);
	return 0;
}
