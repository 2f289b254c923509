/* These hold where a project does not define them. */
typedef unsigned char u_char, uchar, guchar, guint8, BYTE;
typedef unsigned short u_short, ushort, guint16, WORD;
typedef unsigned u_int, uint, guint, guint32, DWORD, UINT;
typedef unsigned long u_long, ulong, gulong, gsize, guint64;
typedef char gchar;
typedef int gint, gint32, gboolean, BOOL;
typedef long glong, gssize, gint64, Py_ssize_t;
typedef void *gpointer;
typedef unsigned char xmlChar, Bytef;
typedef unsigned short in_port_t, sa_family_t;
typedef unsigned in_addr_t;

#define TRUE 1
#define alignof(x) _Alignof(x)
#define FALSE 0
#define EOF (-1)
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define BUFSIZ 8192
#define PATH_MAX 4096
#define MAXPATHLEN 4096
#define NAME_MAX 255
#define IFNAMSIZ 16
#define PAGE_SIZE 4096UL
#define MAP_FAILED ((void *)-1)
#define PRId8 "hhd"
#define PRIu8 "hhu"
#define PRIx8 "hhx"
#define PRIX8 "hhX"
#define PRId16 "hd"
#define PRIu16 "hu"
#define PRIx16 "hx"
#define PRIX16 "hX"
#define PRId32 "d"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRIX32 "X"
#define PRId64 "ld"
#define PRIu64 "lu"
#define PRIx64 "lx"
#define PRIX64 "lX"
#define PRIdMAX "ld"
#define PRIuMAX "lu"
#define PRIxMAX "lx"
#define PRIXMAX "lX"
#define INT32_C(n) (n)
#define UINT32_C(n) ((unsigned)(n))
#define INT64_C(n) ((long)(n))
#define UINT64_C(n) ((unsigned long)(n))
#define SCNd64 PRId64
#define SCNu64 PRIu64
#define MIN(a, b) min(a, b)
#define MAX(a, b) max(a, b)
#define FFMIN(a, b) min(a, b)
#define FFMAX(a, b) max(a, b)
#define DIV_ROUND_UP(n, d) (((n) + (d) - 1) / (d))
#define BIT_ULL(n) (1ULL << (n))
#define GENMASK(high, low) (~0UL >> (63 - (high)) & ~0UL << (low))
#define GENMASK_ULL(high, low) GENMASK(high, low)
#define rb_entry(p, t, m) container_of(p, t, m)
#define thrd_success 0
#define CLAMP(v, lo, hi) clamp(v, lo, hi)
#define av_clip(v, lo, hi) clamp(v, lo, hi)
#define ETH_ALEN 6
#define ETH_HLEN 14
#define INET_ADDRSTRLEN 16
#define INET6_ADDRSTRLEN 46
#define howmany(n, d) DIV_ROUND_UP(n, d)
#define nitems(a) ARRAY_SIZE(a)
#define WEXITSTATUS(s) ((s) >> 8 & 0xff)
#define WTERMSIG(s) ((s) & 0x7f)
#define AVERROR(e) (-(e))
#define TAILQ_FOREACH(p, head, m) for ((p) = (head)->tqh_first; (p); (p) = (p)->m.tqe_next)
#define LIST_FOREACH(p, head, m) for ((p) = (head)->lh_first; (p); (p) = (p)->m.le_next)
#define SLIST_FOREACH(p, head, m) for ((p) = (head)->slh_first; (p); (p) = (p)->m.sle_next)
#define STAILQ_FOREACH(p, head, m) for ((p) = (head)->stqh_first; (p); (p) = (p)->m.stqe_next)
