// Package sanitizer reads the reports of LLVM's and GCC's sanitizers, and symbolises their stacks.
//
// It goes by the text that they print, so an unknown kind of AddressSanitizer report is passed over.
package sanitizer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The sanitizers, as findings name them. The watchdog is the runtime's own timer.
const (
	Address   = "address"
	Leak      = "leak"
	Undefined = "undefined"
	Memory    = "memory"
	Thread    = "thread"
	Watchdog  = "watchdog"
)

// The kinds of report that AddressSanitizer has no word of its own for.
const (
	kindNull          = "null-dereference"
	KindWild          = "wild-access"
	kindUninitialised = "uninitialised-pointer"
	kindDivision      = "division-by-zero"
	kindOverflow      = "signed-integer-overflow"
	kindIndex         = "index-out-of-bounds"
	KindLeak          = "memory-leak"
)

// benign are the kinds of report that working programs often draw, and that leave memory intact.
var benign = []string{KindLeak, "misaligned-access", "null-pointer-arithmetic", "null-argument", "invalid-shift"}

// Report is one complaint of a sanitizer. Its frames have paths as printed.
type Report struct {
	Sanitizer, Kind, Access string
	// Excuse is set for a benign report. It is the name under which that is ignored.
	Excuse string
	Frames []schema.Frame
	// Text is its lines, without the map of shadow memory.
	Text string
}

// IsBenign reports whether a test that draws this on the original can still show flaws of other kinds.
func (r Report) IsBenign() bool { return r.Excuse != "" }

var patterns = sync.OnceValue(func() (p struct {
	address, undefined, thread, frame, unnamed, place, filler, process, pointer *regexp.Regexp
}) {
	p.address = regexp.MustCompile(`==\d+==\s*ERROR: AddressSanitizer: (?:attempting )?([\w-]+)`)
	p.undefined = regexp.MustCompile(`^(?:.+:\d+(?::\d+)?|<unknown>): runtime error: (.*)`)
	p.thread = regexp.MustCompile(`^WARNING: ThreadSanitizer: (data race|unlock of an unlocked|double lock)`)
	p.frame = regexp.MustCompile(`^\s+#\d+ 0x[0-9a-f]+ +(?:in (\S+) *)?(.*)`)
	p.unnamed = regexp.MustCompile(`(?m)^(\s+#\d+ 0x[0-9a-f]+) +\((.+)\+0x([0-9a-f]+)\).*$`)
	p.place = regexp.MustCompile(`^([^(].*?):(\d+)(?::\d+)?(?: |$)`)
	// What clang and gcc put in an uninitialised variable, and AddressSanitizer in fresh memory.
	p.filler = regexp.MustCompile(`0x(?:(?:aa){6}|(?:fe){6}|(?:be){6})`)
	p.process = regexp.MustCompile(`==\d+==| \(pid=\d+\)|tid=\d+, |(#\d+) 0x[0-9a-f]+`)
	p.pointer = regexp.MustCompile(`0x0{0,6}[1-9a-f][0-9a-f]{5,}`)
	return p
})

// Parse finds the reports in a sanitizer's log.
func Parse(log string) []Report {
	const mostText = 8 << 10
	if !strings.Contains(log, "Sanitizer") && !strings.Contains(log, "runtime error: ") &&
		!strings.Contains(log, watchdogHeading) {
		return nil
	}
	var reports []Report
	// Whether the last report's first stack is still to come, and whether its text goes on.
	wantsStack, wantsText := false, false
	for line := range strings.Lines(log) {
		line = strings.TrimRight(line, "\r\n")
		if r, ok := reportOpenedBy(line); ok {
			reports, wantsStack, wantsText = append(reports, r), r.Kind != "", true
		} else if wantsText {
			r := &reports[len(reports)-1]
			wantsStack = wantsStack && r.read(line)
			hasOneStack := r.Sanitizer == Leak || r.Sanitizer == Undefined || r.Sanitizer == Watchdog
			wantsText = (wantsStack || !hasOneStack) && len(r.Text) < mostText && !endsReport(line)
			if wantsText {
				r.Text += line + "\n"
			}
		}
	}
	return slices.DeleteFunc(reports, func(r Report) bool { return r.Kind == "" })
}

func endsReport(line string) bool {
	return slices.ContainsFunc([]string{"Shadow bytes", "SUMMARY", "=========", "Exiting"}, func(start string) bool {
		return strings.HasPrefix(line, start)
	}) || strings.HasSuffix(line, "==ABORTING")
}

// Reproducible is the report's text without the process ids and addresses that differ from run to run.
func (r Report) Reproducible() string {
	text := patterns().process.ReplaceAllString(r.Text, "$1")
	return strings.TrimSpace(patterns().pointer.ReplaceAllStringFunc(text, func(address string) string {
		if patterns().filler.MatchString(address) {
			return address
		}
		return "ADDRESS"
	}))
}

// watchdogHeading is what the runtime prints when a program has used up its processor time.
const watchdogHeading = "ERROR: watchdog: endless-loop"

