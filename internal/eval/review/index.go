package review

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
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

	// grouping makes profiles, when they are first needed.
	grouping sync.Once
	profiles profiles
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
	code              [2]int32
	score, confidence float64
	traits

	function, file string
	// words is all but the code that a search looks at, as searchable gives it. The function's name is its first line.
	words string
}

// functionID is the same for all variants of a function that has a name.
func (e *entry) functionID() string { return cmp.Or(e.function, e.key.String()) }

// What a sample's evidence assumes.
const (
	assumesNothing   = "nothing"
	assumesSomething = "something"
)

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
	e := &h.Evidence
	words := append([]string{h.Function, h.ID, h.Origin, h.Project, e.Why}, e.Assumes...)
	if !strings.HasPrefix(h.Origin, h.File) {
		words = append(words, h.File)
	}
	for _, name := range h.CWE {
		words = append(words, report.Weakness(name), otherNames[cwe.Number(name)])
	}
	var assumes string
	if len(e.Assumes) > 0 {
		assumes = assumesSomething
	} else if e.Trigger != "" { // evidence without a trigger is from before assumptions were recorded
		assumes = assumesNothing
	}
	m.entries = append(m.entries, entry{
		key: label.KeyOf(m.fixed, m.vulnerable), offset: h.Offset, length: int32(len(h.Text)),
		code:  [2]int32{int32(h.Code[0]), int32(h.Code[1])},
		score: h.Score, confidence: e.Confidence, function: h.Function, file: h.File,
		traits: traits{h.CWE, singleTraits{
			level: cmp.Or(e.Level, schema.LevelNone), outcome: e.Outcome, trigger: e.Trigger, assumes: assumes,
			project: h.Project, edit: h.Edit.Kind,
		}},
		words: searchable(strings.Join(words, "\n")),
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

// shareRead is 1 only once the index is complete, which is a little after the last byte.
func (x *index) shareRead(p indexed, complete bool) float64 {
	const nearlyAll = 0.99
	if complete {
		return 1
	}
	return min(float64(p.bytes)/float64(x.size), nearlyAll)
}

// locate finds a sample by its key. number, from 1, is where it may be: that chooses among samples with the same code,
// and spares waiting for the rest of the file.
func (x *index) locate(key label.Key, number int) (at int, err error) {
	if p, _ := x.soFar(); 1 <= number && number <= len(p.entries) && p.entries[number-1].key == key {
		return number - 1, nil
	}
	if _, err := x.all(); err != nil {
		return 0, err
	}
	first, known := x.byKey[key]
	if !known {
		return 0, errUnknownItem
	}
	return int(first), nil
}

// sample reads an entry's whole record.
func (x *index) sample(at int) (*schema.Sample, error) {
	p, _ := x.soFar()
	e := &p.entries[at]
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
