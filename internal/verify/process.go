package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// command is a program to run.
type command struct {
	dir  string
	args []string
	env  []string
	// stdin is the path of its input, or empty for none.
	stdin string
}

// limits bound one run, with all the processes that it starts.
type limits struct {
	// cpu is 0 for no limit. It ends an endless loop early, however busy the machine is.
	wall, cpu        time.Duration
	memory, fileSize int64
}

// The limits that a run can exceed.
var (
	errTime     = errors.New("exceeded the time limit")
	errMemory   = errors.New("exceeded the memory limit")
	errFileSize = errors.New("exceeded the file size limit")
)

// ending is how a run went.
type ending struct {
	// status is as a shell gives it: above 128 for a signal.
	status         int
	exceeded       error
	stdout, stderr string
	wall, cpu      time.Duration
}

func (e *ending) succeeded() bool { return e.status == 0 && e.exceeded == nil }

func (e *ending) String() string {
	if e.exceeded != nil {
		return e.exceeded.Error()
	}
	return fmt.Sprintf("ended with status %d", e.status)
}

// words returns the last of what the run printed.
func (e *ending) words() string {
	const keptLines, keptBytes = 25, 4000
	var parts []string
	for _, text := range []string{e.stdout, e.stderr} {
		lines := strings.Split(strings.TrimSpace(text[max(0, len(text)-keptBytes):]), "\n")
		parts = append(parts, lines[max(0, len(lines)-keptLines):]...)
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// launcher sets the limits that a shell can, and leaves behind a watcher that ends the process group when
// descriptor 3 closes. So nothing lives on even if flawgraft is killed.
const launcher = `ulimit -c 0; ulimit -f "$1"; shift; ( (read -r _ <&3; kill -9 0) & ); exec "$@" 3<&-`

const watchEvery = 200 * time.Millisecond

// execute runs a command in a session of its own, and ends that session. Its output passes through files in scratch.
// The error is for a run that could not be made or was interrupted, never for one that failed.
func execute(ctx context.Context, c command, l limits, scratch string) (ending, error) {
	const blockSize = 512
	cmd := exec.Command("/bin/sh", append([]string{
		"-c", launcher, "sh", strconv.FormatInt(l.fileSize/blockSize, 10),
	}, c.args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = c.dir, c.env, &syscall.SysProcAttr{Setsid: true}
	if err := ctx.Err(); err != nil {
		return ending{}, err
	}
	stdout, err := os.Create(filepath.Join(scratch, "stdout"))
	if err != nil {
		return ending{}, err
	}
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(scratch, "stderr"))
	if err != nil {
		return ending{}, err
	}
	defer stderr.Close()
	watched, alive, err := os.Pipe()
	if err != nil {
		return ending{}, err
	}
	defer watched.Close()
	defer alive.Close()
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdout, stderr, []*os.File{watched}
	// An input that an earlier run has deleted is the test's failure, not ours.
	if stdin, err := os.Open(c.stdin); err == nil {
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	began := time.Now()
	if err := startAtFixedAddresses(cmd); err != nil {
		return ending{}, err
	}
	e := supervise(ctx, cmd, l)
	e.wall, e.stdout, e.stderr = time.Since(began), readEnds(stdout), readEnds(stderr)
	return e, ctx.Err()
}

func supervise(ctx context.Context, cmd *exec.Cmd, l limits) (e ending) {
	session, done := cmd.Process.Pid, make(chan struct{})
	go func() {
		defer close(done)
		_ = cmd.Wait() // ProcessState tells
	}()
	deadline, ticker := time.After(l.wall), time.NewTicker(watchEvery)
	defer ticker.Stop()
	for running := true; running && e.exceeded == nil; {
		select {
		case <-done:
			running = false
		case <-ctx.Done():
			running = false
		case <-deadline:
			e.exceeded = errTime
		case <-ticker.C:
			used := usageOf(session)
			e.cpu = used.cpu
			if used.memory > l.memory {
				e.exceeded = errMemory
			} else if l.cpu > 0 && used.cpu > l.cpu {
				e.exceeded = errTime
			}
		}
	}
	_ = syscall.Kill(-session, syscall.SIGKILL)
	for _, pid := range usageOf(session).processes { // those that made groups of their own
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	<-done
	state := cmd.ProcessState
	e.status, e.cpu = state.ExitCode(), max(e.cpu, state.UserTime()+state.SystemTime())
	const signalled = 128
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		e.status = signalled + int(status.Signal())
	}
	if e.status == signalled+int(syscall.SIGXFSZ) {
		e.exceeded = errFileSize
	}
	return e
}

// usage is what the processes of a session take.
type usage struct {
	processes []int
	memory    int64
	cpu       time.Duration
}

// usageOf adds up resident memory, since a limit on address space would stop AddressSanitizer from starting.
func usageOf(session int) (u usage) {
	// Places in /proc/PID/stat, counted after the name.
	const firstTime, lastTime, residentPages, tick = 11, 14, 21, 10 * time.Millisecond
	proc, err := os.Open("/proc")
	if err != nil {
		return u
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if id, _, _ := syscall.RawSyscall(syscall.SYS_GETSID, uintptr(pid), 0, 0); int(id) != session {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + name + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= residentPages {
			continue
		}
		pages, _ := strconv.ParseInt(fields[residentPages], 10, 64)
		u.processes, u.memory = append(u.processes, pid), u.memory+pages*int64(os.Getpagesize())
		for _, field := range fields[firstTime : lastTime+1] {
			ticks, _ := strconv.Atoi(field)
			u.cpu += time.Duration(ticks) * tick
		}
	}
	return u
}

// readEnds returns a file's text, without the middle if it is long.
func readEnds(file *os.File) string {
	const kept = 256 << 10
	size, _ := file.Seek(0, io.SeekEnd)
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, kept))
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(kept, size-kept), kept))
	return string(head) + string(tail)
}

// quote makes words safe for a shell.
func quote(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
