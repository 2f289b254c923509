package dataset

import (
	"cmp"
	"slices"
	"strings"
)

// field is a key or column that some format gives a meaning.
type field uint8

const (
	ignored field = iota
	// Code.
	fieldVulnerable
	fieldFixed
	fieldBefore
	fieldAfter
	fieldFunc
	fieldProcessed
	fieldCode
	fieldDiff
	// Labels.
	fieldTarget
	fieldVul
	fieldIsVul
	fieldCategory
	fieldFlawLines
	fieldFlawText
	fieldFlawIndex
	fieldNumberedLines
	// Provenance.
	fieldID
	fieldIdx
	fieldPairID
	fieldSource
	fieldProject
	fieldOwner
	fieldCommit
	fieldLink
	fieldCVE
	fieldCWE
	fieldCrashType
	fieldDate
	fieldPublished
	fieldFile
	fieldFunction
	fieldFunctionsInFix
	fieldSignal
	fieldFamily
	fieldLanguage
	fieldRevision
	fieldLicense
	fieldFixedColumns
	// Samples and decoys.
	fieldOrigin
	fieldSampleOrigin
	fieldSample
	fieldHarmless
	fieldLine
	fieldOffset
	fieldRank
	fieldScore
	fieldEdit
	fieldEvidence
	fieldRaw
	// A detector's answers.
	fieldPrediction
	fieldProbability
	fieldLines
	// Signs of a file that holds no functions.
	fieldFilesChanged
	fieldGraph
	fieldCount
)

func (f field) isCode() bool { return fieldVulnerable <= f && f <= fieldDiff }

func (f field) isLabel() bool { return fieldTarget <= f && f <= fieldIsVul }

func (f field) isOfSample() bool { return fieldOrigin <= f && f <= fieldRaw }

func (f field) isID() bool {
	return f == fieldID || f == fieldIdx || f == fieldPairID || f == fieldOrigin
}

// isProvenance reports whether every Record has a place for the field.
func (f field) isProvenance() bool {
	return fieldSource <= f && f <= fieldLicense && f != fieldLink && f != fieldPublished && f != fieldLanguage
}

// isEssential reports whether the field is code or says which class the code is in.
func (f field) isEssential() bool { return fieldVulnerable <= f && f <= fieldCategory }

// plainName is a column's name in small letters, with "_" between its words.
func plainName(name string) string {
	isPlain := true
	for i := 0; i < len(name) && isPlain; i++ {
		isPlain = '_' <= name[i] && name[i] <= 'z'
	}
	if isPlain {
		return name
	}
	return strings.ReplaceAll(strings.ToLower(strings.Join(strings.Fields(name), "_")), "-", "_")
}

// fieldNamed maps the names that publishers use, in any letter case, to their meaning.
func fieldNamed(name string) field {
	switch plainName(name) {
	case "vulnerable":
		return fieldVulnerable
	case "fixed":
		return fieldFixed
	case "func_before", "func_src_before", "code_before_change":
		return fieldBefore
	case "func_after", "func_src_after", "code_after_change":
		return fieldAfter
	case "func", "func_body":
		return fieldFunc
	case "processed_func":
		return fieldProcessed
	case "code":
		return fieldCode
	case "diff_code", "diff":
		return fieldDiff
	case "target", "label", "is_vulnerable":
		return fieldTarget
	case "vul":
		return fieldVul
	case "is_vul":
		return fieldIsVul
	case "category":
		return fieldCategory
	case "flaw_lines":
		return fieldFlawLines
	case "flaw_line":
		return fieldFlawText
	case "flaw_line_index":
		return fieldFlawIndex
	case "line_statements", "changed_lines":
		return fieldNumberedLines
	case "id":
		return fieldID
	case "idx", "index", "unnamed:_0":
		return fieldIdx
	case "pair_id":
		return fieldPairID
	case "source":
		return fieldSource
	case "project", "repo_name", "repo":
		return fieldProject
	case "owner":
		return fieldOwner
	case "commit", "commit_id", "commit_hash":
		return fieldCommit
	case "commit_link":
		return fieldLink
	case "cve", "cve_id", "cve_list":
		return fieldCVE
	case "cwe", "cwe_id", "cwe_ids", "vul_type", "cwe_list":
		return fieldCWE
	case "crash_type":
		return fieldCrashType
	case "date", "commit_date":
		return fieldDate
	case "publish_date":
		return fieldPublished
	case "file", "file_name", "file_path", "filepath":
		return fieldFile
	case "function", "func_name":
		return fieldFunction
	case "functions_in_fix":
		return fieldFunctionsInFix
	case "signal":
		return fieldSignal
	case "family":
		return fieldFamily
	case "lang":
		return fieldLanguage
	case "origin":
		return fieldOrigin
	case "sample_origin":
		return fieldSampleOrigin
	case "sample":
		return fieldSample
	case "harmless":
		return fieldHarmless
	case "revision":
		return fieldRevision
	case "license":
		return fieldLicense
	case fixedColumnsKey:
		return fieldFixedColumns
	case "line":
		return fieldLine
	case "offset":
		return fieldOffset
	case "rank":
		return fieldRank
	case "score":
		return fieldScore
	case "edit":
		return fieldEdit
	case "evidence":
		return fieldEvidence
	case "raw":
		return fieldRaw
	case "prediction", "pred", "predicted":
		return fieldPrediction
	case "probability", "prob":
		return fieldProbability
	case "lines":
		return fieldLines
	case "files_changed":
		return fieldFilesChanged
	case "node_features", "graph_feature":
		return fieldGraph
	}
	return ignored
}

// row is one record of any container, as text. Lists and objects are JSON.
type row struct {
	at      Place
	present [fieldCount]bool
	cells   [fieldCount]string
	// columns are all that the row has, by their own names. Those that mean nothing to us may lack their values.
	columns Columns
}

// fill sets the fields from the columns.
func (r *row) fill() {
	r.columns.settle()
	for _, c := range r.columns {
		if c.field != ignored {
			r.set(c.field, c.cell())
		}
	}
}

func (r *row) hasCode() bool { return slices.Contains(r.present[fieldVulnerable:fieldDiff+1], true) }

// set fills a field. Of two names for one field, the first with a value wins.
func (r *row) set(f field, text string) {
	if isMissing(r.cells[f]) {
		r.present[f], r.cells[f] = true, text
	}
}

// text returns the first of the fields that has a value.
func (r *row) text(fields ...field) string {
	for _, f := range fields {
		if !isMissing(r.cells[f]) {
			return strings.TrimSpace(r.cells[f])
		}
	}
	return ""
}

// score is 0 where there is none.
func (r *row) score() (float64, error) {
	score, err := parseNumber(cmp.Or(r.text(fieldScore), "0"))
	if err != nil {
		return 0, because(ErrValue, "score %.40q", r.text(fieldScore))
	}
	return score, nil
}

func isMissing(text string) bool {
	switch strings.TrimSpace(text) {
	case "", "NA", "N/A", "None", "nan", "NaN", "null", "NULL", "[]":
		return true
	}
	return false
}
