package model

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
)

// Guess returns what a name suggests of a function with so many arguments.
func Guess(name string, arguments int) *Function {
	f := &Function{Name: name, Result: Number, Guessed: true}
	if wrapped := wrappedBy(name); wrapped != nil && arguments >= len(wrapped.Roles) &&
		(arguments == len(wrapped.Roles) || wrapped.Place(Format) >= 0) {
		f.Result, f.Roles, f.Traits = wrapped.Result, wrapped.Roles, wrapped.Traits
	} else if !f.guessReader(arguments) {
		f.guessByTraits(arguments)
	}
	traits := idiom.Of(name).Traits
	if traits.Has(idiom.NeverNull) {
		f.Traits |= NoFail
	}
	if traits.Has(idiom.Managed) {
		f.Traits |= Managed
	}
	return f
}

// wrappable are the standard functions that keep their meaning behind a prefix, as in OPENSSL_memcpy or xstrdup.
var wrappable = strings.Fields(`
	memcpy memmove memset memcmp memchr bzero strcpy strcat strncpy strncat strlcpy strlcat sprintf vsprintf
	snprintf vsnprintf strlen strcmp strncmp strcasecmp strncasecmp strchr strrchr strstr strdup strndup malloc
	calloc realloc free`)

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

var questionWords = idiom.NewVocabulary(`is has can get find count nr num`)

func asksAboutFree(name string) bool {
	words := idiom.Words(name)
	return len(words) >= 2 && words[len(words)-1] == "free" && questionWords[words[len(words)-2]]
}

var (
	readerWords = idiom.NewVocabulary(`get read extract rb rl rn be le load peek u`)
	// The digits after one of encodingWords are no width.
	encodingWords = idiom.NewVocabulary(`base utf ucs crc sha adler`)
)

// guessReader recognises functions such as EXTRACT_32BITS and get_be16, which read a number from a buffer.
func (f *Function) guessReader(arguments int) bool {
	if arguments != 1 || !readerWords.In(f.Name) || encodingWords.In(f.Name) {
		return false
	}
	for _, width := range [...]struct {
		digits string
		bytes  int64
		result Result
	}{{"16", 2, Data16}, {"24", 3, Data32}, {"32", 4, Data32}, {"64", 8, Data64}} {
		if strings.Contains(f.Name, width.digits) {
			f.Result, f.Roles, f.Width = width.result, string(Read), width.bytes
			return true
		}
	}
	return false
}

func (f *Function) guessByTraits(arguments int) {
	traits := idiom.Of(f.Name).Traits
	only := func(role Role) { f.Roles = string(role) + strings.Repeat(string(Plain), max(arguments-1, 0)) }
	switch {
	case traits.Has(idiom.NoReturn):
		f.Traits = NoReturn
	case asksAboutFree(f.Name):
	case traits.Has(idiom.Unlocks):
		only(Unlocked)
	case traits.Has(idiom.Locks):
		only(Locked)
	case traits.Has(idiom.Frees|idiom.Releases) && !traits.Has(idiom.Allocates):
		f.Roles = strings.Repeat(string(Dropped), arguments)
	case traits.Has(idiom.Allocates) && !traits.Has(idiom.Grows):
		f.Result = Handle
		if arguments == 1 && strings.Contains(strings.ToLower(f.Name), "alloc") {
			f.Result, f.Roles = Filled, string(Allocated)
		}
	case traits.Has(idiom.Authorises):
		f.Traits = Authorises | Pure
	case traits.Has(idiom.Retains) && arguments == 1 && isCounting(f.Name):
		only(Retained)
	case traits.Has(idiom.Pure):
		f.Traits = Pure
	case traits.Has(idiom.Logs):
		f.Roles = strings.Repeat(string(Plain), arguments)
	}
}

func isCounting(name string) bool {
	words := idiom.Words(name)
	return slices.Contains([]string{"get", "hold", "ref", "incref", "retain"}, words[len(words)-1]) ||
		len(words) == 2 && words[0] == "get" && slices.Contains([]string{"device", "file", "page", "net"}, words[1])
}

// Frees reports whether a guessed function's name says that its argument is gone afterwards, and not merely given back.
func (f *Function) Frees() bool { return idiom.Of(f.Name).Traits.Has(idiom.Frees) }

// IsLengthName reports whether a name suggests the size or the number of elements of a buffer.
func IsLengthName(name string) bool { return idiom.IsLength(name) || idiom.IsCount(name) }

// IsPermissionName reports whether a field's name suggests that it says what the caller may do.
func IsPermissionName(name string) bool { return idiom.Of(name).Traits.Has(idiom.Authorises) }

// IsAssertionName reports whether an unknown macro's name suggests that its argument holds afterwards.
func IsAssertionName(name string) bool {
	return idiom.Of(name).Traits.Has(idiom.Asserts) && !strings.Contains(name, "_ON")
}

var checkWords = idiom.NewVocabulary(`check tcheck ttest valid validate verify ensure require sane ok pull bounds`)

// IsCheckName reports whether a function's name suggests that it validates its arguments.
func IsCheckName(name string) bool {
	return checkWords.In(name) || idiom.Of(name).Traits.Has(idiom.Validates)
}
