package benchmark

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/disguise"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// functionRecord has nothing that differs between the sides of a pair but the code and the id.
type functionRecord struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	Func   string `json:"func"`
	File   string `json:"file,omitempty"`
	Before string `json:"context_before,omitempty"`
	After  string `json:"context_after,omitempty"`
	// promptContext goes into the record's prompt.
	promptContext string
}

// MemoryFigures are the shares of the pairs in which a rule that knows the project's source picks the flawed side.
// Ties count half, so 0.5 is chance.
type MemoryFigures struct {
	// Changed picks the side whose tokens are not the source's, and Further the one that differs from it in more
	// tokens, whatever its variables are called.
	Changed float64 `json:"changed"`
	Further float64 `json:"further"`
}

func (m *MemoryFigures) add(flawed, safe disguise.Side, weight float64) {
	m.Changed += weight * detection.Order(float64(min(flawed.Distance, 1)), float64(min(safe.Distance, 1)))
	m.Further += weight * detection.Order(float64(flawed.Distance), float64(safe.Distance))
}

// recordID depends on a function's text and place, and so cannot tell its label. Its letter keeps a
// spreadsheet from taking it for a number.
func (w *writer) recordID(site srctree.Site, text string) string {
	file := path.Join(w.name, site.In.Name)
	digest := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%d\x00%s", w.Seed, file, site.Start, text))
	return fmt.Sprintf("f%x", digest[:8])
}

// preparedPair is the part of making a pair's records that can run beside other pairs.
type preparedPair struct {
	*disguise.Pair
	context string
}

func (w *writer) prepare(at int) preparedPair {
	site := w.sites[at]
	if w.Verbatim {
		// All the variants of a function share the record of their original, and so they must share its context.
		original := &schema.Sample{
			Pair: schema.Pair{Function: site.Function, Fixed: site.Fixed, Vulnerable: site.Fixed},
		}
		return preparedPair{context: w.excerpts.Context(site.In.Name, original, w.Prompts.Budget)}
	}
	p := preparedPair{context: w.excerpts.Context(site.In.Name, site.Sample, w.Prompts.Budget)}
	p.Pair = disguise.Prepare(disguise.Input{
		Original: disguise.TextOf(site.Fixed), Flawed: disguise.TextOf(site.Vulnerable),
		Decoy:  disguise.TextOf(w.decoys[site.ID]),
		Macros: w.index.macrosOf(site.Vulnerable, site.Fixed), AgainstMemory: true, Seed: w.Seed,
	})
	return p
}

// addRecords makes both records of each item, and notes them in it.
func (w *writer) addRecords(ctx context.Context) error {
	at := 0
	places := make([]int, len(w.sites))
	for i := range places {
		places[i] = i
	}
	for p := range parallel.Map(slices.Values(places), 0, w.prepare) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		site, item := w.sites[at], &w.items[at]
		at++
		flawed, safe := w.sidesOf(p, site)
		if !w.Verbatim && p.UsesDecoy {
			w.summary.Decoys++
		}
		w.summary.Memory.add(flawed, safe, 1/float64(w.flaws))
		item.RecordFlawLines = flawed.Follow(item.FlawLines...)
		add := func(side disguise.Side, version *Version, label schema.Label) shortcut.Traits {
			record := w.newRecord(site, side.Code, p.context)
			w.records[record.ID] = record
			version.ID, version.RecordLines, version.RecordTokens = record.ID, lineCount(side.Code), len(side.Tokens)
			return shortcut.TraitsOf(&dataset.Record{Sample: *site.Sample}, side.Code, side.Tokens, label)
		}
		w.probe.AddRecord([]shortcut.Traits{
			add(flawed, &item.Flawed, schema.LabelVulnerable), add(safe, &item.Original, schema.LabelNormal),
		})
	}
	return nil
}

func (w *writer) sidesOf(p preparedPair, site srctree.Site) (flawed, safe disguise.Side) {
	if w.Verbatim {
		return disguise.Verbatim(site.Fixed, site.Vulnerable), disguise.Verbatim(site.Fixed, site.Fixed)
	}
	if !p.IsEditable {
		w.summary.Unedited++
	}
	return w.balancer.Write(p.Pair)
}

func (w *writer) newRecord(site srctree.Site, code, promptContext string) functionRecord {
	record := functionRecord{
		ID: w.recordID(site, code), Source: "flawgraft benchmark", Func: code, promptContext: promptContext,
	}
	if w.Context {
		record.File, record.Before, record.After = path.Join(w.name, site.In.Name), site.In.Text[:site.Start],
			site.In.Text[site.End():]
	}
	return record
}

// encodeRecords writes the records and their prompts in the order of their ids, which is a shuffle.
func (b *whole) encodeRecords() error {
	functionsFile, err := b.folder.Create(FunctionsFile)
	if err != nil {
		return err
	}
	promptsFile, err := b.folder.Create(PromptsFile)
	if err != nil {
		return err
	}
	functions, prompts := schema.NewEncoder(functionsFile), schema.NewEncoder(promptsFile)
	for _, id := range slices.Sorted(maps.Keys(b.records)) {
		r := b.records[id]
		if err := cmp.Or(functions.Encode(r),
			prompts.Encode(b.Prompts.request(id, r.Func, r.promptContext))); err != nil {
			return err
		}
	}
	return nil
}
