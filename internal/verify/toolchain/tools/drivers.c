/* Drivers: a test runs up to one of its calls into the library, and there its bytes are replaced.

   Each function of a build for drivers first calls __fentry__, with its arguments still in their registers. So no
   source is changed, and nothing is linked again. The new bytes lie in a block of exactly their size, and their
   length is always the true one. */
#include "runtime.h"
#ifndef __x86_64__
void start_drivers(void) {}
#else
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REGISTERS = 6, MOST_HOOKS = 2048, LARGEST_SEED = 16 << 10, ENTRY_SIZE = 16 };

/* What __fentry__ has put on the stack. */
struct entry {
	uintptr_t arguments[REGISTERS], rax;
	void **frame;
	char floats[128];
	uintptr_t resume;
	void *return_address;
};

/* A function with the parameters that take bytes. The shape is 's' for a string, 'b' for a buffer with its length,
   'i' for the same with an int, 'r' for a range with its end, 'p' for a file's path and 'f' for its stream. */
static struct hook {
	char name[96], shape;
	int data, extent, parameters;
	uintptr_t address;
	long calls;
} *hooks;
static size_t hook_count;

INTERNAL char flawgraft_is_hooked;
INTERNAL void flawgraft_driver_return(void);

__asm__(".text\n"
        ".globl __fentry__\n.type __fentry__, @function\n__fentry__:\n"
        "	cmpb $0, flawgraft_is_hooked(%rip)\n	jne 1f\n	ret\n"
        "1:	sub $192, %rsp\n"
        "	mov %rdi, (%rsp)\n	mov %rsi, 8(%rsp)\n	mov %rdx, 16(%rsp)\n	mov %rcx, 24(%rsp)\n"
        "	mov %r8, 32(%rsp)\n	mov %r9, 40(%rsp)\n	mov %rax, 48(%rsp)\n	mov %rbp, 56(%rsp)\n"
        ".irp n,0,1,2,3,4,5,6,7\n	movups %xmm\\n, 64+16*\\n(%rsp)\n.endr\n"
        "	mov %rsp, %rdi\n	call flawgraft_entered\n"
        "2:	mov (%rsp), %rdi\n	mov 8(%rsp), %rsi\n	mov 16(%rsp), %rdx\n	mov 24(%rsp), %rcx\n"
        "	mov 32(%rsp), %r8\n	mov 40(%rsp), %r9\n	mov 48(%rsp), %rax\n"
        ".irp n,0,1,2,3,4,5,6,7\n	movups 64+16*\\n(%rsp), %xmm\\n\n.endr\n"
        "	add $192, %rsp\n	ret\n"
        ".size __fentry__, .-__fentry__\n"
        /* The driven call returns here. The entry is laid where it was, so that the call can be made again. */
        ".type flawgraft_driver, @function\nflawgraft_driver:\n"
        "	.cfi_startproc\n	.cfi_undefined rip\n	nop\n"
        "flawgraft_driver_return:\n"
        "	sub $208, %rsp\n	mov %rsp, %rdi\n	call flawgraft_returned\n	jmp 2b\n"
        "	.cfi_endproc\n.size flawgraft_driver, .-flawgraft_driver\n");

__attribute__((weak)) void *__asan_region_is_poisoned(void *, size_t);

/* The call to drive, if any. callers is how many of the test's functions run to their end after it. */
static long driven_nth;
static int callers;
static char input_path[PATH_MAX];
static struct entry driven;
static pid_t process;

static size_t read_file(const char *path, void *into, size_t most)
{
	int fd = open(path, O_RDONLY);
	ssize_t size = read(fd, into, most);
	if (size < 0)
		_exit(127);
	close(fd);
	return size;
}

/* A stream is never closed, as the library may have done so. Its descriptor is used again. */
static void replace_file(struct entry *e)
{
	static int descriptor = -1;
	if (is_fuzzing)
		write_next_input(input_path);
	e->arguments[hooks->data] = (uintptr_t)input_path;
	if (hooks->shape == 'f') {
		close(descriptor);
		FILE *stream = fopen(input_path, "rb");
		if (!stream)
			_exit(127);
		e->arguments[hooks->data] = (uintptr_t)stream, descriptor = fileno(stream);
	}
}

