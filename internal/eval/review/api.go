package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"mime"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

type session struct {
	// Folder is its name, and is empty in a blind review. Store stands for its path, without giving that away.
	Folder string `json:"folder"`
	Store  string `json:"store"`
	// Study is what the page sends back in studyHeader.
	Study    string        `json:"study"`
	Task     label.Task    `json:"task"`
	Question string        `json:"question"`
	Caveat   string        `json:"caveat"`
	Blind    bool          `json:"blind"`
	Seed     uint64        `json:"seed,string"`
	Raters   []label.Rater `json:"raters"`
	// Rater is who asked, as the labels spell the name.
	Rater *label.Rater `json:"rater"`
}

func (r *Review) serveSession(request *http.Request) (s session, err error) {
	s = session{
		Store: digest(r.path), Study: r.study(), Task: r.task, Question: questions[r.task], Blind: r.Blind,
		Seed: r.Draw.Seed, Caveat: r.Caveat(),
	}
	if !r.Blind {
		s.Folder = filepath.Base(r.path)
	}
	var refusal error
	err = r.labels.View(func(labels *label.Set) {
		s.Raters = slices.Clone(labels.Raters)
		if request.URL.Query().Has("rater") {
			s.Rater = new(label.Rater)
			*s.Rater, refusal = labels.Admit(label.Rater{
				Name: request.FormValue("rater"), Model: request.FormValue("model") == "true",
			})
		}
	})
	if refusal != nil {
		return s, badRequest{refusal}
	}
	return s, err
}

// pulse tells an open page that the server is there, and whether anyone has labelled since it last asked.
type pulse struct {
	Revision int `json:"revision"`
}

func (r *Review) servePulse(*http.Request) (p pulse, err error) {
	err = r.labels.View(func(labels *label.Set) { p.Revision = labels.Revision() })
	return p, err
}

func (r *Review) serveQueue(request *http.Request) (listing, error) {
	rows, err := r.queue(request.FormValue("rater"))
	list := listing{Rows: rows, Total: len(rows), Read: 1}
	if !r.Blind { // a blind row has nothing of its item
		r.showing(viewerOf(request), nil, list.items()...)
	}
	return list, err
}

// filtersOf reads which samples a request is about, and which page of them.
func (r *Review) filtersOf(request *http.Request) (q query, w window, fault error) {
	value := request.FormValue
	number := func(name string, otherwise float64) float64 {
		if value(name) == "" {
			return otherwise
		}
		parsed, err := strconv.ParseFloat(value(name), 64)
		if err != nil {
			fault = badRequest{fmt.Errorf("%s is not a number", name)}
		}
		return parsed
	}
	q = query{
		selection: selection{
			cwe: value("cwe"), project: value("project"), edit: value("edit"), trigger: value("trigger"),
			evidence: value("evidence"), assumes: value("assumes"),
		},
		labelled: value("labelled"), minScore: number("min", math.Inf(-1)), maxScore: number("max", math.Inf(1)),
		minConfidence: number("confidence", 0),
		phrase:        strings.TrimSpace(value("search")), byScore: value("order") == "score",
	}
	w = window{from: int(number("from", 0)), before: int(number("before", 0))}
	if fault == nil && q.revealsVerdicts() {
		fault = r.showingVerdicts(viewerOf(request))
	}
	return q, w, fault
}

func (r *Review) serveChoices(request *http.Request) (choices, error) {
	q, _, err := r.filtersOf(request)
	if err != nil {
		return choices{}, err
	}
	return r.choices(q)
}

func (r *Review) serveSamples(request *http.Request) (listing, error) {
	q, w, err := r.filtersOf(request)
	if err != nil {
		return listing{}, err
	}
	if name := request.FormValue("item"); name != "" {
		key, line, err := itemAsked(name, request)
		if err != nil {
			return listing{}, err
		}
		at, err := r.index.locate(key, line)
		if err != nil {
			return listing{}, err
		}
		w.around = at + 1
	}
	list, err := r.browse(q, w, request.FormValue("rater"))
	r.showing(viewerOf(request), nil, list.items()...)
	return list, err
}

// itemAsked reads an item's name, and the number that tells apart samples with the same code.
func itemAsked(name string, request *http.Request) (key label.Key, number int, err error) {
	if key.UnmarshalText([]byte(name)) != nil {
		return 0, 0, errUnknownItem
	}
	number, _ = strconv.Atoi(request.FormValue("number")) // it is only a hint
	return key, number, nil
}

func (r *Review) itemInPath(request *http.Request) (label.Key, item, error) {
	key, number, err := itemAsked(request.PathValue("item"), request)
	if err != nil {
		return key, item{}, err
	}
	it, err := r.item(key, number)
	return key, it, err
}

