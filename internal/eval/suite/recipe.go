// Package suite keeps proven samples of many projects as a recipe, which has their edits, labels and proofs and none of
// the projects' text, and makes the samples again from it and the sources. What is compressed or encoded is not known
// to be a project's text.
package suite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
)

const recipeFormat = 1

// Recipe is stored as JSON, which may be compressed by zstd.
type Recipe struct {
	Format int `json:"format"`
	// Version names the set of flaws. Scores on different versions are not to be compared.
	Version  string     `json:"version"`
	Projects []*Project `json:"projects"`
}

// Project is one source package. Its texts have references in place of the package's.
type Project struct {
	Package
	// Name is that of the folder into which the package unpacks.
	Name  string `json:"name"`
	Split string `json:"split"`
	// Files are those that references count, and Hashes has those of the files with flaws.
	Files  []string          `json:"files"`
	Hashes map[string]string `json:"hashes"`
	Build  *compdb.Build     `json:"build,omitempty"`
	Flaws  []schema.Sample   `json:"flaws"`
}

// Package is a source package as apt knows it.
type Package struct {
	Package string `json:"package"`
	Version string `json:"package_version"`
}

// Read decodes a recipe.
func Read(packed []byte) (*Recipe, error) {
	const largest = 1 << 30
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(largest))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	r := new(Recipe)
	text := packed
	if !bytes.HasPrefix(packed, []byte("{")) {
		text, err = decoder.DecodeAll(packed, nil)
	}
	if err == nil {
		err = json.Unmarshal(text, r)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("not a suite's recipe: %w", err)
	case r.Format != recipeFormat:
		return nil, fmt.Errorf("the recipe has format %d, and this program reads %d", r.Format, recipeFormat)
	}
	for _, p := range r.Projects {
		if p == nil || slices.ContainsFunc(p.Flaws, func(s schema.Sample) bool { return !isProven(&s) }) {
			return nil, fmt.Errorf("the recipe %s is damaged: a flaw has no proof", r.Version)
		}
	}
	return r, nil
}

func isProven(s *schema.Sample) bool {
	f := s.Evidence.Finding
	return len(s.CWE) > 0 && f != nil && f.Proof != nil && !slices.Contains(f.Proof.Files, nil)
}

// Flaw is what can be told of one without the sources.
type Flaw struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	Package
	Split    string     `json:"split"`
	File     string     `json:"file"`
	Function string     `json:"function"`
	Line     int        `json:"line"`
	CWE      []string   `json:"cwe"`
	Family   cwe.Family `json:"family"`
	// Report is the sanitizer's kind, and Access is "read" or "write" where that tells.
	Report   string       `json:"report"`
	Access   string       `json:"access,omitempty"`
	Latent   bool         `json:"latent"`
	Untested bool         `json:"untested"`
	Means    schema.Means `json:"means"`
}

// List has the project's flaws. Line is that of the function.
func (p *Project) List() (flaws []Flaw) {
	for _, s := range p.Flaws {
		f := s.Evidence.Finding
		flaws = append(flaws, Flaw{
			ID: s.ID, Project: p.Name, Package: p.Package, Split: p.Split, File: s.File, Function: s.Function,
			Line: s.Line, CWE: s.CWE, Family: cwe.FamilyOf(cwe.Number(s.CWE[0])), Report: f.Kind, Access: f.Access,
			Latent: f.Latent, Untested: f.Untested, Means: f.Proof.FoundBy(),
		})
	}
	return flaws
}
