package split

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// partWord matches the name of a part within a file's name, as in train.jsonl and primevul_valid_paired.jsonl.
var partWord = regexp.MustCompile(`(?i)(?:^|[-_. ])(train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?)(?:$|[-_. ])`)

// splitName cuts a dataset's name into its part and the rest, without its extensions.
func splitName(path string) (part int, rest string, ok bool) {
	name := filepath.Base(path)
	match := partWord.FindStringSubmatchIndex(name)
	if match == nil || !dataset.IsDataset(name) {
		return 0, "", false
	}
	word := strings.ToLower(name[match[2]:match[3]])
	part = slices.IndexFunc(PartNames[:], func(name string) bool { return strings.HasPrefix(word, name) })
	if part < 0 {
		part = valid
	}
	after, _, _ := strings.Cut(name[match[3]:], ".")
	return part, name[:match[2]] + "*" + after, true
}

// PartOf returns the index in PartNames of the part that a file is named as.
func PartOf(path string) (part int, ok bool) {
	part, _, ok = splitName(path)
	return part, ok
}

// OtherParts returns the files beside a part of a split that are its other parts, unless they are empty. They are named
// alike, or simply train, valid and test in a folder that Run wrote.
func OtherParts(path string) (others []string) {
	// A link, as data versioning tools make, may be beside its other parts, or its target may be.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil
	}
	for _, path := range []string{filepath.Clean(path), target} {
		for _, other := range partsBeside(path) {
			if info, err := os.Stat(other); err == nil && info.Size() > 0 && !slices.Contains(others, other) {
				others = append(others, other)
			}
		}
	}
	return others
}

func partsBeside(path string) (others []string) {
	folder := filepath.Dir(path)
	part, rest, isPart := splitName(path)
	_, err := os.Stat(filepath.Join(folder, droppedFile))
	isOurs := err == nil
	if !isPart && !isOurs {
		return nil
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		otherPart, otherRest, ok := splitName(entry.Name())
		if ok && otherPart != part && (otherRest == rest || isOurs && otherRest == "*") {
			others = append(others, filepath.Join(folder, entry.Name()))
		}
	}
	return others
}
