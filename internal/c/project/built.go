package project

import (
	"path"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// noteSources collects the source files that a build file names: those that it compiles, and those that it only
// ships, or keeps in reserve for other systems, in a variable such as EXTRA_DIST.
func (u *Unit) noteSources(text string) {
	isExtra, goesOn := false, false
	for line := range strings.Lines(text) {
		if !goesOn {
			isExtra = strings.HasPrefix(strings.TrimSpace(line), "EXTRA_")
		}
		goesOn = strings.HasSuffix(strings.TrimSpace(line), `\`)
		for word := range strings.FieldsFuncSeq(line, func(c rune) bool {
			return strings.ContainsRune(" \t\r\n'\"(),;:=[]\\", c)
		}) {
			if extension := path.Ext(word); extension != ".c" && extension != ".o" && extension != ".lo" {
				continue
			} else if isExtra {
				u.extras = append(u.extras, stemOf(word))
			} else {
				u.sources = append(u.sources, stemOf(word))
			}
		}
	}
}

func stemOf(file string) uint32 {
	return syntax.HashText(strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

// markUnlisted finds the source files that their part's build files do not compile.
func (x *Index) markUnlisted(units []*Unit) {
	type listing struct {
		sources, extras map[uint32]bool
		hasAutomake     bool
		files, listed   int
	}
	listings := map[*part]*listing{}
	for i, u := range units {
		p := x.files[i].part
		if listings[p] == nil {
			listings[p] = &listing{sources: map[uint32]bool{}, extras: map[uint32]bool{}}
		}
		listings[p].hasAutomake = listings[p].hasAutomake || path.Ext(u.path) == ".am"
	}
	for i, u := range units {
		// What automake writes names every file that could be built.
		if l := listings[x.files[i].part]; !l.hasAutomake || !strings.HasPrefix(path.Base(u.path), "Makefile") ||
			path.Ext(u.path) == ".am" {
			for _, stem := range u.sources {
				l.sources[stem] = true
			}
			for _, stem := range u.extras {
				l.extras[stem] = true
			}
		}
	}
	for i, u := range units {
		if l := listings[x.files[i].part]; u.role == source && !x.files[i].isTest {
			l.files++
			if stem := stemOf(u.path); l.sources[stem] || l.extras[stem] {
				l.listed++
			}
		}
	}
	for i, u := range units {
		f, stem := &x.files[i], stemOf(u.path)
		l := listings[f.part]
		// A build that names few of its files finds them by a pattern.
		namesItsFiles := 4*l.listed >= 3*l.files
		f.isUnlisted = u.role == source && f.header == 0 && !l.sources[stem] && (l.extras[stem] || namesItsFiles)
	}
}
