package benchmark

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// isGiveawayName reports whether a file or folder is named as one that holds answers, or an earlier copy of a source
// to compare with.
func isGiveawayName(name string) bool {
	isBackup := slices.ContainsFunc([]string{".c.orig", ".c.bak", ".c.rej", ".c~", ".c.swp"}, func(end string) bool {
		return strings.HasSuffix(name, end)
	})
	return isBackup || slices.Contains([]string{
		".pc", "CVS", "_darcs", schema.SamplesFile, schema.DecoysFile, NoticeFile,
	}, name)
}

// withholdDatasets takes the files that hold samples, in any format, out of a snapshot, and names them.
func withholdDatasets(project *srctree.Snapshot, sites []srctree.Site) (withheld []string) {
	variants := map[uint64]bool{}
	hosts := map[string]bool{}
	for _, site := range sites {
		variants[syntax.Fingerprint(syntax.Tokenize(site.Vulnerable))], hosts[site.In.Name] = true, true
	}
	project.Entries = slices.DeleteFunc(project.Entries, func(entry srctree.Entry) bool {
		if entry.Mode.IsDir() || hosts[entry.Name] || !holdsSamples(filepath.Join(project.Root, entry.Name), variants) {
			return false
		}
		withheld = append(withheld, entry.Name)
		return true
	})
	return withheld
}

// dataEndings are those under which datasets, diffs and reports are saved.
var dataEndings = []string{
	".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".diff", ".patch", ".html", ".gz", ".zst", ".xz",
}

// signature is in the source of every sample, and so in every export that names its source. Chat records name none,
// but each has chatVerdict.
const signature, chatVerdict = "flawgraft", "Verdict: not vulnerable"

// largestSearched bounds the files that are searched as text. A larger one is still read as a dataset.
const largestSearched = 64 << 20

// holdsSamples reports whether a file is data that flawgraft signed, or a dataset with one of the variants.
// The project's own data stays, whatever its columns are called.
func holdsSamples(path string, variants map[uint64]bool) bool {
	if dataset.IsExportedName(filepath.Base(path)) {
		return true
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || !mayBeData(path) {
		return false
	}
	if !strings.Contains(filepath.Base(path), ".tar") && info.Size() <= largestSearched {
		text, _ := dataset.ReadText(path) // what is not text has no signature
		if bytes.Contains(text, []byte(signature)) || bytes.Contains(text, []byte(chatVerdict)) {
			return true
		}
	}
	for record, err := range dataset.Read(path) {
		if err != nil {
			continue
		}
		isVariant := func(code string) bool { return variants[syntax.Fingerprint(syntax.Tokenize(code))] }
		if record.IsSample() || strings.Contains(record.Source, signature) ||
			slices.ContainsFunc(record.Texts(), isVariant) {
			return true
		}
	}
	return false
}

// mayBeData goes by a file's ending, or else by its start, as convert writes to any name.
func mayBeData(path string) bool {
	if slices.Contains(dataEndings, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, len("PAR1"))
	_, _ = file.Read(head) // what cannot be read cannot be copied either
	return bytes.HasPrefix(head, []byte(`{"`)) || string(head) == "PAR1"
}
