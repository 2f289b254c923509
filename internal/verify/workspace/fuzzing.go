package workspace

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/flawgraft/flawgraft/internal/verify/fuzz"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
)

// ErrStopped is for a program that has ended, or never came to where it takes its input.
var ErrStopped = errors.New("the program does not take inputs")

// The layout of struct arena in the toolchain's fuzzing.c.
const (
	LargestInput = 1 << 16

	variantAt, sizeAt, timeAt, freshAt, wantsComparisonsAt, inputAt = 0, 4, 8, 12, 13, 16

	blocksAt                       = inputAt + LargestInput
	comparisonCountAt, coverageAt  = blocksAt + 4, blocksAt + 8
	comparisonsAt                  = coverageAt + 1<<15
	mostComparisons                = 2048
	comparisonSize, longestOperand = 64, 29
	marksAt                        = comparisonsAt + mostComparisons*comparisonSize
)

// fuzzingOptions trade what only a report's text needs for speed.
const fuzzingOptions = ":malloc_context_size=0:quarantine_size_mb=8:max_allocation_size_mb=256:" +
	"detect_stack_use_after_return=0:fast_unwind_on_fatal=1:print_legend=0:print_stacktrace=0"

// Executor is a program that waits where it takes its input, and runs one input after another from there.
type Executor struct {
	tree                       *Tree
	process                    *sandbox.Process
	requests, replies, reports *os.File
	arena                      []byte
	ignores                    []string
	stopWatching               func()
}

// Execution is how the run of one input went. Its slices last until the next.
type Execution struct {
	// Report is the principal one, if there is any. Its frames have no names.
	Report *sanitizer.Report
	// IsStopped is set if the run used up its time.
	IsStopped bool
	Marks     []byte
	fuzz.Trace
}

// IsClean reports whether the run ended in time, and drew no report.
func (e Execution) IsClean() bool { return e.Report == nil && !e.IsStopped }

// StartFuzzing runs a command up to o's driven call, or its harness, or else up to main. In the last case file names
// where each input is to be written. The caller must Stop it.
func (t *Tree) StartFuzzing(ctx context.Context, c sandbox.Command, o RunOptions,
	file string) (_ *Executor, err error) {
	x := &Executor{tree: t, ignores: o.Ignores}
	var theirs [4]*os.File
	var faults [4]error
	theirs[0], x.requests, faults[0] = os.Pipe()
	x.replies, theirs[1], faults[1] = os.Pipe()
	theirs[2], x.arena, faults[2] = sandbox.SharedMemory(marksAt + o.Variants)
	x.reports, faults[3] = sandbox.MemoryFile(nil)
	theirs[3] = x.reports
	env := toolchain.SanitizerEnv(c.Env, t.Shared("logs"), false)
	for i := range env {
		env[i] += fuzzingOptions
	}
	o.SkipsLeaks = true
	// Symbols that are bound lazily would be bound again for each input.
	env = append(env, "FLAWGRAFT_FUZZ=1", "FLAWGRAFT_FUZZ_FILE="+file, "LD_BIND_NOW=1")
	c = t.localCommand(c, slices.Concat(env, o.Env("", 0)))
	if err = errors.Join(append(faults[:], empty(t.Shared("logs")))...); err == nil {
		x.process, err = t.box.Start(c, o.Limits, theirs[:]...)
	}
	for _, file := range theirs[:3] {
		file.Close()
	}
	if err == nil {
		x.watch(ctx, o.Limits)
		_, err = x.await()
	}
	if err != nil {
		x.Stop()
		return nil, err
	}
	return x, nil
}

// watch ends the waiting for a reply once a limit is exceeded.
func (x *Executor) watch(ctx context.Context, l sandbox.Limits) {
	done, ended := make(chan struct{}), make(chan struct{})
	x.stopWatching = func() {
		close(done)
		<-ended
	}
	go func() {
		defer close(ended)
		x.process.Watch(ctx, l, 0, done)
		_, _ = x.replies.SetDeadline(time.Now()), x.requests.SetDeadline(time.Now())
	}()
}

func (x *Executor) await() (syscall.WaitStatus, error) {
	var reply [4]byte
	if _, err := io.ReadFull(x.replies, reply[:]); err != nil {
		return 0, ErrStopped
	}
	return syscall.WaitStatus(binary.NativeEndian.Uint32(reply[:])), nil
}

// NoVariant runs the original.
const NoVariant = -1

// Request says how to run an input.
type Request struct {
	Variant int
	MostCPU time.Duration
	// IsFresh asks for a process that has run no other input.
	IsFresh, WantsComparisons bool
}

// Run runs an input.
func (x *Executor) Run(input []byte, r Request) (Execution, error) {
	put := func(at, number int) { binary.NativeEndian.PutUint32(x.arena[at:], uint32(number)) }
	put(variantAt, r.Variant)
	put(sizeAt, copy(x.arena[inputAt:blocksAt], input))
	put(timeAt, int(r.MostCPU.Microseconds()))
	put(freshAt, 0)
	if r.IsFresh {
		x.arena[freshAt] = 1
	}
	if r.WantsComparisons {
		x.arena[wantsComparisonsAt] = 1
	}
	clear(x.arena[blocksAt:comparisonsAt])
	clear(x.arena[marksAt:])
	if _, err := x.requests.Write([]byte{0}); err != nil {
		return Execution{}, ErrStopped
	}
	status, err := x.await()
	e := Execution{
		Trace: x.trace(), Marks: x.arena[marksAt:],
		IsStopped: status.Signaled() && (status.Signal() == syscall.SIGPROF || status.Signal() == syscall.SIGALRM),
	}
	if written, _ := x.reports.Seek(0, io.SeekCurrent); written > 0 {
		reports := sanitizer.Without(sanitizer.Parse(sandbox.ReadEnds(x.reports)), x.ignores)
		if found, ok := sanitizer.Principal(reports, ""); ok {
			e.Report = &found
		}
		_, _ = x.reports.Seek(0, io.SeekStart)
		_ = x.reports.Truncate(0)
	}
	return e, err
}

// trace takes nothing on trust, as a flawed program may have written anywhere.
func (x *Executor) trace() fuzz.Trace {
	t := fuzz.Trace{
		Coverage: x.arena[coverageAt:comparisonsAt], Blocks: int(binary.NativeEndian.Uint32(x.arena[blocksAt:])),
	}
	count := min(binary.NativeEndian.Uint32(x.arena[comparisonCountAt:]), mostComparisons)
	for entry := range slices.Chunk(x.arena[comparisonsAt:][:count*comparisonSize], comparisonSize) {
		const isNumberAt, sizesAt, operandsAt = 2, 4, 6
		c := fuzz.Comparison{
			Site: binary.NativeEndian.Uint16(entry), IsNumber: binary.NativeEndian.Uint16(entry[isNumberAt:]) != 0,
		}
		for side := range c.Operands {
			c.Operands[side] = string(entry[operandsAt+side*longestOperand:][:min(entry[sizesAt+side], longestOperand)])
		}
		t.Comparisons = append(t.Comparisons, c)
	}
	return t
}

// Stop ends the program.
func (x *Executor) Stop() {
	x.requests.Close()
	if x.process != nil {
		x.stopWatching()
		x.process.Await() // so that its time is counted as ours
		_, cpu := x.process.Stop()
		x.tree.Spent += cpu
	}
	x.replies.Close()
	x.reports.Close()
	_ = unix.Munmap(x.arena)
}