static void replace_bytes(struct entry *e)
{
	static uint8_t stored[LARGEST_INPUT];
	size_t size;
	if (hooks->shape == 'p' || hooks->shape == 'f')
		return replace_file(e);
	const uint8_t *data = flawgraft_next_input(&size);
	if (!data)
		data = stored, size = read_file(input_path, stored, sizeof stored);
	if (hooks->shape == 's')
		size = strnlen((const char *)data, size);
	/* It is never freed, as the library may have taken it over. AddressSanitizer would round 0 bytes up to 1. */
	int is_empty = size == 0 && hooks->shape != 's';
	uint8_t *block = (uint8_t *)calloc(size + (hooks->shape == 's') + is_empty, 1) + is_empty;
	e->arguments[hooks->data] = (uintptr_t)memcpy(block, data, size);
	if (hooks->shape != 's')
		e->arguments[hooks->extent] = size + (hooks->shape == 'r' ? (uintptr_t)block : 0);
}

INTERNAL void flawgraft_returned(struct entry *e)
{
	if (!is_fuzzing || callers > 0)
		_exit(0);
	*e = driven;
	e->return_address = flawgraft_driver_return;
	replace_bytes(e);
}

static int spell_call(char *text, const struct hook *h, char shape, struct entry *e)
{
	enum { FRAMES = 4 };
	void *frame[2] = {e->frame, e->return_address};
	int length = sprintf(text, "%s %ld %c%d", h->name, h->calls, shape, h->data);
	return length + spell_stack(text + length, frame, FRAMES);
}

static void drive(struct entry *e)
{
	char text[256];
	spell_call(text, hooks, hooks->shape, e);
	note('G', text);
	driven = *e;
	void **frame = e->frame, **slot = &e->return_address;
	for (int i = 0; i < callers && frame > slot && (char *)(frame + 2) < main_stack_top; i++)
		slot = frame + 1, frame = frame[0];
	*slot = flawgraft_driver_return;
	replace_bytes(e);
}

static int is_readable(const uint8_t *data, size_t size)
{
	return (uintptr_t)data > 4096 && __asan_region_is_poisoned && !__asan_region_is_poisoned((void *)data, size);
}

/* Returns a string's length, or -1 if it is none, or if another argument seems to be its length or to point into it. */
static long string_length(const struct hook *h, const struct entry *e)
{
	const uint8_t *data = (const uint8_t *)e->arguments[h->data];
	long length = 0;
	for (; length <= LARGEST_INPUT && is_readable(data + length, 1) && data[length]; length++)
		;
	for (int i = 0; i < h->parameters; i++)
		if (i != h->data && (e->arguments[i] - (uintptr_t)data <= (size_t)length ||
		                     (length > 1 && (uint32_t)e->arguments[i] - (uint32_t)length <= 1)))
			return -1;
	return length <= LARGEST_INPUT && is_readable(data + length, 1) ? length : -1;
}

/* Returns the size of a plain file that a call is to read from its start, and its first bytes. */
static long read_passed_file(const struct hook *h, const struct entry *e, uint8_t *into)
{
	void *argument = (void *)e->arguments[h->data];
	struct stat status;
	int error = errno, fd = -1;
	if (h->shape == 'p' && string_length(h, e) > 0)
		fd = open(argument, O_RDONLY | O_NONBLOCK);
	else if (h->shape == 'f' && argument && !__fwriting(argument) && ftell(argument) == 0)
		fd = dup(fileno(argument));
	long size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? pread(fd, into, LARGEST_INPUT, 0) : -1;
	close(fd);
	return errno = error, size;
}

/* Notes the first few calls from each place, with their bytes. */
static void note_seed(const struct hook *h, struct entry *e)
{
	enum { PLACES = 1 << 12, MOST_LOOKS = 200, MOST_SEEDS = 32 };
	static struct {
		uint8_t looks, seeds;
		uint64_t last;
	} places[PLACES];
	__auto_type place = &places[((uintptr_t)e->return_address + h->data) % PLACES];
	if (place->looks == MOST_LOOKS || place->seeds == MOST_SEEDS)
		return;
	place->looks++;
	const uint8_t *data = (const uint8_t *)e->arguments[h->data];
	char shape = h->shape, text[256];
	long size = e->arguments[h->extent];
	static uint8_t content[LARGEST_INPUT];
	int is_file = shape == 'p' || shape == 'f';
	if (is_file)
		data = content, size = read_passed_file(h, e, content);
	else if (shape == 'i')
		size = (int)size;
	else if (shape == 'r')
		size -= (uintptr_t)data;
	if (shape == 's' || (size == -1 && shape != 'r' && !is_file)) /* which by custom stands for a string's own length */
		shape = 's', size = string_length(h, e);
	if (size <= 0 || size > INT_MAX || !is_readable(data, size < LARGEST_INPUT ? size : LARGEST_INPUT))
		return;
	uint64_t hash = size = size < LARGEST_SEED || is_file ? size : LARGEST_SEED;
	for (long i = 0; i < size; i++)
		hash = (hash ^ data[i]) * 0x100000001b3; /* FNV's prime */
	if (hash == place->last)
		return;
	place->last = hash, place->seeds++;
	spell_call(text, h, shape, e);
	note_bytes('C', text, data, size);
}

