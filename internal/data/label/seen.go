package label

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// SeenFile says what raters have been shown. A new label takes from it whether it is blind and independent.
const SeenFile = dataset.SeenFile

// Viewer is who looks at a review. What a browser is shown without a rater's name counts for all who rate in it.
type Viewer struct {
	Rater   string `json:"rater,omitzero"`
	Browser string `json:"browser,omitzero"`
}

// parts are the two under which the viewer's sights are kept. Either may be empty, and then has none.
func (v Viewer) parts() (rater, browser Viewer) {
	return Viewer{Rater: folded(v.Rater)}, Viewer{Browser: v.Browser}
}

func folded(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Sight is what was shown of an item, beside its code.
type Sight struct {
	// Details is set for anything that a blind review hides.
	Details bool `json:"details,omitzero"`
	// LabelsOf names the raters whose labels were shown, or went into figures that were.
	LabelsOf []string `json:"labels_of,omitempty"`
}

// ShowsOthers reports whether the sight holds the label of anyone but a rater.
func (s Sight) ShowsOthers(rater string) bool {
	return slices.ContainsFunc(s.LabelsOf, func(name string) bool { return folded(name) != folded(rater) })
}

func (s Sight) covers(other Sight) bool {
	return (s.Details || !other.Details) &&
		!slices.ContainsFunc(other.LabelsOf, func(name string) bool { return !slices.Contains(s.LabelsOf, name) })
}

func (s Sight) with(other Sight) Sight {
	names := slices.Concat(s.LabelsOf, other.LabelsOf)
	slices.Sort(names)
	return Sight{s.Details || other.Details, slices.Compact(names)}
}

// showing is one line of SeenFile.
type showing struct {
	Format int `json:"format"`
	Viewer
	Sight
	Items []Key `json:"items"`
}

// SeenLog is the SeenFile of a folder. Any number of goroutines and processes may use it at once.
type SeenLog struct {
	mutex sync.Mutex
	file  journal
	// sights only grows: what was seen stays seen, whatever becomes of the file.
	sights map[Viewer]map[Key]Sight
}

// SeenIn returns the log of a folder. Its file appears with the first record.
func SeenIn(folder string) *SeenLog {
	log := &SeenLog{sights: map[Viewer]map[Key]Sight{}}
	log.file = journal{path: filepath.Join(folder, SeenFile), read: log.read}
	return log
}

func (log *SeenLog) read(text []byte, _ bool) error {
	for line := range records(text) {
		var s showing
		if err := json.Unmarshal(line, &s); s.Format > format {
			return fmt.Errorf("a line has format %d, and this flawgraft knows format %d; upgrade flawgraft", s.Format,
				format)
		} else if err == nil { // a line that a crash cut short was never shown
			log.note(s)
		}
	}
	return nil
}

// note takes in a showing, and returns the items of which it tells something new.
func (log *SeenLog) note(s showing) (news []Key) {
	if s.Viewer == (Viewer{}) {
		return nil
	}
	if log.sights[s.Viewer] == nil {
		log.sights[s.Viewer] = map[Key]Sight{}
	}
	for _, item := range s.Items {
		if sight, known := log.sights[s.Viewer][item]; !known || !sight.covers(s.Sight) {
			log.sights[s.Viewer][item], news = sight.with(s.Sight), append(news, item)
		}
	}
	return news
}

// Record is to be called before items are shown. If the file cannot be written, this process still knows of them.
func (log *SeenLog) Record(v Viewer, sight Sight, items ...Key) error {
	log.mutex.Lock()
	defer log.mutex.Unlock()
	unread := log.file.follow()
	s := showing{format, cmp.Or(v.parts()), sight, items}
	if s.Items = log.note(s); len(s.Items) == 0 || unread != nil {
		return unread
	}
	if log.file.seen == nil { // to have looked at a folder does not keep it from being replaced
		if err := output.Adopt(filepath.Dir(log.file.path), SeenFile); err != nil {
			return err
		}
	}
	return log.file.add(false, func() ([]byte, error) {
		line, err := json.Marshal(s)
		return append(line, '\n'), err
	})
}

// By returns all that a viewer has been shown.
func (log *SeenLog) By(v Viewer) (map[Key]Sight, error) {
	log.mutex.Lock()
	defer log.mutex.Unlock()
	err := log.file.follow()
	rater, browser := v.parts()
	sights := map[Key]Sight{}
	maps.Copy(sights, log.sights[rater])
	for item, sight := range log.sights[browser] {
		sights[item] = sights[item].with(sight)
	}
	return sights, err
}

// Items returns those that anyone has been shown.
func (log *SeenLog) Items() (items []Key, err error) {
	log.mutex.Lock()
	defer log.mutex.Unlock()
	err = log.file.follow()
	for _, sights := range log.sights {
		items = slices.AppendSeq(items, maps.Keys(sights))
	}
	return items, err
}
