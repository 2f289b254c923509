package generate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/run/private"
)

// The reasons for which a function that was read gives no sample.
var (
	errVulnerable = errors.New("already labelled vulnerable")
	errExcluded   = errors.New("excluded")
	errUnused     = errors.New("nothing that runs calls it, so no flaw in it can be reached")
	errUnbuilt    = errors.New("the usual build leaves it out")
	errInternal   = errors.New("internal error, please report it")
)

// sourceName is the source of every sample and decoy.
const sourceName = "flawgraft"

// host is a function to make samples of: a definition in a C file, or else a dataset's record.
type host struct {
	definition syntax.Definition
	place      analysis.Place
	isUnbuilt  bool
	holds      syntax.Holds
	// isOfFew is set if it is in a file that was named, or in a tiny project or dataset, which are not thinned.
	isOfFew bool
	record  *dataset.Record
	// unread is why the record could not be read.
	unread error
	// flaw is how a definition is known to be flawed already.
	flaw error
}

// blank returns what all the samples of a host share.
func (h *host) blank(s source) schema.Sample {
	if r := h.record; r != nil {
		// Only where the function came from is kept: a CVE or a CWE would be about another flaw.
		return schema.Sample{Origin: r.ID, Pair: schema.Pair{
			Project: r.Project, Commit: r.Commit, File: cmp.Or(r.File, private.Hide(s.name)), Function: r.Function,
			Family: r.Family,
			Fixed:  cmp.Or(r.Func, r.Fixed),
		}}
	}
	d := h.definition
	return schema.Sample{
		Pair:   schema.Pair{Project: s.project, File: s.name, Function: d.Name, Fixed: d.Text},
		Origin: s.name + ":" + strconv.Itoa(d.Line), Line: d.Line, Offset: d.Start,
	}
}

func (o *Options) addAll(b *Batch, s source, hosts []host) {
	var whole *analysis.Project
	if len(hosts) > 0 && hosts[0].place.Project != nil {
		var release func()
		whole, release = hosts[0].place.Project.Reserve()
		defer release()
	}
	for i := range hosts {
		h := &hosts[i]
		h.place.Project = whole
		if h.unread != nil {
			b.skip(Skip{File: s.name, IsFault: true}, h.unread)
			continue
		}
		b.Functions++
		sample := h.blank(s)
		err := o.leftOut(s, h, &sample)
		if err == nil {
			err = o.add(b, h, &sample, s.input)
		}
		if err != nil {
			b.skip(Skip{File: sample.File, Function: sample.Function, Origin: sample.Origin}, err)
		} else {
			b.Hosts++
		}
	}
}

var tokenBuffers = sync.Pool{New: func() any { return new([]syntax.Token) }}

// add makes the samples of one function, or says why there are none.
func (o *Options) add(b *Batch, h *host, blank *schema.Sample, input int) (err error) {
	before := len(b.Samples)
	defer func() {
		// One odd function must not cost a run of millions.
		if fault := recover(); fault != nil {
			b.Samples, b.Findings, err = b.Samples[:before], b.Findings[:before],
				fmt.Errorf("%w: %v", errInternal, fault)
		}
	}()
	room := tokenBuffers.Get().(*[]syntax.Token)
	defer tokenBuffers.Put(room)
	tokens, err := o.admit(h, blank, room)
	if err != nil {
		return err
	}
	if h.record != nil {
		h.place = analysis.Place{File: blank.File, Name: blank.Function}
	}
	var unlikely error
	if !o.forProof {
		unlikely = o.Request.Glance(tokens, h.place)
	}
	if unlikely != nil && !o.Decoys {
		return unlikely
	}
	var tree *syntax.Function
	defer func() { tree.Release() }()
	function := choose.Function{Parse: sync.OnceValues(func() (_ *syntax.Function, err error) {
		tree, err = syntax.ParseBuilt(blank.Fixed, tokens, h.holds)
		return tree, err
	})}
	if o.IsUnthinned {
		function.Draw = math.SmallestNonzeroFloat64
	} else if !h.isOfFew {
		function.Draw = choose.DrawOf(tokens)
	}
	if function.Host, err = analysis.Analyse(tokens, h.place); err == nil {
		defer function.Host.Close()
	} else if !o.Request.AnyEdit {
		// The parser says better what is wrong with a text that is no function.
		_, syntaxErr := function.Parse()
		return cmp.Or(syntaxErr, err)
	}
	var choices []choose.Choice
	if err = unlikely; err == nil {
		choices, err = o.choose(function)
	}
	if err != nil {
		if o.Decoys && function.Host != nil {
			unedited := *blank
			unedited.ID = h.idOf(blank, input, blank.Fixed)
			b.addUnguarded(function, unedited)
		}
		return err
	}
	f, _ := function.Parse()
	blank.Function = cmp.Or(blank.Function, f.Name)
	for i, choice := range choices {
		sample := *blank
		describe(&sample, f, choice)
		sample.Rank, sample.ID = i+1, h.idOf(blank, input, sample.Vulnerable)
		b.Samples, b.Findings = append(b.Samples, sample), append(b.Findings, choice.Finding)
	}
	if o.Decoys {
		b.addDecoys(f, function.Host, choices)
	}
	return nil
}

