// Package review lets people and models look at samples and label them, and computes the figures of the manual
// studies in section 4 of Nong et al. (ESEC/FSE 2022).
//
// A blind review gives out an item's code in one layout, and nothing else that depends on the item. There are no
// passwords: who a rater is, and what they have seen without labelling it, is taken on the word of their page.
package review

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// DefaultDraw is the random sample of a folder that has no labels yet.
var DefaultDraw = label.Draw{Seed: 1, Size: 100}

// Options say what raters are asked.
type Options struct {
	// Seed and Size choose the random sample. Each, if nil, is as it was for the last verdict that stands.
	Seed *uint64
	Size *int
	// Blind, if nil, is set for a comparison of editors and no other folder.
	Blind *bool
	// Realism asks how realistic the items of the folder's RealismFile are, in place of verdicts. It is always blind.
	Realism bool
	// Project is the source that the samples were made from. If it is empty, the manifest's inputs are tried.
	Project string
}

// over is a draw with whichever of its seed and size the options give.
func (o Options) over(draw label.Draw) label.Draw {
	return label.Draw{Seed: *cmp.Or(o.Seed, &draw.Seed), Size: *cmp.Or(o.Size, &draw.Size)}
}

// Review is a folder of samples with its labels.
type Review struct {
	// Draw is the random sample that is labelled, and Blind is set if raters get only the code.
	Draw  label.Draw
	Blind bool

	// folder is as the user gave it, and path is absolute.
	folder, path string
	projects     []string
	task         label.Task
	index        *index
	labels       *label.Store
	// comparison and realism are nil if the folder has none.
	comparison *comparison
	realism    *realismSet
	searcher   searcher
	// drawn has the places in the index of the random sample's items.
	drawn   func() ([]int, error)
	isDrawn func() map[label.Key]bool
}

// Open starts a review. It returns once the first samples have been read.
func Open(folder string, o Options) (*Review, error) {
	r := &Review{folder: filepath.Clean(folder), task: label.TaskVerdict, labels: label.In(folder)}
	var err error
	if r.path, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	if r.projects, err = projectsOf(folder, o.Project); err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	}
	if r.comparison, err = readDesign[comparison](folder, ComparisonFile); err != nil {
		return nil, err
	}
	if r.realism, err = readDesign[realismSet](folder, RealismFile); err != nil {
		return nil, err
	}
	r.Blind = *cmp.Or(o.Blind, new(r.comparison != nil)) || o.Realism
	if o.Realism {
		r.task = label.TaskRealism
	}
	err = r.labels.View(func(labels *label.Set) { r.Draw = append(labels.Draws(), DefaultDraw)[0] })
	if err != nil {
		return nil, err
	}
	r.Draw = o.over(r.Draw)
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
		draw := r.Draw
		if r.comparison != nil {
			draw.Size = len(entries)
		}
		return draw.Items(len(entries), func(i int) label.Key { return entries[i].key }), err
	})
	r.isDrawn = sync.OnceValue(func() map[label.Key]bool {
		keys := map[label.Key]bool{}
		rows, _ := r.asked()
		for _, row := range rows {
			keys[row.Item] = true
		}
		return keys
	})
	return r, nil
}

// Close ends the review.
func (r *Review) Close() error { return r.index.file.Close() }

// UpdateReport brings what the folder's report says of its labels up to date. A comparison has no report.
func (r *Review) UpdateReport() error {
	if r.comparison != nil {
		return nil
	}
	return report.WriteSamples(r.folder)
}

// Files lists those of the folder that a review reads, whether or not it has them yet.
func (r *Review) Files() (paths []string) {
	for _, name := range []string{schema.SamplesFile, label.File, ComparisonFile, RealismFile} {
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

// designFormat is the version of ComparisonFile and of RealismFile.
const designFormat = 1

// design is a file that says what a study's items are.
type design interface{ check() error }

func readDesign[T design](folder, name string) (*T, error) {
	path := filepath.Join(folder, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var head struct{ Format int }
	if json.Unmarshal(text, &head) == nil && head.Format > designFormat {
		return nil, fmt.Errorf("%s has format %d, and this flawgraft knows format %d; upgrade flawgraft", path,
			head.Format, designFormat)
	}
	value := new(T)
	if err := cmp.Or(json.Unmarshal(text, value), (*value).check()); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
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
		for _, c := range r.realism.Couples {
			rows = append(rows, listed{Item: c.Generated.key()}, listed{Item: c.Real.key()})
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
		return r.realism.item(key)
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
			Before: codeview.Uniform(s.Fixed), After: codeview.Uniform(s.Vulnerable),
			Titles: [2]string{"Original", "Variant"},
		}}, nil
	}
	return item{diff: report.DiffOf(s), sample: s}, nil
}

// labelOf makes the label that records an answer.
func (r *Review) labelOf(rater label.Rater, key label.Key, answer label.Answer) (label.Label, error) {
	l := label.Label{Rater: rater, Task: r.task, Item: key, Blind: r.Blind, Answer: answer}
	if r.task == label.TaskRealism {
		_, err := r.realism.item(key)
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
