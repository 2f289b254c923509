package study

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// shareOf deals out the trials kind by kind, and graft's quick ones last, so that the shards take about as long.
func shareOf(trials []trial, part shard.Shard) (share []trial) {
	if !part.IsPart() {
		return trials
	}
	key := func(t trial) string { return strings.ReplaceAll(t.kind, graft.Kind, "~") }
	for place, t := range slices.SortedStableFunc(slices.Values(trials), func(a, b trial) int {
		return strings.Compare(key(a), key(b))
	}) {
		if part.Takes(place) {
			share = append(share, t)
		}
	}
	return share
}

// Merge writes the tables of a folder that holds the results of all shards. It reads no dataset.
func Merge(ctx context.Context, o Options) (_ *Report, err error) {
	missing := errors.New("no shard has this result")
	if o.Design, err = output.Once(o.Path(designFile), func() (Design, error) {
		return Design{}, missing
	}); err != nil {
		return nil, err
	}
	sets := o.sets()
	for _, s := range sets {
		s.reading.Do(func() { s.err = missing })
	}
	o.Jobs, o.Log = 1, func(string) {}
	results, err := o.carryOut(ctx, o.trials(sets))
	if err != nil {
		return nil, err
	}
	reviews, err := readReviews(o.Reviews)
	if err != nil {
		return nil, err
	}
	return o.writeReport(results, reviews...)
}
