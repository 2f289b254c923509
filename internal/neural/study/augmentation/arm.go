package augmentation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/augment"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// What an arm adds, beside the user's own samples.
const (
	baseline     = "baseline"
	generated    = "generated"
	synthetic    = "synthetic"
	groundTruth  = "ground-truth"
	allGenerated = "all-generated"
	oversampling = "oversampling"
	deletion     = "deletion"
	normalOnly   = "normal"
	grafted      = "graft"
)

var sources = []string{
	baseline, generated, synthetic, groundTruth, allGenerated, oversampling, deletion, normalOnly, grafted,
}

// PaperSize is the number of samples that the paper adds.
const PaperSize = 815

// Recipe is one arm: what is added to the training set.
type Recipe struct {
	Source string
	// Size is the most vulnerable functions to add. The arm "normal" adds only the normal functions that would go with
	// them.
	Size int
	augment.Mix
}

// String is the arm's name, such as graft-5000+twins.
func (r Recipe) String() string {
	name := r.Source
	if r.Source != baseline {
		name += "-" + strconv.Itoa(r.Size)
	}
	if r.Twins {
		name += "+twins"
	}
	if r.Decoys {
		name += "+decoys"
	}
	if r.Twins && !r.Even {
		name += "+uneven"
	}
	return name
}

// pool stands for all the arms that draw from the same samples.
func (r Recipe) pool() Recipe {
	if r.Even {
		return Recipe{Source: r.Source, Mix: r.Mix}
	}
	return Recipe{Source: r.Source}
}

// ParseRecipe reads an arm's name, in which the size may be left out.
func ParseRecipe(name string) (r Recipe, err error) {
	parts := strings.Split(strings.TrimSpace(name), "+")
	r.Source, r.Size = parts[0], PaperSize
	if at := strings.LastIndex(r.Source, "-"); at >= 0 {
		if size, err := strconv.Atoi(r.Source[at+1:]); err == nil {
			r.Source, r.Size = r.Source[:at], size
		}
	}
	for _, part := range parts[1:] {
		if !slices.Contains([]string{"twins", "decoys", "uneven"}, part) {
			return r, fmt.Errorf("the arm %q may end in +twins, +decoys and +uneven, not in +%s", name, part)
		}
	}
	r.Twins, r.Decoys = slices.Contains(parts[1:], "twins"), slices.Contains(parts[1:], "decoys")
	r.Even = r.Twins && !slices.Contains(parts[1:], "uneven")
	const most = 1_000_000
	if r.Size < 1 || r.Size > most {
		return r, fmt.Errorf("the arm %q must add between 1 and %d samples", name, most)
	}
	return r, nil
}

// ChooseArms sets the arms, or if none are named all that the inputs allow. The baseline is always the first.
func (o *Options) ChooseArms(names []string) error {
	o.Arms = []Recipe{{Source: baseline, Size: PaperSize}}
	for i, path := range o.Samples {
		if name := runner.NameOf(path); slices.Contains(sources, name) || strings.Contains(name, "+") ||
			o.samplesNamed(name) != i {
			return fmt.Errorf("--samples %s cannot give an arm the name %q; rename it", path, name)
		}
	}
	given := len(names) > 0
	if !given {
		names = o.defaultArms()
	}
	for _, name := range names {
		r, err := ParseRecipe(name)
		if err != nil {
			return err
		}
		switch lack := o.lacks(r); {
		case lack != "" && given:
			return fmt.Errorf("the arm %q needs %s", name, lack)
		case lack == "" && r.Source != baseline && !slices.Contains(o.Arms, r):
			o.Arms = append(o.Arms, r)
		}
	}
	return nil
}

func (o *Options) samplesNamed(name string) int {
	return slices.IndexFunc(o.Samples, func(path string) bool { return runner.NameOf(path) == name })
}

func (o *Options) defaultArms() []string {
	names := []string{generated, synthetic, groundTruth, allGenerated, oversampling, normalOnly}
	for _, path := range o.Samples {
		names = append(names, fmt.Sprintf("%s-%d+twins+decoys", runner.NameOf(path), PaperSize))
	}
	if len(o.Samples) == 0 {
		names = append(names, deletion, "graft", "graft+twins", "graft-5000", "graft-5000+twins", "graft-15000",
			"graft-15000+twins", "graft-5000+twins+decoys")
	}
	return names
}

// lacks names the input that an arm needs and does not have.
func (o *Options) lacks(r Recipe) string {
	switch {
	case !slices.Contains(sources, r.Source) && o.samplesNamed(r.Source) < 0:
		return "--samples with that name, as it is none of " + strings.Join(sources, ", ")
	case r.Source == synthetic && o.Juliet == "":
		return "--juliet"
	case slices.Contains([]string{generated, groundTruth, allGenerated}, r.Source) && o.Pairs.Train == "":
		return "--pairs"
	case r.Source == normalOnly && len(o.Normal) == 0:
		return "--normal"
	}
	return ""
}

// lazy is a function whose graph is made when an arm first draws it.
type lazy = func() detector.Function

func itemsOf(functions []detector.Function, vulnerable bool) (items []augment.Item[lazy]) {
	for _, f := range functions {
		if f.Vulnerable() == vulnerable {
			items = append(items, augment.Item[lazy]{Value: func() detector.Function { return f }, Hash: f.Hash})
		}
	}
	return items
}

// draw returns what an arm adds. Each seed draws other samples, and arms of one source draw the same.
func (s *setting) draw(r Recipe, seed uint64) ([]detector.Function, augment.Counts, error) {
	if r.Source == baseline {
		return nil, augment.Counts{}, nil
	}
	supply, size := s.supply, r.Size
	if r.Source != normalOnly {
		samples, err := s.samples[r.pool()]()
		if err != nil {
			return nil, augment.Counts{}, err
		}
		all := slices.Clone(samples.drawn)
		augment.Shuffle(all, func(c sample) int { return c.rank }, rand.New(rand.NewPCG(seed, 7)))
		if r.Source != oversampling {
			size = min(size, len(all))
		}
		for i := range max(size, len(all)) {
			supply.Spare = append(supply.Spare, all[i%len(all)].Variants)
		}
		supply.Chosen, supply.Spare = supply.Spare[:size], append(supply.Spare[size:], samples.spare...)
	}
	base := s.facts.Train
	added, counts := supply.Normals(augment.NormalsFor(size, base.Vulnerable, base.Functions-base.Vulnerable), r.Mix,
		rand.New(rand.NewPCG(seed, 8)))
	for _, chosen := range supply.Chosen {
		added = append(added, chosen.Vulnerable.Value)
	}
	return slices.Collect(parallel.Map(slices.Values(added), 0, func(read lazy) detector.Function {
		return read()
	})), counts, nil
}
