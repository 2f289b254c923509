package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Command is verify's name in a receipt.
const Command = "verify"

const samplesFact = "digest of the samples"

// receipt is all that merging needs of a shard. Shards may share a folder, so none writes to the samples.
type receipt struct {
	shard.Receipt
	// Verdicts are by the index of the sample's line.
	Verdicts map[int]verdict `json:"verdicts"`
	Summary  *Summary        `json:"summary"`
}

func digestOf(text []byte) string { return fmt.Sprintf("%016x", xxhash.Sum64(text)) }

// shareOf keeps the samples of one variant together.
func shareOf(sites []srctree.Site, part shard.Shard) (share []srctree.Site) {
	places := map[string]int{}
	for _, site := range sites {
		key := variantKey(site)
		if _, known := places[key]; !known {
			places[key] = len(places)
		}
		if part.Takes(places[key]) {
			share = append(share, site)
		}
	}
	return share
}

// shardFiles lists what verify's shards have left in a folder, by its extension.
func shardFiles(folder, extension string) []string {
	names, _ := fs.Glob(os.DirFS(folder), shard.Folder+"/"+Command+"-*-of-*"+extension)
	for i, name := range names {
		names[i] = filepath.Join(folder, name)
	}
	return names
}

// openJournal gives each shard a file of its own. All know each other's verdicts, so none is reached twice
// when the number of shards changes.
func (s *run) openJournal(folder, setting string) (err error) {
	path := filepath.Join(folder, JournalFile)
	others := append([]string{path}, shardFiles(folder, ".jsonl")...)
	if s.Shard.IsPart() {
		path = filepath.Join(folder, s.Shard.Receipt(Command, nil).Name()+"l")
		err = cmp.Or(output.Adopt(folder, JournalFile, compdb.File, schema.RejectedFile, shard.Folder),
			os.MkdirAll(filepath.Dir(path), 0o777))
	} else {
		err = output.Adopt(folder, JournalFile, compdb.File, schema.RejectedFile)
	}
	if err == nil {
		s.journal, err = openJournal(path, others, setting)
	}
	return err
}

func (s *run) storeReceipt(samples *sampleFile, reached map[int]verdict) error {
	facts := shard.Facts{
		"program": s.Program, samplesFact: digestOf(samples.read),
		"digest of the project, the commands and the limits": s.journal.setting,
	}
	// The receipts of an earlier division would stand in merge's way. Their verdicts stay, in the journals.
	earlier, _ := shard.ReceiptsIn(samples.folder)
	for _, r := range earlier {
		if r.Command == Command && r.Count != s.Shard.Count {
			_ = os.Remove(r.Path()) // another shard may have been quicker
		}
	}
	return shard.Store(samples.folder, receipt{s.Shard.Receipt(Command, facts), reached, s.summary.Hidden(s.Veil())})
}

// settle ends a whole run. The journal takes in those of any shards, which are then of no more use.
func (s *run) settle(folder string) error {
	if err := s.journal.known.store(filepath.Join(folder, JournalFile)); err != nil {
		return err
	}
	for _, path := range shardFiles(folder, ".json*") {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	_ = os.Remove(filepath.Join(folder, shard.Folder)) // if it is empty
	// Shards of generate that are verified one by one must all be verified alike.
	generated, err := shard.ReceiptsIn(folder)
	for _, r := range generated {
		r.Facts["verify's digest"] = s.journal.setting
		err = cmp.Or(err, shard.Store(folder, r))
	}
	return err
}

// Merge gives the verdicts of all shards to the copy of their samples in a folder.
func Merge(ctx context.Context, folder string, shards []shard.Receipt) (*Summary, error) {
	samples, err := readLines(folder)
	if err != nil {
		return nil, err
	}
	if digestOf(samples.read) != shards[0].Facts[samplesFact] {
		return nil, fmt.Errorf("%s has changed since the shards ran; their verdicts are kept, so run them again",
			filepath.Join(shards[0].In, schema.SamplesFile))
	}
	journal, err := readVerdicts(filepath.Join(folder, JournalFile))
	if err != nil {
		return nil, err
	}
	summary, reached := newSummary(), map[int]verdict{}
	for _, part := range shards {
		r, err := shard.Load[receipt](part.Path())
		if err != nil {
			return nil, err
		}
		summary.add(cmp.Or(r.Summary, new(Summary)))
		for line, v := range r.Verdicts {
			reached[line] = v
			journal.put(v)
		}
	}
	for record, err := range dataset.Read(samples.path()) {
		if v, ok := reached[record.At.Line-1]; ok && err == nil {
			if err := cmp.Or(ctx.Err(), samples.label(record.At.Line-1, &record.Sample, v.Trial)); err != nil {
				return nil, err
			}
		}
	}
	return summary, cmp.Or(samples.commit(), journal.store(filepath.Join(folder, JournalFile)))
}

// SortJournal orders a journal that was joined from several, as one run would have.
func SortJournal(folder string) error {
	path := filepath.Join(folder, JournalFile)
	journal, err := readVerdicts(path)
	if err != nil {
		return err
	}
	return journal.store(path)
}

// isEmptyShard reports whether the folder is a shard of generate that happens to have no samples.
func (f *sampleFile) isEmptyShard() bool {
	receipts, _ := shard.ReceiptsIn(f.folder)
	return len(bytes.TrimSpace(f.read)) == 0 && slices.ContainsFunc(receipts, func(r shard.Receipt) bool {
		return r.Command != Command
	})
}
