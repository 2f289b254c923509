package benchmark

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// alarm is a finding within one function, from an analyser or a model alike.
type alarm struct {
	rule string
	// line counts from the function's first. It is 0 for the function as a whole.
	line int
	cwe  []int
	// anyCWE is set for a model that only says yes or no.
	anyCWE bool
}

// answers are all that one tool said.
type answers struct {
	tool    string
	isModel bool
	// alarms are by the id of the function's record.
	alarms map[string][]alarm
	// covered holds the trees or the records that the tool is known to have seen.
	covered  map[string]bool
	findings int
	unused   schema.Tally
}

// The reasons for which a finding plays no part.
var (
	errElsewhere = errors.New("outside the benchmark's functions")
	errNoPlace   = errors.New("no file and line")
	errWithdrawn = errors.New("suppressed, or not a fault")
	errNoCWE     = errors.New("no CWE, so it matches no family")
	errUnknownID = errors.New("id is not in this benchmark")
	errRepeatID  = errors.New("id was already answered")
)

// Scorer gathers the findings of any number of tools on one benchmark.
type Scorer struct {
	Rules
	// Warnings is told of each input that cannot be read, and of the first bad records.
	Warnings io.Writer
	// Failed has the error of each such input.
	Failed []string

	key    *Key
	byFile map[[2]string][]Version // by tree and file
	byBase map[string][]string     // the project's files
	ids    map[string]bool
	tools  []*answers
}

// NewScorer returns a scorer with no findings yet.
func NewScorer(key *Key, rules Rules, warnings io.Writer) *Scorer {
	s := &Scorer{
		Rules: rules, Warnings: warnings, Failed: []string{}, key: key, byFile: map[[2]string][]Version{},
		ids: map[string]bool{},
	}
	s.byBase = map[string][]string{}
	for _, file := range key.Files {
		s.byBase[path.Base(file)] = append(s.byBase[path.Base(file)], file)
	}
	for _, item := range key.Items {
		for tree, version := range map[string]Version{item.Tree: item.Flawed, OriginalTree: item.Original} {
			if place := [2]string{tree, item.File}; !s.ids[version.ID] {
				s.byFile[place], s.ids[version.ID] = append(s.byFile[place], version), true
			}
		}
	}
	return s
}

// Add reads a file of SARIF or of predictions, or the SARIF files under a folder.
func (s *Scorer) Add(input string) {
	if info, err := os.Stat(input); err != nil || !info.IsDir() {
		s.note(s.addFile(input))
		return
	}
	found := false
	s.note(filepath.WalkDir(input, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(strings.ToLower(entry.Name()), ".sarif") {
			found, err = true, s.addFile(name)
		}
		s.note(err)
		return nil
	}))
	if !found {
		s.note(fmt.Errorf("%s: no .sarif files in this folder", input))
	}
}

func (s *Scorer) note(err error) {
	if err != nil {
		s.Failed = append(s.Failed, err.Error())
		fmt.Fprintln(s.Warnings, "warning:", err)
	}
}

func (s *Scorer) addFile(name string) error {
	text, err := dataset.ReadText(name)
	if err != nil {
		return err
	}
	if !strings.Contains(strings.ToLower(filepath.Base(name)), ".sarif") && !bytes.Contains(text, []byte(`"runs"`)) {
		return s.addPredictions(name)
	}
	// Logs may have been joined end to end.
	var runs []sarifRun
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var log struct{ Runs []sarifRun }
		if err := decoder.Decode(&log); err != nil {
			return fmt.Errorf("%s: not valid SARIF 2.1.0: %w", name, err)
		}
		runs = append(runs, log.Runs...)
	}
	if len(runs) == 0 {
		return fmt.Errorf("%s: not valid SARIF 2.1.0: it has no runs", name)
	}
	// All or nothing, so that a file which is reported as unread counts for nothing.
	var read []*answers
	for i := range runs {
		a, err := s.readRun(&runs[i], name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		read = append(read, a)
	}
	for _, a := range read {
		s.merge(a)
	}
	return nil
}

func newAnswers(tool string) *answers {
	return &answers{tool: tool, alarms: map[string][]alarm{}, covered: map[string]bool{}, unused: schema.Tally{}}
}