// shown is an item for the page. Evidence and Diff are HTML in which all of the item's text is escaped.
type shown struct {
	Evidence string         `json:"evidence"`
	Weakness string         `json:"weakness"`
	Diff     string         `json:"diff"`
	Answer   label.Standing `json:"answer"`
	// Outside is set for a sample that is not among those to be labelled. It is not known until all are read.
	Outside bool `json:"outside,omitzero"`
	// Others has the other raters' labels, when browsing.
	Others []label.Label `json:"others,omitempty"`
}

func (r *Review) serveItem(request *http.Request) (s shown, err error) {
	key, it, err := r.itemInPath(request)
	if err != nil {
		return s, err
	}
	s.Weakness, s.Diff = it.weakness, string(report.Render(it.diff.Whole()))
	if it.sample != nil {
		evidence := report.Evidence{Sample: it.sample, Folder: r.folder, Live: true}
		if it.sample.Evidence.Finding != nil {
			evidence.Project, _ = r.projectOf(it.sample)
		}
		s.Evidence = string(report.Render(evidence.Node()))
	}
	rater := request.FormValue("rater")
	err = r.labels.View(func(labels *label.Set) {
		s.Answer = labels.StandingOf(rater, r.task, key)
		if !r.Blind && request.FormValue("others") == "true" {
			s.Others = othersOf(labels, key, rater)
		}
	})
	var names []string
	for _, other := range s.Others {
		names = append(names, other.Name)
	}
	r.showing(viewerOf(request), names, key)
	if _, complete := r.index.soFar(); complete {
		s.Outside = !r.isDrawn()[key]
	}
	return s, err
}

// serveAnswer is for a page that sent an answer and got no reply.
func (r *Review) serveAnswer(request *http.Request) (s label.Standing, err error) {
	key, _, err := itemAsked(request.PathValue("item"), request)
	if err != nil {
		return s, err
	}
	err = r.labels.View(func(labels *label.Set) { s = labels.StandingOf(request.FormValue("rater"), r.task, key) })
	return s, err
}

// shownStep is the code around a step of a trace, as escaped HTML, or else why there is none.
type shownStep struct {
	Code    string `json:"code"`
	Missing string `json:"missing"`
}

func (r *Review) serveStep(request *http.Request) (s shownStep, err error) {
	_, it, err := r.itemInPath(request)
	if err != nil {
		return s, err
	}
	trace := it.sample.Evidence.Trace
	at, err := strconv.Atoi(request.PathValue("step"))
	if err != nil || at < 0 || at >= len(trace) {
		return s, badRequest{errors.New("the trace has no such step")}
	}
	source, missing := r.sourceAt(it.sample, trace[at])
	if missing == nil {
		if code := codeview.Around(source, trace[at].Line); code != nil {
			return shownStep{Code: string(report.Render(code))}, nil
		}
		missing = fmt.Errorf("%s has no line %d", trace[at].File, trace[at].Line)
	}
	return shownStep{Missing: missing.Error()}, nil
}

// maxLabelBytes holds a note and the one before it, and leaves room to refuse one for being too long.
const maxLabelBytes = 1 << 20

// saved is a rater's answer after a change, and before it.
type saved struct {
	label.Standing
	Before label.Standing `json:"before"`
}

func (r *Review) serveLabel(request *http.Request) (s saved, err error) {
	var given struct {
		label.Rater
		Item label.Key `json:"item"`
		label.Change
	}
	// No form can send this type, whatever the browser's age.
	if kind, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); kind != "application/json" {
		return s, badRequest{errors.New("a label is sent as application/json")}
	}
	if err := json.NewDecoder(io.LimitReader(request.Body, maxLabelBytes)).Decode(&given); err != nil {
		return s, badRequest{err}
	}
	sights, err := r.seen.By(label.Viewer{Rater: given.Name, Browser: viewerOf(request).Browser})
	if err != nil {
		return s, err
	}
	l, err := r.labelOf(given.Rater, given.Item, sights)
	if err != nil {
		return s, err
	}
	s.Before, s.Standing, err = r.labels.Amend(l, given.Change)
	return s, err
}

type figuresBody struct {
	HTML string `json:"html"`
}

func (r *Review) serveFigures(request *http.Request) (figuresBody, error) {
	figures, err := r.Figures()
	if err != nil {
		return figuresBody{}, err
	}
	viewer, page := viewerOf(request), figures.Page()
	var sight label.Sight
	for _, p := range figures.Panels() {
		for _, rater := range p.Raters {
			sight.LabelsOf = append(sight.LabelsOf, rater.Name)
		}
	}
	var items []label.Key
	if len(sight.LabelsOf) > 0 {
		items = figures.items
	}
	r.showing(viewer, sight.LabelsOf, items...)
	if sight.ShowsOthers(viewer.Rater) {
		page.Summary = append(page.Summary, "These figures hold other raters' verdicts, so any that you give on "+
			"this random sample from now on do not count as independent.")
	}
	return figuresBody{string(report.Render(page.Body()))}, nil
}