INTERNAL void flawgraft_entered(struct entry *e)
{
	size_t low = 0;
	for (size_t high = hook_count; low < high;) {
		size_t middle = (low + high) / 2;
		if (hooks[middle].address + ENTRY_SIZE <= e->resume)
			low = middle + 1;
		else
			high = middle;
	}
	/* Only the main thread's calls are counted, as only their order repeats. */
	const size_t main_stack_size = 8 << 20;
	if (low == hook_count || hooks[low].address > e->resume || (size_t)(main_stack_top - (char *)e) > main_stack_size)
		return;
	if (driven.resume) {
		if (e->return_address == driven.return_address && callers > 0) /* the test has gone on to its next case */
			_exit(0);
		return;
	}
	for (struct hook *h = hooks + low; h < hooks + hook_count && h->address <= e->resume; h++)
		if (h->calls++, !driven_nth && getpid() == process)
			note_seed(h, e);
		else if (h->calls == driven_nth && getpid() == process)
			drive(e);
}

static int by_name(const void *a, const void *b) { return strcmp(a, b); }

static int by_address(const void *a, const void *b)
{
	uintptr_t x = ((const struct hook *)a)->address, y = ((const struct hook *)b)->address;
	return (x > y) - (x < y);
}

static void locate_in_table(const char *file, const Elf64_Shdr *table, const char *names, uintptr_t base)
{
	const Elf64_Sym *symbol = (const void *)(file + table->sh_offset), *end = symbol + table->sh_size / sizeof *symbol;
	for (; symbol < end; symbol++) {
		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
			continue;
		const char *name = names + symbol->st_name;
		struct hook *h = bsearch(name, hooks, hook_count, sizeof *hooks, by_name);
		while (h && h > hooks && strcmp(h[-1].name, name) == 0)
			h--;
		for (; h && h < hooks + hook_count && strcmp(h->name, name) == 0; h++)
			if (!h->address)
				h->address = base + symbol->st_value;
	}
}

/* Reads the module's file, since a program's own functions are not among its dynamic symbols. */
static int locate_hooks(struct dl_phdr_info *module, size_t size, void *unused)
{
	struct stat status;
	const char *path = *module->dlpi_name ? module->dlpi_name : "/proc/self/exe";
	int fd = is_of_system(path) ? -1 : open(path, O_RDONLY);
	char *file = fstat(fd, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (file == MAP_FAILED)
		return 0;
	const Elf64_Ehdr *head = (const void *)file;
	const Elf64_Shdr *sections = (const void *)(file + head->e_shoff);
	for (int i = 0; i < head->e_shnum; i++)
		if (sections[i].sh_type == SHT_SYMTAB)
			locate_in_table(file, &sections[i], file + sections[sections[i].sh_link].sh_offset, module->dlpi_addr);
	munmap(file, status.st_size);
	return 0;
}

/* Reads a hook from the start of a text, and returns its length there or 0. */
static int read_hook(const char *text)
{
	struct hook *h = &hooks[hook_count];
	int length = 0;
	sscanf(text, "%95s %c %d %d %d%n", h->name, &h->shape, &h->data, &h->extent, &h->parameters, &length);
	if (length == 0 || (unsigned)h->data >= REGISTERS || (unsigned)h->extent >= REGISTERS ||
	    (unsigned)h->parameters > REGISTERS)
		return 0;
	hook_count++;
	return length;
}

void start_drivers(void)
{
	static struct hook all[MOST_HOOKS];
	static char list[MOST_HOOKS * 64];
	const char *call = setting("FLAWGRAFT_DRIVE"), *listed = setting("FLAWGRAFT_HOOKS");
	int length;
	hooks = all, process = getpid();
	if (call && (length = read_hook(call))) {
		sscanf(call + length, "%ld %d %4095[^\n]", &driven_nth, &callers, input_path);
		unsetenv("FLAWGRAFT_DRIVE"); /* the programs that this one starts are left alone */
	} else if (listed) {
		read_file(listed, list, sizeof list - 1);
		for (char *rest, *line = strtok_r(list, "\n", &rest); line && hook_count < MOST_HOOKS;
		     line = strtok_r(NULL, "\n", &rest))
			read_hook(line);
	}
	if (hook_count == 0)
		return;
	qsort(hooks, hook_count, sizeof *hooks, by_name);
	dl_iterate_phdr(locate_hooks, NULL);
	qsort(hooks, hook_count, sizeof *hooks, by_address);
	flawgraft_is_hooked = 1;
}
#endif
