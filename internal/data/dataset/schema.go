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
	"github.com/flawgraft/flawgraft/internal/run/private"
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
	case r.hasCode():
		return nil
	case r.present[fieldFilesChanged]:
		return errCommitList
	case r.present[fieldGraph]:
		return errGraphs
	case r.present[fieldSource] && r.present[fieldTarget] && r.present[fieldCWE]:
		return errVulRepair
	}
	return because(ErrNoCode, "found %s; %s", r.columns.describe(), mapAdvice)
}

const mapAdvice = "name the code with --map func=THEIRS, or with --map vulnerable=THEIRS,fixed=THEIRS"

// record interprets a row. Its keys tell the formats apart.
func (r *row) record(reader Reader) (Record, error) {
	if err := r.recognise(); err != nil {
		return Record{}, err
	}
	r.findLabel()
	record := r.provenance()
	err := r.readCode(&record)
	switch {
	case reader.onlyCode:
		return record, r.takeAnyCode(&record)
	case reader.AnyCode && errors.Is(err, ErrEmpty) && record.Label != schema.LabelUnknown:
		record.Func = "\n" // an empty Func would make it a pair
	case err != nil:
		return Record{}, err
	}
	if err := reader.admitLanguage(&record, r.text(fieldLanguage)); err != nil {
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
	if err := r.readGenerated(&record); err != nil {
		return record, err
	}
	if !reader.asStored {
		record.Evidence.Withhold()
	}
	if reader.KeepColumns {
		r.keepColumns(&record)
	}
	if record.IsPair() && r.text(fieldFixedColumns) != "" {
		r.readFixedColumns(&record)
	}
	return record, nil
}

// findLabel takes "vulnerable" for the label where it is true or false beside other code, as in CASTLE.
func (r *row) findLabel() {
	const longestLabel = len("false")
	text := r.text(fieldVulnerable)
	if text == "" || len(text) > longestLabel || r.present[fieldFixed] ||
		!slices.Contains(r.present[fieldBefore:fieldDiff], true) {
		return
	}
	r.set(fieldTarget, text)
	r.present[fieldVulnerable], r.cells[fieldVulnerable] = false, ""
	if lines := r.text(fieldLines); strings.HasPrefix(lines, "[") {
		r.set(fieldFlawLines, lines)
	}
}

// admitLanguage refuses what the input marks as another language than the reader takes.
func (r Reader) admitLanguage(record *Record, language string) error {
	err := checkLanguage(language, record.File)
	record.IsMarkedCPlusPlus = errors.Is(err, ErrCPlusPlus)
	if record.IsMarkedCPlusPlus && (r.KeepCPlusPlus || r.AnyCode) {
		return nil
	}
	return err
}

func (r *row) provenance() Record {
	pair := schema.Pair{
		ID: r.text(fieldID, fieldIdx), Source: r.text(fieldSource), Project: r.text(fieldProject),
		CVE: r.text(fieldCVE), CWE: parseCWEs(r.text(fieldCWE)), CrashType: r.text(fieldCrashType),
		Date: parseDate(r.text(fieldDate, fieldPublished)), File: r.text(fieldFile), Function: r.text(fieldFunction),
		FunctionsInFix: firstNumber(r.text(fieldFunctionsInFix)), Signal: schema.Signal(r.text(fieldSignal)),
		Family: r.text(fieldFamily),
	}
	if pair.ID == "" {
		pair.ID = private.Hide(r.at.String())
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
	return Record{
		Sample: schema.Sample{Pair: pair}, Index: r.text(fieldIdx), At: r.at,
		Revision: r.text(fieldRevision), License: r.text(fieldLicense),
	}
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
	return cmp.Or(r.checkIsText(vulnerable), r.checkIsText(fixed))
}

func (r *row) takeFunction(record *Record, code field) error {
	record.Func = r.cells[code]
	if isMissing(record.Func) {
		return ErrEmpty
	}
	return r.checkIsText(code)
}

// takeAnyCode makes a record of whatever code the row has, where readCode gave up on it.
func (r *row) takeAnyCode(record *Record) error {
	var texts []string
	for f := fieldVulnerable; f < fieldDiff; f++ {
		if isMissing(r.cells[f]) {
			continue
		}
		if err := r.checkIsText(f); err != nil {
			return err
		}
		texts = append(texts, r.cells[f])
	}
	switch {
	case len(texts) == 0:
		return ErrEmpty
	case len(texts) == 1:
		record.Func = texts[0]
	case isMissing(record.Func) && (isMissing(record.Vulnerable) || isMissing(record.Fixed)):
		record.Func, record.Vulnerable, record.Fixed = "", texts[0], texts[1]
	}
	return nil
}

// structured matches the start of a list or an object, in JSON or as Python prints it. No C starts so.
var structured = lazyPattern(`^\s*(\[\s*)*(\{\s*["']|\[\s*["'])`)

// checkIsText refuses a cell that holds data in place of code. Its braces would balance, so nothing later would.
func (r *row) checkIsText(f field) error {
	text, c := r.cells[f], Column{Name: "the code", Kind: '"'}
	for _, column := range r.columns {
		if column.field == f && column.Text == text {
			c = column
		}
	}
	const longestOpening = 64
	switch start := strings.TrimSpace(text[:min(len(text), longestOpening)]); {
	case c.Kind != '"':
		return because(ErrValue, "%s is not a string", c.Name)
	case strings.IndexAny(start, "[{") == 0 && structured().MatchString(start),
		strings.HasPrefix(start, `"`) && json.Valid([]byte(text)):
		return because(ErrValue, "%s holds JSON, not code; give each function a row of its own", c.Name)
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

// readGenerated reads what generate wrote of a sample or a decoy, in whatever format it has been put since.
func (r *row) readGenerated(record *Record) error {
	evidence := r.text(fieldEvidence)
	isOurs := strings.HasPrefix(evidence, "{") && strings.Contains(evidence, `"level"`)
	switch {
	case record.IsPair() && evidence != "", record.Label == schema.LabelVulnerable && isOurs:
		return r.readSample(&record.Sample)
	case record.Label == schema.LabelNormal && r.present[fieldHarmless] &&
		json.Unmarshal([]byte(r.text(fieldHarmless)), &record.Harmless) == nil:
		record.Origin, record.SampleID = r.text(fieldSampleOrigin, fieldOrigin), r.text(fieldSample)
		return r.readEdit(&record.Edit)
	}
	return nil
}

func (r *row) readEdit(edit *schema.Edit) error {
	if err := json.Unmarshal([]byte(cmp.Or(r.text(fieldEdit), "{}")), edit); err != nil {
		return because(ErrValue, "edit: %v", err)
	}
	return nil
}

func (r *row) readSample(sample *schema.Sample) error {
	sample.Origin, sample.Rank = r.text(fieldSampleOrigin, fieldOrigin), firstNumber(r.text(fieldRank))
	sample.Line, sample.Offset = firstNumber(r.text(fieldLine)), firstNumber(r.text(fieldOffset))
	var err error
	if sample.Score, err = r.score(); err != nil {
		return err
	}
	if err := r.readEdit(&sample.Edit); err != nil {
		return err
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
