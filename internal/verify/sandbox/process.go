package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Command is a program to run.
type Command struct {
	Dir  string
	Args []string
	Env  []string
	// Stdin is the path of its input, or empty for none.
	Stdin string
}

// Limits bound one run, with all the processes that it starts.
type Limits struct {
	// CPU ends an endless loop early, however busy the machine is. It and FileSize are 0 for no limit.
	Wall, CPU        time.Duration
	Memory, FileSize int64
}

// Housekeeping bounds a command that should take no time, such as asking a compiler for its version.
var Housekeeping = Limits{Wall: 5 * time.Minute, Memory: 4 << 30}

// The limits that a run can exceed.
var (
	ErrTime     = errors.New("exceeded the time limit")
	ErrMemory   = errors.New("exceeded the memory limit")
	ErrFileSize = errors.New("exceeded the file size limit")
)

// Ending is how a run went.
type Ending struct {
	// Status is as a shell gives it: above 128 for a signal.
	Status         int
	Exceeded       error
	Stdout, Stderr string
	Wall, CPU      time.Duration
}

// Succeeded reports whether the run ended by itself with status 0.
func (e *Ending) Succeeded() bool { return e.EndedWith(0) }

// EndedWith reports whether the run ended by itself with a status.
func (e *Ending) EndedWith(status int) bool { return e.Status == status && e.Exceeded == nil }

// signalled is what a shell adds to a signal's number.
const signalled = 128

// WasKilledBy reports whether a signal ended the run.
func (e *Ending) WasKilledBy(signal syscall.Signal) bool { return e.Status == signalled+int(signal) }

func (e *Ending) String() string {
	if e.Exceeded != nil {
		return e.Exceeded.Error()
	}
	return fmt.Sprintf("ended with status %d", e.Status)
}

