/* Calls the C library, and prints what each call gave and wrote. libc_test.go supplies the calls. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

enum { UNTOUCHED = 0xaa, ROOM = 8192, SOURCES = 4 };

static long space[ROOM / sizeof(long)], slot, count, page;
static void *const buffer = space;
static char *pages;
static int fd, ends[2];
static FILE *stream, *sink;
static struct tm moment;
static struct stat record;
static pthread_mutex_t lock;

/* Makes letters that end where a page that cannot be read begins. */
static void *characters(long n, int unit, int is_terminated)
{
	static int next;
	char *end = pages + (next++ % SOURCES * 2 + 1) * page, *start = end - (n + is_terminated) * unit;

	memset(start, 0, end - start);
	for (long i = 0; i < n; i++)
		start[i * unit] = "abc1"[random() % 4];
	return start;
}

static void *text(long n) { return characters(n, 1, 1); }

static void *started(long n, int unit) { return memcpy(buffer, characters(n, unit, 1), (n + 1) * unit); }

static int datagram(void)
{
	write(ends[0], text(12), 12);
	return ends[1];
}

static void begin(const char *call, long elements)
{
	memset(buffer, UNTOUCHED, ROOM);
	count = elements, slot = 0;
	printf("%s", call);
	fflush(stdout);
}

static void end(long result, int unit, int is_block)
{
	unsigned char *seen = is_block ? (void *)result : buffer;
	long room = is_block ? malloc_usable_size(seen) : 0, size = is_block ? room : ROOM, written = size, length = 0;

	while (written > 0 && seen[written - 1] == (is_block ? 0 : UNTOUCHED))
		written--;
	while (length + unit <= size && memcmp(seen + length, "\0\0\0", unit))
		length += unit;
	printf(" -> %ld %d %ld %ld %ld\n", result, result == (long)buffer, written, length, room);
}

int main(void)
{
#ifdef M_PERTURB
	mallopt(M_PERTURB, 1); /* so that a new block has zeros only by design */
#endif
	page = sysconf(_SC_PAGESIZE);
	pages = mmap(NULL, 2 * SOURCES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < SOURCES; i++)
		mprotect(pages + (2 * i + 1) * page, page, PROT_NONE);
	fd = open("main.c", O_RDONLY), stream = fopen("main.c", "r"), sink = fopen("sink", "w");
	socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
	STATEMENTS
	return 0;
}
