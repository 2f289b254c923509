package git

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// ErrDoesNotApply marks a patch that fits no version of its file.
var ErrDoesNotApply = errors.New("patch fits no file of the given repositories")

// Versions is a whole file before and after a patch.
type Versions struct {
	Repository          *Repository
	Path, Before, After string
}

// maxRevisions bounds the search through a file's history.
const maxRevisions = "500"

// Rebuild finds the file that a patch was made against. Commit is the patch's own, or "".
func Rebuild(repositories []*Repository, patch *gitdiff.File, commit string) (Versions, error) {
	for _, r := range repositories {
		for candidate := range r.candidates(patch, commit) {
			text, err := r.Blob(candidate.blob)
			if IsFileFault(err) {
				continue
			} else if err != nil {
				return Versions{}, err
			}
			if after, ok := apply(text, patch.TextFragments, false); ok {
				return Versions{r, candidate.path, text, after}, nil
			}
			if before, ok := apply(text, patch.TextFragments, true); ok {
				return Versions{r, candidate.path, before, text}, nil
			}
		}
	}
	return Versions{}, ErrDoesNotApply
}

type candidate struct{ blob, path string }

// candidates yields the versions of a file that a patch may fit, the surest first.
func (r *Repository) candidates(patch *gitdiff.File, commit string) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		if patch.OldOIDPrefix != "" && !yield(candidate{patch.OldOIDPrefix, patch.NewName}) {
			return
		}
		// A plain diff's paths may start with the folder that it was made in, as for patch -p1.
		paths := []string{patch.NewName}
		if _, rest, ok := strings.Cut(patch.NewName, "/"); ok && patch.OldOIDPrefix == "" {
			paths = append(paths, rest)
		}
		try := func(revisions ...string) bool {
			for _, revision := range revisions {
				if slices.ContainsFunc(paths, func(path string) bool {
					return !yield(candidate{revision + ":" + path, path})
				}) {
					return false
				}
			}
			return true
		}
		if commit != "" {
			_ = try(commit+"^", commit, "HEAD")
		} else if try("HEAD") {
			revisions, _ := r.output(nil, append([]string{
				"--literal-pathspecs", "rev-list", "--all", "-n", maxRevisions, "--",
			}, paths...)...)
			try(strings.Fields(revisions)...)
		}
	}
}

// apply puts each hunk where all its lines are found, nearest to where it says. Line ends may differ.
func apply(text string, hunks []*gitdiff.TextFragment, reverse bool) (string, bool) {
	lines := slices.Collect(strings.Lines(text))
	added, lineEnd := gitdiff.OpAdd, "\n"
	if reverse {
		added = gitdiff.OpDelete
	}
	if len(lines) > 0 && strings.HasSuffix(lines[0], "\r\n") {
		lineEnd = "\r\n"
	}
	var out []string
	done, shift := 0, 0
	for _, hunk := range hunks {
		stated := int(hunk.OldPosition) - 1
		if reverse {
			stated = int(hunk.NewPosition) - 1
		}
		expected := slices.DeleteFunc(slices.Clone(hunk.Lines), func(line gitdiff.Line) bool {
			return line.Op == added
		})
		if len(expected) == 0 { // a hunk without context names the line before it
			stated++
		}
		at := locate(lines[done:], expected, stated+shift-done)
		if at < 0 {
			return "", false
		}
		out, done = append(out, lines[done:done+at]...), done+at
		shift = done - stated
		for _, line := range hunk.Lines {
			switch line.Op {
			case added:
				out = append(out, strings.Replace(line.Line, "\n", lineEnd, 1))
			case gitdiff.OpContext:
				out, done = append(out, lines[done]), done+1
			default:
				done++
			}
		}
	}
	return strings.Join(append(out, lines[done:]...), ""), true
}

func locate(lines []string, expected []gitdiff.Line, near int) int {
	same := func(line string, want gitdiff.Line) bool {
		return strings.TrimRight(line, " \t\r\n") == strings.TrimRight(want.Line, " \t\r\n")
	}
	near = min(max(near, 0), len(lines))
	for distance := range len(lines) + 1 {
		for _, at := range [...]int{near - distance, near + distance} {
			if 0 <= at && at+len(expected) <= len(lines) &&
				slices.EqualFunc(lines[at:at+len(expected)], expected, same) {
				return at
			}
		}
	}
	return -1
}
