// Package juliet makes pairs from the test cases of NIST's Juliet suite, which is part of SARD.
//
// A case has one bad() function and several good ones: goodG2B() mends the source of the data, goodB2G()
// the place where it is used, and good1() is all that some cases have. Each kind gives one pair.
package juliet

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// The reasons for which a file gives no pair.
var (
	ErrSeveralFiles = errors.New("test case spans several files")
	ErrNoPair       = errors.New("test case lacks a bad or a good function")
	ErrOutside      = errors.New("flaw or fix lies outside the function")
	ErrStatic       = errors.New("flaw is the word static, which gives the label away")
	ErrOnlyWords    = errors.New("only comments, names or messages differ")
)

// FunctionName is what every function of a pair is called.
const FunctionName = "func"

// Case is what a test case's file name says, as in CWE476_NULL_Pointer_Dereference__char_02.c.
type Case struct {
	Name string
	CWE  string
	// Family is the name without its flow variant. The cases of a family are one template.
	Family       string
	severalFiles bool
}

// CaseOf reads a file name, and reports whether it is that of a test case.
func CaseOf(file string) (Case, bool) {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	prefix, _, _ := strings.Cut(name, "_")
	digits, isCWE := strings.CutPrefix(prefix, "CWE")
	number, err := strconv.Atoi(digits)
	cut := strings.LastIndexByte(name, '_')
	variant := strings.TrimRight(name[cut+1:], "abcde")
	if _, variantErr := strconv.Atoi(variant); !isCWE || err != nil || variantErr != nil || len(variant) != 2 {
		return Case{}, false
	}
	return Case{name, "CWE-" + strconv.Itoa(number), name[:cut], variant != name[cut+1:]}, true
}

// Pair is a bad function and a good one, with nothing left that names their labels.
type Pair struct {
	// Kind is "goodG2B", "goodB2G" or "good".
	Kind              string
	Vulnerable, Fixed string
	// FlawLine is the 1-based line of Vulnerable that NIST's last FLAW comment marked, or 0.
	FlawLine int
}

// Pairs reads a case's file.
func (c Case) Pairs(source string) ([]Pair, error) {
	if c.severalFiles {
		return nil, ErrSeveralFiles
	}
	file := readFile(strings.ReplaceAll(source, "\r\n", "\n"))
	bad := file.functions[c.Name+"_bad"]
	if bad == nil {
		return nil, ErrNoPair
	}
	var pairs []Pair
	err := ErrNoPair
	for _, kind := range []string{"goodB2G", "goodG2B", "good"} {
		// Of two good functions, one reaches its fix through dead code that bad() never has. The nearer does not.
		var best Pair
		bestOverlap := -1.0
		for _, name := range []string{kind, kind + "1", kind + "2"} {
			good := file.functions[name]
			if good == nil {
				continue
			}
			var pair Pair
			if pair, err = file.pair(c.Name, bad, good); err != nil {
				continue
			}
			if overlap := clone.Overlap(clone.ProfileOf(pair.Vulnerable),
				clone.ProfileOf(pair.Fixed)); overlap > bestOverlap {
				best, bestOverlap = pair, overlap
			}
		}
		best.Kind = kind
		if bestOverlap >= 0 {
			pairs = append(pairs, best)
		}
	}
	if len(pairs) == 0 {
		return nil, err
	}
	return pairs, nil
}

type function struct {
	syntax.Definition
	tokens []syntax.Token
}

type caseFile struct {
	functions map[string]*function
	macros    map[string]bool
}

func readFile(source string) caseFile {
	file := caseFile{map[string]*function{}, map[string]bool{}}
	for _, definition := range syntax.Split(source).Functions {
		file.functions[definition.Name] = &function{definition, syntax.Tokenize(definition.Text)}
	}
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "#define ") {
			if tokens := syntax.Tokenize(line); len(tokens) > 2 {
				file.macros[tokens[2].Text] = true
			}
		}
	}
	return file
}

// dependencies returns the functions and macros that f uses and that belong to one label.
func (c caseFile) dependencies(f *function) []string {
	var names []string
	for _, t := range f.tokens {
		if t.Kind == syntax.TokenName && t.Text != f.Name && (c.functions[t.Text] != nil || c.macros[t.Text]) &&
			hasLabel(t.Text) {
			names = append(names, t.Text)
		}
	}
	return names
}

// pair fails unless both the flaw and its fix are inside the two functions.
func (c caseFile) pair(seed string, bad, good *function) (Pair, error) {
	badUses, goodUses := c.dependencies(bad), c.dependencies(good)
	if len(badUses) > 0 && len(goodUses) > 0 && strings.HasPrefix(badUses[0], "helper") {
		// Some flaws need a function of their own, as returning a local's address does; bad() only calls it.
		badHelper, goodHelper := c.functions[badUses[0]], c.functions[goodUses[0]]
		if badHelper == nil || goodHelper == nil ||
			clone.RenamedHash(body(bad.tokens)) != clone.RenamedHash(body(good.tokens)) {
			return Pair{}, ErrOutside
		}
		bad, good = badHelper, goodHelper
		badUses, goodUses = c.dependencies(bad), c.dependencies(good)
	}
	if len(badUses)+len(goodUses) > 0 {
		return Pair{}, ErrOutside
	}
	if hasStaticLocal(bad) != hasStaticLocal(good) {
		return Pair{}, ErrStatic
	}
	names := neutralNames(seed, bad, good)
	var pair Pair
	pair.Vulnerable, pair.FlawLine = scrub(bad, names)
	pair.Fixed, _ = scrub(good, names)
	if pair.Vulnerable == pair.Fixed {
		return Pair{}, ErrOnlyWords
	}
	return pair, nil
}

func hasStaticLocal(f *function) bool {
	return slices.ContainsFunc(body(f.tokens), func(t syntax.Token) bool { return t.Text == "static" })
}

func body(tokens []syntax.Token) []syntax.Token {
	for len(tokens) > 0 && tokens[0].Text != "{" {
		tokens = tokens[1:]
	}
	return tokens
}
