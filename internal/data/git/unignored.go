package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Unignored lists the files and links under a folder that git does not ignore, and says of each whether it is tracked.
// A repository within the folder is one name. Where no checkout takes in the folder, its own .gitignore files decide.
func Unignored(ctx context.Context, folder string) (isTracked map[string]bool, err error) {
	r := &Repository{Dir: folder, ctx: ctx}
	// A checkout further up may ignore the whole folder, as that of a home folder does.
	if isTracked, err = r.unignored(); err == nil && len(isTracked) > 0 {
		return isTracked, nil
	}
	empty, err := os.MkdirTemp("", "flawgraft-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(empty)
	// This is the least that gitrepository-layout(5) asks for, and saves running git init.
	if err := cmp.Or(os.Mkdir(filepath.Join(empty, "objects"), 0o700), os.Mkdir(filepath.Join(empty, "refs"), 0o700),
		os.WriteFile(filepath.Join(empty, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600)); err != nil {
		return nil, err
	}
	return r.unignored("--git-dir", empty, "--work-tree", ".")
}

func (r *Repository) unignored(options ...string) (map[string]bool, error) {
	// A monitor is a command that the folder's own settings could name.
	args := slices.Concat(options,
		[]string{"-c", "core.fsmonitor=", "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"})
	// These are not standard in a checkout that git refuses, as it does another user's.
	if excludes := filepath.Join(".git", "info", "exclude"); len(options) > 0 {
		if _, err := os.Stat(filepath.Join(r.Dir, excludes)); err == nil {
			args = append(args, "--exclude-from", excludes)
		}
	}
	isTracked := map[string]bool{}
	for line, err := range r.fields(nil, args...) {
		if err != nil {
			return nil, err
		}
		if tag, name, _ := strings.Cut(line, " "); filepath.Clean(name) != "." {
			isTracked[filepath.Clean(name)] = tag != "?"
		}
	}
	return isTracked, nil
}
