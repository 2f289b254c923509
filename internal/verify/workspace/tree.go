package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/signature"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
)

// Tree is one copy of the project, used by one goroutine at a time.
type Tree struct {
	// Env is added to every run.
	Env []string
	// Spent is the processor time of all its runs.
	Spent time.Duration

	space *Workspace
	// home holds the project and its temporary folder, and shared what a run leaves for us.
	home, shared string
	from         *Image
	box          *sandbox.Box
	// servers are the fork servers, the one last used first.
	servers []*server
}

// Reset undoes whatever builds and tests have done to the tree.
func (t *Tree) Reset() error { return t.from.Relocate(t.home) }

// Freeze makes an image of the tree, which must not be run in afterwards.
func (t *Tree) Freeze() (*Image, error) {
	snapshot, err := srctree.TakeAsIs(t.home)
	return &Image{snapshot, t.Env, t.space, sync.OnceValue(snapshot.ByName)}, err
}

func (t *Tree) close() {
	for _, s := range t.servers {
		s.stop()
	}
	t.servers = nil
	t.box.Close()
}

// Remove deletes the tree.
func (t *Tree) Remove() {
	t.close()
	_, _ = srctree.Remove(t.home), srctree.Remove(t.home+".run")
}

// Path is where the tree has a file of the project.
func (t *Tree) Path(name string) string { return filepath.Join(t.home, projectFolder, name) }

// Files are the project's plain files and folders.
func (t *Tree) Files() fs.FS { return srctree.PlainFiles(t.Path("")) }

// Shared is a folder outside the project that commands may write to.
func (t *Tree) Shared(name string) string { return filepath.Join(t.shared, name) }

// inside works on the tree's home, and follows no link out of it, which a test may have made.
func (t *Tree) inside(do func(*os.Root) error) error {
	root, err := os.OpenRoot(t.home)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root)
}

// Write replaces a file of the project.
func (t *Tree) Write(name, text string) error {
	name = filepath.Join(projectFolder, name)
	return t.inside(func(root *os.Root) error {
		if info, err := root.Lstat(name); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			_ = root.Remove(name)
		}
		err := cmp.Or(root.MkdirAll(filepath.Dir(name), 0o777), root.WriteFile(name, []byte(text), 0o666))
		if errors.Is(err, syscall.ETXTBSY) { // a fork server runs it
			err = cmp.Or(root.Remove(name), root.WriteFile(name, []byte(text), 0o777))
		}
		return err
	})
}

// Read returns the start of the file at a canonical path, or nil if the tree has none.
func (t *Tree) Read(canonical string, most int64) []byte { return t.asImage().Read(canonical, most) }

// ReadShared does so for a file in the shared folder.
func (t *Tree) ReadShared(name string, most int64) ([]byte, error) {
	return srctree.ReadInside(t.shared, name, most)
}

func (t *Tree) asImage() *Image {
	return &Image{Snapshot: &srctree.Snapshot{Root: t.home}, space: t.space}
}

// Restore puts back one file of the project as the image has it.
func (t *Tree) Restore(name string) error { return t.restore(filepath.Join(projectFolder, name)) }

func (t *Tree) restore(name string) error {
	if err := t.Delete(name); err != nil {
		return err
	}
	entry, ok := t.from.entries()[name]
	if !ok {
		return nil
	}
	folder, err := filepath.EvalSymlinks(filepath.Join(t.home, filepath.Dir(name)))
	if err != nil || folder != filepath.Join(t.home, filepath.Dir(name)) || entry.Mode.IsDir() {
		return t.Reset()
	}
	return t.from.RelocateFile(entry, t.home)
}

// ClearScratch removes a canonical folder of the project if the image lacks it, and reports whether it did.
func (t *Tree) ClearScratch(folder string) (bool, error) {
	name, inside := srctree.Within(t.space.Root(), folder)
	name = filepath.Join(projectFolder, name)
	if _, isKnown := t.from.entries()[name]; !inside || isKnown {
		return false, nil
	}
	return true, t.Delete(name)
}

// Delete removes what an image calls name.
func (t *Tree) Delete(name string) error {
	return t.inside(func(root *os.Root) error { return root.RemoveAll(name) })
}

// Local moves the paths in a canonical text to this tree.
func (t *Tree) Local(text string) string { return strings.ReplaceAll(text, t.space.Home(), t.home) }

// Canonical is the reverse of Local.
func (t *Tree) Canonical(text string) string { return strings.ReplaceAll(text, t.home, t.space.Home()) }

func (t *Tree) localAll(texts []string) []string {
	moved := make([]string, len(texts))
	for i, text := range texts {
		moved[i] = t.Local(text)
	}
	return moved
}

// Symboliser names addresses in the tree's programs as they are now.
func (t *Tree) Symboliser() *sanitizer.Symboliser { return t.asImage().Symboliser() }

// Symboliser names addresses in the image's programs.
func (i *Image) Symboliser() *sanitizer.Symboliser {
	return &sanitizer.Symboliser{Open: i.openModule, Move: i.Canonical}
}

// Ports is signature.Read for a program or library of the image. Their files have canonical paths.
func (i *Image) Ports(canonical string, skips func(unit string) bool) []signature.Port {
	file, _, err := i.openModule(canonical)
	if err != nil {
		return nil
	}
	defer file.Close()
	ports := signature.Read(file, skips)
	for at := range ports {
		ports[at].File = i.Canonical(ports[at].File)
	}
	return ports
}

