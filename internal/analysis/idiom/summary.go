package idiom

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var (
	// plainFrees free one block and nothing that it points to.
	plainFrees = NewVocabulary(`free kfree kvfree vfree g_free av_free xfree efree OPENSSL_free kfree_sensitive`)
	// toleratesNull holds the functions that answer a null buffer with an error.
	toleratesNull = NewVocabulary(
		`read pread recv recvfrom copy_from_user __copy_from_user getcwd snprintf vsnprintf readlink`)
	// infallible holds the functions that return 0 whenever they are used rightly.
	infallible = NewVocabulary(
		`pthread_mutex_lock pthread_mutex_unlock pthread_mutex_init pthread_mutex_destroy pthread_cond_init
		pthread_cond_signal pthread_cond_broadcast pthread_cond_wait pthread_cond_destroy pthread_attr_init pthread_attr_destroy
		pthread_mutexattr_init pthread_mutexattr_settype pthread_condattr_init pthread_condattr_setclock pthread_rwlock_init
		pthread_rwlock_unlock pthread_sigmask sigprocmask sigemptyset sigfillset sigaddset uname gettimeofday clock_gettime getrusage
		getrlimit clock_getres`)
	// writingMacros look like functions and assign to an argument.
	writingMacros = NewVocabulary(`get_user __get_user unsafe_get_user do_div sector_div swap va_start va_copy
		spin_lock_irqsave raw_spin_lock_irqsave read_lock_irqsave write_lock_irqsave local_irq_save local_save_flags
		rdmsr rdmsrl rdtsc wait_event_timeout readl_poll_timeout readx_poll_timeout read_poll_timeout`)
	// neverNullNames holds the functions, other than allocators, that always return a valid pointer.
	neverNullNames = NewVocabulary(`container_of netdev_priv alloca strerror gettext _ memcpy memset strcpy strcat`)
)

// ThroughField starts the name of a function that is called through a field, which no definition can have.
const ThroughField = "->"

// IsPlainFree reports whether a function frees one block and nothing that the block points to.
func IsPlainFree(name string) bool { return plainFrees[name] }

var fullCopies = NewVocabulary(
	`memcpy memmove memset strncpy bzero copy_from_user copy_to_user write fwrite read fread`)

// IsFullCopy reports whether a standard function touches all the bytes that its size covers.
func IsFullCopy(name string) bool { return fullCopies[name] }

// IsStandard reports whether a name means the same in every project.
func IsStandard(name string) bool {
	return exact[name] != nil || wrapped[name] != nil || plainFrees[name] && name != "xfree" && name != "efree" ||
		neverNullNames[name] ||
		writingMacros[name] || infallible[name] || name == "close" || name == "munmap"
}

var referenceWords = NewVocabulary(`refs refcount refcnt refct nref nrefs kref usecount`)

// IsReferenceCount reports whether a field's name says that it counts references.
func IsReferenceCount(name string) bool {
	words := Words(name)
	return referenceWords.In(name) ||
		len(words) > 0 && (words[len(words)-1] == "ref" || strings.HasPrefix(words[0], "ref") && IsCount(name))
}

// Assume returns what a name alone says of a function that the tree does not define.
func Assume(name string) syntax.Summary { return Of(name).Summary }

func assume(c *Callee) (s syntax.Summary) {
	for _, implied := range [...]struct {
		traits  Traits
		effects syntax.Effects
	}{{NoReturn, syntax.NeverReturns}, {Locks, syntax.TakesLock}, {Unlocks, syntax.DropsLock}} {
		if c.Traits.Has(implied.traits) {
			s.Does |= implied.effects
		}
	}
	if c.Traits.Has(Frees | Releases) {
		s.Drops = ^syntax.Params(0)
	}
	if c.Traits.Has(Allocates) && !c.Traits.Has(Managed) {
		s.Does |= syntax.ReturnsFresh
	}
	if !c.Traits.Has(NeverNull) && !neverNullNames[c.Name] {
		s.Does |= syntax.ReturnsNull
	}
	if syntax.IsUpper(c.Name) && c.Library == nil && !c.Traits.Has(Pure|Logs|Asserts) || writingMacros[c.Name] {
		s.Does, s.Assigns = s.Does|syntax.IsMacro, ^syntax.Params(0)
	}
	s.Skips = ^syntax.Params(0)
	if infallible[c.Name] {
		s.Does |= syntax.ReturnsSame
	}
	if plainFrees[c.Name] || c.Name == ThroughField+"free" || c.Name == ThroughField+"deallocate" {
		s.Frees = 1
	}
	// A project's own wrapper may well check for null.
	if library := c.Library; library != nil && len(c.Name) <= len(library.Base)+1 {
		for place, role := range []byte(library.Roles) {
			if strings.IndexByte("wWrsd", role) >= 0 {
				s.Touches |= 1 << place
			} else if role == 'a' {
				s.Sizes |= 1 << place
			}
			if strings.IndexByte("rsop", role) >= 0 {
				s.Reads |= 1 << place
			}
		}
		if size := strings.IndexByte(library.Roles, 'n'); size >= 0 && IsFullCopy(library.Base) {
			s.Copies = 1<<size | s.Touches | s.Reads
		}
		if !toleratesNull[library.Base] {
			s.Follows = s.Touches
		}
		if library.Base == "memset" {
			s.Sets, s.Skips = 1, 0
		}
	}
	return s
}

var disposalWords = NewVocabulary(
	`dispose cleanup clear finish fini deinit uninit term done drop discard kill reset exit del`)

// Knowing returns the callee as a tree's summary of it corrects what its name says.
func (c *Callee) Knowing(s *syntax.Summary) Callee {
	known := Callee{Name: c.Name, Traits: c.Traits, Library: c.Library, Summary: *s, Defined: true}
	switch {
	case s.Drops == 0:
		known.Traits &^= Frees
	case s.Frees != 0 && !c.Traits.Has(Releases|Allocates):
		known.Traits = known.Traits&^Pure | Frees
	case !c.Traits.Has(Frees|Releases|Allocates|Unlocks) && disposalWords.In(c.Name):
		known.Traits = known.Traits&^Pure | Disposes
	}
	if s.Does.Has(syntax.ReturnsFresh) {
		known.Traits = known.Traits&^Pure | Allocates
	}
	if s.Does.Has(syntax.NeverReturns) {
		known.Traits = NoReturn
	}
	if s.Does.Has(syntax.Jumps) {
		known.Traits = known.Traits&^(Pure|Logs) | Asserts
	}
	if s.Does.Has(syntax.TakesLock) && !c.Traits.Has(Unlocks) {
		known.Traits |= Locks
	} else if s.Does.Has(syntax.DropsLock) && !c.Traits.Has(Locks) {
		known.Traits |= Unlocks
	}
	return known
}
