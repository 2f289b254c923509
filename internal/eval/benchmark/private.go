package benchmark

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Omissions say how the trees differ from the project's folder. Trees are published, so they take only what the
// project itself would publish.
type Omissions struct {
	// Ignored names the files and folders that git ignores, and Private those that are named as a user's own.
	Ignored []string `json:"ignored,omitempty"`
	Private []string `json:"private,omitempty"`
	// Generated names the ignored C files and headers that stay, as a build tool wrote them and the code needs them.
	Generated []string `json:"generated,omitempty"`
	// Needed names what is left out although the code includes it or the build compiles it.
	Needed []string `json:"needed,omitempty"`
	// Outside has the target of each link that brings something from outside the project into the trees.
	Outside map[string]string `json:"outside,omitempty"`
}

// screen decides, as the project is walked, which of its files may be published.
type screen struct {
	Omissions
	ctx  context.Context
	root string
	// keep has the user's globs.
	keep []string
	// listed has what git does not ignore, and folders the folders above that. Each says if it has anything tracked.
	listed, folders map[string]bool
	// isLeftOut has every name that is left out, also within a folder.
	isLeftOut map[string]bool
	err       error
}

// takeProject lists a project. The snapshot still has what the screen's apply will take out.
func takeProject(ctx context.Context, project string, keep []string, leaveOut srctree.Filter) (*srctree.Snapshot,
	*screen, error) {
	root, err := srctree.Resolve(project)
	if err != nil {
		return nil, nil, err
	}
	s := &screen{
		ctx: ctx, root: root, keep: keep, Omissions: Omissions{Outside: map[string]string{}},
		listed: map[string]bool{}, folders: map[string]bool{}, isLeftOut: map[string]bool{},
	}
	s.askGit(".")
	snapshot, err := srctree.Take(root, func(path string, entry fs.DirEntry) bool {
		return leaveOut(path, entry) || s.visit(path, entry)
	})
	if err != nil {
		return nil, nil, err
	}
	return snapshot, s, s.err
}

func (s *screen) askGit(folder string) {
	listed, err := git.Unignored(s.ctx, filepath.Join(s.root, folder))
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("cannot ask git what it ignores: %w", err)
	}
	s.folders[folder] = false
	for name, isTracked := range listed {
		name = filepath.Join(folder, name)
		s.listed[name] = isTracked
		for name != folder {
			name = filepath.Dir(name)
			s.folders[name] = s.folders[name] || isTracked
		}
	}
}

// visit judges a file or a folder, and reports whether the walk is to pass it by. An ignored folder is entered, since
// it may hold generated headers.
func (s *screen) visit(path string, entry fs.DirEntry) (passBy bool) {
	name, _ := srctree.Within(s.root, path)
	target := s.outsideTarget(path)
	_, isListed := s.listed[name]
	switch isWithin := s.isLeftOut[filepath.Dir(name)]; {
	case s.isKept(name, ""):
	case isWithin:
		s.isLeftOut[name] = true
	case s.isPrivate(name, target):
		s.isLeftOut[name], s.Private = true, append(s.Private, name)
	case !s.isKept(name, "/**") && s.isIgnored(name, target, entry):
		s.isLeftOut[name], s.Ignored = true, append(s.Ignored, name)
	}
	if isListed && entry.IsDir() && !s.isLeftOut[name] { // a repository of its own, or a link to a folder outside
		s.askGit(name)
	}
	if !s.isLeftOut[name] && target != "" {
		s.Outside[name] = target
	}
	return s.isLeftOut[name] && (target != "" || entry.IsDir() && !canList(path))
}

// outsideTarget is empty unless path is a link that leads out of the project.
func (s *screen) outsideTarget(path string) string {
	if _, err := os.Readlink(path); err != nil {
		return ""
	}
	target, _ := filepath.EvalSymlinks(path)
	if _, inside := srctree.Within(s.root, target); inside {
		return ""
	}
	return target
}

func canList(folder string) bool {
	_, err := os.ReadDir(folder)
	return err == nil
}

// isKept matches the user's globs, each with an ending. What is private must be named itself, and not by its folder.
func (s *screen) isKept(name, ending string) bool {
	return slices.ContainsFunc(s.keep, func(glob string) bool {
		return doublestar.MatchUnvalidated(filepath.Clean(glob)+ending, name)
	})
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, filepath.Base(name))
	})
}

var (
	// secretNames are left out even where git tracks them.
	secretNames = []string{".env", ".env.*", ".envrc", ".netrc", ".git-credentials", ".pypirc"}
	// privateNames are left out where it does not, but for publicNames.
	privateNames = []string{".*", "*.env", "id_{rsa,dsa,ecdsa,ed25519}"}
	publicNames  = []string{
		".git{ignore,attributes,modules,keep}", ".clang-{format,tidy}", ".editorconfig", ".{,tarball-}version",
		".env.{example,sample,template}",
	}
	// releasedNames are what a project that uses Autotools ignores, and yet ships in its releases.
	releasedNames = []string{
		"configure", "*.{in,m4}", "config.{guess,sub,rpath}", "build-aux", "m4",
		"{ar-lib,compile,depcomp,install-sh,ltmain.sh,missing,test-driver,ylwrap}",
	}
)

func (s *screen) isPrivate(name, target string) bool {
	is := func(globs []string, name string) bool {
		return matchesAny(globs, name) && !matchesAny(publicNames, name)
	}
	return is(secretNames, name) || target != "" && is(privateNames, target) ||
		is(privateNames, name) && !s.listed[name] && !s.folders[name]
}

func (s *screen) isIgnored(name, target string, entry fs.DirEntry) bool {
	_, isListed := s.listed[name]
	_, holdsListed := s.folders[name]
	isRelease := !s.folders["."] && target == ""
	switch {
	case isListed || holdsListed:
		return false
	case entry.IsDir() && target == "" && isEmpty(filepath.Join(s.root, name)): // a build may need it
		return false
	case isRelease && !entry.IsDir() && filepath.Base(filepath.Dir(name)) == "build-aux":
		return false
	}
	return !isRelease || !matchesAny(releasedNames, name)
}

func isEmpty(folder string) bool {
	entries, err := os.ReadDir(folder)
	return err == nil && len(entries) == 0
}

var errLeftOut = errors.New("its file is private or ignored by git; --keep publishes it")

// apply takes out of the snapshot what is left out, but for the folders above what stays.
func (s *screen) apply(project *srctree.Snapshot) {
	for _, entry := range project.Entries {
		for name := entry.Name; !s.isLeftOut[entry.Name] && s.isLeftOut[filepath.Dir(name)]; {
			name = filepath.Dir(name)
			delete(s.isLeftOut, name)
		}
	}
	project.Entries = slices.DeleteFunc(project.Entries, func(entry srctree.Entry) bool {
		return s.isLeftOut[entry.Name]
	})
	stays := func(name string) bool { return slices.Contains(s.Generated, name) }
	s.Ignored = slices.DeleteFunc(s.Ignored, stays)
}

// CheckKeep finds a mistake in the globs of Options.Keep.
func CheckKeep(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) || !filepath.IsLocal(glob) || strings.Trim(glob, "./") == "" {
			return fmt.Errorf("--keep %q is not a pattern for paths within the project", glob)
		}
	}
	return nil
}
