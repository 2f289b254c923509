package model

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

//go:embed functions/*.txt
var files embed.FS

var table = sync.OnceValue(func() map[string]*Function {
	byName := map[string]*Function{}
	paths, _ := fs.Glob(files, "functions/*.txt")
	for _, path := range paths {
		text, _ := files.ReadFile(path)
		var shared Traits
		if path == "functions/linux.txt" {
			shared = Kernel
		}
		if err := parse(string(text), shared, byName); err != nil {
			panic(fmt.Errorf("%s: %w", path, err))
		}
	}
	return byName
})

// Of returns the model of a library function, or nil.
func Of(name string) *Function { return table()[name] }

// parse reads lines of "RESULT(ROLES) WORD...: NAME...". An indented line has more names.
//
// A 0 after a role allows null, and a * at the end allows further arguments. A word is a trait, the result's type, its
// range as LO..HI with either end left open, width=BYTES or unit=BYTES.
//
//	found(s0s) text splits: strtok
//	number(f*) int -1..: printf
func parse(text string, shared Traits, byName map[string]*Function) error {
	var shape Function
	for line := range strings.Lines(text) {
		if line[0] == '#' {
			continue
		}
		names := line
		if heading, rest, found := strings.Cut(line, ":"); found {
			var err error
			if shape, err = parseHeading(heading); err != nil {
				return fmt.Errorf("%s: %w", heading, err)
			}
			names, shape.Traits = rest, shape.Traits|shared
		}
		for name := range strings.FieldsSeq(names) {
			if byName[name] != nil {
				return fmt.Errorf("%s has two models", name)
			}
			shape.Name = name
			byName[name] = new(shape)
		}
	}
	return nil
}

const roleLetters = ".i?wroWAstfFpd&N=ncavxXkh-+lu/gm"

func parseHeading(heading string) (Function, error) {
	result, rest, _ := strings.Cut(heading, "(")
	roles, words, _ := strings.Cut(rest, ")")
	f := giving(Result(result))
	if f.Type == nil {
		return f, fmt.Errorf("unknown result %q", result)
	}
	roles, f.IsVariadic = strings.CutSuffix(roles, "*")
	for _, letter := range roles {
		switch {
		case letter == '0' && f.Roles != "":
			f.optional |= 1 << (len(f.Roles) - 1)
		case strings.ContainsRune(roleLetters, letter):
			f.Roles += string(letter)
		default:
			return f, fmt.Errorf("unknown role %c", letter)
		}
	}
	for word := range strings.FieldsSeq(words) {
		if !f.add(word) {
			return f, fmt.Errorf("unknown word %q", word)
		}
	}
	return f, nil
}

// giving starts a model.
func giving(result Result) Function {
	return Function{Result: result, Type: usualTypes[result], Lo: -math.MaxInt64, Hi: math.MaxInt64, Unit: 1}
}

var usualTypes = map[Result]*ctype.Type{
	Number: ctype.UnknownType, Data: ctype.UnknownType, Sum: ctype.UnknownType, Product: ctype.UnknownType,
	Handle: ctype.VoidPointer, Block: ctype.VoidPointer, Zeroed: ctype.VoidPointer, Filled: ctype.VoidPointer,
	Found: ctype.VoidPointer, Valid: ctype.VoidPointer, First: ctype.VoidPointer,
	Descriptor: ctype.Int32, Status: ctype.Int32, Truth: ctype.Int32, Printed: ctype.Int32, Fitted: ctype.Int32,
	Zero: ctype.Int32, Length: ctype.Size, Amount: ctype.Long,
}

var types = map[string]*ctype.Type{
	"int": ctype.Int32, "long": ctype.Long, "size": ctype.Size, "double": ctype.Double,
	"u8": ctype.Integer(8, true), "u16": ctype.Integer(16, true), "u32": ctype.Integer(32, true),
	"s8": ctype.Integer(8, false), "s16": ctype.Integer(16, false),
	"text": ctype.CharPointer, "bytes": ctype.PointerTo(ctype.Integer(8, true)), "ints": ctype.PointerTo(ctype.Int32),
}

var traitNames = strings.Fields(`noreturn exitsunless0 pure volatile nofail errorpointer managed partial tolerant
	signed terminates clears copies splits implicit privileged authorises waits input classifies common`)

func (f *Function) add(word string) (isKnown bool) {
	number := func(to *int64, text string) bool {
		var err error
		*to, err = strconv.ParseInt(cmp.Or(text, strconv.FormatInt(*to, 10)), 0, 64)
		return err == nil
	}
	key, value, _ := strings.Cut(word, "=")
	lo, hi, isRange := strings.Cut(word, "..")
	switch bit := slices.Index(traitNames, word); {
	case bit >= 0:
		f.Traits |= 1 << bit
	case types[word] != nil:
		f.Type = types[word]
	case key == "width":
		return number(&f.Width, value)
	case key == "unit":
		return number(&f.Unit, value)
	default:
		return isRange && number(&f.Lo, lo) && number(&f.Hi, hi)
	}
	return true
}