func (s *Scorer) merge(more *answers) {
	at := slices.IndexFunc(s.tools, func(a *answers) bool { return a.tool == more.tool && !a.isModel })
	if at < 0 {
		s.tools = append(s.tools, more)
		return
	}
	a := s.tools[at]
	a.findings += more.findings
	for id, alarms := range more.alarms {
		a.alarms[id] = append(a.alarms[id], alarms...)
	}
	maps.Copy(a.covered, more.covered)
	a.unused.Add(more.unused)
}

var gccName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^GNU C\w*$`) })

func (s *Scorer) readRun(run *sarifRun, file string) (*answers, error) {
	// gcc names itself after the dialect of each file.
	a := newAnswers(gccName().ReplaceAllString(cmp.Or(run.Tool.Driver.Name, "unnamed tool"), "gcc"))
	home := ""
	for _, invocation := range run.Invocations {
		home, _ = s.treeOf(run.pathOf(invocation.WorkingDirectory))
	}
	home = cmp.Or(home, s.treeNamedBy(file))
	for _, artifact := range run.Artifacts {
		tree, _ := s.treeOf(run.pathOf(artifact.Location))
		a.covered[tree] = true
	}
	var homeless string
	for i := range run.Results {
		r := &run.Results[i]
		a.findings++
		if !r.stands() {
			a.unused[errWithdrawn.Error()]++
			continue
		} else if len(r.Locations) == 0 || r.Locations[0].PhysicalLocation.Region.StartLine < 1 {
			a.unused[errNoPlace.Error()]++
			continue
		}
		place := r.Locations[0].PhysicalLocation
		full := run.pathOf(place.ArtifactLocation)
		tree, name := s.treeOf(full)
		if tree == "" {
			if tree, name = home, s.projectFile(full); tree == "" && name != "" {
				homeless = full
			}
		}
		a.covered[tree] = true
		rule := run.ruleOf(r)
		found := alarm{rule: rule.ID, line: place.Region.StartLine, cwe: s.RuleCWE[rule.ID]}
		if found.cwe == nil {
			found.cwe = weaknessOf(r, rule)
		}
		s.place(a, found, s.byFile[[2]string{tree, name}])
	}
	a.covered[home] = true
	if homeless != "" {
		return nil, fmt.Errorf("cannot tell which tree %s is in; name the SARIF file or its folder after the tree, "+
			"as in tree-001.sarif and original.sarif", homeless)
	}
	return a, nil
}

// place files an alarm, whose line is still that of its file, under the function that holds it.
func (s *Scorer) place(a *answers, found alarm, functions []Version) {
	at := slices.IndexFunc(functions, func(v Version) bool {
		return v.FirstLine <= found.line && found.line <= v.LastLine
	})
	switch {
	case at < 0:
		a.unused[errElsewhere.Error()]++
	case found.cwe == nil && !s.AnyCWE:
		a.unused[errNoCWE.Error()]++
	default:
		found.line -= functions[at].FirstLine - 1
		a.alarms[functions[at].ID] = append(a.alarms[functions[at].ID], found)
	}
}

func (s *Scorer) addPredictions(file string) error {
	a := newAnswers(file)
	a.isModel = true
	loader := dataset.Loader{Warnings: s.Warnings, Skipped: a.unused}
	for d, err := range dataset.ReadDetections(file) {
		if err != nil && !dataset.IsRecordError(err) {
			return err
		}
		id := strings.ToLower(d.ID)
		switch {
		case err != nil:
		case !s.ids[id]:
			err = fmt.Errorf("%w: %.40q", errUnknownID, d.ID)
		case a.covered[id]:
			err = fmt.Errorf("%w: %s", errRepeatID, d.ID)
		}
		if err != nil {
			loader.Skip(&dataset.Record{At: d.At}, err)
			continue
		}
		a.covered[id] = true
		if d.Label == schema.LabelNormal || d.Label == schema.LabelUnknown && d.Probability < s.Threshold {
			continue
		}
		a.findings++
		if len(d.Lines) == 0 {
			d.Lines = []int{0}
		}
		for _, line := range d.Lines {
			a.alarms[id] = append(a.alarms[id], alarm{line: line, cwe: cwe.Numbers(d.CWE), anyCWE: len(d.CWE) == 0})
		}
	}
	if len(a.covered) == 0 {
		return fmt.Errorf("%s: holds no prediction for any id of this benchmark's %s", file, FunctionsFile)
	}
	s.tools = append(s.tools, a)
	return nil
}
