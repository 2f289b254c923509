package fuzz

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Dictionary holds what a parser may be looking for.
type Dictionary struct {
	Words [][]byte
	known map[string]bool
}

func (d *Dictionary) add(word []byte) {
	const longest = 32
	if d.known == nil {
		d.known = map[string]bool{}
	}
	if len(word) > 0 && len(word) <= longest && !d.known[string(word)] {
		d.known[string(word)], d.Words = true, append(d.Words, word)
	}
}

var quotedWord = regexp.MustCompile(`(?m)^[\w@-]*\s*=?\s*(".*")\s*$`)

// ReadEntries takes in a dictionary in the format of AFL and libFuzzer.
func (d *Dictionary) ReadEntries(text string) {
	for _, match := range quotedWord.FindAllStringSubmatch(text, -1) {
		word, _ := strconv.Unquote(match[1])
		d.add([]byte(word))
	}
}

// ReadSource takes in the literals of a C file, but for its messages and its tables.
func (d *Dictionary) ReadSource(text string) {
	tokens := syntax.Tokenize(text)
	for i, t := range tokens {
		switch word, err := strconv.Unquote(t.Text); {
		case err == nil && !strings.Contains(word, "%") && strings.Count(word, " ") <= 1 &&
			!strings.HasSuffix(word, ".h"):
			d.add([]byte(word))
		case i > 0 && slices.Contains([]string{"==", "!=", "<", ">", "<=", ">=", "case"}, tokens[i-1].Text):
			d.addNumber(t.Text)
		}
	}
	for _, match := range namedNumber.FindAllStringSubmatch(text, -1) {
		d.addNumber(match[1])
	}
}

var namedNumber = regexp.MustCompile(`(?m)^\s*(?:#\s*define\s+\w+\s+|[A-Z_0-9]+\s*=\s*)\(?(0x[[:xdigit:]]+)`)

func (d *Dictionary) addNumber(literal string) {
	number, err := strconv.ParseUint(strings.TrimRight(literal, "uUlL"), 0, 32)
	if err != nil {
		return
	}
	word := binary.LittleEndian.AppendUint32(nil, uint32(number))
	if number <= 0xff {
		word = word[:1]
	} else if number <= 0xffff {
		word = word[:2]
	}
	d.add(slices.Clone(word))
	slices.Reverse(word)
	d.add(word)
}
