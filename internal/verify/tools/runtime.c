/* Linked into every program and shared library that verify builds. Each gets a copy of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Weak, because a partial link may bring a second copy. */
#define SHARED __attribute__((weak, visibility("hidden")))

/* The start of a record: whether the process exited, its status, and then one byte of marks a variant. */
enum { EXITED, STATUS, MARKS };

SHARED int flawgraft_active = -1;
SHARED int flawgraft_started;
SHARED unsigned char *flawgraft_record;
static pid_t recorded_process;

/* Notes what the run has seen of a variant, and tells whether that variant is switched on. */
SHARED int flawgraft_on(int variant, int marks)
{
	if (flawgraft_record && (flawgraft_record[MARKS + variant] & marks) != marks)
		__atomic_fetch_or(&flawgraft_record[MARKS + variant], marks, __ATOMIC_RELAXED);
	return variant == flawgraft_active;
}

/* Passes on a truth value, and sets marks if it is the one for which the variant acts differently. */
SHARED int flawgraft_when(int variant, int marks, int telling, int value)
{
	if (value == telling)
		flawgraft_on(variant, marks);
	return value;
}

static void put(FILE *out, const char *text)
{
	fwrite(text, 1, strlen(text) + 1, out);
}

static void put_link(FILE *out, const char *link)
{
	char path[PATH_MAX] = "";
	put(out, readlink(link, path, sizeof path - 1) < 0 ? "" : path);
}

/* Writes the path of the program or library that holds this copy. */
static void put_module(FILE *out)
{
	char line[PATH_MAX + 128], *path = NULL;
	unsigned long from, to, here = (unsigned long)put_module;
	FILE *maps = fopen("/proc/self/maps", "r");
	while (maps && !path && fgets(line, sizeof line, maps))
		if (sscanf(line, "%lx-%lx", &from, &to) == 2 && from <= here && here < to)
			path = strchr(line, '/');
	if (path)
		path[strcspn(path, "\n")] = '\0';
	put(out, path ? path : "");
	if (maps)
		fclose(maps);
}

static void note_exit(int status, void *unused)
{
	(void)unused;
	if (getpid() == recorded_process) {
		flawgraft_record[EXITED] = 1;
		flawgraft_record[STATUS] = status;
	}
}

/* Writes how this process was started, so that it can be run again alone. Marks go straight to the
   file, so that they outlast a crash and include those of forked children. */
static void record(const char *folder, size_t variants, int argc, char **argv)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%d.XXXXXX", folder, (int)getpid());
	int fd = mkstemp(path);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w+");
	if (!out)
		return;
	fseek(out, MARKS + variants, SEEK_SET);
	put_module(out);
	put_link(out, "/proc/self/exe");
	put_link(out, "/proc/self/cwd");
	put_link(out, "/proc/self/fd/0");
	fprintf(out, "%d%c", argc, 0);
	for (int i = 0; i < argc; i++)
		put(out, argv[i]);
	for (char **setting = environ; *setting; setting++)
		put(out, *setting);
	fflush(out);
	void *start = mmap(NULL, MARKS + variants, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	fclose(out);
	if (start == MAP_FAILED)
		return;
	flawgraft_record = start;
	recorded_process = getpid();
#ifndef LIBRARY /* which may be unloaded before the exit */
	on_exit(note_exit, NULL);
#endif
}

/* gcc's UBSan is a library apart, whose log_path goes to ASan by mistake. Its reports would go to a
   standard error that the test may discard. */
static void redirect_gcc_ubsan(const char *path)
{
	void *library = dlopen("libubsan.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void (*set_path)(const char *) = library ? dlsym(library, "__sanitizer_set_report_path") : NULL;
	if (set_path)
		set_path(path);
}

__attribute__((constructor(101))) static void start(int argc, char **argv)
{
	const char *variant = getenv("FLAWGRAFT_VARIANT"), *count = getenv("FLAWGRAFT_COUNT");
	const char *records = getenv("FLAWGRAFT_RECORDS"), *ubsan_log = getenv("FLAWGRAFT_UBSAN_LOG");
	int earlier_errno = errno;
	if (flawgraft_started++)
		return;
	if (variant && *variant)
		flawgraft_active = atoi(variant);
	if (ubsan_log)
		redirect_gcc_ubsan(ubsan_log);
	if (records && *records && count)
		record(records, atoi(count), argc, argv);
	errno = earlier_errno;
}
