/* The record of a process, the watchdog and the fork server. */
#include "runtime.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

struct record *record;
static size_t variants, room;
static pid_t recorded_process;

const char *setting(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

int is_of_system(const char *module)
{
	return !strncmp(module, "/lib", 4) || !strncmp(module, "/usr/", 5);
}

/* The loaded modules in which no switch has run yet. */
static struct {
	size_t base, size;
} idle[64];
static size_t modules;

/* Notes the first switch that runs in each module. Only those have to be rebuilt for a variant. */
void note_switch(size_t address)
{
	static size_t last_page;
	if (address >> 12 == __atomic_load_n(&last_page, __ATOMIC_RELAXED))
		return;
	__atomic_store_n(&last_page, address >> 12, __ATOMIC_RELAXED);
	for (size_t i = 0; i < modules; i++)
		if (address - idle[i].base < __atomic_load_n(&idle[i].size, __ATOMIC_RELAXED)) {
			char text[32];
			__atomic_store_n(&idle[i].size, 0, __ATOMIC_RELAXED);
			snprintf(text, sizeof text, "%zx", idle[i].base);
			note('H', text);
		}
}

void flawgraft_note_harness(void)
{
	if (record)
		record->is_harness = 1;
}

/* Events that find no room are dropped. */
void note(char letter, const char *text)
{
	size_t size = strlen(text) + 2;
	if (!record || record->used + size > room)
		return;
	size_t at = __atomic_fetch_add(&record->used, size, __ATOMIC_RELAXED);
	if (at + size <= room) {
		char *event = (char *)record->marks + variants + at;
		*event = letter;
		memcpy(event + 1, text, size - 1);
	}
}

/* Notes some bytes in hexadecimal, and after them a text. */
void note_bytes(char letter, const char *text, const uint8_t *data, size_t size)
{
	size_t length = 2 * size + strlen(text) + 2;
	char *event = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (event == MAP_FAILED)
		return;
	for (size_t i = 0; i < 2 * size; i++)
		event[i] = "0123456789abcdef"[data[i / 2] >> (i % 2 ? 0 : 4) & 15];
	event[2 * size] = ' ';
	strcpy(event + 2 * size + 1, text);
	note(letter, event);
	munmap(event, length);
}

static void note_link(char letter, const char *link)
{
	char path[PATH_MAX] = "";
	note(letter, readlink(link, path, sizeof path - 1) < 0 ? "" : path);
}

static int note_module(struct dl_phdr_info *module, size_t size, void *unused)
{
	char path[PATH_MAX], text[PATH_MAX + 64];
	size_t end = 0;
	for (int i = 0; i < module->dlpi_phnum; i++)
		if (module->dlpi_phdr[i].p_type == PT_LOAD)
			end = module->dlpi_phdr[i].p_vaddr + module->dlpi_phdr[i].p_memsz;
	if (realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", path)) {
		snprintf(text, sizeof text, "%zx %zx %s", (size_t)module->dlpi_addr, end, path);
		note('M', text);
		if (modules < sizeof idle / sizeof *idle)
			idle[modules].base = module->dlpi_addr, idle[modules++].size = end;
	}
	return 0;
}

/* Copies what waits in a pipe at standard input, without taking it, if the writer soon finishes. */
static void note_piped_input(void)
{
	enum { PIPE_SIZE = 1 << 16 };
	int patience_ms = setting("FLAWGRAFT_MOST_CPU") ? 20 : 200; /* some runners never close the pipe */
	static unsigned char data[PIPE_SIZE];
	struct pollfd input = {.fd = STDIN_FILENO};
	int copy[2];
	if (fcntl(STDIN_FILENO, F_GETPIPE_SZ) != PIPE_SIZE || poll(&input, 1, patience_ms) != 1 || pipe(copy) != 0)
		return;
	ssize_t size = tee(STDIN_FILENO, copy[1], PIPE_SIZE, SPLICE_F_NONBLOCK);
	if (size == 0 || (size > 0 && read(copy[0], data, size) == size))
		note_bytes('B', "", data, size);
	close(copy[0]);
	close(copy[1]);
}

static void note_exit(int status, void *unused)
{
	if (record && getpid() == recorded_process) {
		record->exited = 1;
		record->status = status;
	}
	if (setting("FLAWGRAFT_SKIPS_LEAKS")) { /* LeakSanitizer's handler would come next */
		fflush(NULL);
		_exit(status);
	}
}

/* Writes how this process was started, so that it can be run again alone. The file is mapped, so that
   marks outlast a crash and include those of forked children. */
static void start_record(const char *folder, size_t count, int argc, char **argv)
{
	char path[PATH_MAX];
	struct rlimit limit;
	size_t size = 8 << 20; /* sparse */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
		size = limit.rlim_cur;
	snprintf(path, sizeof path, "%s/%d.XXXXXX", folder, (int)getpid());
	int fd = size > sizeof *record + count ? mkstemp(path) : -1;
	if (fd < 0)
		return;
	void *start = ftruncate(fd, size) ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (start == MAP_FAILED)
		return;
	madvise(start, size, MADV_RANDOM); /* or the kernel reads ahead through the hole */
	record = start, switches.marks = record->marks, switches.count = variants = count, switches.notes_modules = 1;
	room = size - sizeof *record - count, recorded_process = getpid();
	note_link('P', "/proc/self/exe");
	note_link('D', "/proc/self/cwd");
	note_link('I', "/proc/self/fd/0");
	for (int i = 0; i < argc; i++)
		note('A', argv[i]);
	for (char **variable = environ; *variable; variable++)
		note('E', *variable);
	dl_iterate_phdr(note_module, NULL);
	note_piped_input();
}

__attribute__((weak)) void __sanitizer_report_error_summary(const char *);
__attribute__((weak)) void __sanitizer_print_stack_trace(void);

static void bark(int signal)
{
	if (__sanitizer_print_stack_trace) {
		__sanitizer_report_error_summary("ERROR: watchdog: endless-loop");
		__sanitizer_print_stack_trace();
	}
	_exit(1);
}

static void start_timer(long milliseconds, void (*handler)(int))
{
	struct itimerval timer = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
	signal(SIGPROF, handler);
	setitimer(ITIMER_PROF, &timer, NULL);
}

static int read_fully(void *into, size_t size)
{
	for (ssize_t got; size > 0; size -= got, into = (char *)into + got)
		if ((got = read(REQUESTS, into, size)) <= 0)
			return 0;
	return 1;
}

/* A request is the folder, the standard input, one text for each argument, and then variables. */
static void obey(char *word, char *end, int argc, char **argv)
{
	setpgid(0, 0);
	close(REQUESTS);
	close(REPLIES);
	if (chdir(word) != 0)
		_exit(127);
	word += strlen(word) + 1;
	int input = open(word, O_RDONLY);
	if (input > STDIN_FILENO) {
		dup2(input, STDIN_FILENO);
		close(input);
	}
	for (int i = 0; (word += strlen(word) + 1) < end; i++)
		if (i < argc)
			argv[i] = word;
		else
			putenv(word);
}

/* The fork server: loading a program and starting its sanitizers happen once. It returns only in a child. */
static void serve(int argc, char **argv)
{
	static char request[1 << 16];
	unsetenv("FLAWGRAFT_SERVE");
	for (uint32_t size; read_fully(&size, sizeof size) && size <= sizeof request && read_fully(request, size);) {
		int status;
		struct rusage used;
		pid_t child = fork();
		if (child == 0) {
			obey(request, request + size, argc, argv);
			return;
		}
		if (child < 0 || wait4(child, &status, 0, &used) < 0)
			break;
		kill(-child, SIGKILL);
		timeradd(&used.ru_utime, &used.ru_stime, &used.ru_utime);
		struct reply reply = {status, used.ru_utime.tv_sec * 1000000 + used.ru_utime.tv_usec};
		if (write(REPLIES, &reply, sizeof reply) != sizeof reply)
			break;
	}
	_exit(0);
}

/* gcc's UBSan is a library apart, whose log_path goes to ASan by mistake. Its reports would go to a
   standard error that the test may discard. */
static void redirect_gcc_ubsan(const char *path)
{
	if (!dlsym(RTLD_DEFAULT, "__ubsan_handle_add_overflow"))
		return;
	void *library = dlopen("libubsan.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void (*set_path)(const char *) = library ? dlsym(library, "__sanitizer_set_report_path") : NULL;
	if (set_path)
		set_path(path);
}

__attribute__((constructor)) static void start(int argc, char **argv)
{
	int earlier_errno = errno;
	const char *value;
	if ((value = setting("FLAWGRAFT_UBSAN_LOG")))
		redirect_gcc_ubsan(value);
	if (setting("FLAWGRAFT_SERVE"))
		serve(argc, argv);
	if ((value = setting("FLAWGRAFT_VARIANT")))
		switches.active = atoi(value);
	if ((value = setting("FLAWGRAFT_RECORDS")) && setting("FLAWGRAFT_COUNT"))
		start_record(value, atoi(setting("FLAWGRAFT_COUNT")), argc, argv);
	if ((value = setting("FLAWGRAFT_WATCHDOG")))
		start_timer(atol(value), bark);
	else if ((value = setting("FLAWGRAFT_MOST_CPU")))
		start_timer(atol(value), SIG_DFL);
	on_exit(note_exit, NULL);
	start_faults(argv);
	start_drivers();
	start_fuzzing();
	errno = earlier_errno;
}
