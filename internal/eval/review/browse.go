package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/label"
)

// query chooses samples. An empty field admits all.
type query struct {
	selection
	minScore, maxScore, minConfidence float64
	// labelled is a verdict, or one of the states below.
	labelled string
	phrase   string
	byScore  bool
}

// The states of a sample's labels that can be asked for, beside a verdict.
const (
	stateUnlabelled = "unlabelled"
	stateDisputed   = "disputed"
	stateNoted      = "noted"
)

func (q *query) admits(e *entry, labels *label.Set) bool {
	return q.selection.admits(&e.traits) && q.admitsBesideTraits(e, labels)
}

func (q *query) admitsBesideTraits(e *entry, labels *label.Set) bool {
	switch {
	case e.score < q.minScore || e.score > q.maxScore || e.confidence < q.minConfidence:
		return false
	case q.labelled == "":
		return true
	}
	given := labels.Of(label.TaskVerdict, e.key)
	switch {
	case len(given) == 0:
		return q.labelled == stateUnlabelled
	case q.labelled == stateNoted:
		return slices.ContainsFunc(given, func(l label.Label) bool { return l.Note != "" })
	case q.labelled == stateDisputed:
		given = slices.Concat(label.Among(given, false), label.Among(given, true))
		return slices.ContainsFunc(given, func(l label.Label) bool { return l.Verdict != given[0].Verdict })
	}
	return q.labelled == cmp.Or(string(labels.Verdict(e.key)), stateUnlabelled)
}

// revealsVerdicts reports whether a sample's being listed tells how it was labelled.
func (q *query) revealsVerdicts() bool {
	return q.labelled != "" && q.labelled != stateUnlabelled && q.labelled != stateNoted
}

// window chooses a page of a list. It counts in places, which do not shift when a label takes a sample off the list.
type window struct {
	// The page starts at the place from, or ends just before the place before if that is not 0.
	from, before int
	// around, if not 0, is the number of a sample for the page to have in its middle.
	around int
}

const pageRows = 50

// listing is a page of a list of items.
type listing struct {
	Rows  []listed `json:"rows"`
	Total int      `json:"total"`
	// Previous and Next are the before and the from of the neighbouring pages, or 0 where there is none.
	Previous int `json:"previous"`
	Next     int `json:"next"`
	// Read is the share of the file that has been read. Below 1 the list can still grow.
	Read float64 `json:"read"`
}

func (l listing) items() (items []label.Key) {
	for _, row := range l.Rows {
		items = append(items, row.Item)
	}
	return items
}

// listed is an item in a list. In a blind review it has Item and Answer alone.
type listed struct {
	Item   label.Key    `json:"item"`
	Answer label.Answer `json:"answer"`
	// Number is the sample's line among those of its file, from 1.
	Number   int      `json:"number,omitzero"`
	Place    int      `json:"place,omitzero"`
	Function string   `json:"function,omitzero"`
	File     string   `json:"file,omitzero"`
	CWE      []string `json:"cwe,omitempty"`
}

func (e *entry) listed(at int) listed {
	return listed{Item: e.key, Number: at + 1, Function: e.function, File: e.file, CWE: e.cwe}
}

// ordering gives each sample a place: by how well it matches a search, and then by score or as in the file.
type ordering struct {
	count int
	// byScore and matches are nil if they play no part.
	byScore []int32
	matches []match
}

func (o ordering) sampleAt(place int) int {
	if o.byScore == nil {
		return place % o.count
	}
	return int(o.byScore[place%o.count])
}

func (o ordering) placeOf(at int) int {
	place := at
	if o.byScore != nil {
		place = slices.Index(o.byScore, int32(at))
	}
	if o.matches != nil {
		place += int(o.matches[at]) * o.count
	}
	return place
}

// places lists those of the samples that match and are admitted, in order.
func (o ordering) places(admitted []bool) []int {
	var byMatch [noMatch][]int
	for place := range o.count {
		at, m := o.sampleAt(place), matchesName
		if o.matches != nil {
			m = o.matches[at]
		}
		if m != noMatch && admitted[at] {
			byMatch[m] = append(byMatch[m], int(m)*o.count+place)
		}
	}
	return slices.Concat(byMatch[:]...)
}

// cut returns the range of places that the window shows.
func (w window) cut(places []int, o ordering) (first, end int) {
	switch {
	case w.around > 0:
		middle, _ := slices.BinarySearch(places, o.placeOf(w.around-1))
		first = max(min(middle-pageRows/2, len(places)-pageRows), 0)
	case w.before > 0:
		end, _ = slices.BinarySearch(places, w.before)
		return max(end-pageRows, 0), end
	default:
		first, _ = slices.BinarySearch(places, w.from)
	}
	return first, min(first+pageRows, len(places))
}

func (r *Review) browse(q query, w window, rater string) (list listing, err error) {
	var o ordering
	if o.matches, err = r.searcher.find(r.index, q.phrase); err != nil {
		return list, err
	}
	if q.byScore {
		if _, err := r.index.all(); err != nil {
			return list, err
		}
		o.byScore = r.index.byScore
	}
	p, complete := r.index.soFar()
	if complete && r.index.err != nil {
		return list, r.index.err
	}
	o.count = len(p.entries)
	list = listing{Rows: []listed{}, Read: r.index.shareRead(p, complete)}
	err = r.labels.View(func(labels *label.Set) {
		// Entries are judged in the order of memory, which is several times faster than that of the scores.
		admitted := make([]bool, o.count)
		for at := range p.entries {
			admitted[at] = q.admits(&p.entries[at], labels)
		}
		places := o.places(admitted)
		first, end := w.cut(places, o)
		for _, place := range places[first:end] {
			at := o.sampleAt(place)
			row := p.entries[at].listed(at)
			row.Place, row.Answer = place, labels.AnswerOf(rater, label.TaskVerdict, row.Item)
			list.Rows = append(list.Rows, row)
		}
		list.Total = len(places)
		if 0 < first && first < end {
			list.Previous = places[first]
		}
		if end < len(places) {
			list.Next = places[end]
		}
	})
	return list, err
}

// othersOf returns the verdicts and notes on an item of all raters but one.
func othersOf(labels *label.Set, item label.Key, rater string) []label.Label {
	return slices.DeleteFunc(slices.Clone(labels.Of(label.TaskVerdict, item)), func(l label.Label) bool {
		return strings.EqualFold(l.Name, rater)
	})
}
