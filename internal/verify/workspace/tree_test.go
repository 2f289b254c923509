package workspace

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
)

// The linker deletes its 3 MB of output, which makes room again.
func TestALinkerThatFailsOnANearlyFullDiskGivesNoVerdict(t *testing.T) {
	const free, words = 3 << 20, "clang: error: linker command failed with exit code 1"
	if leastRoom(false, words, sandbox.Limits{}) <= free || leastRoom(true, "", sandbox.Limits{}) > free {
		t.Error("so little room must count against a failure, and only against a failure")
	}
}
