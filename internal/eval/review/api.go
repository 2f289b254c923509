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
	Blind    bool          `json:"blind"`
	Seed     uint64        `json:"seed,string"`
	Raters   []label.Rater `json:"raters"`
	// Rater is who asked, as the labels spell the name.
	Rater *label.Rater `json:"rater"`
}

func (r *Review) serveSession(request *http.Request) (s session, err error) {
	s = session{
		Store: digest(r.path), Study: r.study(), Task: r.task, Question: questions[r.task], Blind: r.Blind,
		Seed: r.Draw.Seed,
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
	return listing{Rows: rows, Total: len(rows), Read: 1}, err
}

func (r *Review) serveSamples(request *http.Request) (listing, error) {
	var fault error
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
	q := query{
		cwe: value("cwe"), project: value("project"), edit: value("edit"), trigger: value("trigger"),
		evidence: value("evidence"), assumes: value("assumes"), labelled: value("labelled"),
		minScore: number("min", math.Inf(-1)), maxScore: number("max", math.Inf(1)),
		minConfidence: number("confidence", 0),
		phrase:        strings.TrimSpace(value("search")), byScore: value("order") == "score",
	}
	w := window{from: int(number("from", 0)), before: int(number("before", 0))}
	if fault != nil {
		return listing{}, fault
	}
	if value("item") != "" {
		key, line, err := itemAsked(value("item"), request)
		if err != nil {
			return listing{}, err
		}
		at, err := r.index.locate(key, line)
		if err != nil {
			return listing{}, err
		}
		w.around = at + 1
	}
	return r.browse(q, w, value("rater"))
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
	Evidence string       `json:"evidence"`
	Weakness string       `json:"weakness"`
	Diff     string       `json:"diff"`
	Answer   label.Answer `json:"answer"`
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
		s.Answer = labels.AnswerOf(rater, r.task, key)
		if !r.Blind && request.FormValue("others") == "true" {
			s.Others = othersOf(labels, key, rater)
		}
	})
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

// maxLabelBytes holds the longest note, with every character escaped.
const maxLabelBytes = 64 << 10

// saved is a rater's answer after a change, and before it.
type saved struct {
	label.Answer
	Before label.Answer `json:"before"`
}

func (r *Review) serveLabel(request *http.Request) (s saved, err error) {
	var given struct {
		label.Rater
		Item      label.Key `json:"item"`
		SawOthers bool      `json:"saw_others"`
		label.Change
	}
	// No form can send this type, whatever the browser's age.
	if kind, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); kind != "application/json" {
		return s, badRequest{errors.New("a label is sent as application/json")}
	}
	if err := json.NewDecoder(io.LimitReader(request.Body, maxLabelBytes)).Decode(&given); err != nil {
		return s, badRequest{err}
	}
	l, err := r.labelOf(given.Rater, given.Item, label.Answer{})
	if err != nil {
		return s, err
	}
	l.SawOthers = given.SawOthers
	s.Before, s.Answer, err = r.labels.Amend(l, given.Change)
	return s, err
}

type figuresBody struct {
	HTML string `json:"html"`
}

func (r *Review) serveFigures(*http.Request) (figuresBody, error) {
	figures, err := r.Figures()
	if err != nil {
		return figuresBody{}, err
	}
	return figuresBody{string(report.Render(figures.Page().Body()))}, nil
}
