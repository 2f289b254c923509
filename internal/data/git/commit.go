package git

import (
	"iter"
	"strconv"
	"strings"
	"time"
)

// Commit is one commit's identity and message.
type Commit struct {
	ID      string
	Parents []string
	// Date is the day, in UTC, on which it was committed.
	Date    string
	Message string
}

// Log streams the commits that the tips reach, newest first. A tip is a commit id or, with "^", one to stop at.
func (r *Repository) Log(tips []string) iter.Seq2[Commit, error] { return r.log(tips, "--date-order") }

// Show streams just the given commits, newest first.
func (r *Repository) Show(ids []string) iter.Seq2[Commit, error] { return r.log(ids, "--no-walk") }

func (r *Repository) log(ids []string, order string) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		if len(ids) == 0 {
			return
		}
		for entry, err := range r.fields(asLines(ids), "log", "-z", "--format=%H%n%P%n%ct%n%B", order, "--stdin") {
			var commit Commit
			if parts := strings.SplitN(entry, "\n", 4); len(parts) == 4 {
				seconds, _ := strconv.ParseInt(parts[2], 10, 64)
				commit = Commit{
					parts[0], strings.Fields(parts[1]), time.Unix(seconds, 0).UTC().Format(time.DateOnly), parts[3],
				}
			}
			if !yield(commit, err) {
				return
			}
		}
	}
}

func asLines(items []string) *strings.Reader {
	return strings.NewReader(strings.Join(items, "\n") + "\n")
}

// Tips turns revisions and ranges, such as "v1.0..main", into what Log takes. With none, it gives every branch and tag.
func (r *Repository) Tips(revisions ...string) ([]string, error) {
	args := []string{"rev-parse", "--revs-only"}
	if len(revisions) == 0 {
		args = append(args, "--branches", "--remotes", "--tags")
	}
	answer, err := r.output(nil, append(append(args, revisions...), "--")...)
	return strings.Fields(answer), err
}

// FileChange is a C file that a commit modified or renamed. Its texts are named by blob id.
type FileChange struct{ OldPath, Path, OldBlob, Blob string }

// Diff is what one commit did to C files, against its first parent.
type Diff struct {
	Commit string
	Files  []FileChange
}

// IsCFile reports whether a path names a C source or header.
func IsCFile(path string) bool { return strings.HasSuffix(path, ".c") || strings.HasSuffix(path, ".h") }

// Diffs streams, in the order given, the diffs of those commits that modify or rename a C file.
func (r *Repository) Diffs(commits []Commit) iter.Seq2[Diff, error] { return r.diffs(commits, "MR") }

// Renames is Diffs for renamed files alone.
func (r *Repository) Renames(commits []Commit) iter.Seq2[Diff, error] { return r.diffs(commits, "R") }

// renameLimit bounds the files of one commit that are compared with each other, as that takes quadratic time.
const renameLimit = "-l3000"

func (r *Repository) diffs(commits []Commit, kinds string) iter.Seq2[Diff, error] {
	return func(yield func(Diff, error) bool) {
		var query strings.Builder
		for _, commit := range commits {
			if len(commit.Parents) > 0 {
				query.WriteString(commit.ID + " " + commit.Parents[0] + "\n")
			}
		}
		var diff Diff
		var file FileChange
		pathsDue := 0
		args := []string{
			"diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev", "-M", renameLimit, "--diff-filter=" + kinds,
			"--",
			"*.c", "*.h",
		}
		for field, err := range r.fields(strings.NewReader(query.String()), args...) {
			switch {
			case err != nil:
				yield(Diff{}, err)
				return
			case pathsDue == 2:
				file.OldPath, pathsDue = field, 1
			case pathsDue == 1:
				file.Path, pathsDue = field, 0
				if file.OldPath == "" {
					file.OldPath = field
				}
				diff.Files = append(diff.Files, file)
			case strings.HasPrefix(field, ":"):
				words := strings.Fields(field) // two modes, two blobs, and the kind of change
				file, pathsDue = (FileChange{OldBlob: words[2], Blob: words[3]}), 1
				if words[4][0] == 'R' {
					pathsDue = 2
				}
			default:
				if len(diff.Files) > 0 && !yield(diff, nil) {
					return
				}
				diff = Diff{Commit: field}
			}
		}
		if len(diff.Files) > 0 {
			yield(diff, nil)
		}
	}
}

// IsRevert recognises a commit that undoes another, whose pairs would have their labels the wrong way round.
func IsRevert(message string) bool {
	subject, _, _ := strings.Cut(strings.ToLower(message), "\n")
	if strings.HasPrefix(subject, `revert "revert `) || strings.HasPrefix(subject, `reapply "`) {
		return false
	}
	// Some projects start each subject with a component's name.
	_, topic, _ := strings.Cut(subject, ": ")
	for _, opening := range []string{
		"revert ", "revert:", "revert\"", "reverts ", "reverted ", "reverting ", "partially revert", "partial revert",
		"back out ", "backout ",
	} {
		if strings.HasPrefix(subject, opening) || strings.HasPrefix(topic, opening) {
			return true
		}
	}
	return strings.Contains(message, "This reverts commit")
}
