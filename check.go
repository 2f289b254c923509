package flawgraft

import (
	"context"
	"errors"
	"iter"

	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/check"
)

// CheckManifest describes a folder that a [Checker] wrote, and counts the pairs that show a flaw.
type CheckManifest = check.Manifest

// CheckOptions mirror the flags of "flawgraft check". With the zero value each pair is judged from its code alone.
type CheckOptions struct {
	// Project is the folder that holds the pairs' functions.
	Project string
	// Repositories, in place of Project, are git repositories that hold the pairs' commits.
	Repositories []string
	// Map reads a dataset's columns as our keys, each written as in "vulnerable=before".
	Map []string
	// Jobs is the number of workers; 0 for one a core. It does not change the result.
	Jobs int
	// OnSkip, if set, is told of each input or record that is no readable pair.
	OnSkip func(Skip)
}

// Checker judges anyone's pairs by the analysis that labels a [Generator]'s samples. Each pair becomes a [Sample]
// whose Origin is the pair's ID, with LevelFlow if a flaw is shown. LevelNone does not rule one out.
// It is safe for concurrent use if its OnSkip is.
type Checker struct {
	checker *check.Checker
	onSkip  skipHandler
}

// NewChecker opens the project or the repositories, and never writes to them. The checker serves until Close, or
// until ctx ends.
func NewChecker(ctx context.Context, o CheckOptions) (*Checker, error) {
	settings := check.Settings{Project: o.Project, Repositories: o.Repositories, Map: o.Map}
	checker, err := check.Open(ctx, settings, o.Jobs)
	if err != nil {
		return nil, err
	}
	return &Checker{checker, o.OnSkip}, nil
}

// Close ends the processes that read the repositories.
func (c *Checker) Close() { c.checker.Close() }

// CheckPair judges a pair that is in memory; only its Vulnerable and Fixed are required. A pair that cannot be
// analysed is no error: its sample has LevelNone, and says why.
func (c *Checker) CheckPair(pair Pair) (Sample, error) { return c.checker.Pair(pair) }

var errLoopEnded = errors.New("the caller has left the loop")

// Check streams a sample for each pair of some datasets, in input order. An error comes last, and only if ctx ends,
// a repository fails, no input could be read to its end, or none has a column that was mapped.
func (c *Checker) Check(ctx context.Context, inputs ...string) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		err := c.checker.Each(ctx, inputs, func(batch *generate.Batch, _ *check.Summary) error {
			c.onSkip.report(batch)
			for _, sample := range batch.Samples {
				if !yield(sample, nil) {
					return errLoopEnded
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, errLoopEnded) {
			yield(Sample{}, err)
		}
	}
}

// WriteFolder writes what "flawgraft check PAIRS... -o DIR" does. The folder appears whole or not at all.
func (c *Checker) WriteFolder(ctx context.Context, folder Folder, inputs ...string) (*CheckManifest, error) {
	if folder.Decoys {
		return nil, errors.New("only a Generator makes decoys")
	}
	return c.checker.WriteFolder(ctx, inputs, folder.Path, folder.Force,
		func(batch *generate.Batch, _ *check.Summary) { c.onSkip.report(batch) })
}
