package dataset

import (
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/mattn/go-sqlite3" // the "sqlite3" driver

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The database has no indexes, so each table is read once and joined here.
const (
	methodsQuery = `SELECT m.file_change_id, f.hash, f.new_path, f.filename, f.programming_language,
			m.name, m.before_change, m.code, f.rowid
		FROM method_change m JOIN file_change f ON f.file_change_id = m.file_change_id
		ORDER BY f.rowid, CAST(m.start_line AS INTEGER), m.rowid`
	sourcesQuery = `SELECT code_before, code_after FROM file_change WHERE rowid = ?`
	sizesQuery   = `SELECT f.hash, count(DISTINCT m.file_change_id || ' ' || m.name)
		FROM method_change m JOIN file_change f ON f.file_change_id = m.file_change_id GROUP BY f.hash`
	fixesQuery = `SELECT hash, group_concat(cve_id), min(repo_url) FROM fixes GROUP BY hash`
	datesQuery = `SELECT hash, committer_date FROM commits`
	cwesQuery  = `SELECT hash, group_concat(cwe_id) FROM fixes JOIN cwe_classification USING (cve_id) GROUP BY hash`
)

// query yields each row's cells as text. A NULL is empty.
func query(db *sql.DB, statement string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		result, err := db.Query(statement)
		if err != nil {
			yield(nil, err)
			return
		}
		defer result.Close()
		names, _ := result.Columns()
		cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		for result.Next() {
			err := result.Scan(targets...)
			texts := make([]string, len(cells))
			for i, cell := range cells {
				texts[i] = cell.String
			}
			if !yield(texts, err) || err != nil {
				return
			}
		}
		if err := result.Err(); err != nil {
			yield(nil, err)
		}
	}
}

func openDatabase(t *textFile) (*sql.DB, error) {
	path, err := t.seekable()
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, err
	}
	return sql.Open("sqlite3", (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro"}).String())
}

// readCommits returns what is known of each commit. Extracts of the database often leave these tables out.
func readCommits(db *sql.DB) (map[string]*row, error) {
	commits := map[string]*row{}
	for statement, fields := range map[string][]field{
		sizesQuery: {fieldFunctionsInFix}, fixesQuery: {fieldCVE, fieldProject}, datesQuery: {fieldDate},
		cwesQuery: {fieldCWE},
	} {
		for cells, err := range query(db, statement) {
			if err != nil && strings.HasPrefix(err.Error(), "no such ") {
				break
			} else if err != nil {
				return nil, err
			}
			if commits[cells[0]] == nil {
				commits[cells[0]] = new(row)
			}
			for i, f := range fields {
				commits[cells[0]].set(f, cells[i+1])
			}
		}
	}
	return commits, nil
}

// changedFile is the methods of one file_change, before and after its fix.
type changedFile struct {
	id, rowID, commit, path, language string
	before, after                     []syntax.Definition
}

func (r Reader) readCVEfixes(t *textFile) Records {
	return func(yield func(Record, error) bool) {
		fail := func(err error) { yield(Record{}, fmt.Errorf("not a readable CVEfixes database: %w", err)) }
		db, err := openDatabase(t)
		if err != nil {
			fail(err)
			return
		}
		defer db.Close()
		commits, err := readCommits(db)
		if err != nil {
			fail(err)
			return
		}
		var file changedFile
		flush := func() bool {
			fix := Record{Sample: schema.Sample{Pair: schema.Pair{File: file.path}}, At: file.place(t.path)}
			fault := r.admitFile(&fix, file.language)
			if fault == nil {
				file.complete(db)
			}
			return file.yieldPairs(fix, commits[file.commit], fault, yield)
		}
		for cells, err := range query(db, methodsQuery) {
			if err != nil {
				fail(err)
				return
			}
			if cells[0] != file.id {
				if !flush() {
					return
				}
				file = changedFile{id: cells[0], rowID: cells[8], commit: cells[1], path: cells[2], language: cells[4]}
				if isMissing(file.path) {
					file.path = cells[3]
				}
			}
			method := syntax.Definition{Name: cells[5], Text: cells[7]}
			switch isBefore, _ := parseLabel(cells[6]); isBefore {
			case schema.LabelVulnerable:
				file.before = append(file.before, method)
			case schema.LabelNormal:
				file.after = append(file.after, method)
			default:
				if !yield(Record{}, &RecordError{
					file.place(t.path), because(ErrValue, "before_change %.40q", cells[6]),
				}) {
					return
				}
			}
		}
		flush()
	}
}

func (f *changedFile) place(database string) Place {
	return Place{Path: database + ": file_change " + f.id}
}

// admitFile goes by the file's name where that tells, because CVEfixes only guessed the language from the text.
func (r Reader) admitFile(fix *Record, guessed string) error {
	switch {
	case strings.HasSuffix(fix.File, ".c"):
		return nil
	case strings.EqualFold(guessed, "C"), strings.EqualFold(guessed, "C++"),
		errors.Is(checkLanguage("", fix.File), ErrCPlusPlus):
		return r.admitLanguage(fix, guessed)
	}
	return because(ErrNotC, "%s", guessed)
}

// complete finds, in the whole files, the other version of each method that has only one. CVEfixes stores a method as
// it was only if the fix deleted a line of it, so this brings back the fixes that only add a check.
func (f *changedFile) complete(db *sql.DB) {
	lacking := func(these, those []syntax.Definition) (names []string) {
		for _, method := range those {
			if !slices.ContainsFunc(these, func(d syntax.Definition) bool { return d.Name == method.Name }) {
				names = append(names, method.Name)
			}
		}
		return names
	}
	wanted := [2][]string{lacking(f.before, f.after), lacking(f.after, f.before)}
	var sources [2]sql.NullString
	// Extracts of the database often leave the whole files out.
	if len(wanted[0])+len(wanted[1]) == 0 || db.QueryRow(sourcesQuery, f.rowID).Scan(&sources[0], &sources[1]) != nil {
		return
	}
	for side, methods := range []*[]syntax.Definition{&f.before, &f.after} {
		functions := syntax.Split(sources[side].String).Functions
		for _, name := range wanted[side] {
			namesakes := slices.DeleteFunc(slices.Clone(functions), func(d syntax.Definition) bool {
				return d.Name != name
			})
			if len(namesakes) == 1 {
				*methods = append(*methods, namesakes[0])
			}
		}
	}
}

// yieldPairs yields the file's pairs, unless it has a fault, and an error for each method that is in none.
func (f *changedFile) yieldPairs(file Record, commit *row, fault error, yield func(Record, error) bool) bool {
	var changes []git.Change
	if fault == nil {
		changes, fault = git.Changes(f.before, f.after), ErrUnpaired
	}
	for _, change := range changes {
		fix := commit.provenance().Pair
		fix.Source, fix.Project, fix.Commit = "cvefixes", git.ProjectOf(fix.Project), f.commit
		record := FromChange(change, f.path, fix)
		record.At, record.IsMarkedCPlusPlus = file.At, file.IsMarkedCPlusPlus
		if !yield(record, nil) {
			return false
		}
	}
	for range len(f.before) + len(f.after) - 2*len(changes) {
		if !yield(Record{}, &RecordError{file.At, fault}) {
			return false
		}
	}
	return true
}
