/* Fuzzing a program that reads a file. A fork costs more than most runs, so main is called again and again, with the
   project's variables put back as they were. What that misses does no harm: each find is repeated in a new process. */
#include "runtime.h"
#include <link.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 16, MOST_SAVED = 8 << 20, MOST_KILOBYTES = 512 << 10 };

static struct {
	char *start, *saved;
	size_t size;
} segments[MOST_SEGMENTS];
static size_t segment_count, saved_size;
static int can_rerun = 1;
static main_function *own_main;
static jmp_buf after_main;
static pid_t runner;

__attribute__((weak)) void __asan_init(void);

/* memcpy would report the red zones between the variables. */
static void copy(char *to, const char *from, size_t size)
{
#ifdef __x86_64__
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = from[i];
#endif
}

static int holds(const struct dl_phdr_info *module, const void *address)
{
	for (const ElfW(Phdr) *p = module->dlpi_phdr; p < module->dlpi_phdr + module->dlpi_phnum; p++)
		if (p->p_type == PT_LOAD && (uintptr_t)address - module->dlpi_addr - p->p_vaddr < p->p_memsz)
			return 1;
	return 0;
}

static int save_variables(struct dl_phdr_info *module, size_t size, void *unused)
{
	const ElfW(Phdr) *end = module->dlpi_phdr + module->dlpi_phnum;
	uintptr_t read_only_end = 0;
	if (is_of_system(module->dlpi_name) || holds(module, segments))
		return 0;
	if (holds(module, __asan_init)) { /* the state of a static sanitizer must go on */
		can_rerun &= *module->dlpi_name != 0;
		return 0;
	}
	for (const ElfW(Phdr) *p = module->dlpi_phdr; p < end; p++)
		if (p->p_type == PT_GNU_RELRO)
			read_only_end = p->p_vaddr + p->p_memsz;
	for (const ElfW(Phdr) *p = module->dlpi_phdr; p < end; p++) {
		uintptr_t from = p->p_vaddr > read_only_end ? p->p_vaddr : read_only_end, to = p->p_vaddr + p->p_memsz;
		if (p->p_type != PT_LOAD || !(p->p_flags & PF_W) || from >= to)
			continue;
		if (segment_count == MOST_SEGMENTS || (saved_size += to - from) > MOST_SAVED)
			return can_rerun = 0, 1;
		__auto_type s = &segments[segment_count++];
		s->start = (char *)module->dlpi_addr + from, s->size = to - from;
		s->saved = mmap(NULL, s->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		if (s->saved == MAP_FAILED)
			return can_rerun = 0, 1;
		copy(s->saved, s->start, s->size);
	}
	return 0;
}

/* Returns 0 if the process is fit for no other run. */
static int put_back(const char *folder)
{
	struct rusage used;
	if (getpid() != runner || getrusage(RUSAGE_SELF, &used) || used.ru_maxrss > MOST_KILOBYTES || chdir(folder))
		return 0;
	for (size_t i = 0; i < segment_count; i++)
		copy(segments[i].start, segments[i].saved, segments[i].size);
	if (fileno(stdin) != STDIN_FILENO || fileno(stdout) != STDOUT_FILENO || fileno(stderr) != STDERR_FILENO)
		return 0;
	fflush(stdin), __fpurge(stdin), clearerr(stdin), optind = 1;
#ifdef SYS_close_range
	return syscall(SYS_close_range, STDERR_FILENO + 1, CLEAR_OF_THE_PROGRAM - 1, 0) == 0;
#else
	return 0;
#endif
}

static int run_each_input(int argc, char **argv, char **environment)
{
	const char *path = setting("FLAWGRAFT_FUZZ_FILE"), *folder = getcwd(NULL, 0);
	dl_iterate_phdr(save_variables, NULL);
	do {
		write_next_input(path);
		lseek(STDIN_FILENO, 0, SEEK_SET);
		if (!can_rerun)
			return own_main(argc, argv, environment);
		char **words = calloc(argc + 1, sizeof *words); /* main may change them */
		for (int i = 0; i < argc; i++)
			words[i] = strdup(argv[i]);
		runner = getpid();
		if (!_setjmp(after_main))
			own_main(argc, words, environment);
	} while (put_back(folder));
	_exit(0);
}

main_function *main_to_run(main_function *own)
{
	own_main = own;
	return is_fuzzing && setting("FLAWGRAFT_FUZZ_FILE") ? run_each_input : own;
}

void leave_main(void)
{
	if (runner && runner == syscall(SYS_gettid))
		_longjmp(after_main, 1);
}