// openModule opens a program or library that a report names, if the run could have loaded it.
func (i *Image) openModule(canonical string) (_ *os.File, isOwn bool, err error) {
	if name, inside := srctree.Within(i.space.Home(), canonical); inside {
		file, err := srctree.OpenInside(i.Root, name)
		return file, true, err
	} else if !i.space.Policy.Sees(canonical) {
		return nil, false, fs.ErrNotExist
	}
	resolved, _ := filepath.EvalSymlinks(canonical)
	file, err := srctree.OpenInside(filepath.Split(resolved))
	return file, false, err
}

// RunOptions say how to run a command.
type RunOptions struct {
	sandbox.Limits
	toolchain.Controls
	// Record asks for the processes, with the marks of so many Variants.
	Record   bool
	Variants int
	// Ignores lists the kinds of report that do not count.
	Ignores []string
	// Forked has the program's fork server run it. The program must have been linked by the toolchain, and must not
	// change afterwards.
	Forked bool
}

// Result is a run with what the sanitizers and the runtime saw. Its paths are canonical.
type Result struct {
	sandbox.Ending
	// Log has the text of the reports, whose frames are not yet named.
	Log       string
	Reports   []sanitizer.Report
	Processes []*toolchain.Process
	// IsCapped is set if the program was killed for using up MostCPU.
	IsCapped bool
	// IsTidy is for the caller to set, once all that the run wrote is gone.
	IsTidy bool
}

// Build runs a command of the build. The sanitizers' reports on its helper programs are of no account.
func (t *Tree) Build(ctx context.Context, c sandbox.Command) (*Result, error) {
	return t.Run(ctx, c, RunOptions{Limits: t.space.BuildLimits, Ignores: []string{sanitizer.KindLeak}})
}

// Run runs a command that has canonical paths.
func (t *Tree) Run(ctx context.Context, c sandbox.Command, o RunOptions) (*Result, error) {
	logs, records := t.Shared("logs"), ""
	if o.Record {
		records = t.Shared("records")
	}
	findsLeaks := !slices.Contains(o.Ignores, sanitizer.KindLeak)
	c = t.localCommand(c, toolchain.SanitizerEnv(c.Env, logs, findsLeaks))
	if err := errors.Join(empty(logs), empty(t.Shared("records"))); err != nil {
		return nil, err
	}
	e, err := t.execute(ctx, c, o, o.Env(records, o.Variants))
	t.Spent += e.CPU
	if err := cmp.Or(err, t.checkRoom(&e, o.Limits)); err != nil {
		return nil, err
	}
	e.Stdout, e.Stderr = t.Canonical(e.Stdout), t.Canonical(e.Stderr)
	// A test that sets its own options may send reports to its output.
	r := &Result{Ending: e, Log: t.Canonical(t.readLogs()) + e.Stderr + "\n" + e.Stdout}
	if o.MostCPU > 0 && e.WasKilledBy(syscall.SIGPROF) {
		r.Exceeded, r.IsCapped = sandbox.ErrTime, true
	}
	r.Reports = sanitizer.Without(sanitizer.Parse(r.Log), o.Ignores)
	if o.Record {
		r.Processes = toolchain.ReadRecords(t.shared, "records", o.Variants, t.Canonical)
	}
	return r, nil
}

// localCommand moves a command to this tree, with more variables.
func (t *Tree) localCommand(c sandbox.Command, env []string) sandbox.Command {
	c = sandbox.Command{
		Dir: t.Local(c.Dir), Args: t.localAll(c.Args), Env: t.localAll(slices.Concat(c.Env, t.Env, env)),
		Stdin: t.Local(c.Stdin),
	}
	// An earlier test may have removed its folder.
	if name, inside := srctree.Within(t.home, c.Dir); inside {
		_ = t.inside(func(root *os.Root) error { return root.MkdirAll(name, 0o777) }) // else the command fails
	}
	return c
}

func (t *Tree) execute(ctx context.Context, c sandbox.Command, o RunOptions, controls []string) (sandbox.Ending,
	error) {
	if o.Forked {
		if e, err := t.fork(ctx, c, o.Limits, controls); !errors.Is(err, errNoServer) {
			return e, err
		}
	}
	c.Env = append(c.Env, controls...)
	return t.box.Run(ctx, c, o.Limits)
}

// empty makes a folder exist and hold nothing.
func empty(folder string) error {
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o777))
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
	}
	return err
}

// checkRoom keeps a full disk from becoming a verdict: there a build fails, and a report is lost. A program
// may delete what it could not finish, and so make room again, or write to /dev/full on purpose.
func (t *Tree) checkRoom(e *sandbox.Ending, l sandbox.Limits) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(t.shared, &disk) == nil && disk.Blocks > 0 &&
		disk.Bavail*uint64(disk.Bsize) < uint64(leastRoom(e.Succeeded(), e.Stdout+e.Stderr, l)) {
		return fmt.Errorf("%s: %w; make room, or set TMPDIR to another folder", filepath.Dir(t.space.Folder),
			syscall.ENOSPC)
	}
	return nil
}

// leastRoom is the free space below which a command may have run out of it. A linker that has can fail without saying
// so.
func leastRoom(succeeded bool, words string, l sandbox.Limits) int64 {
	const afterSuccess, afterFailure = 1 << 20, 64 << 20
	switch {
	case succeeded:
		return afterSuccess
	case strings.Contains(words, "No space left on device") || strings.Contains(words, "quota exceeded"):
		return max(l.FileSize, afterFailure)
	}
	return afterFailure
}

func (t *Tree) readLogs() string {
	const most = 4 << 20
	entries, _ := os.ReadDir(t.Shared("logs"))
	var text strings.Builder
	for _, entry := range entries {
		if file, err := srctree.OpenInside(t.shared, filepath.Join("logs", entry.Name())); err == nil {
			text.WriteString(sandbox.ReadEnds(file) + "\n")
			file.Close()
		}
		if text.Len() > most {
			break
		}
	}
	return text.String()
}
