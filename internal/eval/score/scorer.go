// Package score judges analysers and models on a benchmark, by differential comparison: a tool gets credit for a flaw
// only if it treats the flawed code otherwise than the safe code. It takes the original to be safe, so a real flaw of
// the project counts as a false alarm, and it does not judge findings that lie far from every flaw.
package score

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/findings"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// Rules say when a finding counts.
type Rules struct {
	// Tolerance is how many lines from the flaw a finding may be.
	Tolerance int `json:"line_tolerance"`
	// Threshold is the least probability that is a finding.
	Threshold float64 `json:"threshold"`
	// AnyCWE lets a finding of any weakness count. RuleCWE gives the weaknesses of a tool's rules.
	AnyCWE  bool             `json:"any_cwe"`
	RuleCWE map[string][]int `json:"rule_cwe,omitempty"`
}

// Options say how a Scorer reads and judges.
type Options struct {
	Rules
	// Folder is the benchmark's.
	Folder  string
	Columns *dataset.ColumnMap
	// Warnings is told of each input that cannot be read, of the first bad records, and of what a tool did not see.
	Warnings io.Writer
}

// tool is all that one analyser or model said.
type tool interface {
	// judge returns its result without the scores, and a verdict for each item of the key.
	judge(s *Scorer) (Result, []verdict)
}

// Scorer gathers the findings of any number of tools on one benchmark.
type Scorer struct {
	Options
	// Failed has the error of each input that could not be read.
	Failed []string

	// subject starts each warning.
	subject string
	// warned has all that Warnings was told but for bad records, which each result counts.
	warned []string
	key    *benchmark.Key
	layout
	ids   map[string]bool
	tools []tool
	// records is the code of the function records, once a reply has quoted a line.
	records map[string]string
}

// NewScorer returns a scorer with no findings yet.
func NewScorer(key *benchmark.Key, o Options) *Scorer {
	s := &Scorer{Options: o, Failed: []string{}, key: key, layout: newLayout(key), ids: map[string]bool{}}
	for _, item := range key.Items {
		s.ids[item.Flawed.ID], s.ids[item.Original.ID] = true, true
	}
	return s
}

// Add reads files of findings or of a model's answers, and the analysers' logs under folders. An input that cannot
// be read is noted in Failed; the only error is that of the context.
func (s *Scorer) Add(ctx context.Context, inputs ...string) error {
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && info.IsDir() {
			s.note(s.addFolder(ctx, input))
		} else {
			s.note(s.addFile(input))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (s *Scorer) note(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		s.Failed = append(s.Failed, err.Error())
		s.warn("%v", err)
	}
}

// warn keeps what tools wrote from acting on the terminal.
func (s *Scorer) warn(format string, values ...any) {
	warning := s.subject + codeview.Visible(strings.ReplaceAll(fmt.Sprintf(format, values...), "\n", " "))
	s.warned = append(s.warned, warning)
	fmt.Fprintln(s.Warnings, "warning:", warning)
}

// addFolder passes over the JSON and XML files that are no analyser's log.
func (s *Scorer) addFolder(ctx context.Context, folder string) error {
	found := false
	// The slash follows a link to the folder.
	err := filepath.WalkDir(folder+"/", func(name string, entry fs.DirEntry, err error) error {
		ending := strings.ToLower(filepath.Ext(name))
		if err == nil && !entry.IsDir() && (findings.HasSARIFName(name) || ending == ".json" || ending == ".xml") {
			var text []byte
			if text, err = dataset.ReadText(name); err == nil {
				err = s.addLog(name, folder, text)
			}
			if errors.Is(err, findings.ErrFormat) {
				return nil
			}
			found = true
		}
		s.note(cmp.Or(err, findings.FailureIn(name)))
		return ctx.Err()
	})
	if err == nil && !found {
		return fmt.Errorf("%s: no SARIF, cppcheck's XML or gcc's JSON in this folder", folder)
	}
	return err
}

func (s *Scorer) addFile(name string) error {
	text, err := dataset.ReadText(name)
	if err != nil {
		return err
	}
	if findings.IsBatch(text) {
		return s.addBatch(name, text)
	}
	if err := s.addLog(name, "", text); !errors.Is(err, findings.ErrFormat) {
		return err
	}
	return s.addPredictions(name)
}

// addLog reads an analyser's log, which was found under a folder unless that is empty. A log that is reported as
// unread counts for nothing.
func (s *Scorer) addLog(name, folder string, text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return fmt.Errorf("%s is empty: the run that was to write it may have failed", name)
	}
	runs, err := findings.Read(name, text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	homes := make([]home, len(runs))
	for i := range runs {
		if homes[i], err = s.homeOf(&runs[i], name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for i := range runs {
		s.analyserFor(&runs[i], folder).add(s, &runs[i], homes[i], name)
	}
	return nil
}

// analyserFor joins the runs of one version of a tool. Those that state no version, as gcc's JSON does not, are told
// apart by the folder that was given, unless that is the folder of one tree.
func (s *Scorer) analyserFor(run *findings.Run, folder string) *analyser {
	id := identity{name: run.Tool, version: run.Version}
	if run.Version == "" && folder != "" && s.treeNamedBy(folder) == "" {
		id.folder = folder
	}
	at := slices.IndexFunc(s.tools, func(t tool) bool {
		a, isAnalyser := t.(*analyser)
		return isAnalyser && a.identity == id
	})
	if at >= 0 {
		return s.tools[at].(*analyser)
	}
	a := newAnalyser(id, s.layout)
	s.tools = append(s.tools, a)
	return a
}
