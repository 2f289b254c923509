package review

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/report"
)

//go:embed page
var pageFiles embed.FS

// Handler serves the review. It answers to localhost and the loopback addresses, and to the host of the address
// that it listens on; to any address if that is all interfaces.
func (r *Review) Handler(listening string) http.Handler {
	mux := http.NewServeMux()
	for pattern, name := range map[string]string{
		"/{$}": "index.html", "/review.js": "review.js", "/review.css": "review.css",
	} {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, request *http.Request) {
			http.ServeFileFS(w, request, pageFiles, "page/"+name)
		})
	}
	mux.HandleFunc("GET /report.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, report.Style)
	})
	mux.Handle("GET /api/session", answering(r.serveSession))
	mux.Handle("GET /api/queue", answering(r.serveQueue))
	mux.Handle("GET /api/items/{item}", answering(r.serveItem))
	mux.Handle("POST /api/labels", answering(r.serveLabel))
	// Searching would find which items are the folder's own, and so would watching the figures move.
	if !r.Blind {
		mux.Handle("GET /api/samples", answering(r.serveSamples))
		mux.Handle("GET /api/choices", answering(func(*http.Request) (choices, error) { return r.index.choices() }))
		mux.Handle("GET /api/figures", answering(r.serveFigures))
	}
	sameOrigin := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri "+
				"'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if isOurs(request.Host, listening) {
			sameOrigin.ServeHTTP(w, request)
		} else {
			http.Error(w, "review does not answer to this host name; use the address that it printed",
				http.StatusForbidden)
		}
	})
}

// isOurs keeps out a page of another site whose name has been pointed at this machine. The port is free, for tunnels.
func isOurs(asked, listening string) bool {
	host, own := (&url.URL{Host: asked}).Hostname(), (&url.URL{Host: listening}).Hostname()
	address, err := netip.ParseAddr(host)
	everywhere := own == "" || net.ParseIP(own).IsUnspecified()
	return strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, own) ||
		err == nil && (address.IsLoopback() || everywhere)
}

// badRequest is a fault of the asker's.
type badRequest struct{ error }

// answering serves a function's result as JSON, and its error as text.
func answering[T any](answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		switch result, err := answer(request); {
		case errors.Is(err, errUnknownItem):
			http.Error(w, err.Error(), http.StatusNotFound)
		case errors.As(err, new(badRequest)), errors.As(err, new(label.Refusal)):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // it fails only if the asker has gone
		}
	}
}

type session struct {
	Folder   string        `json:"folder"`
	Task     label.Task    `json:"task"`
	Question string        `json:"question"`
	Blind    bool          `json:"blind"`
	Seed     uint64        `json:"seed,string"`
	Raters   []label.Rater `json:"raters"`
	// Rater is who asked, as the labels spell the name.
	Rater *label.Rater `json:"rater"`
}

func (r *Review) serveSession(request *http.Request) (s session, err error) {
	folder, _ := filepath.Abs(r.folder)
	s = session{
		Folder: filepath.Base(folder), Task: r.task, Question: questions[r.task], Blind: r.Blind, Seed: r.Draw.Seed,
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

func (r *Review) serveQueue(request *http.Request) (listing, error) {
	rows, err := r.queue(request.FormValue("rater"))
	return listing{Rows: rows, Total: len(rows), Read: 1}, err
}

func (r *Review) serveSamples(request *http.Request) (listing, error) {
	var fault error
	number := func(name string, otherwise float64) float64 {
		if request.FormValue(name) == "" {
			return otherwise
		}
		value, err := strconv.ParseFloat(request.FormValue(name), 64)
		if err != nil {
			fault = badRequest{fmt.Errorf("%s is not a number", name)}
		}
		return value
	}
	value := request.FormValue
	q := query{
		cwe: value("cwe"), project: value("project"), edit: value("edit"), evidence: value("evidence"),
		labelled: value("labelled"),
		minScore: number("min", math.Inf(-1)), maxScore: number("max", math.Inf(1)),
		phrase: strings.TrimSpace(value("search")), byScore: value("order") == "score", from: int(number("from", 0)),
	}
	if fault != nil {
		return listing{}, fault
	}
	return r.browse(q, value("rater"))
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
	var key label.Key
	if err := key.UnmarshalText([]byte(request.PathValue("item"))); err != nil {
		return s, badRequest{err}
	}
	number, _ := strconv.Atoi(request.FormValue("number"))
	it, err := r.item(key, number)
	if err != nil {
		return s, err
	}
	s.Weakness, s.Diff = it.weakness, string(report.Render(it.diff.Whole()))
	if it.sample != nil {
		s.Evidence = string(report.Render(report.Evidence(it.sample)))
	}
	rater := request.FormValue("rater")
	err = r.labels.View(func(labels *label.Set) {
		s.Answer = labels.AnswerOf(rater, r.task, key)
		if !r.Blind && request.FormValue("others") == "true" {
			s.Others = slices.DeleteFunc(slices.Clone(labels.Of(r.task, key)), func(l label.Label) bool {
				return strings.EqualFold(l.Name, rater)
			})
		}
	})
	return s, err
}

const maxLabelBytes = 64 << 10

func (r *Review) serveLabel(request *http.Request) (label.Answer, error) {
	var given struct {
		label.Rater
		Item label.Key `json:"item"`
		label.Answer
	}
	// No form can send this type, whatever the browser's age.
	if kind, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); kind != "application/json" {
		return given.Answer, badRequest{errors.New("a label is sent as application/json")}
	}
	if err := json.NewDecoder(io.LimitReader(request.Body, maxLabelBytes)).Decode(&given); err != nil {
		return given.Answer, badRequest{err}
	}
	l, err := r.labelOf(given.Rater, given.Item, given.Answer)
	if err == nil {
		err = r.labels.Add(l)
	}
	return given.Answer, err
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
