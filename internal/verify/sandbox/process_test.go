package sandbox

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var testLimits = Limits{Wall: time.Hour, CPU: 200 * time.Millisecond, Memory: 1 << 30, FileSize: 1 << 20}

// newBox may write to the folder that it returns.
func newBox(t *testing.T, confined bool, allowed ...string) (*Box, string) {
	t.Helper()
	var policy *Policy
	var err error
	if confined {
		if policy, err = New(t.Context(), Access{Work: t.TempDir(), Allowed: allowed}); err != nil {
			t.Fatal(err)
		}
	}
	folder := t.TempDir()
	b, err := NewBox(policy, t.TempDir(), folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b, folder
}

func TestNothingOutlivesARun(t *testing.T) {
	for _, c := range []struct {
		script   string
		confined bool
		exceeded error
	}{
		{"sleep 3600 & timeout 3600 sleep 3600 & exit 0", false, nil},
		{"sleep 3600 & while :; do :; done", false, ErrTime},
		{"setsid -f sleep 3600; exit 0", true, nil},
		{"setsid -f sleep 3600; while :; do :; done", true, ErrTime},
	} {
		b, folder := newBox(t, c.confined)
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
		e, err := b.Run(t.Context(), Command{
			Dir: folder, Args: []string{"sh", "-c", "exec 9>pipe; " + c.script},
		}, testLimits)
		if err := errors.Join(err, <-closed); err != nil || !errors.Is(e.Exceeded, c.exceeded) {
			t.Errorf("%s: %v, %v", c.script, e.Exceeded, err)
		}
	}
}

func TestWritesStayInside(t *testing.T) {
	outside := t.TempDir()
	notes := filepath.Join(outside, "notes")
	if err := os.WriteFile(notes, []byte("kept\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	b, folder := newBox(t, true, outside)
	script := `ln -s "$0" link; exec 2>/dev/null; rm "$0"; chmod 0 "$0"; (echo lost >link)
		cat link >/tmp/own; cat /tmp/own`
	e, err := b.Run(t.Context(), Command{Dir: folder, Args: []string{"sh", "-c", script, notes}}, testLimits)
	if err != nil || e.Stdout != "kept\n" {
		t.Errorf("it printed %q, %v", e.Stdout, err)
	}
	if _, err := os.Stat(filepath.Join(b.temporary, "own")); err != nil {
		t.Errorf("its /tmp is not its own: %v", err)
	}
}

func TestOnlyLoopbackIsThere(t *testing.T) {
	b, folder := newBox(t, true)
	if !b.policy.hasNetwork {
		t.Skip("this kernel gives a sandbox no network of its own")
	}
	e, err := b.Run(t.Context(), Command{Dir: folder, Args: []string{"cat", "/proc/net/route"}}, testLimits)
	if routes := strings.Count(e.Stdout, "\n") - 1; err != nil || routes != 0 {
		t.Errorf("it has the routes %q, %v", e.Stdout, err)
	}
}
