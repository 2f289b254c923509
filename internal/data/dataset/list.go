package dataset

import (
	"bufio"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
)

// readList returns the words of each line that has any. Spaces, commas and semicolons separate them,
// and a word that starts with "#" begins a comment.
func readList(path string) ([][]string, error) {
	in, err := diskFile(path).openText()
	if err != nil {
		return nil, inFile(path, err)
	}
	defer in.Close()
	var lines [][]string
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, MaxRecordBytes)
	for scanner.Scan() {
		for line := range strings.SplitSeq(scanner.Text(), "\r") {
			words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \u00a0\t,;\"", c) })
			if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
				words = words[:comment]
			}
			if len(words) > 0 {
				lines = append(lines, words)
			}
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, inFile(path, err)
	}
	return lines, nil
}

// Fix is an entry in a list of fix commits.
type Fix struct {
	Commit     string
	CVEs, CWEs []string
}

var cwePattern = lazyPattern(`(?i)\bCWE-\d+`)

// CWEsIn returns the distinct CWE ids that a text names.
func CWEsIn(text string) []string {
	return parseCWEs(strings.Join(cwePattern().FindAllString(text, -1), " "))
}

// ReadFixes reads a list of commits, with any CVE and CWE ids beside them: plain text, or a table with a
// commit column. It also returns the number of entries that name no commit.
func ReadFixes(path string) (fixes []Fix, unread int, err error) {
	if IsDataset(path) || IsStream(path) {
		fixes, unread, err = readFixTable(path)
		if len(fixes) > 0 || extension(path) != ".csv" && !IsStream(path) {
			return fixes, unread, err
		}
	}
	lines, err := readList(path) // also a CSV without a header
	unread = 0
	for _, words := range lines {
		line, before := strings.Join(words, " "), len(fixes)
		for _, word := range words {
			if commit := fixgroup.CommitIn(word); commit != "" {
				fixes = append(fixes, Fix{commit, fixgroup.CVEsIn(line), CWEsIn(line)})
			} else if len(fixes) > before { // the rest is a subject, as in "git log --oneline"
				break
			}
		}
		if len(fixes) == before {
			unread++
		}
	}
	return fixes, unread, err
}

func readFixTable(path string) (fixes []Fix, unread int, err error) {
	for r, err := range (Reader{}).tableRows(path) {
		if err != nil && !IsRecordError(err) {
			return nil, 0, err
		}
		if err != nil || fixgroup.CommitIn(r.provenance().Commit) == "" {
			unread++
			continue
		}
		fix := r.provenance()
		cves := fixgroup.CVEsIn(fix.CVE + " " + r.text(fieldID))
		fixes = append(fixes, Fix{fixgroup.CommitIn(fix.Commit), cves, fix.CWE})
	}
	return fixes, unread, nil
}
