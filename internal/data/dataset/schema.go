package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The messages for files that are easily mistaken for a dataset of functions.
var (
	errCommitList = wrongFile("this is BigVul's list of commits, which holds no functions; the file needed is " +
		"MSR_data_cleaned.csv")
	errSQLDump = wrongFile("this is an SQL dump; the file needed is the CVEfixes database, made with: zcat -f " +
		"DUMP | sqlite3 CVEfixes.db")
	errVulRepair = wrongFile("this is VulRepair's edit-script CSV, from which functions cannot be rebuilt; the " +
		"file needed is BigVul's MSR_data_cleaned.csv or the CVEfixes database")
	errGraphs = wrongFile("this holds ReVeal's graphs, not code; the files needed are vulnerables.json and " +
		"non-vulnerables.json")
)

// wrongFile is a fault of the whole file, even if one record shows it.
type wrongFile string

func (w wrongFile) Error() string { return string(w) }

func isWrongFile(err error) bool { return errors.As(err, new(wrongFile)) }

// recognise says why a row with these keys holds no code, or returns nil.
func (r *row) recognise() error {
	switch {
	case slices.Contains(r.present[fieldVulnerable:fieldDiff+1], true):
		return nil
	case r.present[fieldFilesChanged]:
		return errCommitList
	case r.present[fieldGraph]:
		return errGraphs
	case r.present[fieldSource] && r.present[fieldTarget] && r.present[fieldCWE]:
		return errVulRepair
	}
	return because(ErrNoCode, "expected vulnerable and fixed, func, func_before, processed_func or code")
}

// record interprets a row. Its keys tell the formats apart.
func (r *row) record(anyCode bool) (Record, error) {
	if err := r.recognise(); err != nil {
		return Record{}, err
	}
	record := r.provenance()
	if err := r.readCode(&record); anyCode && errors.Is(err, ErrEmpty) && record.Label != schema.LabelUnknown {
		record.Func = "\n" // an empty Func would make it a pair
	} else if err != nil {
		return Record{}, err
	}
	if err := checkLanguage(r.text(fieldLanguage), record.File); err != nil &&
		(!anyCode || !errors.Is(err, ErrCPlusPlus)) {
		return Record{}, err
	}
	if record.IsPair() || record.Label == schema.LabelVulnerable {
		record.FlawLines = r.flawLines(record.Texts()[0])
	}
	if !record.IsPair() {
		// PrimeVul's keys, without the "origin" of our own unpaired export.
		record.pairID = r.text(fieldPairID)
		record.guessed = r.present[fieldIdx] && r.present[fieldCommit] && r.present[fieldCWE] && !r.present[fieldOrigin]
	}
	if record.IsPair() && r.text(fieldEvidence) != "" {
		return record, r.readSample(&record.Sample)
	}
	return record, nil
}

func (r *row) provenance() Record {
	pair := schema.Pair{
		ID: cmp.Or(r.text(fieldID, fieldIdx), r.at.String()), Source: r.text(fieldSource),
		Project: r.text(fieldProject),
		CVE:     r.text(fieldCVE), CWE: parseCWEs(r.text(fieldCWE)), CrashType: r.text(fieldCrashType),
		Date: parseDate(r.text(fieldDate, fieldPublished)), File: r.text(fieldFile), Function: r.text(fieldFunction),
		FunctionsInFix: firstNumber(r.text(fieldFunctionsInFix)), Signal: schema.Signal(r.text(fieldSignal)),
		Family: r.text(fieldFamily),
	}
	if cves := fixgroup.CVEsIn(pair.CVE); len(cves) > 0 {
		pair.CVE = strings.Join(cves, ",")
	}
	pair.Commit, _, _ = strings.Cut(r.text(fieldCommit), " ")
	if owner := r.text(fieldOwner); owner != "" && pair.Project != "" {
		pair.Project = owner + "/" + pair.Project
	}
	if repository, commit, ok := strings.Cut(r.text(fieldLink), "/commit/"); ok {
		pair.Project, pair.Commit = cmp.Or(pair.Project, git.ProjectOf(repository)), cmp.Or(pair.Commit, commit)
	}
	return Record{Sample: schema.Sample{Pair: pair}, Index: r.text(fieldIdx), At: r.at}
}

func (r *row) readCode(record *Record) (err error) {
	has := func(f field) bool { return !isMissing(r.cells[f]) }
	// Tables that mix pairs with functions have the columns of both.
	if (r.present[fieldVulnerable] || r.present[fieldFixed]) && (has(fieldFixed) || !has(fieldFunc)) {
		return r.takePair(record, fieldVulnerable, fieldFixed)
	}
	if record.Label, err = parseLabel(r.text(fieldIsVul, fieldTarget, fieldVul)); err != nil {
		return err
	}
	vulnerable := record.Label == schema.LabelVulnerable
	switch {
	case r.present[fieldIsVul] && vulnerable: // MegaVul's func is the fixed version
		return r.takePair(record, fieldBefore, fieldFunc)
	case r.present[fieldProcessed] && (!vulnerable || !has(fieldAfter)):
		return r.takeFunction(record, fieldProcessed)
	case r.present[fieldProcessed] && !has(fieldBefore):
		return r.takePair(record, fieldProcessed, fieldAfter)
	case r.present[fieldFunc]:
		return r.takeFunction(record, fieldFunc)
	case r.present[fieldCode]:
		record.Label = cmp.Or(record.Label, labelOfFile(r.at.Path))
		return r.takeFunction(record, fieldCode)
	case record.Label == schema.LabelUnknown && (r.present[fieldVul] || r.present[fieldTarget]):
		return because(ErrLabel, "it is empty")
	case record.Label == schema.LabelNormal, vulnerable && !has(fieldAfter):
		return r.takeFunction(record, fieldBefore)
	}
	return r.takePair(record, fieldBefore, fieldAfter)
}

