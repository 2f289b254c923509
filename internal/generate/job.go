package generate

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// Job is one run over the inputs of its settings, or over a shard of them.
type Job struct {
	Settings Settings
	// Options are what the settings' Load returned.
	Options Options
	Shard   shard.Shard
	// Build names the program, on which the shards of a run must agree.
	Build string
	// OnStart, if set, is told the size of the input, as by [Plan.Bytes].
	OnStart func(bytes int64)
	// OnBatch, if set, is told of each batch in order, with the counts so far.
	OnBatch func(*Batch, *Summary)
}

// Format writes a sample. It is called from several goroutines at once.
type Format func(io.Writer, *schema.Sample) error

// JSONLines is the format of samples.jsonl.
func JSONLines(w io.Writer, s *schema.Sample) error { return schema.NewEncoder(w).Encode(s) }

// Sinks are where the records of a run go.
type Sinks struct {
	Format                   Format
	Samples, Skipped, Decoys io.Writer
}

// Printing returns sinks that keep only the samples.
func Printing(out io.Writer, format Format) Sinks { return Sinks{format, out, io.Discard, io.Discard} }

// Rendered is a batch with its text, which the workers make so that writing is all that is left.
type Rendered struct {
	*Batch
	samples, skipped, decoys bytes.Buffer
	err                      error
}

// Render turns a batch into text.
func (s Sinks) Render(b *Batch) *Rendered {
	r := &Rendered{Batch: b}
	for i := range b.Samples {
		r.err = cmp.Or(r.err, s.Format(&r.samples, &b.Samples[i]))
	}
	r.err = cmp.Or(r.err, encodeAll(&r.decoys, b.Decoys), encodeAll(&r.skipped, b.Skipped))
	return r
}

func encodeAll[Record any](w io.Writer, records []Record) error {
	encoder := schema.NewEncoder(w)
	for i := range records {
		if err := encoder.Encode(&records[i]); err != nil {
			return err
		}
	}
	return nil
}

// Write passes a batch's text on.
func (s Sinks) Write(r *Rendered) error {
	_, samplesErr := r.samples.WriteTo(s.Samples)
	_, skippedErr := r.skipped.WriteTo(s.Skipped)
	_, decoysErr := r.decoys.WriteTo(s.Decoys)
	return cmp.Or(r.err, samplesErr, skippedErr, decoysErr)
}

// Print writes the samples to out as they are made.
func (j *Job) Print(ctx context.Context, out io.Writer, format Format) (*Summary, error) {
	plan, _, err := j.plan(ctx)
	if err != nil {
		return nil, err
	}
	return j.run(ctx, plan, Printing(out, format))
}

// plan lists what the job will read. For a shard it also returns a digest of the whole input.
func (j *Job) plan(ctx context.Context) (plan *Plan, digest string, err error) {
	plan = NewPlan(j.Settings.Inputs)
	if j.Shard.IsPart() {
		digest, err = plan.Divide(ctx, j.Shard, j.Options)
	}
	return plan, digest, err
}

func (j *Job) run(ctx context.Context, plan *Plan, sinks Sinks) (*Summary, error) {
	if j.OnStart != nil {
		j.OnStart(plan.Bytes())
	}
	summary := NewSummary()
	for r := range Run(ctx, plan, j.Options, sinks.Render) {
		summary.Add(r.Batch)
		if j.OnBatch != nil {
			j.OnBatch(r.Batch, summary)
		}
		if err := sinks.Write(r); err != nil {
			return nil, err
		}
	}
	// Had a misspelt column held the labels, vulnerable functions would have been taken for hosts.
	if err := cmp.Or(ctx.Err(), j.Options.Reader.Map.CheckUsed()); err != nil {
		return nil, err
	}
	if j.Shard.IsPart() { // it may be empty, and the plan has checked the whole input
		return summary, nil
	}
	return summary, summary.Err()
}
