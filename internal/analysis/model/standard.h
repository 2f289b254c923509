/* These mean the same in every project. __assume(c) says that c holds from here on. */
#define NULL ((void *)0)
#define nullptr ((void *)0)
#define true 1
#define false 0
#define errno (*__errno_location())
#define __func__ __SOME_TEXT ""
#define __FUNCTION__ __func__
#define __PRETTY_FUNCTION__ __func__
#define __FILE__ __func__
#define __LINE__ 1

typedef unsigned long size_t, uintptr_t, uintmax_t, uint64_t, u_int64_t, u64, __u64, __le64, __be64;
typedef long ssize_t, ptrdiff_t, intptr_t, intmax_t, int64_t, s64, __s64, off_t, loff_t, time_t;
typedef unsigned uint32_t, u_int32_t, u32, __u32, __le32, __be32, socklen_t, mode_t, uid_t, gid_t, gfp_t;
typedef int int32_t, s32, __s32, pid_t, wchar_t;
typedef unsigned short uint16_t, u_int16_t, u16, __u16, __le16, __be16;
typedef short int16_t, s16, __s16;
typedef unsigned char uint8_t, u_int8_t, u8, __u8;
typedef signed char int8_t, s8, __s8;
typedef _Bool bool;

#define CHAR_BIT 8
#define SCHAR_MAX 127
#define CHAR_MAX 127
#define INT8_MAX 127
#define UCHAR_MAX 255
#define UINT8_MAX 255
#define U8_MAX 255
#define SHRT_MAX 32767
#define INT16_MAX 32767
#define SHRT_MIN (-32768)
#define INT16_MIN (-32768)
#define USHRT_MAX 65535
#define UINT16_MAX 65535
#define U16_MAX 65535
#define INT_MAX 2147483647
#define INT32_MAX 2147483647
#define S32_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define INT32_MIN (-2147483647 - 1)
#define UINT_MAX 4294967295U
#define UINT32_MAX 4294967295U
#define U32_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LLONG_MAX LONG_MAX
#define INT64_MAX LONG_MAX
#define SSIZE_MAX LONG_MAX
#define PTRDIFF_MAX LONG_MAX
#define LONG_MIN (-LONG_MAX - 1)
#define LLONG_MIN LONG_MIN
#define INT64_MIN LONG_MIN
#define ULONG_MAX 18446744073709551615UL
#define ULLONG_MAX ULONG_MAX
#define UINT64_MAX ULONG_MAX
#define U64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX

#define assert(c) __assume(c)
#define g_assert(c) __assume(c)
#define BUG_ON(c) __assume(!(c))
#define WARN_ON(c) __warns(c)
#define WARN_ON_ONCE(c) __warns(c)
#define WARN(c, ...) __warns(c)
#define WARN_ONCE(c, ...) __warns(c)
#define g_return_if_fail(c) do { if (__warns(!(c))) return; } while (0)
#define g_return_val_if_fail(c, v) do { if (__warns(!(c))) return (v); } while (0)
#define g_return_if_reached() return
#define g_return_val_if_reached(v) return (v)
#define Py_RETURN_NONE return Py_None
#define Py_RETURN_TRUE return Py_True
#define Py_RETURN_FALSE return Py_False
#define Py_RETURN_NOTIMPLEMENTED return Py_NotImplemented
#define Py_CLEAR(p) (Py_XDECREF(p), (p) = NULL)
#define g_new(t, n) ((t *)g_malloc_n(n, sizeof(t)))
#define g_new0(t, n) ((t *)g_malloc0_n(n, sizeof(t)))
#define g_renew(t, p, n) ((t *)g_realloc_n(p, n, sizeof(t)))
#define g_try_new(t, n) ((t *)g_try_malloc_n(n, sizeof(t)))
#define g_try_new0(t, n) ((t *)g_try_malloc0_n(n, sizeof(t)))
#define g_slice_new(t) ((t *)g_slice_alloc(sizeof(t)))
#define g_slice_new0(t) ((t *)g_slice_alloc0(sizeof(t)))
#define g_slice_free(t, p) g_slice_free1(sizeof(t), p)
#define g_clear_object(p) (*(p) ? g_object_unref(*(p)) : 0, *(p) = NULL)
#define g_clear_pointer(p, destroy) (*(p) ? destroy(*(p)) : 0, *(p) = NULL)
#define strsep(p, delimiters) __next_token(*(p), delimiters, p)
#define av_freep(p) (av_free(*(p)), *(p) = NULL)
#define _(s) s
#define N_(s) s

