package fixgroup

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The lengths of an abbreviated commit id: git's default, and the least that it takes.
const (
	usualAbbreviation    = 7
	shortestAbbreviation = 4
)

var cvePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bCVE[-_ ]?(\d{4})[-_](\d{4,})`)
})

// CVEsIn returns the distinct CVE ids that a text names, in their standard spelling.
func CVEsIn(text string) []string {
	if text == "" {
		return nil
	}
	var cves []string
	for _, match := range cvePattern().FindAllStringSubmatch(text, -1) {
		if cve := "CVE-" + match[1] + "-" + match[2]; !slices.Contains(cves, cve) {
			cves = append(cves, cve)
		}
	}
	return cves
}

// CommitIn returns, in lower case, the commit id that a word is or that ends its address. It returns "" for any other
// word, and for fewer than seven digits, which may as well be a number.
func CommitIn(word string) string {
	word, _, _ = strings.Cut(strings.ToLower(word), "#")
	word = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(word, "/"), ".patch"), ".diff")
	word = word[strings.LastIndexAny(word, "/=@")+1:]
	if len(word) < usualAbbreviation || !isHex(word) {
		return ""
	}
	return word
}

func isHex(word string) bool { return strings.Trim(word, "0123456789abcdef") == "" }

func functionKey(fingerprint uint64) string { return "function " + strconv.FormatUint(fingerprint, 16) }

// Commits is a set of commits, each of which may be abbreviated.
type Commits map[string][]string

// Add takes an id as CommitIn returns it, and ignores "".
func (c Commits) Add(commit string) {
	if commit != "" && !slices.Contains(c[commit[:usualAbbreviation]], commit) {
		c[commit[:usualAbbreviation]] = append(c[commit[:usualAbbreviation]], commit)
	}
}

// Has reports whether an id, as CommitIn returns it, can mean one of the set.
func (c Commits) Has(commit string) bool {
	return commit != "" && slices.ContainsFunc(c[commit[:usualAbbreviation]], func(other string) bool {
		return strings.HasPrefix(commit, other) || strings.HasPrefix(other, commit)
	})
}
