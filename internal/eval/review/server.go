package review

import (
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/report"
)

//go:embed page
var pageFiles embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// studyHeader has, in each request of a page, the study that the page was loaded for.
const studyHeader = "Flawgraft-Study"

// blindHeader tells a page of another study whether this one is blind.
const blindHeader = "Flawgraft-Blind"

// browserCookie is a random name for a browser. Unlike a page's storage, it outlives a change of port.
const browserCookie = "flawgraft-browser"

func markBrowser(w http.ResponseWriter, request *http.Request) {
	const year = 365 * 24 * 60 * 60
	if viewerOf(request).Browser == "" {
		http.SetCookie(w, &http.Cookie{
			Name: browserCookie, Value: rand.Text(), Path: "/", MaxAge: year, HttpOnly: true,
			SameSite: http.SameSiteLaxMode,
		})
	}
}

func viewerOf(request *http.Request) label.Viewer {
	v := label.Viewer{Rater: request.URL.Query().Get("rater")}
	if cookie, err := request.Cookie(browserCookie); err == nil {
		v.Browser = cookie.Value
	}
	return v
}

// study changes with all that decides what a rater is shown. A page that was loaded for another must start afresh.
func (r *Review) study() string {
	if r.task == label.TaskRealism && r.realism != nil {
		return digest(fmt.Sprint(r.path, r.task, r.realism.Items()))
	}
	return digest(fmt.Sprint(r.path, r.task, r.Blind, r.Draw, r.index.size))
}

func digest(text string) string {
	const bytes = 8
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:bytes])
}

// Handler serves the review. It answers to localhost and the loopback addresses, and to the host of the address
// that it listens on; to any address if that is all interfaces.
func (r *Review) Handler(listening string) http.Handler {
	routes, study := http.NewCrossOriginProtection().Handler(r.routes()), r.study()
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch asked := request.Header.Get(studyHeader); {
		case !isOurs(request.Host, listening):
			http.Error(w, "review does not answer to this host name; use the address that it printed",
				http.StatusForbidden)
		case asked != "" && asked != study:
			header.Set(blindHeader, strconv.FormatBool(r.Blind))
			http.Error(w, "review was started again with other samples or options", http.StatusConflict)
		default:
			markBrowser(w, request)
			routes.ServeHTTP(w, request)
		}
	})
}

func (r *Review) routes() *http.ServeMux {
	mux := http.NewServeMux()
	page, _ := fs.Sub(pageFiles, "page") // it is embedded above
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /report.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, report.Style)
	})
	mux.Handle("GET /api/session", answering(r, r.serveSession))
	mux.Handle("GET /api/pulse", answering(r, r.servePulse))
	mux.Handle("GET /api/queue", answering(r, r.serveQueue))
	mux.Handle("GET /api/items/{item}", answering(r, r.serveItem))
	mux.Handle("GET /api/answers/{item}", answering(r, r.serveAnswer))
	mux.Handle("POST /api/labels", answering(r, r.serveLabel))
	// Searching would find which items are the folder's own, and so would watching the figures move.
	if !r.Blind {
		mux.Handle("GET /api/samples", answering(r, r.serveSamples))
		mux.Handle("GET /api/choices", answering(r, r.serveChoices))
		mux.Handle("GET /api/items/{item}/steps/{step}", answering(r, r.serveStep))
		mux.Handle("GET /api/figures", answering(r, r.serveFigures))
	}
	return mux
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
func answering[T any](r *Review, answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		switch result, err := answer(request); {
		case errors.Is(err, errUnknownItem):
			http.Error(w, err.Error(), http.StatusNotFound)
		case errors.As(err, new(badRequest)), errors.As(err, new(label.Refusal)):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case err != nil:
			http.Error(w, r.forRaters(err), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // it fails only if the asker has gone
		}
	}
}

// forRaters keeps the folder's name out of what a blind rater is told of a fault.
func (r *Review) forRaters(err error) string {
	if r.Blind {
		return strings.ReplaceAll(err.Error(), r.folder+"/", "")
	}
	return err.Error()
}
