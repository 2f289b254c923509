package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed" // the verdicts
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

//go:embed verdicts.jsonl
var verdictLines []byte

// verdict is a blind judgement of one edit.
type verdict struct {
	Project string `json:"project"`
	File    string `json:"file"`
	// Digest starts the SHA-256 of the function's text.
	Digest string         `json:"digest"`
	Ranges []schema.Range `json:"ranges"`
	// Rule is the one whose weakness was judged.
	Rule    string `json:"rule"`
	Verdict string `json:"verdict"`
	// Trigger is what the judge says that it takes, if that was asked.
	Trigger string `json:"trigger"`
	// IsShipped says whether a project could have released it, if that was asked.
	IsShipped *bool `json:"shipped"`
	// IsAlone is set if the judge saw only the function, and took any caller as possible.
	IsAlone bool `json:"alone"`
	// Outcome is set if it is no model that has judged, but a run.
	Outcome string `json:"outcome"`
}

// readVerdicts returns the embedded verdicts and those of some files, each in order of project.
func readVerdicts(paths []string) (verdicts []verdict) {
	lines := slices.Clone(verdictLines)
	for _, path := range paths {
		more, err := os.ReadFile(path)
		check(err)
		lines = append(lines, more...)
	}
	for line := range bytes.Lines(lines) {
		var v verdict
		check(json.Unmarshal(line, &v))
		if v.Verdict != "unknown" && (v.Outcome == "" || v.Rule != "") { // a run also tries guards without a finding
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// openProject surveys a folder, and lists the files that it has read.
func openProject(root string) (_ *analysis.Project, paths []string) {
	var units []*project.Unit
	read := func(file int32) (string, error) {
		text, err := os.ReadFile(filepath.Join(root, paths[file]))
		return string(text), err
	}
	check(fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case !entry.Type().IsRegular() || !project.Tells(path) && !slices.Contains(cFiles, filepath.Ext(path)):
			return nil
		}
		paths = append(paths, path)
		text, err := read(int32(len(units)))
		units = append(units, project.Read(path, text))
		return err
	}))
	return analysis.SurveyProject(context.Background(), project.Link(units, read), 0), paths
}

var cFiles = []string{".c", ".h"}

// placeOf says where a definition stands, and whether it is built and used.
func placeOf(p *analysis.Project, path string, d syntax.Definition) (place analysis.Place, runs bool) {
	file, _ := p.Index.File(path)
	place = analysis.Place{Project: p, File: path, Name: d.Name, Offset: d.Start + len(d.Text) - 1}
	isUnbuilt, isGuess := p.Index.From(file).Built(place.Offset)
	place.IsConditional = isGuess
	return place, !isUnbuilt && !place.IsUnused()
}

// finding analyses the edit again. It returns nil if generate would no longer find a flaw in it.
func (v verdict) finding(p *analysis.Project) *analysis.Finding {
	file, _ := p.Index.File(v.File)
	text := p.Index.Text(file)
	for _, d := range syntax.Split(text).Functions {
		place, runs := placeOf(p, v.File, d)
		if fmt.Sprintf("%.6x", sha256.Sum256([]byte(d.Text))) != v.Digest || !runs {
			continue
		}
		variant := d.Text
		for _, r := range slices.Backward(v.Ranges) {
			variant = variant[:r.Start] + r.Text + variant[r.End:]
		}
		if v.IsAlone {
			place = analysis.Place{Name: d.Name}
		}
		return judge(d.Text, variant, place)
	}
	return nil
}

func judge(original, variant string, place analysis.Place) *analysis.Finding {
	host, err := analysis.Analyse(syntax.Tokenize(original), place)
	if err != nil {
		return nil
	}
	defer host.Close()
	finding, _ := host.Judge(syntax.Tokenize(variant)) // past its budget it finds none
	return finding
}
