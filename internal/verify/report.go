package verify

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The sanitizers, as findings name them.
const (
	addressSanitizer   = "address"
	leakSanitizer      = "leak"
	undefinedSanitizer = "undefined"
)

// The kinds of report that AddressSanitizer has no word of its own for.
const (
	kindNull          = "null-dereference"
	kindWild          = "wild-access"
	kindUninitialised = "uninitialised-pointer"
	kindLeak          = "memory-leak"
	kindDivision      = "division-by-zero"
	kindOverflow      = "signed-integer-overflow"
	kindIndex         = "index-out-of-bounds"
)

// report is one complaint of a sanitizer. Its frames have paths as printed.
type report struct {
	sanitizer, kind, access string
	// heading is the line that opened it.
	heading string
	frames  []schema.Frame
}

var patterns = sync.OnceValue(func() (p struct{ address, undefined, frame, place, filler *regexp.Regexp }) {
	p.address = regexp.MustCompile(`==\d+==\s*ERROR: AddressSanitizer: (?:attempting )?([\w-]+)`)
	p.undefined = regexp.MustCompile(`^(?:.+:\d+(?::\d+)?|<unknown>): runtime error: (.*)`)
	p.frame = regexp.MustCompile(`^\s+#\d+ 0x[0-9a-f]+ +(?:in (\S+) *)?(.*)`)
	p.place = regexp.MustCompile(`^([^(].*?):(\d+)(?::\d+)?(?: |$)`)
	// What clang and gcc put in an uninitialised variable, and AddressSanitizer in fresh memory.
	p.filler = regexp.MustCompile(`0x(?:(?:aa){6}|(?:fe){6}|(?:be){6})`)
	return p
})

// parseReports finds the reports in a sanitizer's log.
func parseReports(log string) []report {
	if !strings.Contains(log, "Sanitizer") && !strings.Contains(log, "runtime error: ") {
		return nil
	}
	var reports []report
	open := false // whether the last report's first stack is still to come
	for line := range strings.Lines(log) {
		line = strings.TrimRight(line, "\r\n")
		if r, ok := reportOpenedBy(line); ok {
			reports, open = append(reports, r), r.kind != ""
		} else if open {
			open = reports[len(reports)-1].read(line)
		}
	}
	return slices.DeleteFunc(reports, func(r report) bool { return r.kind == "" })
}

// reportOpenedBy gives a report with no kind for a line that opens one which shows no flaw.
func reportOpenedBy(line string) (report, bool) {
	r := report{heading: line}
	if match := patterns().address.FindStringSubmatch(line); match != nil {
		r.sanitizer, r.kind = addressSanitizer, addressKind(match[1])
	} else if match := patterns().undefined.FindStringSubmatch(line); match != nil {
		r.sanitizer, r.kind = undefinedSanitizer, undefinedKind(match[1])
	} else if strings.HasPrefix(line, "Direct leak of ") || strings.HasPrefix(line, "Indirect leak of ") {
		r.sanitizer, r.kind = leakSanitizer, kindLeak
	} else {
		return r, false
	}
	if r.kind != "" && patterns().filler.MatchString(line) {
		r.kind = kindUninitialised
	}
	return r, true
}

func addressKind(word string) string {
	switch word {
	case "SEGV", "BUS":
		return kindWild
	case "FPE":
		return kindDivision
	case "free":
		return "bad-free"
	}
	// Aborts, and the sanitizer's own troubles such as a lack of memory, are no proof of a flaw.
	if _, known := weaknessOfKind[word]; known || strings.HasSuffix(word, "-param-overlap") {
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
func (r *report) read(line string) bool {
	match := patterns().frame.FindStringSubmatch(line)
	switch {
	case match != nil:
		frame := schema.Frame{Function: match[1]}
		if place := patterns().place.FindStringSubmatch(match[2]); place != nil {
			frame.File = place[1]
			frame.Line, _ = strconv.Atoi(place[2])
		}
		r.frames = append(r.frames, frame)
	case len(r.frames) > 0:
		return false
	case strings.Contains(line, "points to the zero page") && r.kind == kindWild:
		r.kind = kindNull
	case strings.HasPrefix(line, "READ of size"), strings.Contains(line, "caused by a READ"):
		r.access = "read"
	case strings.HasPrefix(line, "WRITE of size"), strings.Contains(line, "caused by a WRITE"):
		r.access = "write"
	}
	return true
}

// principal picks the report that says most. UndefinedBehaviorSanitizer goes on after a report, so a bad
// access that follows is seen as well. Of several leaks, one that the function allocated comes first.
func principal(reports []report, function string) (report, bool) {
	from := func(sanitizer string) int {
		return slices.IndexFunc(reports, func(r report) bool { return r.sanitizer == sanitizer })
	}
	if at := from(addressSanitizer); at >= 0 {
		r := reports[at]
		// A crash at an odd address, or in free, is explained by what was said of the pointer just before.
		for _, earlier := range reports {
			if r.kind == kindWild && (earlier.kind == kindNull || earlier.kind == kindUninitialised) {
				r.kind = earlier.kind
			}
		}
		if strings.Contains(r.heading, "unknown address (") {
			r.access = "" // the processor does not tell for an address that cannot exist
		}
		return r, true
	}
	if at := from(undefinedSanitizer); at >= 0 {
		return reports[at], true
	}
	for _, r := range reports {
		if slices.ContainsFunc(r.frames, func(f schema.Frame) bool { return f.Function == function }) {
			return r, true
		}
	}
	if len(reports) == 0 {
		return report{}, false
	}
	return reports[0], true
}