func (r *row) takePair(record *Record, vulnerable, fixed field) error {
	record.Vulnerable, record.Fixed, record.Label = r.cells[vulnerable], r.cells[fixed], schema.LabelUnknown
	switch {
	case isMissing(record.Vulnerable):
		return because(ErrEmpty, "no vulnerable version")
	case isMissing(record.Fixed):
		return because(ErrEmpty, "no fixed version")
	}
	return nil
}

func (r *row) takeFunction(record *Record, code field) error {
	if record.Func = r.cells[code]; isMissing(record.Func) {
		return ErrEmpty
	}
	return nil
}

// labelOfFile gives ReVeal's label, which only the file's name holds.
func labelOfFile(file string) schema.Label {
	name := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(path.Base(file)))
	switch {
	case strings.Contains(name, "nonvulnerable"):
		return schema.LabelNormal
	case strings.Contains(name, "vulnerables"):
		return schema.LabelVulnerable
	}
	return schema.LabelUnknown
}

// checkLanguage refuses what a dataset itself marks as another language.
func checkLanguage(language, file string) error {
	for _, mark := range []string{language, strings.TrimPrefix(path.Ext(file), ".")} {
		switch strings.ToLower(mark) {
		case "cpp", "c++", "cc", "cxx", "hpp", "hh", "hxx", "mm":
			return ErrCPlusPlus
		case "py", "python", "java", "js", "javascript", "ts", "go", "rb", "php", "rs", "cs", "m":
			return because(ErrNotC, "%s", mark)
		}
	}
	return nil
}

// flawLines returns 1-based lines of code. LineVul's positions start at 0, at 1 in some copies, and may
// index a text without comments, so its flawed lines are found by their text, nearest to their position.
func (r *row) flawLines(code string) []int {
	if r.present[fieldFlawLines] || r.text(fieldFlawText, fieldFlawIndex) == "" {
		return numbersIn(r.text(fieldFlawLines))
	}
	lines, positions := strings.Split(code, "\n"), numbersIn(r.text(fieldFlawIndex))
	var found []int
	if r.text(fieldFlawText) == "" {
		for _, position := range positions {
			if position < len(lines) {
				found = append(found, position+1)
			}
		}
		return found
	}
	for i, text := range strings.Split(r.cells[fieldFlawText], FlawLineSeparator) {
		position := 0
		if i < len(positions) {
			position = positions[i]
		}
		if line := nearestLine(lines, strings.TrimSpace(text), position); line > 0 && !slices.Contains(found, line) {
			found = append(found, line)
		}
	}
	return found
}

// FlawLineSeparator joins the flawed lines in a LineVul cell.
const FlawLineSeparator = "/~/"

// nearestLine returns the 1-based line with this text that is nearest to a 0-based position, or 0.
func nearestLine(lines []string, text string, position int) int {
	position = min(position, len(lines))
	for distance := 0; distance <= len(lines) && text != ""; distance++ {
		for _, at := range [...]int{position - distance, position + distance} {
			if 0 <= at && at < len(lines) && strings.TrimSpace(lines[at]) == text {
				return at + 1
			}
		}
	}
	return 0
}

func (r *row) readSample(sample *schema.Sample) error {
	sample.Origin, sample.Rank = r.text(fieldOrigin), firstNumber(r.text(fieldRank))
	sample.Line, sample.Offset = firstNumber(r.text(fieldLine)), firstNumber(r.text(fieldOffset))
	var err error
	if sample.Score, err = r.score(); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(cmp.Or(r.text(fieldEdit), "{}")), &sample.Edit); err != nil {
		return because(ErrValue, "edit: %v", err)
	}
	if err := json.Unmarshal([]byte(r.text(fieldEvidence)), &sample.Evidence); err != nil {
		return because(ErrValue, "evidence: %v", err)
	}
	if text := r.text(fieldRaw); text != "" {
		var raw schema.RawText
		if err := json.Unmarshal([]byte(text), &raw); err != nil {
			return because(ErrValue, "raw: %v", err)
		}
		// If another tool has changed the code since, its text wins.
		if ValidText(string(raw.Vulnerable)) == sample.Vulnerable && ValidText(string(raw.Fixed)) == sample.Fixed {
			sample.Vulnerable, sample.Fixed = string(raw.Vulnerable), string(raw.Fixed)
		}
	}
	sample.Evidence.Level = schema.Level(strings.ToLower(strings.TrimSpace(string(sample.Evidence.Level))))
	if !slices.Contains(schema.Levels, sample.Evidence.Level) {
		return because(ErrValue, "evidence level %.40q", sample.Evidence.Level)
	}
	return nil
}
