package idiom

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Traits is what a call does, as far as its name tells.
type Traits uint32

// The traits.
const (
	Pure       Traits = 1 << iota // only computes a value
	NoReturn                      // ends the program or jumps away
	Asserts                       // stops the program unless its argument holds
	Logs                          // reports something
	Allocates                     // returns new memory
	Zeroes                        // ... that is filled with zeros
	NeverNull                     // ... and stops the program when it cannot
	Managed                       // ... that a pool or a device frees by itself
	Grows                         // makes more room
	Frees                         // gives back memory
	Releases                      // gives back a handle or a reference
	Retains                       // takes a reference
	Locks                         // takes a lock
	Unlocks                       // gives back a lock
	Authorises                    // asks whether the caller may
	Validates                     // asks whether a value is acceptable
	Minimum                       // returns the smaller of its arguments
)

// Has reports whether any of the given traits is present.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

// Callee is all that is known of a function.
type Callee struct {
	Name   string
	Traits Traits
	// Library is set for the standard buffer and string functions, and for a project's wrappers of them.
	Library *Signature
}

var callees word.Cache[Callee]

// Of returns what is known of the function with this name.
func Of(name string) *Callee {
	return callees.Get(name, func(name string) Callee {
		return Callee{Name: name, Traits: classify(name), Library: signatureOf(name)}
	})
}

var (
	noReturnNames = word.NewVocabulary(`exit _exit _Exit abort panic BUG err errx verr verrx die fatal longjmp
		siglongjmp _longjmp unreachable __builtin_unreachable __builtin_trap pthread_exit do_exit g_error
		g_assert_not_reached xalloc_die usage luaL_error lua_error luaL_argerror luaG_runerror png_error mrb_raise
		mrb_raisef rb_raise ERREXIT ERREXIT1 ERREXIT2 sh_error`)
	noReturnWords = word.NewVocabulary(`fatal fatalx die panic throw`)
	pureNames     = word.NewVocabulary(
		`strlen strnlen wcslen strcmp strncmp strcasecmp strncasecmp memcmp strchr strrchr strstr
		memchr strpbrk strspn strcspn abs labs likely unlikely container_of offsetof IS_ERR IS_ERR_OR_NULL PTR_ERR
		ERR_PTR ERR_CAST ARRAY_SIZE BIT ALIGN DIV_ROUND_UP WARN_ON WARN_ON_ONCE WARN WARN_ONCE READ_ONCE ntohs ntohl
		htons htonl tolower toupper isdigit isalpha isalnum isspace isprint isxdigit getuid geteuid getgid getegid
		getpid access_ok atomic_read test_bit list_entry list_first_entry roundup round_up round_down struct_size
		array_size strerror`)
	queryWords = word.NewVocabulary(`is has can to priv drvdata len length size count empty min max cpu equal eq cmp
		valid invalid enabled remaining left avail tailroom headroom sb sk nelem nelems nitems countof`)
	effectWords = word.NewVocabulary(
		`set put add del remove insert read write send recv init alloc free copy from lock unlock
		wait update create new open close reset clear push pop next parse load store start stop move convert inc dec
		register enable disable map unmap append print user`)
	logWords = word.NewVocabulary(
		`printk printf fprintf puts fputs perror log syslog dbg debug dprintk dprintf warn warnx warning
		trace pr err error info notice msg message`)
	closeWords = word.NewVocabulary(`close fclose closedir pclose closesocket munmap iounmap unref decref xdecref fput
		dput iput mntput brelse relse release fdput`)
	lockWords      = word.NewVocabulary(`mutex spin spinlock rwlock pthread read write raw lock unlock`)
	privilegeWords = word.NewVocabulary(
		`capable permission permissions permitted authorized authorised authorize authenticated
		privileged privilege admin superuser suser getuid geteuid`)
	validateWords = word.NewVocabulary(`valid invalid validate verify sane sanity check safe ok`)
)

func classify(name string) Traits {
	var traits Traits
	first, last := "", ""
	for _, word := range word.Split(name) {
		if first == "" {
			first = word
		}
		last = word
		traits |= traitsOfWord(word)
	}
	switch {
	case noReturnNames[name] || noReturnWords[last] || first == "fatal" || first == "throw" ||
		syntax.IsUpper(name) && (first == "return" && !strings.Contains(name, "IF") && !strings.Contains(name, "ON_")):
		return NoReturn
	case strings.Contains(name, "BUG_ON") || strings.HasPrefix(name, "g_return_"):
		return Asserts
	case pureNames[name] || queryWords.In(name) && !effectWords.In(name) && traits&^(Validates|Authorises) == 0:
		traits = traits&(Validates|Authorises) | Pure
	}
	if (first == "min" || last == "min" || last == "ffmin") && len(name) <= 10 {
		return Pure | Minimum
	}
	return refine(name, first, last, traits)
}

