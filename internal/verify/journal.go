package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/srctree"
)

// journal keeps each verdict on disk from the moment it is known, so that a run can be taken up again.
type journal struct {
	file *os.File
	// setting tells apart runs whose verdicts could differ: other commands, limits or sources.
	setting string
	mutex   sync.Mutex
	trials  map[string]dataset.Trial
}

type journalEntry struct {
	Setting string `json:"setting"`
	ID      string `json:"id"`
	Variant string `json:"variant"`
	dataset.Trial
}

// variantKey goes by content, since ids are the user's to change.
func variantKey(site srctree.Site) string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprintf("%s\x00%d\x00%s", site.In.Name, site.Start, site.Vulnerable)))
}

func openJournal(path, setting string) (*journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	j := &journal{file: file, setting: setting, trials: map[string]dataset.Trial{}}
	text, err := os.ReadFile(path)
	// A kill may have cut the last line short.
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	for line := range bytes.Lines(text) {
		var entry journalEntry
		if json.Unmarshal(line, &entry) == nil && entry.Setting == setting {
			j.trials[entry.Variant] = entry.Trial
		}
	}
	return j, file.Truncate(int64(len(text)))
}

func (j *journal) get(site srctree.Site) (dataset.Trial, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	trial, ok := j.trials[variantKey(site)]
	return trial, ok
}

func (j *journal) has(site srctree.Site) bool {
	_, ok := j.get(site)
	return ok
}

func (j *journal) add(site srctree.Site, trial dataset.Trial) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	key := variantKey(site)
	j.trials[key] = trial
	if err := dataset.NewEncoder(j.file).Encode(journalEntry{j.setting, site.ID, key, trial}); err != nil {
		return err
	}
	return j.file.Sync()
}