// idOf names a version of a function.
func (h *host) idOf(blank *schema.Sample, input int, text string) string {
	place := fmt.Sprintf("%d\x00%s\x00%d\x00", input, blank.Origin, blank.Offset)
	if h.record != nil {
		place += strconv.Itoa(h.record.At.Line) // ids may repeat
	}
	return fmt.Sprintf("%016x", xxhash.Sum64String(place+text))
}

// admit returns a function's tokens, or why it must give no sample.
func (o *Options) admit(h *host, blank *schema.Sample, room *[]syntax.Token) ([]syntax.Token, error) {
	switch {
	case h.definition.Err != nil:
		return nil, h.definition.Err
	case len(blank.Fixed) > syntax.MaxFunctionBytes:
		return nil, syntax.ErrTooLarge
	case o.Request.AnyEdit:
	case h.isUnbuilt:
		return nil, errUnbuilt
	case h.place.IsUnused():
		return nil, errUnused
	}
	tokens := syntax.AppendTokens((*room)[:0], blank.Fixed)
	*room = tokens
	if r := h.record; r != nil {
		if !r.IsPair() && r.Label == schema.LabelVulnerable {
			return nil, errVulnerable
		}
		if dataset.IsCPlusPlus(tokens) {
			return nil, dataset.ErrCPlusPlus
		}
	}
	if o.Exclude.ExcludesTokens(tokens) {
		return nil, errExcluded
	}
	return tokens, nil
}

// describe fills in the variant and its label.
func describe(sample *schema.Sample, f *syntax.Function, c choose.Choice) {
	variant := edit.Apply(f, c.Script)
	sample.Source, sample.Vulnerable = sourceName, variant.Text
	// Rounding hides the last bits, in which processors differ.
	const digits, least = 5, 1e-30
	scale := math.Pow(10, digits-math.Floor(math.Log10(max(c.Score, least))))
	sample.Score, sample.Edit = math.Round(c.Score*scale)/scale, editOf(c.Kind, variant)
	if c.Finding != nil {
		label := c.Finding.Label(sample.Fixed, variant.Text)
		sample.CWE, sample.FlawLines, sample.Evidence = label.CWE, label.FlawLines, label.Evidence
	} else {
		offset := syntax.TokenOffset(variant.Text, c.Script.Locate(c.Script[0].At.First))
		sample.CWE, sample.FlawLines = []string{}, []int{1 + strings.Count(variant.Text[:offset], "\n")}
		sample.Evidence = schema.Evidence{
			Level: schema.LevelNone, Why: "No flaw was shown: the edit only resembles a fix undone.",
		}
	}
	sample.KeepBytes()
}

// editOf is the edit as records hold it.
func editOf(kind string, variant edit.Variant) schema.Edit {
	e := schema.Edit{Kind: kind}
	for _, r := range variant.Ranges {
		e.Ranges = append(e.Ranges, schema.Range{Start: r.Start, End: r.End, Text: r.Text})
	}
	return e
}
