// Package git reads commits and the functions that they change, through the git program.
// It never writes to a repository.
package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Repository is a git repository, bare or not. Its methods are safe for concurrent use.
type Repository struct {
	// Dir is the path that was opened.
	Dir string
	// Shallow is set when older history is missing.
	Shallow bool
	// Partial is set for a clone that was made with --filter, and so may lack files.
	Partial bool

	ctx   context.Context
	mutex sync.Mutex
	idle  []*objectReader

	naming  sync.Once
	project string
}

// Open checks that dir is the top of a repository. The git processes end with ctx.
func Open(ctx context.Context, dir string) (*Repository, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	r := &Repository{Dir: dir, ctx: ctx}
	answer, err := r.output(nil, "rev-parse", "--is-shallow-repository", "--show-prefix")
	if err != nil {
		return nil, err
	}
	shallow, prefix, _ := strings.Cut(answer, "\n")
	if prefix != "" {
		return nil, fmt.Errorf("%s is not a git repository but a folder inside one; pass the repository's top folder",
			dir)
	}
	r.Shallow = shallow == "true"
	// git config fails if nothing matches.
	promisors, _ := r.output(nil, "config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`)
	r.Partial = promisors != ""
	return r, nil
}

// Close ends the git processes that read objects.
func (r *Repository) Close() {
	for _, reader := range r.idle {
		reader.close()
	}
	r.idle = nil
}

func (r *Repository) command(args ...string) *exec.Cmd {
	// The settings keep a user's own from changing what is printed.
	fixed := []string{
		"-C", r.Dir, "-c", "log.showSignature=false", "-c", "log.follow=false", "-c", "i18n.logOutputEncoding=UTF-8",
	}
	cmd := exec.CommandContext(r.ctx, "git", append(fixed, args...)...)
	// git's variables point at another repository, as inside a hook, or change what a path matches. Those that say
	// where git and its configuration are must stay.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "GIT_") && !strings.HasPrefix(setting, "GIT_CONFIG_") &&
			!strings.HasPrefix(setting, "GIT_EXEC_PATH=")
	})
	// A partial clone would fetch what it lacks. Older releases of git know only the second way to stop that.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	cmd.Stderr = new(bytes.Buffer)
	return cmd
}

// failure explains why a command ended badly, in git's words if it had any.
func (r *Repository) failure(cmd *exec.Cmd, err error) error {
	switch complaint := strings.TrimSpace(cmd.Stderr.(*bytes.Buffer).String()); {
	case r.ctx.Err() != nil:
		return r.ctx.Err()
	case r.Partial && strings.Contains(complaint, "promisor"):
		return r.lacksObjects()
	case complaint != "":
		return fmt.Errorf("%s: git: %s", r.Dir, strings.TrimPrefix(complaint, "fatal: "))
	}
	return fmt.Errorf("%s: %w", r.Dir, err)
}

func (r *Repository) lacksObjects() error {
	return fmt.Errorf("%s is a partial clone that lacks files of its history, and flawgraft fetches nothing; clone it "+
		"without --filter", r.Dir)
}

func (r *Repository) output(input io.Reader, args ...string) (string, error) {
	cmd := r.command(args...)
	cmd.Stdin = input
	out, err := cmd.Output()
	if err != nil {
		return "", r.failure(cmd, err)
	}
	return strings.TrimSpace(string(out)), nil
}

// fields streams the NUL-terminated fields that a command prints.
func (r *Repository) fields(input io.Reader, args ...string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		cmd := r.command(args...)
		cmd.Stdin = input
		pipe, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			yield("", r.failure(cmd, err))
			return
		}
		out := bufio.NewReaderSize(pipe, 64<<10)
		for {
			field, err := out.ReadString(0)
			if err != nil {
				break
			}
			if !yield(field[:len(field)-1], nil) {
				_ = cmd.Process.Kill()
				_ = cmd.Wait()
				return
			}
		}
		if err := cmd.Wait(); err != nil {
			yield("", r.failure(cmd, err))
		}
	}
}

// Resolve returns the full id of each revision, or "" where the repository has no such commit.
func (r *Repository) Resolve(revisions ...string) ([]string, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	if slices.ContainsFunc(revisions, func(revision string) bool { return strings.Contains(revision, "\n") }) {
		return nil, errors.New("a revision holds a line break")
	}
	query := strings.Join(revisions, "^{commit}\n") + "^{commit}\n"
	answer, err := r.output(strings.NewReader(query), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	ids := strings.Split(answer, "\n")
	for i, id := range ids {
		if strings.Contains(id, " ") {
			ids[i] = ""
		}
	}
	return ids, nil
}

// Project is the "owner/name" that the repository was cloned from, or else its folder's name.
func (r *Repository) Project() string {
	r.naming.Do(func() {
		dir, _ := filepath.Abs(r.Dir)
		r.project = filepath.Base(strings.TrimSuffix(dir, ".git"))
		if origin, _ := r.output(nil, "config", "--get", "remote.origin.url"); strings.Contains(origin, ":") {
			r.project = ProjectOf(origin)
		}
	})
	return r.project
}

// ProjectOf returns the "owner/name" that ends a repository's address. A user name or token is never part of it.
func ProjectOf(address string) string {
	address = strings.TrimSuffix(strings.TrimRight(address[strings.LastIndexByte(address, '@')+1:], "/"), ".git")
	parts := strings.FieldsFunc(address, func(c rune) bool { return c == '/' || c == ':' })
	return strings.Join(parts[max(len(parts)-2, 0):], "/")
}
