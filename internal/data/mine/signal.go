package mine

import (
	"slices"
	"strings"
	"unicode"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Signals are the strengths that a message can have, strongest first.
var Signals = []schema.Signal{
	schema.SignalCVE, schema.SignalReport, schema.SignalSecurity, schema.SignalFix, schema.SignalNone,
}

func atLeast(signal, least schema.Signal) bool {
	return slices.Index(Signals, signal) <= slices.Index(Signals, least)
}

// The phrases, in lower case and with a space for any punctuation. One that ends in a space is whole words;
// the others also match as the start of a word.
var (
	advisories = []string{"ghsa ", "xsa ", "talos 20", "zdi can ", "osv 20"}
	reporters  = []string{
		"oss fuzz", "ossfuzz", "clusterfuzz", "libfuzzer", "honggfuzz", "afl ", "american fuzzy lop", "syzbot",
		"syzkaller",
		"fuzzer", "fuzzing", "fuzzed", "fuzz ", "asan ", "kasan ", "msan ", "kmsan ", "ubsan ", "lsan ", "tsan ",
		"kcsan ",
		"addresssanitizer", "memorysanitizer", "leaksanitizer", "threadsanitizer", "undefinedbehaviorsanitizer",
		"address sanitizer", "memory sanitizer", "behavior sanitizer", "behaviour sanitizer", "valgrind",
	}
	weaknesses = []string{
		"overflow", "underflow", "overrun", "underrun", "overread", "over read", "underread", "read past",
		"reading past", "write past",
		"writing past", "past the end", "past end", "beyond the end", "out of bound", "outofbound", "oob ",
		"out of array", "off by one", "off by 1",
		"bounds check", "bound check", "boundary check", "use after free", "used after free", "uaf ", "double free",
		"invalid free",
		"dangling pointer", "null pointer", "null ptr", "nullptr deref", "null deref", "dereference",
		"dereferencing null",
		"division by zero", "divide by zero", "division by 0", "divide by 0", "div by zero", "div by 0",
		"zero division", "uninitiali",
		"memory corruption", "heap corruption", "stack corruption", "stack smash", "stack exhaustion", "invalid read",
		"invalid write",
		"invalid memory", "format string vuln", "format string bug", "vulnerab", "exploit", "security fix",
		"security issue", "security bug",
		"security hole", "security problem", "security flaw", "denial of service", "infinite loop", "endless loop",
		"infinite recursion",
		"race condition", "data race", "toctou", "info leak", "infoleak", "information leak", "information disclosure",
		"path traversal", "directory traversal", "command injection", "sql injection", "privilege escalation",
		"type confusion",
	}
	symptoms = []string{
		"crash", "segfault", "segv ", "sigsegv", "sigfpe", "sigbus", "segmentation fault", "core dump", "coredump",
		"leak", "memleak",
		"deadlock", "undefined behavio", "undefined shift", "null check", "check for null", "length check",
		"size check", "range check",
		"sanity check", "missing check", "missing free", "missing unlock", "missing error check", "check return",
		"check the return",
		"unchecked", "coverity",
	}
	// A tool's name alone may announce a new harness; a report comes with one of these.
	findings = []string{
		"fix", "found", "find", "report", "detect", "bug", "issue", "error", "credit", "caught", "spotted", "discover",
		"avoid", "prevent", "testcase", "test case", "runtime",
	}
	// Subjects of commits that mention a flaw without mending one.
	chores = []string{
		"typo", "spelling", "whitespace", "reindent", "indentation", "cosmetic", "refactor", "rename ", "coding style",
		"code style",
	}
)

// words is a text reduced to the form of the phrases.
type words string

func wordsOf(text string) words {
	fields := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
	return words(" " + strings.Join(fields, " ") + " ")
}

func (w words) mention(phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(string(w), " "+phrase) })
}

// SignalOf rates how surely a commit message tells of a security fix.
func SignalOf(message string) schema.Signal {
	subjectLine, _, _ := strings.Cut(message, "\n")
	subject, whole := wordsOf(subjectLine),
		wordsOf(strings.ReplaceAll(strings.ToLower(message), "stackoverflow.com", ""))
	if strings.Contains(string(whole), " cve") && len(fixgroup.CVEsIn(message)) > 0 || whole.mention(advisories) {
		return schema.SignalCVE
	}
	weakness, symptom := whole.mention(weaknesses), whole.mention(symptoms)
	switch {
	case subject.mention(chores) && !subject.mention(weaknesses) && !subject.mention(symptoms):
		return schema.SignalNone
	case whole.mention(reporters) && (weakness || symptom || whole.mention(findings)):
		return schema.SignalReport
	case weakness:
		return schema.SignalSecurity
	case symptom:
		return schema.SignalFix
	}
	return schema.SignalNone
}
