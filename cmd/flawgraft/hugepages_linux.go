package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// useHugePages asks for huge pages behind the heap, on a system that gives them only on request. A large project's
// index and facts are read at random, and with small pages most such reads miss the TLB too.
func useHugePages() {
	policy, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	if !strings.Contains(string(policy), "[madvise]") {
		return
	}
	mappings, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mappings)) {
		const leastBytes = 32 << 20 // more than a thread's stack has
		var start, end uintptr
		_, err := fmt.Sscanf(line, "%x-%x rw-p 00000000 00:00 0", &start, &end)
		if err != nil || end-start < leastBytes {
			continue
		}
		// The first is for the pages to come, and the second for those in use. A refusal only leaves them small.
		for _, advice := range [...]uintptr{unix.MADV_HUGEPAGE, unix.MADV_COLLAPSE} {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, advice)
		}
	}
}
