package verify

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestNothingOutlivesARun(t *testing.T) {
	for script, exceeded := range map[string]error{
		"sleep 3600 & timeout 3600 sleep 3600 & exit 0": nil,
		"sleep 3600 & while :; do :; done":              errTime,
	} {
		folder := t.TempDir()
		if err := syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o600); err != nil {
			t.Fatal(err)
		}
		// Every process inherits the pipe, so it closes only when the last has gone.
		closed := make(chan error)
		go func() {
			pipe, err := os.Open(filepath.Join(folder, "pipe"))
			if err == nil {
				_, err = io.Copy(io.Discard, pipe)
				pipe.Close()
			}
			closed <- err
		}()
		l := limits{wall: time.Hour, cpu: 200 * time.Millisecond, memory: 1 << 30, fileSize: 1 << 20}
		e, err := execute(t.Context(), command{
			dir: folder, args: []string{"sh", "-c", "exec 9>pipe; " + script},
		}, l, folder)
		if err := errors.Join(err, <-closed); err != nil || !errors.Is(e.exceeded, exceeded) {
			t.Errorf("%s: %v, %v", script, e.exceeded, err)
		}
	}
}

func TestQuotedWordsStayText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a/'\"$`\\ \n*;(é~#"))), 1, 4).Draw(t, "words")
		out, err := exec.Command("sh", "-c", `printf '%s\0' `+quote(words...)).Output()
		if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
			t.Fatalf("got %q, %v", out, err)
		}
	})
}

// The linker deletes its 3 MB of output, which makes room again.
func TestALinkerThatFailsOnANearlyFullDiskGivesNoVerdict(t *testing.T) {
	const free, words = 3 << 20, "clang: error: linker command failed with exit code 1"
	if leastRoom(false, words, limits{}) <= free || leastRoom(true, "", limits{}) > free {
		t.Error("so little room must count against a failure, and only against a failure")
	}
}
