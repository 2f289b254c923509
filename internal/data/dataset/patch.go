package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// PatchHeader starts the line on which a patch that flawgraft wrote carries its record, as JSON.
const PatchHeader = "Flawgraft-Record: "

var (
	errNeedsRepository = wrongFile("patches hold hunks, not whole functions; name their repository: flawgraft " +
		"convert --repo REPO --to pairs")
	errNotSecurity = errors.New("not a security patch")
	errPatch       = errors.New("not a readable patch")
	errNoFunctions = errors.New("changes no C function outside tests")
	errRevert      = errors.New("revert")
)

func (r *row) isPatch() bool {
	return r.present[fieldDiff] && !slices.Contains(r.present[fieldVulnerable:fieldDiff], true)
}

func (r Reader) readPatchRow(row *row) Records {
	if category := row.text(fieldCategory); category != "" && !strings.EqualFold(category, "security") {
		return failed[Record](&RecordError{row.at, errNotSecurity})
	}
	return r.readPatch(row.cells[fieldDiff], row.provenance().Pair, row.at)
}

// readPatches reads a file of one patch, or of several as git format-patch and git log -p write them.
func (r Reader) readPatches(t *textFile) Records {
	fix := schema.Pair{CVE: strings.Join(fixgroup.CVEsIn(filepath.Base(t.path)), ",")}
	return func(yield func(Record, error) bool) {
		for patch, err := range patchesIn(t) {
			records := failed[Record](err)
			switch {
			case err != nil:
			case patch.tooLarge:
				records = failed[Record](&RecordError{patch.at, ErrTooLarge})
			case len(bytes.TrimSpace(patch.text)) == 0:
				continue
			default:
				records = r.readPatch(string(patch.text), fix, patch.at)
			}
			for record, err := range records {
				if !yield(record, err) {
					return
				}
			}
		}
	}
}

// readPatch yields the functions that a fix changes. What fix leaves empty is taken from the patch's header.
func (r Reader) readPatch(text string, fix schema.Pair, at Place) Records {
	if own, ok := strings.CutPrefix(text, PatchHeader); ok {
		line, _, _ := strings.Cut(own, "\n")
		header := &row{at: at}
		parser := jsonParser{rules: r.rules()}
		if err := parser.parse([]byte(line), header); err != nil {
			return failed[Record](&RecordError{at, err})
		}
		return r.interpret(func(yield func(*row, error) bool) { yield(header, nil) })
	}
	if len(r.Repositories) == 0 && !r.Fragments {
		return failed[Record](errNeedsRepository)
	}
	// Mail and editors drop the last line break and change the others.
	text = withPrefixes(strings.ReplaceAll(text, "\r\n", "\n")) + "\n"
	files, preamble, err := gitdiff.Parse(strings.NewReader(text))
	if err == nil && len(files) == 0 && commitStart().MatchString(text) { // a merge, or an empty commit
		return failed[Record](&RecordError{at, errNoFunctions})
	}
	if err != nil || len(files) == 0 {
		return failed[Record](&RecordError{at, because(errPatch, "%v", cmp.Or(err, errors.New("it holds no diff")))})
	}
	if err := describeFix(&fix, preamble); err != nil {
		return failed[Record](&RecordError{at, err})
	}
	return func(yield func(Record, error) bool) {
		pairsOf := r.changedFunctions
		if len(r.Repositories) == 0 {
			pairsOf = fragments
		}
		results := pairsOf(files, fix, at)
		for _, result := range results {
			if result.err == nil {
				result.record.FunctionsInFix = len(results)
			}
			if !yield(result.record, result.err) {
				return
			}
		}
	}
}

func describeFix(fix *schema.Pair, preamble string) error {
	fix.Source, fix.Commit = cmp.Or(fix.Source, "patch"), fixgroup.CommitIn(fix.Commit)
	fix.CVE = cmp.Or(fix.CVE, strings.Join(fixgroup.CVEsIn(preamble), ","))
	header, err := gitdiff.ParsePatchHeader(preamble)
	if err != nil || header.Author == nil {
		return describeByLines(fix, preamble)
	}
	if git.IsRevert(header.Message()) {
		return errRevert
	}
	if match := commitLine().FindStringSubmatch(preamble); match != nil && commitStart().MatchString(match[0]) {
		fix.Commit = cmp.Or(fix.Commit, match[1])
	}
	if date := cmp.Or(header.CommitterDate, header.AuthorDate); fix.Date == "" && !date.IsZero() {
		fix.Date = date.UTC().Format(time.DateOnly)
	}
	return nil
}

// describeByLines reads a header that is in none of git's usual formats, so that any line may be the subject.
func describeByLines(fix *schema.Pair, preamble string) error {
	commit, isRevert := "", false
	for line := range strings.SplitSeq(preamble, "\n") {
		// In a log of one line a commit, those without a diff come first.
		match := commitLine().FindStringSubmatch(line)
		if match != nil && (commitStart().MatchString(line) || fixgroup.CommitIn(match[1]) != "") {
			commit, line, isRevert = match[1], match[2], false
		}
		isRevert = isRevert || git.IsRevert(subjectMarks().ReplaceAllString(line, ""))
	}
	if isRevert {
		return errRevert
	}
	fix.Commit = cmp.Or(fix.Commit, commit)
	return nil
}

// subjectMarks matches what stands before a subject in a log or a mail.
var subjectMarks = lazyPattern(`^\s*(Subject: *)?(\[[^]]*\] *)*`)

// changedFunctions returns a pair for each function, and an error for each file that could not be rebuilt.
func (r Reader) changedFunctions(files []*gitdiff.File, fix schema.Pair, at Place) []result {
	var results []result
	for _, file := range files {
		if file.IsNew || file.IsDelete || len(file.TextFragments) == 0 || !git.IsCFile(file.NewName) ||
			git.IsTest(file.NewName) {
			continue
		}
		versions, err := git.Rebuild(r.Repositories, file, fix.Commit)
		if errors.Is(err, git.ErrDoesNotApply) {
			results = append(results, result{err: &RecordError{at, because(err, "%s", file.NewName)}})
			continue
		} else if err != nil {
			return append(results, result{err: err})
		}
		fix.Project = cmp.Or(fix.Project, versions.Repository.Project())
		for _, change := range git.Changes(syntax.Split(versions.Before).Functions,
			syntax.Split(versions.After).Functions) {
			if !change.Cosmetic {
				record := FromChange(change, versions.Path, fix)
				record.At = at
				results = append(results, result{record: record})
			}
		}
	}
	if len(results) == 0 {
		return []result{{err: &RecordError{at, errNoFunctions}}}
	}
	return results
}
