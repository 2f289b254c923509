package generate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// The reasons for which a function that was read gives no sample.
var (
	errVulnerable = errors.New("already labelled vulnerable")
	errExcluded   = errors.New("excluded")
	errDamaged    = errors.New("parses only in part, so its flow is unknown")
	errUnused     = errors.New("nothing that runs calls it, so no flaw in it can be reached")
	errUnbuilt    = errors.New("compiled only with a macro that the project never sets")
	errNoHarm     = errors.New("no edit with flow evidence")
	errOtherCWE   = errors.New("no edit with flow evidence of the chosen weaknesses")
	errNoEdit     = errors.New("no edit applies")
	errInternal   = errors.New("internal error, please report it")
)

// host is a function to make samples of: a definition in a C file, or else a dataset's record.
type host struct {
	definition syntax.Definition
	scope      *syntax.Scope
	isUnbuilt  bool
	record     *dataset.Record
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
			Project: r.Project, Commit: r.Commit, File: cmp.Or(r.File, s.name), Function: r.Function, Family: r.Family,
			Fixed: cmp.Or(r.Func, r.Fixed),
		}}
	}
	d := h.definition
	return schema.Sample{
		Pair:   schema.Pair{Project: s.project, File: s.name, Function: d.Name, Fixed: d.Text},
		Origin: s.name + ":" + strconv.Itoa(d.Line), Line: d.Line, Offset: d.Start,
	}
}

func (o *Options) addAll(b *Batch, s source, hosts []host) {
	for i := range hosts {
		h := &hosts[i]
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

// add makes the samples of one function, or says why there are none.
func (o *Options) add(b *Batch, h *host, blank *schema.Sample, input int) (err error) {
	before := len(b.Samples)
	defer func() {
		// One odd function must not cost a run of millions.
		if fault := recover(); fault != nil {
			b.Samples, err = b.Samples[:before], fmt.Errorf("%w: %v", errInternal, fault)
		}
	}()
	switch own := h.scope.Summary(h.definition.Name); {
	case !o.Request.NeedsHarm():
	case h.isUnbuilt:
		return errUnbuilt
	case own != nil && own.Does.Has(syntax.IsUnused):
		return errUnused
	}
	f, err := o.parse(h, blank)
	if err != nil {
		return err
	}
	proposals := o.Editor.Propose(f, o.Request)
	switch {
	case len(proposals) > 0:
	case !o.Request.NeedsHarm():
		return errNoEdit
	case f.Damaged:
		return errDamaged
	case len(o.Request.CWE) > 0:
		return errOtherCWE
	default:
		return errNoHarm
	}
	place := fmt.Sprintf("%d\x00%s\x00%d\x00", input, blank.Origin, blank.Offset)
	if h.record != nil {
		place += strconv.Itoa(h.record.At.Line) // ids may repeat
	}
	for i, proposal := range proposals {
		sample := *blank
		describe(&sample, f, proposal)
		sample.Rank, sample.ID = i+1, fmt.Sprintf("%016x", xxhash.Sum64String(place+sample.Vulnerable))
		b.Samples = append(b.Samples, sample)
	}
	if o.Decoys {
		b.addDecoys(f, proposals)
	}
	return nil
}

func (o *Options) parse(h *host, blank *schema.Sample) (*syntax.Function, error) {
	if h.definition.Err != nil {
		return nil, h.definition.Err
	}
	f, err := syntax.Parse(blank.Fixed)
	if err != nil {
		return nil, err
	}
	f.Scope, blank.Function = cmp.Or(h.scope, f.Scope), cmp.Or(blank.Function, f.Name)
	f.Offset = h.definition.Start
	if r := h.record; r != nil {
		if !r.IsPair() && r.Label == schema.LabelVulnerable {
			return nil, errVulnerable
		}
		if dataset.IsCPlusPlus(f.Tokens) {
			return nil, dataset.ErrCPlusPlus
		}
	}
	if o.Exclude.ExcludesTokens(f.Tokens) {
		return nil, errExcluded
	}
	return f, nil
}

// describe fills in the variant and its label.
func describe(sample *schema.Sample, f *syntax.Function, p editor.Proposal) {
	variant := edit.Apply(f, p.Script)
	sample.Source, sample.Vulnerable, sample.CWE = "flawgraft", variant.Text, []string{}
	// Rounding hides the last bits, in which processors differ.
	scale := math.Pow(10, 5-math.Floor(math.Log10(max(p.Score, 1e-30))))
	sample.Score, sample.Edit = math.Round(p.Score*scale)/scale, editOf(p.Kind, variant)
	flaw := p.Script[0].At.First
	sample.Evidence = schema.Evidence{
		Level: schema.LevelNone, Why: "No harm was shown: the edit only resembles a fix undone.",
	}
	if p.Finding != nil {
		flaw = p.Finding.Token
		sample.Evidence = schema.Evidence{Level: schema.LevelFlow, Rule: p.Finding.Rule.String(), Why: p.Finding.Why(f)}
		for _, id := range p.Finding.CWE {
			sample.CWE = append(sample.CWE, cwe.Name(id))
		}
	}
	offset := syntax.TokenOffset(variant.Text, p.Script.Locate(flaw))
	sample.FlawLines = []int{1 + strings.Count(variant.Text[:offset], "\n")}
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
