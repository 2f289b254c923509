/* The program's side of fuzzing. Where it takes its input, it becomes a fork server. Each child runs one input, or many
   if it can take another. See workspace/fuzzing.go for the other side. */
#include "runtime.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static struct arena {
	int32_t variant;
	uint32_t size, microseconds;
	/* wants_fresh asks for a process that has run no input, and is_handed_back says that one which had has left. */
	uint8_t wants_fresh, wants_comparisons, is_handed_back, unused;
	uint8_t input[LARGEST_INPUT];
	struct trace trace;
	uint8_t marks[];
} *arena;

int is_fuzzing;
static size_t arena_size;
static int requests, replies, reports, is_child;

static int moved(int fd)
{
	int high = fcntl(fd, F_DUPFD_CLOEXEC, CLEAR_OF_THE_PROGRAM);
	close(fd);
	return high;
}

static void await_request(void)
{
	char request;
	if (read(requests, &request, 1) != 1)
		_exit(0);
}

static void reply(int32_t wait_status)
{
	if (write(replies, &wait_status, sizeof wait_status) != sizeof wait_status)
		_exit(0);
}

/* Returns only in a child. */
static void serve(void)
{
	/* gcc's UndefinedBehaviorSanitizer is a library apart. */
	void *ubsan = dlopen("libubsan.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void (*set_report_fd[])(void *) = {dlsym(RTLD_DEFAULT, "__sanitizer_set_report_fd"),
	                                   ubsan ? dlsym(ubsan, "__sanitizer_set_report_fd") : NULL};
	signal(SIGCHLD, SIG_DFL), signal(SIGPROF, SIG_DFL), signal(SIGALRM, SIG_DFL);
	for (reply(0), await_request();; arena->is_handed_back = 0) {
		int status;
		pid_t child = fork();
		if (child == 0)
			break;
		if (child < 0 || waitpid(child, &status, 0) < 0)
			_exit(0);
		kill(-child, SIGKILL);
		if (!arena->is_handed_back)
			reply(status), await_request();
	}
	setpgid(0, 0);
	for (int i = 0; i < 2; i++)
		if (set_report_fd[i])
			set_report_fd[i]((void *)(intptr_t)reports);
}

/* Ends the run of the last input, if there was one, and waits for the next. */
const uint8_t *flawgraft_next_input(size_t *size)
{
	enum { MILLION = 1000000, SECONDS_ASLEEP = 2 };
	if (!is_fuzzing)
		return NULL;
	if (!is_child) {
		serve();
		is_child = 1;
	} else {
		alarm(0), reply(0), await_request();
		if (arena->wants_fresh)
			arena->is_handed_back = 1, _exit(0);
	}
	struct itimerval timer = {.it_value = {arena->microseconds / MILLION, arena->microseconds % MILLION}};
	setitimer(ITIMER_PROF, &timer, NULL);
	alarm(SECONDS_ASLEEP + timer.it_value.tv_sec);
	switches = (struct switches){.active = arena->variant, .marks = arena->marks, .count = arena_size - sizeof *arena};
	start_trace(&arena->trace, arena->wants_comparisons);
	*size = arena->size < LARGEST_INPUT ? arena->size : LARGEST_INPUT;
	return arena->input;
}

void write_next_input(const char *path)
{
	size_t size;
	const uint8_t *data = flawgraft_next_input(&size);
	int fd = open(path, O_WRONLY | O_CREAT, 0666);
	if (fd < 0 || write(fd, data, size) != (ssize_t)size || ftruncate(fd, size) || close(fd))
		_exit(127);
}

void start_fuzzing(void)
{
	struct stat status;
	if (!setting("FLAWGRAFT_FUZZ") || fstat(ARENA, &status) != 0)
		return;
	unsetenv("FLAWGRAFT_FUZZ"); /* the programs that this one starts are left alone */
	arena_size = status.st_size;
	arena = mmap(NULL, arena_size, PROT_READ | PROT_WRITE, MAP_SHARED, ARENA, 0);
	close(ARENA);
	requests = moved(REQUESTS), replies = moved(REPLIES), reports = moved(REPORTS), is_fuzzing = 1;
	int nowhere = open("/dev/null", O_WRONLY);
	dup2(nowhere, STDOUT_FILENO), dup2(nowhere, STDERR_FILENO), close(nowhere);
}
