package sanitizer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func TestReportsGiveWeaknesses(t *testing.T) {
	const (
		asan  = "==7==ERROR: AddressSanitizer: "
		stack = "\n    #0 0x55 in f /a b/x.c:3:5\n    #1 0x56  (/lib/libc.so.6+0x27249)\n\n"
		ubsan = "x.c:3:5: runtime error: "
		leak  = "==7==ERROR: LeakSanitizer: detected memory leaks\n\nDirect leak of 8 byte(s) in 1 object(s) " +
			"allocated from:" + stack
	)
	for _, c := range []struct{ log, predicted, want string }{
		{
			asan + "heap-buffer-overflow on address 0x6\nWRITE of size 1 at 0x6" + stack, "CWE-125",
			"heap-buffer-overflow 787 []",
		},
		{
			asan + "stack-buffer-overflow on address 0x6\nREAD of size 1 at 0x6" + stack, "CWE-193 CWE-787",
			"stack-buffer-overflow 125 [193]",
		},
		{asan + "attempting double-free on 0x6 in thread T0:" + stack, "CWE-416", "double-free 415 [416]"},
		{asan + "attempting free on address which was not malloc()-ed: 0x6" + stack, "", "bad-free 763 []"},
		{
			asan + "SEGV on unknown address 0x08\n==7==Hint: address points to the zero page." + stack, "CWE-252",
			"null-dereference 476 [252]",
		},
		{
			asan + "SEGV on unknown address (pc 0x5)\n==7==The signal is caused by a READ memory access." + stack,
			"CWE-908", "wild-access 119 [908]",
		},
		{asan + "SEGV on unknown address (pc 0x5)" + stack, "", "wild-access 119 []"},
		{
			ubsan + "load of misaligned address 0xaaaaaaaaaaaaaaaa" + stack + asan + "SEGV on unknown address" + stack,
			"", "uninitialised-pointer 457 []",
		},
		{ubsan + "index 4 out of bounds for type 'int[4]'" + stack, "CWE-787", "index-out-of-bounds 787 [787]"},
		{
			ubsan + "signed integer overflow: 1 + 2147483647" + stack + leak, "CWE-401",
			"signed-integer-overflow 190 []",
		},
		{ubsan + "applying zero offset to null pointer" + stack, "CWE-476", "null-pointer-arithmetic 758 []"},
		{leak, "CWE-772", "memory-leak 401 [772]"},
		{
			"==7==WARNING: MemorySanitizer: use-of-uninitialized-value" + stack, "CWE-908",
			"uninitialised-value 457 [908]",
		},
		{"WARNING: ThreadSanitizer: data race (pid=7)\n  Write of size 4" + stack, "CWE-667", "data-race 362 [667]"},
		{
			asan + "heap-buffer-overflow on 0x6\nWRITE of size 1" + stack, "CWE-787 CWE-131",
			"heap-buffer-overflow 787 [787 131]",
		},
		// These show no flaw.
		{asan + "ABRT on unknown address 0x3" + stack, "", ""},
		{asan + "out-of-memory (malloc(99))" + stack, "", ""},
		{"==7==WARNING: AddressSanitizer failed to allocate 0xfff bytes\n", "", ""},
		{"==7==LeakSanitizer has encountered a fatal error.\n", "", ""},
		{"expected: runtime error: none\n", "", ""},
	} {
		got := ""
		if r, ok := Principal(Parse(c.log), "f"); ok {
			shown, borneOut := cwe.Reconcile(r.Kind, r.Access, cwe.Numbers(strings.Fields(c.predicted)))
			got = fmt.Sprint(r.Kind, " ", shown, " ", borneOut)
			if len(r.Frames) != 2 || r.Frames[0] != (schema.Frame{Function: "f", File: "/a b/x.c", Line: 3}) {
				t.Errorf("%q has the frames %v", c.log, r.Frames)
			}
		}
		if got != c.want {
			t.Errorf("%q gives %q, not %q", c.log, got, c.want)
		}
	}
}

func TestAReportReadsTheSameOnEveryRun(t *testing.T) {
	const log = "==%d==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008 (pc %#x T0)\n" +
		"    #0 %#[2]x in f x.c:3\nShadow bytes around the buggy address:\n  %#[2]x: fa\n"
	const want = "ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008 (pc ADDRESS T0)\n    #0 in f x.c:3"
	if got := Parse(fmt.Sprintf(log, 41, 0x5555556a12f0))[0].Reproducible(); got != want {
		t.Errorf("got %q", got)
	}
}
