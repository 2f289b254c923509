// Package review lets people and models look at samples and label them, and computes the figures of the manual
// studies in section 4 of Nong et al. (ESEC/FSE 2022).
//
// A blind review gives out an item's code in one layout, and nothing else that depends on the item. There are no
// passwords: who a rater is, is taken on the word of their page. What each was shown is on record; see seen.go.
//
// Each browser tab has its own rater. A note stays in the browser until it is saved, and if two tabs change one, both
// texts are kept. Undo leaves an answer that another tab has given since. A review that is restarted with other options
// reloads its open pages, unless that would unblind a rater.
package review

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/c/pretty"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/realism"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// DefaultDraw is the random sample of a folder that has no labels yet.
var DefaultDraw = label.Draw{Seed: 1, Size: 100}

// Options say what raters are asked.
type Options struct {
	// Seed and Size choose the random sample. Each, if nil, has the value under which the latest verdict was given,
	// not counting those that were withdrawn.
	Seed *uint64
	Size *int
	// Blind, if nil, is set for a comparison of editors, and to go on with a blind study that is not finished.
	Blind *bool
	// Realism asks how realistic the items of the folder's realism.File are, in place of verdicts. It is always blind.
	Realism bool
	// AsGiven is for a command that runs once. It goes on with no study unasked, and its figures keep to a given Size.
	AsGiven bool
	// Projects has the sources of the samples, or the folders that hold them. Without any, the manifest's are tried.
	Projects []string
}

// over is a draw with whichever of its seed and size the options give.
func (o Options) over(draw label.Draw) label.Draw {
	return label.Draw{Seed: *cmp.Or(o.Seed, &draw.Seed), Size: *cmp.Or(o.Size, &draw.Size)}
}

// drawAmong is over for the draw that was last worked on, or the last with the options' seed.
func (o Options) drawAmong(draws []label.Draw) label.Draw {
	for _, draw := range draws {
		if o.over(draw).Seed == draw.Seed {
			return o.over(draw)
		}
	}
	return o.over(append(draws, DefaultDraw)[0])
}

// Review is a folder of samples with its labels.
type Review struct {
	// Draw is the random sample that is labelled, and Blind is set if raters get only the code.
	Draw  label.Draw
	Blind bool
	// Resumed is set if it is blind only because a study is not finished.
	Resumed bool

	// folder is as the user gave it, and path is absolute.
	folder, path string
	projects     []string
	task         label.Task
	index        *index
	labels       *label.Store
	seen         *label.SeenLog
	// unrecorded is the first fault in writing to seen.
	unrecorded  atomic.Pointer[error]
	sizeIsFixed bool
	// firstRevision is that of the labels when the review began.
	firstRevision int
	// comparison and realism are nil if the folder has none.
	comparison *comparison
	realism    *realism.Study
	// realismIsNew is set until Begin has stored it.
	realismIsNew bool
	searcher     searcher
	// drawn has the places in the index of the random sample's items.
	drawn   func() ([]int, error)
	isDrawn func() map[label.Key]bool
}

