package dataset

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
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
	// Samples.
	fieldOrigin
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

// isEssential reports whether the field is code or says which class the code is in.
func (f field) isEssential() bool { return fieldVulnerable <= f && f <= fieldCategory }

// fieldNamed maps the names that publishers use, in any letter case, to their meaning.
func fieldNamed(name string) field {
	switch strings.ReplaceAll(strings.ToLower(strings.Join(strings.Fields(name), "_")), "-", "_") {
	case "vulnerable":
		return fieldVulnerable
	case "fixed":
		return fieldFixed
	case "func_before", "func_src_before":
		return fieldBefore
	case "func_after", "func_src_after":
		return fieldAfter
	case "func":
		return fieldFunc
	case "processed_func":
		return fieldProcessed
	case "code":
		return fieldCode
	case "diff_code", "diff":
		return fieldDiff
	case "target", "label":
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
	case "cve", "cve_id":
		return fieldCVE
	case "cwe", "cwe_id", "cwe_ids", "vul_type":
		return fieldCWE
	case "crash_type":
		return fieldCrashType
	case "date", "commit_date":
		return fieldDate
	case "publish_date":
		return fieldPublished
	case "file", "file_name", "file_path":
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
}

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

func isMissing(text string) bool {
	switch strings.TrimSpace(text) {
	case "", "NA", "N/A", "None", "nan", "NaN", "null", "NULL":
		return true
	}
	return false
}

func parseLabel(text string) (Label, error) {
	switch strings.ToLower(text) {
	case "":
		return LabelUnknown, nil
	case "true", "yes":
		return LabelVulnerable, nil
	case "false", "no":
		return LabelNormal, nil
	}
	switch number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); {
	case err == nil && number == 0:
		return LabelNormal, nil
	case err == nil && number == 1:
		return LabelVulnerable, nil
	}
	return LabelUnknown, because(ErrLabel, "%.40q", text)
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	numberPattern = lazyPattern(`\d+(\.0+)?`)
	timeOfDay     = lazyPattern(`[T ]\d+:\d\d.*`)
	cvePattern    = lazyPattern(`(?i)\bCVE[-_ ]?(\d{4})[-_](\d{4,})`)
)

// numbersIn returns the whole numbers of a list in any notation.
func numbersIn(text string) []int {
	var numbers []int
	for _, match := range numberPattern().FindAllString(text, -1) {
		digits, _, _ := strings.Cut(match, ".")
		if n, err := strconv.Atoi(digits); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func firstNumber(text string) int {
	if numbers := numbersIn(text); len(numbers) > 0 {
		return numbers[0]
	}
	return 0
}

// parseCWEs reads "cwe-022", `["CWE-22"]` and the like. NVD's "no information" classes have no number.
func parseCWEs(text string) []string {
	cwes := []string{}
	for _, n := range numbersIn(text) {
		if cwe := "CWE-" + strconv.Itoa(n); !slices.Contains(cwes, cwe) {
			cwes = append(cwes, cwe)
		}
	}
	return cwes
}

// CVEsIn returns the distinct CVE ids that a text names, in their standard spelling.
func CVEsIn(text string) []string {
	var cves []string
	for _, match := range cvePattern().FindAllStringSubmatch(text, -1) {
		if cve := "CVE-" + match[1] + "-" + match[2]; !slices.Contains(cves, cve) {
			cves = append(cves, cve)
		}
	}
	return cves
}

// parseDate gives YYYY-MM-DD. A date that could mean two days, as 01/02/2024 does, stays as it is.
func parseDate(text string) string {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) > 8 {
		for n > 1e11 { // milliseconds or finer
			n /= 1000
		}
		return time.Unix(n, 0).UTC().Format(time.DateOnly)
	}
	day := timeOfDay().ReplaceAllString(text, "")
	for _, layout := range []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2-Jan-2006", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		if date, err := time.Parse(layout, day); err == nil {
			return date.Format(time.DateOnly)
		}
	}
	return text
}
