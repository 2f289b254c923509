package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// tree is one copy of the project, used by one goroutine at a time.
//
// All copies have paths of the same length. So a built one is cloned by replacing its path in every file,
// programs included, and stays built. Whatever is remembered of a run has the paths of the session's first
// tree, and is moved to the tree at hand.
type tree struct {
	session *session
	// home holds the project and its temporary folder, and scratch what a run leaves for us.
	home, scratch string
	from          *image
	// env is added to every run.
	env []string
	// spent is the processor time of all its runs.
	spent time.Duration
}

// image is a tree that is no longer run in, from which others are cloned.
type image struct {
	*srctree.Snapshot
	env []string
}

const projectFolder = "project"

// newTree clones an image, or makes an empty tree for nil.
func (s *session) newTree(from *image) (*tree, error) {
	home := s.home(int(s.trees.Add(1)))
	t := &tree{session: s, home: home, scratch: home + ".run", from: from}
	if from == nil {
		return t, errors.Join(os.MkdirAll(t.path(""), 0o777), os.Mkdir(filepath.Join(home, "tmp"), 0o777))
	}
	t.env = from.env
	return t, t.reset()
}

func (s *session) home(number int) string { return filepath.Join(s.work, fmt.Sprintf("%07d", number)) }

// root is the project's folder as remembered paths have it.
func (s *session) root() string { return filepath.Join(s.home(0), projectFolder) }

func (s *session) temporary() string { return filepath.Join(s.home(0), "tmp") }

// reset undoes whatever builds and tests have done to the tree.
func (t *tree) reset() error {
	return t.from.Mirror(t.home, func(_ string, content []byte) []byte {
		return bytes.ReplaceAll(content, []byte(t.from.Root), []byte(t.home))
	})
}

func (t *tree) freeze() (*image, error) {
	snapshot, err := srctree.Take(t.home, nil)
	return &image{snapshot, t.env}, err
}

func (t *tree) remove() { _, _ = srctree.Remove(t.home), srctree.Remove(t.scratch) }

func (t *tree) path(name string) string { return filepath.Join(t.home, projectFolder, name) }

func (t *tree) write(name, text string) error { return os.WriteFile(t.path(name), []byte(text), 0o666) }

// local moves the paths in a remembered text to this tree, and remembered does the reverse.
func (t *tree) local(text string) string { return strings.ReplaceAll(text, t.session.home(0), t.home) }
func (t *tree) remembered(text string) string {
	return strings.ReplaceAll(text, t.home, t.session.home(0))
}

// shell is a user's command, run at the project's root.
func (s *session) shell(line string) command {
	return command{dir: s.root(), args: []string{"/bin/sh", "-c", line}, env: s.env}
}

// runOptions say how to run a command.
type runOptions struct {
	limits
	// variant, if set, is switched on.
	variant *variant
	// record asks for the processes and what they reach, and symbols for named frames, which are slow.
	record, symbols bool
}

// result is a run with what the sanitizers and the switches saw. Its paths are remembered ones.
type result struct {
	ending
	log       string
	reports   []report
	processes []*process
}

func (t *tree) run(ctx context.Context, c command, o runOptions) (*result, error) {
	logs, records := filepath.Join(t.scratch, "logs"), filepath.Join(t.scratch, "records")
	if err := errors.Join(os.RemoveAll(logs), os.RemoveAll(records), os.MkdirAll(logs, 0o777)); err != nil {
		return nil, err
	}
	env := slices.Concat(c.env, t.env, sanitizerOptions(c.env, logs, o.symbols),
		[]string{"FLAWGRAFT_VARIANT=", "FLAWGRAFT_RECORDS="})
	if o.variant != nil {
		env = append(env, "FLAWGRAFT_VARIANT="+strconv.Itoa(o.variant.number))
	}
	if o.record {
		env = append(env, "FLAWGRAFT_RECORDS="+records, "FLAWGRAFT_COUNT="+strconv.Itoa(len(t.session.variants)))
		if err := os.Mkdir(records, 0o777); err != nil {
			return nil, err
		}
	}
	c = command{dir: t.local(c.dir), args: mapped(c.args, t.local), env: mapped(env, t.local), stdin: t.local(c.stdin)}
	if err := os.MkdirAll(c.dir, 0o777); err != nil { // an earlier test may have removed it
		return nil, err
	}
	e, err := execute(ctx, c, o.limits, t.scratch)
	t.spent += e.cpu
	if err != nil {
		return nil, err
	}
	if err := t.checkRoom(&e, o.limits); err != nil {
		return nil, err
	}
	e.stdout, e.stderr = t.remembered(e.stdout), t.remembered(e.stderr)
	r := &result{ending: e, log: t.remembered(readLogs(logs))}
	// A test that sets its own options may send reports to its output.
	r.reports = parseReports(r.log + e.stderr + "\n" + e.stdout)
	if t.session.ignoresLeaks {
		r.dropLeaks()
	}
	if o.record {
		r.processes, err = t.readRecords(records)
	}
	return r, err
}

// checkRoom keeps a full disk from becoming a verdict: there a build fails, and a report is lost. A program
// may delete what it could not finish, and so make room again, or write to /dev/full on purpose.
func (t *tree) checkRoom(e *ending, l limits) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(t.scratch, &disk) == nil && disk.Blocks > 0 &&
		disk.Bavail*uint64(disk.Bsize) < uint64(leastRoom(e.succeeded(), e.stdout+e.stderr, l)) {
		return fmt.Errorf("%s: %w; make room, or set TMPDIR to another folder", filepath.Dir(t.session.work),
			syscall.ENOSPC)
	}
	return nil
}

// leastRoom is the free space below which a command may have run out of it. A linker that has can fail without saying
// so.
func leastRoom(succeeded bool, words string, l limits) int64 {
	const afterSuccess, afterFailure = 1 << 20, 64 << 20
	switch {
	case succeeded:
		return afterSuccess
	case strings.Contains(words, "No space left on device") || strings.Contains(words, "quota exceeded"):
		return max(l.fileSize, afterFailure)
	}
	return afterFailure
}

// sanitizerOptions put what verify needs after the user's or the test's own options. With exit code 0, a
// test's status says whether it passed apart from its leaks, and one report does not stop a whole suite.
func sanitizerOptions(env []string, logs string, symbols bool) []string {
	var settings []string
	for _, name := range []string{"ASAN_OPTIONS=", "LSAN_OPTIONS=", "UBSAN_OPTIONS="} {
		options := ""
		for _, setting := range env {
			if value, ok := strings.CutPrefix(setting, name); ok {
				options = value
			}
		}
		symbols = symbols || strings.Contains(options, "suppressions")
		settings = append(settings, name+"allocator_may_return_null=1:allow_addr2line=1:"+options)
	}
	needed := fmt.Sprintf(":exitcode=0:abort_on_error=0:color=never:print_summary=0:symbolize=%t:log_path='%s/log'",
		symbols, logs)
	return []string{
		settings[0] + needed, settings[1] + needed, settings[2] + needed + ":print_stacktrace=1",
		"FLAWGRAFT_UBSAN_LOG=" + logs + "/gcc",
	}
}

func readLogs(folder string) string {
	const most = 4 << 20
	entries, _ := os.ReadDir(folder)
	var text strings.Builder
	for _, entry := range entries {
		if file, err := os.Open(filepath.Join(folder, entry.Name())); err == nil {
			text.WriteString(readEnds(file) + "\n")
			file.Close()
		}
		if text.Len() > most {
			break
		}
	}
	return text.String()
}

func mapped[In, Out any](list []In, change func(In) Out) []Out {
	changed := make([]Out, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}