// reportOpenedBy gives a report with no kind for a line that opens one which shows no flaw.
func reportOpenedBy(line string) (Report, bool) {
	r := Report{Text: line + "\n"}
	if match := patterns().address.FindStringSubmatch(line); match != nil {
		r.Sanitizer, r.Kind = Address, addressKind(match[1])
	} else if match := patterns().undefined.FindStringSubmatch(line); match != nil {
		r.Sanitizer, r.Kind = Undefined, undefinedKind(match[1])
	} else if match := patterns().thread.FindStringSubmatch(line); match != nil {
		r.Sanitizer, r.Kind = Thread, "mutex-misuse"
		if match[1] == "data race" {
			r.Kind = "data-race"
		}
	} else {
		switch {
		case strings.HasPrefix(line, "Direct leak of "), strings.HasPrefix(line, "Indirect leak of "):
			r.Sanitizer, r.Kind = Leak, KindLeak
		case strings.HasSuffix(line, "MemorySanitizer: use-of-uninitialized-value"):
			r.Sanitizer, r.Kind = Memory, "uninitialised-value"
		case strings.HasPrefix(line, watchdogHeading):
			r.Sanitizer, r.Kind = Watchdog, "endless-loop"
		default:
			return r, false
		}
	}
	if r.Kind != "" && patterns().filler.MatchString(line) {
		r.Kind = kindUninitialised
	}
	if slices.Contains(benign, r.Kind) {
		r.Excuse = r.Kind
	} else if r.Kind == kindNull &&
		(strings.Contains(line, "member access within") || strings.Contains(line, "offset")) {
		r.Excuse = "null-member-address" // as offsetof is often spelt; if the member is used, a crash follows
	}
	return r, true
}

func addressKind(word string) string {
	switch word {
	case "SEGV", "BUS":
		return KindWild
	case "FPE":
		return kindDivision
	case "free":
		return "bad-free"
	}
	// Aborts, and the sanitizer's own troubles such as a lack of memory, are no proof of a flaw.
	if cwe.IsReportKind(word) || strings.HasSuffix(word, "-param-overlap") {
		return word
	}
	return ""
}

func undefinedKind(message string) string {
	for _, known := range [][2]string{
		{"applying zero offset", "null-pointer-arithmetic"}, {"null pointer passed", "null-argument"},
		{"produced null pointer", "pointer-overflow"}, {"null pointer", kindNull},
		{"signed integer overflow", kindOverflow}, {"negation of", kindOverflow}, {"division of", kindOverflow},
		{"unsigned integer overflow", "unsigned-integer-overflow"}, {"division by zero", kindDivision},
		{"shift", "invalid-shift"},
		{"out of bounds for type", kindIndex}, {"insufficient space", kindIndex}, {"misaligned", "misaligned-access"},
		{"overflowed to", "pointer-overflow"}, {"not a valid value", "invalid-value"},
		{"outside the range", "invalid-conversion"}, {"implicit conversion", "invalid-conversion"},
	} {
		if strings.Contains(" "+message, " "+known[0]) {
			return known[1]
		}
	}
	return "undefined-behaviour"
}

// read takes in one more line of the report, and says whether more are wanted.
func (r *Report) read(line string) bool {
	match := patterns().frame.FindStringSubmatch(line)
	switch {
	case match != nil:
		frame := schema.Frame{Function: match[1]}
		if place := patterns().place.FindStringSubmatch(match[2]); place != nil {
			frame.File = place[1]
			frame.Line, _ = strconv.Atoi(place[2])
		}
		r.Frames = append(r.Frames, frame)
	case len(r.Frames) > 0:
		return false
	case strings.Contains(line, "points to the zero page") && r.Kind == KindWild:
		r.Kind = kindNull
	case strings.HasPrefix(line, "READ of size"), strings.Contains(line, "caused by a READ"):
		r.Access = "read"
	case strings.HasPrefix(line, "WRITE of size"), strings.Contains(line, "caused by a WRITE"):
		r.Access = "write"
	}
	return true
}

// Principal picks the report that says most. UndefinedBehaviorSanitizer goes on after a report, so a bad
// access that follows is seen as well. Of several leaks, one that the function allocated comes first.
func Principal(reports []Report, function string) (Report, bool) {
	from := func(sanitizer string) int {
		return slices.IndexFunc(reports, func(r Report) bool { return r.Sanitizer == sanitizer })
	}
	if at := from(Address); at >= 0 {
		r := reports[at]
		// A crash at an odd address, or in free, is explained by what was said of the pointer just before.
		for _, earlier := range reports {
			if r.Kind == KindWild && (earlier.Kind == kindNull || earlier.Kind == kindUninitialised) {
				r.Kind = earlier.Kind
			}
		}
		if strings.Contains(r.Text, "unknown address (") {
			r.Access = "" // the processor does not tell for an address that cannot exist
		}
		return r, true
	}
	if at := from(Undefined); at >= 0 {
		return reports[at], true
	}
	for _, r := range reports {
		if slices.ContainsFunc(r.Frames, func(f schema.Frame) bool { return f.Function == function }) {
			return r, true
		}
	}
	if len(reports) == 0 {
		return Report{}, false
	}
	return reports[0], true
}

// Without drops the reports of some kinds.
func Without(reports []Report, kinds []string) []Report {
	return slices.DeleteFunc(slices.Clone(reports), func(r Report) bool {
		return slices.Contains(kinds, cmp.Or(r.Excuse, r.Kind))
	})
}
