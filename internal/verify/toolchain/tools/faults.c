/* Fault injection. The linker's --wrap sends the project's own calls here, and not those within the C library, so
   "the 17th call of malloc" is the same call in any build and on any machine. */
#include "runtime.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define READS_FRAMES __attribute__((no_sanitize("memory")))
#else
#define READS_FRAMES
#endif

enum { DEPTH = 16, SEEN_SIZE = 1 << 15 };

static char failing[32];
static long failing_nth;
static int notes_sites;
static long long keeps_since, began;
char *main_stack_top;

__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);

/* A test that meets a failure often ends in a failed assertion, where no leak would be looked for. */
static void check_leaks(int number)
{
	__lsan_do_recoverable_leak_check();
	signal(number, SIG_DFL);
	raise(number);
}

static long long milliseconds(struct timespec time)
{
	return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

/* Notes the content of a file that the test runner has made for this process, and may remove after it. */
static void keep_file(const char *path)
{
	enum { MOST_FILES = 16, LARGEST = 256 << 10, CLOCK_TICK = 20 };
	static int kept;
	struct stat status;
	char whole[4096];
	int error = errno;
	if (keeps_since && kept < MOST_FILES && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_size <= LARGEST && milliseconds(status.st_ctim) >= keeps_since - CLOCK_TICK &&
	    milliseconds(status.st_ctim) <= began && record && !record->wrote && realpath(path, whole)) {
		int fd = open(path, O_RDONLY);
		uint8_t *data = mmap(NULL, LARGEST, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		ssize_t size = read(fd, data, LARGEST);
		if (size >= 0 && memcmp(data, "\177ELF", 4) != 0)
			kept++, note_bytes('K', whole, data, size);
		munmap(data, LARGEST);
		close(fd);
	}
	errno = error;
}

void start_faults(char **argv)
{
	const char *fail = getenv("FLAWGRAFT_FAIL"), *sites = getenv("FLAWGRAFT_SITES");
	main_stack_top = (char *)argv;
	if (setting("FLAWGRAFT_SINCE")) {
		struct timespec now;
		clock_gettime(CLOCK_REALTIME, &now);
		keeps_since = atoll(setting("FLAWGRAFT_SINCE")), began = milliseconds(now);
		keep_file("/proc/self/fd/0");
		for (char **word = argv + 1; *word; word++)
			keep_file(*word);
	}
	notes_sites = sites && *sites;
	if (fail && sscanf(fail, "%31s %ld", failing, &failing_nth) == 2) {
		unsetenv("FLAWGRAFT_FAIL"); /* the programs that this one starts are left alone */
		if (__lsan_do_recoverable_leak_check)
			signal(SIGABRT, check_leaks);
	}
}

/* Reads return addresses from the frame pointers. Only the main thread's stack has known bounds. */
READS_FRAMES static int read_stack(uintptr_t *stack, void **frame, int most)
{
	const size_t main_stack_size = 8 << 20;
	int depth = 0, is_main = (size_t)(main_stack_top - (char *)frame) < main_stack_size;
	do {
		stack[depth++] = (uintptr_t)frame[1];
		frame = (void **)frame[0] > frame ? frame[0] : NULL;
	} while (depth < most && is_main && frame && (char *)(frame + 2) < main_stack_top);
	return depth;
}

READS_FRAMES int spell_stack(char *text, void **frame, int most)
{
	uintptr_t stack[DEPTH];
	int length = 0;
	for (int i = 0, depth = read_stack(stack, frame, most); i < depth; i++)
		length += sprintf(text + length, " %zx", (size_t)stack[i]);
	return length;
}

/* Notes a call with its stack. */
READS_FRAMES static void note_call(char letter, const char *function, long nth, void **frame)
{
	static uint64_t seen[SEEN_SIZE];
	uintptr_t stack[DEPTH];
	uint64_t hash = (uintptr_t)function;
	for (int i = 0, depth = read_stack(stack, frame, DEPTH); i < depth; i++)
		hash = (hash ^ stack[i]) * 0x100000001b3; /* FNV's prime */
	uint64_t *slot = &seen[(hash ^ hash >> 32) % SEEN_SIZE];
	if (__atomic_exchange_n(slot, hash, __ATOMIC_RELAXED) == hash && letter == 'S')
		return;
	char text[64 + DEPTH * 17];
	spell_stack(text + sprintf(text, "%s %ld", function, nth), frame, DEPTH);
	note(letter, text);
}

static int fails(const char *function, long *calls, void *frame)
{
	if (!notes_sites && !failing_nth)
		return 0;
	long nth = __atomic_add_fetch(calls, 1, __ATOMIC_RELAXED);
	int is_chosen = nth == failing_nth && strcmp(function, failing) == 0;
	if (is_chosen || notes_sites)
		note_call(is_chosen ? 'F' : 'S', function, nth, frame);
	return is_chosen;
}

/* Notes what a call did with a path: read it, change it, or run into the sandbox. */
static void note_path(const char *path, int writes, int succeeded)
{
	int error = errno;
	char whole[4096];
	if (!succeeded && error == EROFS)
		note('X', path);
	else if (!succeeded && error == ENOENT && *path == '/')
		note('N', path);
	else if (succeeded && writes && record)
		record->wrote |= *path == '/' || strstr(path, "..") ? WROTE | WROTE_ELSEWHERE : WROTE;
	else if (succeeded && notes_sites && realpath(path, whole))
		note('R', whole);
	errno = error;
}

#define FAIL(name, failure, error)                                                                                    \
	static long calls;                                                                                                \
	if (fails(name, &calls, __builtin_frame_address(0)))                                                              \
	return errno = error, failure

/* toolchain.go reads the names to wrap from the lines below. pipe and mkdir cannot be among them, since
   the sanitizers' static runtimes call those. */
#define WRAP(name, type, failure, error, parameters, arguments)                                                       \
	type __wrap_##name parameters                                                                                     \
	{                                                                                                                 \
		FAIL(#name, failure, error);                                                                                  \
		return name arguments;                                                                                        \
	}
#define WRAP_PATH(name, type, failure, writes, parameters, arguments)                                                 \
	type __wrap_##name parameters                                                                                     \
	{                                                                                                                 \
		FAIL(#name, failure, EACCES);                                                                                 \
		keep_file(path);                                                                                              \
		type result = name arguments;                                                                                 \
		note_path(path, writes, result != failure);                                                                   \
		return result;                                                                                                \
	}
/* A stream on which a call has failed says so. */
#define WRAP_STREAM(name, type, failure, parameters, arguments)                                                       \
	type __wrap_##name parameters                                                                                     \
	{                                                                                                                 \
		FAIL(#name, (file->_flags |= _IO_ERR_SEEN, failure), EIO);                                                    \
		return name arguments;                                                                                        \
	}
#define WRITES_MODE (*mode != 'r' || strchr(mode, '+'))
#define WRITES_FLAGS (flags & (O_WRONLY | O_RDWR | O_CREAT))

WRAP(malloc, void *, NULL, ENOMEM, (size_t size), (size))
WRAP(calloc, void *, NULL, ENOMEM, (size_t count, size_t size), (count, size))
WRAP(realloc, void *, NULL, ENOMEM, (void *old, size_t size), (old, size))
WRAP(reallocarray, void *, NULL, ENOMEM, (void *old, size_t count, size_t size), (old, count, size))
WRAP(aligned_alloc, void *, NULL, ENOMEM, (size_t alignment, size_t size), (alignment, size))
WRAP(posix_memalign, int, ENOMEM, ENOMEM, (void **out, size_t alignment, size_t size), (out, alignment, size))
WRAP(strdup, char *, NULL, ENOMEM, (const char *text), (text))
WRAP(strndup, char *, NULL, ENOMEM, (const char *text, size_t size), (text, size))
WRAP(vasprintf, int, -1, ENOMEM, (char **out, const char *format, va_list rest), (out, format, rest))
WRAP(mmap, void *, MAP_FAILED, ENOMEM, (void *a, size_t n, int p, int f, int fd, off_t at), (a, n, p, f, fd, at))
WRAP(mmap64, void *, MAP_FAILED, ENOMEM, (void *a, size_t n, int p, int f, int fd, off64_t at), (a, n, p, f, fd, at))
WRAP(fdopen, FILE *, NULL, ENOMEM, (int fd, const char *mode), (fd, mode))
WRAP(tmpfile, FILE *, NULL, EMFILE, (void), ())
WRAP(opendir, DIR *, NULL, EMFILE, (const char *path), (path))
WRAP(socket, int, -1, EMFILE, (int domain, int type, int protocol), (domain, type, protocol))
WRAP(dup, int, -1, EMFILE, (int fd), (fd))
WRAP(read, ssize_t, -1, EIO, (int fd, void *data, size_t size), (fd, data, size))
WRAP(write, ssize_t, -1, EIO, (int fd, const void *data, size_t size), (fd, data, size))
WRAP(recv, ssize_t, -1, ECONNRESET, (int fd, void *data, size_t size, int flags), (fd, data, size, flags))
WRAP(send, ssize_t, -1, ECONNRESET, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags))
WRAP_STREAM(fread, size_t, 0, (void *data, size_t size, size_t count, FILE *file), (data, size, count, file))
WRAP_STREAM(fwrite, size_t, 0, (const void *data, size_t size, size_t count, FILE *file), (data, size, count, file))
WRAP_STREAM(fgets, char *, NULL, (char *line, int size, FILE *file), (line, size, file))
WRAP_STREAM(getline, ssize_t, -1, (char **line, size_t *size, FILE *file), (line, size, file))
WRAP(fseek, int, -1, ESPIPE, (FILE * file, long offset, int whence), (file, offset, whence))
WRAP(ftell, long, -1, ESPIPE, (FILE * file), (file))
WRAP(lseek, off_t, -1, ESPIPE, (int fd, off_t offset, int whence), (fd, offset, whence))
WRAP(lseek64, off64_t, -1, ESPIPE, (int fd, off64_t offset, int whence), (fd, offset, whence))
WRAP(fstat, int, -1, EIO, (int fd, struct stat *status), (fd, status))
WRAP(fstat64, int, -1, EIO, (int fd, struct stat64 *status), (fd, status))
WRAP(stat, int, -1, EACCES, (const char *path, struct stat *status), (path, status))
WRAP(stat64, int, -1, EACCES, (const char *path, struct stat64 *status), (path, status))
WRAP(getcwd, char *, NULL, EACCES, (char *path, size_t size), (path, size))
WRAP(realpath, char *, NULL, EACCES, (const char *path, char *whole), (path, whole))
WRAP(readlink, ssize_t, -1, EACCES, (const char *path, char *to, size_t size), (path, to, size))
WRAP_PATH(fopen, FILE *, NULL, WRITES_MODE, (const char *path, const char *mode), (path, mode))
WRAP_PATH(fopen64, FILE *, NULL, WRITES_MODE, (const char *path, const char *mode), (path, mode))
/* On Linux's calling conventions the optional mode arrives as a named argument would. */
WRAP_PATH(open, int, -1, WRITES_FLAGS, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP_PATH(open64, int, -1, WRITES_FLAGS, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP_PATH(mkstemp, int, -1, 1, (char *path), (path))
WRAP_PATH(unlink, int, -1, 1, (const char *path), (path))
WRAP_PATH(remove, int, -1, 1, (const char *path), (path))
WRAP_PATH(rename, int, -1, 1, (const char *old, const char *path), (old, path))

/* These never fail by our doing. They tell what the sandbox has kept from a test. */
char *__wrap_getenv(const char *name)
{
	static int noted;
	char *value = getenv(name);
	if (!value && noted < 64)
		noted++, note('V', name);
	return value;
}

int __wrap_connect(int fd, const struct sockaddr *address, socklen_t size)
{
	int result = connect(fd, address, size), error = errno;
	if (result != 0 && (error == ENOENT || error == ECONNREFUSED) && address->sa_family == AF_UNIX) {
		struct sockaddr_un whole[2] = {0};
		memcpy(whole, address, size < sizeof *whole ? size : sizeof *whole);
		note('N', whole->sun_path);
	}
	return errno = error, result;
}

int __wrap_asprintf(char **out, const char *format, ...)
{
	FAIL("asprintf", -1, ENOMEM);
	va_list rest;
	va_start(rest, format);
	int length = vasprintf(out, format, rest);
	va_end(rest);
	return length;
}
