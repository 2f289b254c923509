package generate

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/juliet"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// A host becomes the safe side of its samples, so code that is known to be flawed is never one.
var (
	errBenchmark = errors.New("part of a benchmark that flawgraft wrote, whose code is flawed on purpose")
	errJuliet    = errors.New("holds the flaw of a Juliet test case")
)

// benchmarkMarkers lie in a benchmark's folder and in each of its trees. Release 0.1.0 wrote only the notice.
var benchmarkMarkers = []string{schema.BenchmarkMarker, "FLAWED-BENCHMARK.txt"}

// benchmarkSource is the source of a benchmark's function records, which have no labels.
const benchmarkSource = "flawgraft benchmark"

// The endings of the files of a dataset that has a function in each.
const normalEnding, vulnerableEnding = "_0.c", "_1.c"

// surroundings answers what the folders around a file say of it, and looks at each only once.
type surroundings struct {
	isBenchmark, isLabelled map[string]bool
}

// mark notes what is known of a file from where it lies. path is absolute, and has no links.
func (around surroundings) mark(s *source, path string) {
	s.isInBenchmark = around.inBenchmark(filepath.Dir(path))
	if stem, found := strings.CutSuffix(path, vulnerableEnding); found {
		s.isAmongLabelled = exists(stem+normalEnding) || around.holdsOnlyLabelled(filepath.Dir(path))
		s.isExported = dataset.IsExportedName(filepath.Base(path))
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (around surroundings) inBenchmark(folder string) bool {
	answer, known := around.isBenchmark[folder]
	if !known {
		parent := filepath.Dir(folder)
		answer = parent != folder && around.inBenchmark(parent) ||
			slices.ContainsFunc(benchmarkMarkers, func(name string) bool { return exists(filepath.Join(folder, name)) })
		around.isBenchmark[folder] = answer
	}
	return answer
}

// holdsOnlyLabelled reports whether a folder has several C files, and the name of each ends in a label.
func (around surroundings) holdsOnlyLabelled(folder string) bool {
	answer, known := around.isLabelled[folder]
	if !known {
		entries, _ := os.ReadDir(folder) // a folder that cannot be listed tells nothing
		labelled, others := 0, 0
		for _, entry := range entries {
			switch name := entry.Name(); {
			case strings.HasSuffix(name, normalEnding), strings.HasSuffix(name, vulnerableEnding):
				labelled++
			case isCFile(name):
				others++
			}
		}
		answer = labelled > 1 && others == 0
		around.isLabelled[folder] = answer
	}
	return answer
}

// refuse accounts for a file of a benchmark.
func (s source) refuse(b *Batch) {
	b.Bytes += s.size
	b.skip(Skip{File: s.name, IsFault: true}, errBenchmark)
}

// markFlawed notes which functions of a C file are known to be flawed.
func (s source) markFlawed(hosts []host, text string) []host {
	// An ordinary sha_1.c is told from a dataset's file by its neighbours, and by being more than a bare function.
	isVulnerable := s.isExported || s.isAmongLabelled && len(hosts) == 1 && !strings.Contains(text, "#include")
	isJuliet := juliet.IsCase(s.name, text)
	for i := range hosts {
		switch {
		case isVulnerable:
			hosts[i].flaw = errVulnerable
		case juliet.HasFlaw(hosts[i].definition.Name, isJuliet):
			hosts[i].flaw = errJuliet
		}
	}
	return hosts
}

// knownFlaw says how a host is known to be flawed, or returns nil.
func (h *host) knownFlaw() error {
	r := h.record
	switch {
	case r == nil:
		return h.flaw
	case r.IsPair() || r.Label != schema.LabelUnknown:
		return nil // the label decides
	case r.Source == benchmarkSource:
		return errBenchmark
	case juliet.HasFlaw(nameOf(r), juliet.IsCase(r.File, "")):
		return errJuliet
	}
	return nil
}

// nameOf returns the name of a record's single function, which few datasets give.
func nameOf(r *dataset.Record) string {
	if r.Function != "" {
		return r.Function
	}
	if functions := syntax.Split(r.Func).Functions; len(functions) > 0 {
		return functions[0].Name
	}
	return ""
}
