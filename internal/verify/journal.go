package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// JournalFile holds the verdicts, beside the samples.
const JournalFile = "verdicts.jsonl"

// verdict is a line of a journal.
type verdict struct {
	// Setting tells apart runs whose verdicts could differ: other commands, limits or sources.
	Setting string `json:"setting"`
	ID      string `json:"id"`
	Variant string `json:"variant"`
	schema.Trial
}

type verdictKey struct{ setting, variant string }

type verdicts map[verdictKey]verdict

func (all verdicts) put(v verdict) { all[verdictKey{v.Setting, v.Variant}] = v }

// variantKey goes by content, since ids are the user's to change.
func variantKey(site srctree.Site) string {
	return fmt.Sprintf("%016x",
		xxhash.Sum64String(fmt.Sprintf("%s\x00%d\x00%s", site.In.Name, site.Start, site.Vulnerable)))
}

// readVerdicts passes over a journal that is missing, and a line that a kill has cut short.
func readVerdicts(paths ...string) (verdicts, error) {
	all := verdicts{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(text) {
			var v verdict
			if json.Unmarshal(line, &v) == nil && v.Variant != "" {
				all.put(v)
			}
		}
	}
	return all, nil
}

// store writes a journal in an order that does not depend on when, or by which shard, a verdict was reached.
func (all verdicts) store(path string) error {
	var text bytes.Buffer
	encoder := schema.NewEncoder(&text)
	for _, v := range slices.SortedFunc(maps.Values(all), func(a, b verdict) int {
		return cmp.Or(cmp.Compare(a.Setting, b.Setting), cmp.Compare(a.Variant, b.Variant))
	}) {
		if err := encoder.Encode(v); err != nil {
			return err
		}
	}
	return output.Replace(path, text.Bytes())
}

// journal keeps each verdict on disk from the moment it is known, so that a run can be taken up again.
type journal struct {
	file    *os.File
	setting string
	mutex   sync.Mutex
	known   verdicts
}

// openJournal appends to the file at path, and also knows the verdicts in the others.
func openJournal(path string, others []string, setting string) (j *journal, err error) {
	j = &journal{setting: setting}
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return nil, err
	}
	if err := j.load(others); err != nil {
		j.file.Close()
		return nil, err
	}
	return j, nil
}

func (j *journal) load(others []string) error {
	if !tryLock(j.file, exclusive) {
		return fmt.Errorf("another verify is at work on %s", j.file.Name())
	}
	text, err := os.ReadFile(j.file.Name())
	if err != nil {
		return err
	}
	if err := j.file.Truncate(int64(bytes.LastIndexByte(text, '\n') + 1)); err != nil {
		return err
	}
	j.known, err = readVerdicts(append(others, j.file.Name())...)
	return err
}

func (j *journal) get(site srctree.Site) (verdict, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	v, ok := j.known[verdictKey{j.setting, variantKey(site)}]
	return v, ok
}

// has reports whether a sample has its final verdict.
func (j *journal) has(site srctree.Site) bool {
	v, ok := j.get(site)
	return ok && !v.Unfinished
}

func (j *journal) add(site srctree.Site, trial schema.Trial) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	v := verdict{j.setting, site.ID, variantKey(site), trial}
	j.known.put(v)
	if err := schema.NewEncoder(j.file).Encode(v); err != nil || trial.Finding == nil {
		return err
	}
	return j.file.Sync() // other verdicts are many, and cheap to reach again
}