// Open starts a review. It returns once the first samples have been read.
func Open(folder string, o Options) (*Review, error) {
	r := &Review{folder: filepath.Clean(folder), task: label.TaskVerdict, labels: label.In(folder)}
	r.seen, r.sizeIsFixed = label.SeenIn(folder), o.AsGiven && o.Size != nil
	var err error
	if r.path, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	if r.projects, err = projectsOf(folder, o.Projects); err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	}
	if r.comparison, err = label.ReadDesign[comparison](folder, ComparisonFile); err != nil {
		return nil, err
	}
	if r.realism, err = realism.Read(folder); err != nil {
		return nil, err
	}
	r.Blind = *cmp.Or(o.Blind, new(r.comparison != nil)) || o.Realism
	if o.Realism {
		r.task = label.TaskRealism
	}
	err = r.labels.View(func(labels *label.Set) {
		r.Draw, r.firstRevision = o.drawAmong(labels.Draws()), labels.Revision()
	})
	if err != nil {
		return nil, err
	}
	if r.comparison != nil {
		if !o.Realism && (o.Seed != nil || o.Size != nil) {
			return nil, fmt.Errorf("%s is a comparison, all of which is labelled; its size and seed were chosen "+
				"when it was made", folder)
		}
		r.Draw = r.comparison.Draw
	}
	if r.index, err = openIndex(filepath.Join(folder, schema.SamplesFile)); err != nil {
		return nil, fmt.Errorf("%s is not a folder that generate wrote: %w", folder, err)
	}
	if _, complete := r.index.soFar(); complete && r.index.err != nil {
		return nil, errors.Join(r.index.err, r.Close())
	}
	r.drawn = sync.OnceValues(func() ([]int, error) {
		entries, err := r.index.all()
		return r.placesOf(r.Draw, entries), err
	})
	r.isDrawn = sync.OnceValue(func() map[label.Key]bool {
		keys := map[label.Key]bool{}
		rows, _ := r.asked()
		for _, row := range rows {
			keys[row.Item] = true
		}
		return keys
	})
	if o.Blind == nil && !o.Realism && !o.AsGiven {
		if err := r.resume(o); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// placesOf lists the items of a random sample. A comparison's are all its samples.
func (r *Review) placesOf(draw label.Draw, entries []entry) []int {
	if r.comparison != nil {
		draw.Size = len(entries)
	}
	return draw.Items(len(entries), func(i int) label.Key { return entries[i].key })
}

// IsOfRealism reports whether raters are asked for realism, and not for verdicts.
func (r *Review) IsOfRealism() bool { return r.task == label.TaskRealism }

// Close ends the review.
func (r *Review) Close() error { return r.index.file.Close() }

// HasNewLabels reports whether any were given since the review began.
func (r *Review) HasNewLabels() (has bool) {
	_ = r.labels.View(func(labels *label.Set) { has = labels.Revision() != r.firstRevision }) // then none can be read
	return has
}

// UpdateReport brings what the folder's report says of its labels up to date. A comparison has no report.
func (r *Review) UpdateReport() error {
	if r.comparison != nil {
		return nil
	}
	return report.WriteSamples(r.folder)
}

// Files lists those of the folder that a review reads, whether or not it has them yet.
func (r *Review) Files() (paths []string) {
	for _, name := range []string{schema.SamplesFile, label.File, label.SeenFile, ComparisonFile, realism.File} {
		paths = append(paths, filepath.Join(r.folder, name))
	}
	return paths
}

// Warnings waits for the whole file, and says what of the folder could not be read.
func (r *Review) Warnings() (warnings []string) {
	if _, err := r.index.all(); err == nil && r.index.progress.unread > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: lines that hold no sample, and are left out: %d",
			r.index.file.Name(), r.index.progress.unread))
	}
	_ = r.labels.View(func(labels *label.Set) { // whatever uses the labels reports their errors
		if labels.Damaged > 0 {
			warnings = append(warnings, labels.DamageIn(r.folder))
		}
	})
	return warnings
}

// queue lists the items to be labelled, each once, with the rater's answers. A blind one is shuffled for each rater.
func (r *Review) queue(rater string) ([]listed, error) {
	rows, err := r.asked()
	if err != nil {
		return nil, err
	}
	if r.Blind {
		name := sha256.Sum256([]byte(strings.ToLower(strings.TrimSpace(rater))))
		shuffled := make([]listed, len(rows))
		for i, at := range label.Shuffle(len(rows), binary.BigEndian.Uint64(name[:]), func(i int) label.Key {
			return rows[i].Item
		}) {
			shuffled[i] = listed{Item: rows[at].Item}
		}
		rows = shuffled
	}
	return rows, r.labels.View(func(labels *label.Set) {
		for i := range rows {
			rows[i].Answer = labels.AnswerOf(rater, r.task, rows[i].Item)
		}
	})
}

func (r *Review) asked() (rows []listed, err error) {
	if r.task == label.TaskRealism {
		if r.realism == nil {
			return nil, errNoRealism
		}
		for _, key := range r.realism.Items() {
			rows = append(rows, listed{Item: key})
		}
		return rows, nil
	}
	drawn, err := r.drawn()
	entries, _ := r.index.all()
	for _, at := range drawn {
		rows = append(rows, entries[at].listed(at))
	}
	return rows, err
}

// item is what a rater is shown.
type item struct {
	diff codeview.Diff
	// weakness may be told in a review of realism.
	weakness string
	// sample is nil in a blind review.
	sample *schema.Sample
}

var errUnknownItem = errors.New("no such item in this review")

// item finds an item as locate does.
func (r *Review) item(key label.Key, number int) (item, error) {
	if r.task == label.TaskRealism {
		return r.realismItem(key)
	}
	at, err := r.index.locate(key, number)
	if err != nil {
		return item{}, err
	}
	s, err := r.index.sample(at)
	switch {
	case err != nil:
		return item{}, err
	case r.Blind:
		return item{diff: codeview.Diff{
			Before: pretty.Uniform(s.Fixed), After: pretty.Uniform(s.Vulnerable),
			Titles: [2]string{"Original", "Variant"},
		}}, nil
	}
	return item{diff: report.DiffOf(s), sample: s}, nil
}

// labelOf makes the label for an answer of a rater who has been shown the sights.
func (r *Review) labelOf(rater label.Rater, key label.Key, sights map[label.Key]label.Sight) (label.Label, error) {
	l := label.Label{Rater: rater, Task: r.task, Item: key}
	if err := r.witness(&l, sights); err != nil || r.task == label.TaskRealism {
		return l, err
	}
	at, err := r.index.locate(key, 0)
	if err != nil {
		return l, err
	}
	s, err := r.index.sample(at)
	if err != nil {
		return l, err
	}
	l.ID = s.ID
	if r.isDrawn()[key] {
		l.Draw = r.Draw
	}
	return l, nil
}