#define likely(c) (c)
#define unlikely(c) (c)
#define G_LIKELY(c) (c)
#define G_UNLIKELY(c) (c)
#define __builtin_expect(c, v) (c)
#define READ_ONCE(x) (x)
#define WRITE_ONCE(x, v) ((x) = (v))
#define rcu_dereference(p) (p)
#define rcu_dereference_protected(p, c) (p)
#define rcu_access_pointer(p) (p)
#define rtnl_dereference(p) (p)
#define rcu_assign_pointer(p, v) ((p) = (v))
#define RCU_INIT_POINTER(p, v) ((p) = (v))
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define G_N_ELEMENTS(a) (sizeof(a) / sizeof((a)[0]))
#define offsetof(t, m) __builtin_offsetof(t, m)
#define container_of(p, t, m) ((t *)__container(p))
#define list_entry(p, t, m) ((t *)__container(p))
#define list_first_entry(p, t, m) ((t *)__container((p)->next))
#define list_last_entry(p, t, m) ((t *)__container((p)->prev))
#define list_first_entry_or_null(p, t, m) (list_empty(p) ? (t *)NULL : list_first_entry(p, t, m))
#define flex_array_size(p, m, n) size_mul(n, sizeof((p)->m[0]))
#define struct_size(p, m, n) size_add(sizeof(*(p)), flex_array_size(p, m, n))
#define struct_size_t(t, m, n) struct_size((t *)NULL, m, n)
#define array3_size(a, b, c) size_mul(size_mul(a, b), c)
#define __builtin_add_overflow(a, b, to) __overflows(*(to) = __sum(a, b))
#define __builtin_mul_overflow(a, b, to) __overflows(*(to) = __product(a, b))
#define check_add_overflow(a, b, to) __builtin_add_overflow(a, b, to)
#define check_mul_overflow(a, b, to) __builtin_mul_overflow(a, b, to)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define min3(a, b, c) min(min(a, b), c)
#define max3(a, b, c) max(max(a, b), c)
#define min_t(t, a, b) min((t)(a), (t)(b))
#define max_t(t, a, b) max((t)(a), (t)(b))
#define clamp(v, lo, hi) ((v) < (lo) ? (lo) : (v) > (hi) ? (hi) : (v))
#define clamp_val(v, lo, hi) clamp(v, lo, hi)
#define clamp_t(t, v, lo, hi) clamp((t)(v), (t)(lo), (t)(hi))
#define array_index_nospec(i, n) ((size_t)(i) < (size_t)(n) ? (i) : 0)
#define BIT(n) (1UL << (n))
#define DIV_ROUND_CLOSEST(n, d) (((n) + (d) / 2) / (d))
#define do_div(n, d) ({ u32 __rest = (n) % (d); (n) /= (d); __rest; })
#define get_user(x, p) ((x) = __input(), __status())
#define __get_user(x, p) get_user(x, p)
#define put_user(x, p) ((x), __status())
#define __put_user(x, p) put_user(x, p)
#define IS_ERR(p) ((long)(p) < 0)
#define IS_ERR_OR_NULL(p) ((long)(p) <= 0)
#define PTR_ERR(p) ((long)(p))
#define PTR_ERR_OR_ZERO(p) (IS_ERR(p) ? PTR_ERR(p) : 0)
#define ERR_PTR(e) ((void *)(long)(e))
#define ERR_CAST(p) ((void *)(p))
#define dev_err_probe(d, e, ...) (e)
#define __GFP_ZERO 0x100
#define __GFP_NOFAIL 0x8000
#define GFP_KERNEL 0xcc0
#define GFP_NOFS 0xc40
#define GFP_NOIO 0xc00
#define GFP_ATOMIC 0xa20
#define MSG_TRUNC 0x20

/* The plain loop reads its entry once more to find the next. */
#define list_for_each_entry_safe(p, n, head, m) for ((p) = __entry(); __more(); (p) = __entry())
#define list_for_each_entry(p, head, m) for ((p) = __entry(); __more(); *(char *)(p), (p) = __entry())
#define list_for_each_entry_reverse(p, head, m) list_for_each_entry(p, head, m)
#define list_for_each_entry_rcu(p, head, ...) list_for_each_entry_safe(p, n, head, m)
#define hlist_for_each_entry(p, head, m) while (((p) = __more()))
#define hlist_for_each_entry_rcu(p, head, ...) while (((p) = __more()))
#define hlist_for_each_entry_safe(p, n, head, m) while (((p) = __more()))