// Words returns the last of what the run printed.
func (e *Ending) Words() string {
	const keptLines, keptBytes = 25, 4000
	var parts []string
	for _, text := range []string{e.Stdout, e.Stderr} {
		lines := strings.Split(strings.TrimSpace(text[max(0, len(text)-keptBytes):]), "\n")
		parts = append(parts, lines[max(0, len(lines)-keptLines):]...)
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// The scripts that start a command. The confined one stays, since process 1 ignores signals such as abort's. The other
// leaves a watcher that ends the process group when descriptor 3 closes, even if flawgraft is killed.
const (
	confinedLauncher   = `(shift; "$@") <"$1" 3<&-; exit`
	unconfinedLauncher = `( (read -r _ <&3; kill -9 0) 4<&- 5>&- 6<&- 7>&- & ); exec <"$1"; shift; exec "$@" 3<&-`
)

// Process is a command that has started, in a session of its own.
type Process struct {
	box   *Box
	cmd   *exec.Cmd
	alive *os.File
	ended chan struct{}
}

// Run runs a command to its end. The error is for a run that could not be made or was interrupted, never for one
// that failed.
func (b *Box) Run(ctx context.Context, c Command, l Limits) (Ending, error) {
	if err := errors.Join(ctx.Err(), b.ClearOutput()); err != nil {
		return Ending{}, err
	}
	p, err := b.Start(c, l)
	if err != nil {
		return Ending{}, err
	}
	e := p.Watch(ctx, l, 0, nil)
	status, cpu := p.Stop()
	b.Complete(&e, status, cpu)
	return e, ctx.Err()
}

// ClearOutput forgets what the last run printed.
func (b *Box) ClearOutput() (err error) {
	for _, file := range []*os.File{b.stdout, b.stderr} {
		_, seekErr := file.Seek(0, io.SeekStart)
		err = errors.Join(err, seekErr, file.Truncate(0))
	}
	return err
}

// Complete adds to an ending how its process ended, and what it printed.
func (b *Box) Complete(e *Ending, status syscall.WaitStatus, cpu time.Duration) {
	e.Status, e.CPU = status.ExitStatus(), max(e.CPU, cpu)
	if status.Signaled() {
		e.Status = signalled + int(status.Signal())
	}
	if e.WasKilledBy(syscall.SIGXFSZ) {
		e.Exceeded = ErrFileSize
	}
	e.Stdout, e.Stderr = ReadEnds(b.stdout), ReadEnds(b.stderr)
}

// Start starts a command, with files as its descriptors from 4 on. The caller must Stop it.
func (b *Box) Start(c Command, l Limits, files ...*os.File) (*Process, error) {
	watched, alive, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	// A session of its own also parts it from the terminal.
	cmd := &exec.Cmd{
		Stdout: b.stdout, Stderr: b.stderr, ExtraFiles: append([]*os.File{watched}, files...),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if b.policy == nil {
		cmd.Args, cmd.Dir, cmd.Env = launch(unconfinedLauncher, c, l), c.Dir, c.Env
	} else if err = b.confine(cmd, c, l); err == nil {
		for _, file := range cmd.ExtraFiles[1+len(files):] {
			defer file.Close()
		}
	}
	if err == nil {
		// An empty place closes a descriptor that flawgraft itself was started with.
		cmd.ExtraFiles = append(cmd.ExtraFiles, make([]*os.File, max(0, lastInherited()+1-nextDescriptor(cmd)))...)
		cmd.Path = cmd.Args[0]
		err = startAtFixedAddresses(cmd)
	}
	if err != nil {
		return nil, errors.Join(err, alive.Close())
	}
	p := &Process{box: b, cmd: cmd, alive: alive, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait() // ProcessState tells
	}()
	return p, nil
}

func nextDescriptor(cmd *exec.Cmd) int { return syscall.Stderr + 1 + len(cmd.ExtraFiles) }

// launch spells a command with its limits. The shell opens its input, so that it gets none that it could not read.
func launch(launcher string, c Command, l Limits) []string {
	const blockSize = 512
	ulimit := "ulimit -c 0; "
	if l.FileSize > 0 {
		ulimit += fmt.Sprintf("ulimit -f %d; ", l.FileSize/blockSize)
	}
	return append([]string{"/bin/sh", "-c", ulimit + launcher, "sh", cmp.Or(c.Stdin, os.DevNull)}, c.Args...)
}

// confine makes cmd a call of bubblewrap. Its options go through a file, where other users cannot read them.
func (b *Box) confine(cmd *exec.Cmd, c Command, l Limits) error {
	words := b.options(c)
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "\x00") }) {
		return errors.New("a command's folder or one of its variables holds a NUL byte")
	}
	cmd.Args, cmd.Env = []string{b.policy.program}, []string{}
	for _, option := range []struct {
		name    string
		content []byte
	}{{"--args", []byte(strings.Join(words, "\x00") + "\x00")}, {"--seccomp", callFilter(b.policy.hasNetwork)}} {
		file, err := MemoryFile(option.content)
		if err != nil {
			return err
		}
		cmd.Args = append(cmd.Args, option.name, strconv.Itoa(nextDescriptor(cmd)))
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	cmd.Args = append(cmd.Args, launch(confinedLauncher, c, l)...)
	return nil
}

// Watch waits until the process ends, done is closed, or a limit is exceeded. spent is processor time that the
// process took earlier, and that does not count.
func (p *Process) Watch(ctx context.Context, l Limits, spent time.Duration, done <-chan struct{}) (e Ending) {
	const watchEvery = 200 * time.Millisecond
	began, deadline, ticker := time.Now(), time.After(l.Wall), time.NewTicker(watchEvery)
	defer ticker.Stop()
	for running := true; running && e.Exceeded == nil; {
		select {
		case <-p.ended:
			running = false
		case <-done:
			running = false
		case <-ctx.Done():
			running = false
		case <-deadline:
			e.Exceeded = ErrTime
		case <-ticker.C:
			used := usageOf(p.cmd.Process.Pid)
			e.CPU = used.cpu - spent
			if used.memory > l.Memory {
				e.Exceeded = ErrMemory
			} else if l.CPU > 0 && e.CPU > l.CPU {
				e.Exceeded = ErrTime
			}
		}
	}
	e.Wall = time.Since(began)
	return e
}

// Await gives the process a moment to end by itself.
func (p *Process) Await() {
	select {
	case <-p.ended:
	case <-time.After(time.Second):
	}
}

// Stop ends the process and all that it started.
func (p *Process) Stop() (status syscall.WaitStatus, cpu time.Duration) {
	session := p.cmd.Process.Pid
	_ = syscall.Kill(-session, syscall.SIGKILL)
	if p.box.policy == nil {
		for _, pid := range usageOf(session).processes { // those that made groups of their own
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	<-p.ended
	p.alive.Close()
	state := p.cmd.ProcessState
	return state.Sys().(syscall.WaitStatus), state.UserTime() + state.SystemTime()
}

// ReadEnds returns a file's text, without the middle if it is long.
func ReadEnds(file *os.File) string {
	const kept = 256 << 10
	size, _ := file.Seek(0, io.SeekEnd)
	if size == 0 {
		return ""
	}
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, kept))
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(kept, size-kept), kept))
	return string(head) + string(tail)
}