func traitsOfWord(word string) Traits {
	switch {
	case strings.Contains(word, "assert"):
		return Asserts
	case strings.HasSuffix(word, "free") || word == "freep" || word == "destroy" || word == "delete" ||
		word == "freeaddrinfo" || word == "dealloc" || word == "deallocate":
		return Frees
	case strings.Contains(word, "realloc"):
		return Allocates | Grows
	case strings.HasSuffix(word, "calloc") || strings.HasSuffix(word, "zalloc") || word == "mallocz":
		return Allocates | Zeroes
	case strings.HasSuffix(word, "alloc") || strings.HasSuffix(word, "dup") || word == "new" || word == "create" ||
		word == "allocate" || word == "kasprintf":
		return Allocates
	case word == "grow" || word == "expand" || word == "resize" || word == "enlarge" || word == "extend" ||
		word == "flush":
		return Grows
	case closeWords[word]:
		return Releases
	case privilegeWords[word]:
		return Authorises
	case validateWords[word]:
		return Validates
	case logWords[word]:
		return Logs
	}
	return 0
}

// refine adds the traits that depend on where in the name a word stands.
func refine(name, first, last string, traits Traits) Traits {
	lower := strings.ToLower(name)
	switch {
	case strings.Contains(lower, "unlock") || name == "up_read" || name == "up_write" || name == "release_sock" ||
		name == "LeaveCriticalSection":
		return Unlocks
	case lockWords.In(name) && isLockVerb(lower, last) || name == "down_read" || name == "down_write" ||
		name == "lock_sock" ||
		name == "EnterCriticalSection":
		return Locks
	case traits.Has(Frees) && lockWords.In(name):
		return 0 // destroying a mutex frees nothing
	case last == "put" && !strings.HasPrefix(name, "skb_") && !strings.HasPrefix(name, "nla_") ||
		first == "put" && !strings.HasPrefix(name, "put_u"):
		traits |= Releases
	case last == "get" || last == "hold" || last == "ref" || last == "incref" || last == "retain" || first == "get":
		traits |= Retains
	}
	if traits.Has(Allocates) && (first[0] == 'x' && first != "xml" && first != "xfs" && len(first) > 4 ||
		first == "g" && !strings.Contains(name, "try") || strings.Contains(lower, "nofail") || first == "emalloc") {
		traits |= NeverNull
	}
	if traits.Has(Allocates|Frees) && (first == "devm" || first == "drmm" || first == "talloc" || first == "apr" ||
		last == "alloca") {
		traits |= Managed
	}
	return traits
}

func isLockVerb(lower, last string) bool {
	if strings.Contains(lower, "try") || strings.Contains(lower, "init") || strings.Contains(lower, "assert") {
		return false
	}
	return last == "lock" || lower == "lock"+last || lower == "lock_"+last || last == "rdlock" || last == "wrlock" ||
		strings.Contains(lower, "_lock_irq") ||
		strings.HasSuffix(lower, "_lock_bh")
}

// IsPure reports whether evaluating an expression changes nothing, as far as names tell.
func IsPure(f *syntax.Function, expression *syntax.Node) bool {
	for _, n := range f.Subtree(expression) {
		switch n.Kind {
		case syntax.Assign, syntax.Update, syntax.Invalid:
			return false
		case syntax.Call:
			if !Of(n.Text).Traits.Has(Pure | Authorises) {
				return false
			}
		case syntax.Opaque:
			if f.Tokens[n.First].Text == "(" {
				return false
			}
		default:
		}
	}
	return true
}

// Leaves reports whether control never passes from a statement to the one after it.
func Leaves(f *syntax.Function, statement *syntax.Node) bool {
	switch statement.Kind {
	case syntax.Return, syntax.Goto, syntax.Break, syntax.Continue:
		return true
	case syntax.Block:
		return len(statement.Children) > 0 && Leaves(f, statement.Children[len(statement.Children)-1])
	case syntax.If:
		return len(statement.Children) == 3 && Leaves(f, statement.Children[1]) && Leaves(f, statement.Children[2])
	case syntax.ExprStmt:
		return len(statement.Children) == 1 && NeverReturns(statement.Children[0])
	default:
		return false
	}
}

// NeverReturns reports whether an expression is a call, or a bare macro, that does not come back.
func NeverReturns(n *syntax.Node) bool {
	if n.Kind != syntax.Call && n.Kind != syntax.Name {
		return false
	}
	return Of(n.Text).Traits.Has(NoReturn)
}

// LockOf identifies the lock that a locking or unlocking call is about: by its first argument, or else its name.
func LockOf(f *syntax.Function, call *syntax.Node) uint64 {
	if len(call.Children) > 1 {
		return syntax.Fingerprint(f.TokensOf(call.Children[1].Span))
	}
	return uint64(syntax.HashText(strings.Replace(strings.ToLower(call.Text), "unlock", "lock", 1)))
}
