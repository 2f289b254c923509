package model

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// purpose is what a function's name says that it is for.
type purpose uint8

// The purposes. Where the words of a name suggest several, the last in this list counts.
const (
	unknown purpose = iota
	logs
	computes
	retains
	authorises
	allocates
	grows
	releases
	frees
	locks
	unlocks
	leaves
)

var purposes word.Cache[purpose]

func purposeOf(name string) purpose { return *purposes.Get(name, classify) }

var (
	leavingNames = word.NewVocabulary(`die fatal usage luaG_runerror ERREXIT ERREXIT1 ERREXIT2 sh_error`)
	leavingWords = word.NewVocabulary(`fatal fatalx die panic throw`)
	pureNames    = word.NewVocabulary(`wcslen ALIGN getgid getegid access_ok roundup round_up round_down array_size`)
	queryWords   = word.NewVocabulary(`is has can to priv drvdata len length size count empty min max cpu equal eq cmp
		valid invalid enabled remaining left avail tailroom headroom sb sk nelem nelems nitems countof`)
	effectWords = word.NewVocabulary(`set put add del remove insert read write send recv init alloc free copy from lock
		unlock wait update create new open close reset clear push pop next parse load store start stop move convert inc
		dec register enable disable map unmap append print user`)
	logWords = word.NewVocabulary(`printk printf fprintf puts fputs perror log syslog dbg debug dprintk dprintf warn
		warnx warning trace pr err error info notice msg message`)
	freeWords  = word.NewVocabulary(`freep destroy delete freeaddrinfo dealloc deallocate`)
	closeWords = word.NewVocabulary(`close fclose closedir pclose closesocket munmap iounmap unref decref xdecref fput
		dput iput mntput brelse relse release fdput`)
	makeWords   = word.NewVocabulary(`new create allocate mallocz kasprintf`)
	growWords   = word.NewVocabulary(`grow expand resize enlarge extend flush`)
	lockWords   = word.NewVocabulary(`mutex spin spinlock rwlock pthread read write raw lock unlock`)
	retainWords = word.NewVocabulary(`get hold ref incref retain`)
)

func classify(name string) (p purpose) {
	words, lower := word.Split(name), strings.ToLower(name)
	if len(words) == 0 {
		return unknown
	}
	first, last := words[0], words[len(words)-1]
	isMade := false
	for _, w := range words {
		p, isMade = max(p, purposeOfWord(w)), isMade || purposeOfWord(w) == allocates
	}
	switch {
	case leavingNames[name] || leavingWords[last] || first == "fatal" || first == "throw" ||
		syntax.IsUpper(name) && first == "return" && !strings.Contains(name, "IF") && !strings.Contains(name, "ON_"):
		return leaves
	case strings.Contains(lower, "unlock"):
		return unlocks
	case lockWords.In(name) && isLockVerb(lower, last):
		return locks
	case p == frees && lockWords.In(name), asksAboutFree(name):
		return unknown // destroying a mutex frees nothing
	case p >= releases && isMade:
		return allocates
	case last == "put" && first != "skb" && first != "nla" || first == "put" && !strings.HasPrefix(name, "put_u"):
		return max(p, releases)
	case retainWords[last]:
		return max(p, retains)
	case pureNames[name] || p == unknown && queryWords.In(name) && !effectWords.In(name):
		return computes
	}
	return p
}

func purposeOfWord(w string) purpose {
	switch {
	case strings.HasSuffix(w, "free") || freeWords[w]:
		return frees
	case strings.Contains(w, "realloc") || growWords[w]:
		return grows
	case strings.HasSuffix(w, "alloc") || strings.HasSuffix(w, "dup") || makeWords[w]:
		return allocates
	case closeWords[w]:
		return releases
	case permissionWords[w]:
		return authorises
	case logWords[w]:
		return logs
	}
	return unknown
}

func isLockVerb(lower, last string) bool {
	if strings.Contains(lower, "try") || strings.Contains(lower, "init") || strings.Contains(lower, "assert") {
		return false
	}
	return last == "lock" || lower == "lock"+last || lower == "lock_"+last || last == "rdlock" || last == "wrlock" ||
		strings.Contains(lower, "_lock_irq") || strings.HasSuffix(lower, "_lock_bh")
}

// allocatorTraits returns what the name of a function that allocates says of failure and of ownership.
func allocatorTraits(name string) (traits Traits) {
	words := word.Split(name)
	first, last := words[0], words[len(words)-1]
	if first[0] == 'x' && len(first) > 4 || first == "g" && !strings.Contains(name, "try") ||
		strings.Contains(strings.ToLower(name), "nofail") || first == "emalloc" {
		traits |= NoFail
	}
	if first == "devm" || first == "drmm" || first == "talloc" || first == "apr" || last == "alloca" {
		traits |= Managed
	}
	return traits
}

// IsReleaseName reports whether a function's name suggests that it frees its argument, or gives it back.
func IsReleaseName(name string) bool {
	p := purposeOf(name)
	return p == frees || p == releases
}
