package review

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// index has what is needed to find a sample. The code stays in the file, which is held open, so that nothing
// shifts if verify replaces it.
type index struct {
	file *dataset.SampleFile
	size int64

	mutex    sync.Mutex
	progress indexed
	// begun is closed when the first samples can be listed, and done when the fields below are set.
	begun, done chan struct{}

	err     error
	byKey   map[label.Key]int32
	byScore []int32
}

// indexed is as much of the file as has been read.
type indexed struct {
	entries []entry
	// unread counts the lines that hold no sample.
	unread int
	bytes  int64
}

type entry struct {
	key    label.Key
	offset int64
	length int32
	// code is the stretch of the line that holds both sides.
	code    [2]int32
	score   float64
	cwe     []string
	level   schema.Level
	outcome schema.Outcome

	project, edit, function, file string
	// words is all but the code that a search looks at, in small letters.
	words string
}

// openIndex returns at once, and reads the file in the background.
func openIndex(path string) (*index, error) {
	file, err := dataset.OpenSampleFile(path)
	if err != nil {
		return nil, err
	}
	x := &index{file: file, size: file.Size(), begun: make(chan struct{}), done: make(chan struct{})}
	go x.read()
	return x, nil
}

// entryMaker makes the entries of a stretch of the file.
type entryMaker struct {
	entries           []entry
	fixed, vulnerable []byte
}

func (m *entryMaker) add(h *dataset.Heading) {
	// A byte that is not UTF-8 becomes U+FFFD. Any other fault is reported when the sample is shown.
	m.fixed, _ = jsontext.AppendUnquote(m.fixed[:0], h.Fixed)
	m.vulnerable, _ = jsontext.AppendUnquote(m.vulnerable[:0], h.Vulnerable)
	place := h.Origin
	if !strings.HasPrefix(place, h.File) {
		place += "\n" + h.File
	}
	m.entries = append(m.entries, entry{
		key: label.KeyOf(m.fixed, m.vulnerable), offset: h.Offset, length: int32(len(h.Text)),
		code:  [2]int32{int32(h.Code[0]), int32(h.Code[1])},
		score: h.Score, cwe: h.CWE, level: cmp.Or(h.Evidence.Level, schema.LevelNone), outcome: h.Evidence.Outcome,
		project: h.Project, edit: h.Edit.Kind, function: h.Function, file: h.File,
		words: strings.ToLower(h.ID + "\n" + place + "\n" + h.Function + "\n" + h.Evidence.Why),
	})
}

func (x *index) read() {
	begin := sync.OnceFunc(func() { close(x.begun) })
	defer begin()
	defer close(x.done)
	var p indexed
	for stretch := range dataset.Skim(x.file.Content(), (*entryMaker).add) {
		if stretch.Err != nil {
			x.err = fmt.Errorf("%s: %w", x.file.Name(), stretch.Err)
			return
		}
		p = indexed{append(p.entries, stretch.Made.entries...), p.unread + stretch.Unread, stretch.End}
		x.mutex.Lock()
		x.progress = p
		x.mutex.Unlock()
		if len(p.entries) > 0 {
			begin()
		}
	}
	if len(p.entries) == 0 {
		x.err = fmt.Errorf("%s: holds no samples as JSON Lines; convert --to pairs writes them", x.file.Name())
	}
	x.byKey, x.byScore = make(map[label.Key]int32, len(p.entries)), make([]int32, len(p.entries))
	scores := make([]float64, len(p.entries))
	for i := len(p.entries) - 1; i >= 0; i-- {
		x.byKey[p.entries[i].key], x.byScore[i], scores[i] = int32(i), int32(i), p.entries[i].score
	}
	slices.SortFunc(x.byScore, func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), int(a-b)) })
}

// soFar returns what has been read, and whether that is all.
func (x *index) soFar() (indexed, bool) {
	<-x.begun
	complete := false
	select {
	case <-x.done:
		complete = true
	default:
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	return x.progress, complete
}

// all waits for the whole file.
func (x *index) all() ([]entry, error) {
	<-x.done
	return x.progress.entries, x.err
}

// sample reads an entry's whole record.
func (x *index) sample(e *entry) (*schema.Sample, error) {
	line := make([]byte, e.length)
	_, err := x.file.ReadAt(line, e.offset)
	s, decodeErr := dataset.DecodeSample(line)
	if label.KeyOf(s.Fixed, s.Vulnerable) != e.key && (decodeErr == nil || !jsontext.Value(line).IsValid()) {
		return nil, fmt.Errorf("%s has been changed; start review again", x.file.Name())
	} else if err = cmp.Or(err, decodeErr); err != nil {
		return nil, fmt.Errorf("%s: the sample at byte %d: %w", x.file.Name(), e.offset, err)
	}
	return s, nil
}
