package model

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// Guess returns what a name suggests of a function with so many arguments.
func Guess(name string, arguments int) *Function {
	f := new(giving(Number))
	f.Name, f.Guessed = name, true
	if wrapped := wrappedBy(name); wrapped != nil && wrapped.Takes(arguments) {
		*f = *wrapped
		if f.Name, f.Guessed = name, true; f.Result == Zero { // a wrapper of free may return anything
			f.Result, f.Type = Number, ctype.UnknownType
		}
	} else if !f.guessReader(arguments) {
		f.guessByPurpose(arguments)
	}
	if strings.HasSuffix(name, "_irqsave") && arguments > 0 { // a macro that sets its last argument
		f.Roles = (f.Roles + strings.Repeat(string(Any), arguments))[:arguments-1] + string(Assigned)
	}
	if p := purposeOf(name); p == allocates || p == grows && f.Place(Resized) >= 0 {
		f.Traits |= allocatorTraits(name)
	}
	return f
}

// wrappable are the standard functions that keep their meaning behind a prefix, as in OPENSSL_memcpy or xstrdup.
var wrappable = strings.Fields(`
	memcpy memmove memset memcmp memchr bzero strcpy strcat strncpy strncat strlcpy strlcat sprintf vsprintf
	snprintf vsnprintf strlen strcmp strncmp strcasecmp strncasecmp strchr strrchr strstr strdup strndup malloc
	calloc realloc free stpncpy wcsncpy`)

func wrappedBy(name string) *Function {
	lower := strings.ToLower(name)
	// The first argument of asprintf is no buffer, and count_free frees nothing.
	if strings.HasSuffix(lower, "asprintf") || asksAboutFree(name) {
		return nil
	}
	for _, standard := range wrappable {
		prefix, ends := strings.CutSuffix(lower, standard)
		if ends && (standard != "free" || len(prefix) <= len("openssl_") && !strings.HasSuffix(prefix, "s_")) {
			return Of(standard)
		}
	}
	return nil
}

var questionWords = word.NewVocabulary(`is has can get find count nr num`)

func asksAboutFree(name string) bool {
	if !strings.Contains(name, "ree") && !strings.Contains(name, "REE") { // which saves splitting most
		return false
	}
	words := word.Split(name)
	return len(words) >= 2 && words[len(words)-1] == "free" && questionWords[words[len(words)-2]]
}

var (
	readerWords = word.NewVocabulary(`get read extract rb rl rn be le load peek u`)
	// The digits after one of encodingWords are no width.
	encodingWords = word.NewVocabulary(`base utf ucs crc sha adler`)
)

// guessReader recognises functions such as EXTRACT_32BITS and get_be16, which read a number from a buffer.
func (f *Function) guessReader(arguments int) bool {
	if arguments != 1 || !readerWords.In(f.Name) || encodingWords.In(f.Name) {
		return false
	}
	for _, width := range [...]struct {
		digits string
		bytes  int64
		bits   int
	}{{"16", 2, 16}, {"24", 3, 32}, {"32", 4, 32}, {"64", 8, 64}} {
		if strings.Contains(f.Name, width.digits) {
			f.Result, f.Type, f.Roles, f.Width = Data, ctype.Integer(width.bits, true), string(Read), width.bytes
			return true
		}
	}
	return false
}

func (f *Function) guessByPurpose(arguments int) {
	only := func(role Role) { f.Roles = string(role) + strings.Repeat(string(Plain), max(arguments-1, 0)) }
	switch purposeOf(f.Name) {
	case leaves:
		f.Traits = NoReturn
	case unlocks:
		only(Unlocked)
	case locks:
		only(Locked)
	case frees, releases:
		f.Roles = strings.Repeat(string(Dropped), arguments)
	case allocates:
		f.Result = Handle
		if arguments == 1 && strings.Contains(strings.ToLower(f.Name), "alloc") {
			f.Result, f.Type, f.Roles = Filled, ctype.VoidPointer, string(Allocated)
		}
	case authorises:
		f.Traits = Authorises | Pure
	case retains:
		if arguments == 1 {
			only(Retained)
		}
	case computes:
		f.Traits = Pure
	case logs:
		f.Roles = strings.Repeat(string(Plain), arguments)
	default:
	}
}

// Frees reports whether a guessed function's name says that its argument is gone afterwards, and not merely given back.
func (f *Function) Frees() bool { return purposeOf(f.Name) == frees }
