package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
)

// ErrUnexplained is for a program that repeating the compiler's calls does not bring up to date.
var ErrUnexplained = errors.New("the compiler's calls do not lead to the program")

// Rebuild is an incremental build from a compilation database. The tree must be a clone of the database's build.
type Rebuild struct {
	*compdb.Database
	Tree *Tree
	// Env is the compiler's environment.
	Env []string
	// Changed names the project's files that have been replaced.
	Changed []string
	// Refusal has the words of a call that failed.
	Refusal string
	// wanted, while it is not nil, gathers the objects that would be compiled, and nothing is run.
	wanted map[string]*compdb.Step
	// fresh says, for each output looked at, whether it now holds a change.
	fresh map[string]bool
}

// Update runs the steps that lead to the output at a canonical path, and reports whether it holds a change.
func (b *Rebuild) Update(ctx context.Context, path string) (_ bool, err error) {
	if fresh, known := b.fresh[path]; known {
		return fresh, nil
	} else if b.fresh == nil {
		b.fresh = map[string]bool{}
	}
	b.fresh[path] = false
	defer func() {
		if err != nil { // it is not up to date, whoever asks next
			delete(b.fresh, path)
		}
	}()
	s := b.Makers[path]
	switch {
	case s == nil && filepath.Ext(path) == ".a":
		return b.updateArchive(ctx, path)
	case s == nil && filepath.Ext(path) == ".o" && b.Tree.from.Path(path) != "":
		return false, ErrUnexplained
	case s == nil:
		return false, nil
	}
	stale := b.readsChange(s)
	for _, input := range s.Inputs {
		if maker := b.Makers[input]; maker != nil && maker.IsSharedLibrary() {
			continue // a shared library is not part of what links to it
		}
		fresh, err := b.Update(ctx, input)
		if err != nil {
			return false, err
		}
		stale = stale || fresh
	}
	if !stale {
		return false, nil
	}
	if b.wanted != nil {
		if slices.Contains(s.Args, "-c") {
			b.wanted[path] = s
		}
		b.fresh[path] = true
		return true, nil
	}
	return b.make(ctx, path, s.Dir, s.Args)
}

// CompileFor makes all the objects that some outputs need, so many at once and in one sandbox. Update does the
// rest, and tries again any that failed.
func (b *Rebuild) CompileFor(ctx context.Context, paths []string, jobs int) error {
	plan := &Rebuild{Database: b.Database, Tree: b.Tree, Changed: b.Changed, wanted: map[string]*compdb.Step{}}
	for _, path := range paths {
		_, _ = plan.Update(ctx, path) // Update will say so
	}
	objects := slices.Sorted(maps.Keys(plan.wanted))
	var script strings.Builder
	for i, path := range objects {
		s := plan.wanted[path]
		fmt.Fprintf(&script, "cd %s && %s && echo made %d.\x00", shell.Quote(s.Dir), shell.Quote(s.Args...), i)
	}
	const list = "flawgraft-objects"
	if err := b.Tree.Write(list, b.Tree.Local(script.String())); err != nil {
		return err
	}
	r, err := b.Tree.Build(ctx, sandbox.Command{
		Dir: "/", Args: []string{"xargs", "-0", "-r", "-n1", "-P" + strconv.Itoa(jobs), "/bin/sh", "-c"}, Env: b.Env,
		Stdin: b.Tree.Path(list),
	})
	if err != nil {
		return err
	}
	b.fresh = map[string]bool{}
	for i, path := range objects {
		if strings.Contains(r.Stdout, fmt.Sprintf("made %d.", i)) {
			b.fresh[path] = true
		}
	}
	return b.Tree.Restore(list)
}

func (b *Rebuild) readsChange(s *compdb.Step) bool {
	return slices.ContainsFunc(s.Sources, func(source string) bool {
		return slices.ContainsFunc(s.Reads[source], func(name string) bool { return slices.Contains(b.Changed, name) })
	})
}

func (b *Rebuild) make(ctx context.Context, path, dir string, args []string) (bool, error) {
	r, err := b.Tree.Build(ctx, sandbox.Command{Dir: dir, Args: args, Env: b.Env})
	if err == nil && !r.Succeeded() {
		err, b.Refusal = ErrUnexplained, r.Stderr
	}
	b.fresh[path] = err == nil
	return err == nil, err
}

// updateArchive replaces the members that hold a change. The archiver's calls are not seen, so members are known by
// their bytes, or in a thin archive by their paths.
func (b *Rebuild) updateArchive(ctx context.Context, path string) (bool, error) {
	const largest = 1 << 30
	read := func(path string) []byte { return b.Tree.from.Read(path, largest) }
	archive, mode := read(path), "rs"
	holds := func(object string) bool { return len(read(object)) > 0 && bytes.Contains(archive, read(object)) }
	if bytes.HasPrefix(archive, []byte("!<thin>")) {
		mode, holds = "rsT", func(object string) bool {
			name, _ := filepath.Rel(filepath.Dir(path), object)
			return bytes.Contains(archive, []byte(name+"/\n"))
		}
	}
	var members []string
	for _, s := range b.Steps {
		for _, object := range s.Outputs {
			if !b.readsChange(s) || !holds(object) {
				continue
			}
			if fresh, err := b.Update(ctx, object); err != nil {
				return false, err
			} else if fresh {
				name, _ := filepath.Rel(filepath.Dir(path), object)
				members = append(members, name)
			}
		}
	}
	if members == nil || b.wanted != nil {
		return members != nil, nil
	}
	dir := filepath.Dir(path)
	if _, err := b.make(ctx, path, dir, append([]string{"ar", mode, filepath.Base(path)}, members...)); err != nil {
		return false, err
	}
	// The archiver goes by name, and two members may share one.
	updated := b.Tree.Read(path, largest)
	for _, member := range members {
		object := filepath.Join(dir, member)
		old := bytes.ReplaceAll(read(object), []byte(b.Tree.from.Root), []byte(b.Tree.home))
		if now := b.Tree.Read(object, largest); !bytes.Equal(now, old) && bytes.Contains(updated, old) {
			return false, ErrUnexplained
		}
	}
	return true, nil
}

// Backdate gives the tree's files the times that they have in its image, so that make finds nothing to do.
func (t *Tree) Backdate() error {
	return t.inside(func(root *os.Root) error {
		for _, entry := range t.from.Entries {
			if entry.Mode.IsRegular() {
				_ = root.Chtimes(entry.Name, entry.Modified, entry.Modified) // it may be gone
			}
		}
		return nil
	})
}
