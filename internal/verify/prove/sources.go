package prove

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
)

var (
	sourceName = regexp.MustCompile(`\.([ch](pp|xx)?|cc|hh|inc|inl|def|tab)$`)
	// probeFolder is where a build system tries out the compiler.
	probeFolder = regexp.MustCompile(`(^|/)(CMakeFiles|meson-private)/`)
	quotedName  = regexp.MustCompile(`[^\s"</]+\.\w+[">]`)
)

// eachSource calls visit with the name and text of each C file in a snapshot of a tree's home.
func eachSource(home *srctree.Snapshot, visit func(entry srctree.Entry, name, text string)) error {
	for _, entry := range home.Entries {
		name, inProject := strings.CutPrefix(entry.Name, "project/")
		if !inProject || !entry.Mode.IsRegular() || !sourceName.MatchString(name) || probeFolder.MatchString(name) {
			continue
		}
		text, err := srctree.ReadInside(home.Root, entry.Name, largestSource)
		if err != nil {
			return err
		}
		visit(entry, name, string(text))
	}
	return nil
}

// surveySources finds the files that the build wrote, and the sampled files that each unit reads.
func (s *session) surveySources(ctx context.Context) error {
	sampled, unbuilt := map[string]bool{}, s.source.ByName()
	for name := range s.Sampled {
		sampled[filepath.Base(name)] = true
	}
	s.generated = map[string]string{}
	var includers []string // the files that may include a sampled one
	err := eachSource(s.original.Snapshot, func(entry srctree.Entry, name, text string) {
		if !unbuilt[entry.Name].Modified.Equal(entry.Modified) {
			s.generated[name] = s.original.Canonical(text)
		}
		if slices.ContainsFunc(quotedName.FindAllString(text, -1), func(word string) bool {
			return sampled[word[:len(word)-1]]
		}) {
			includers = append(includers, name)
		}
	})
	if err != nil {
		return err
	}
	compiled := map[string]bool{}
	for _, u := range s.database.Units() {
		name := s.projectFile(u.Absolute(u.Source))
		u.Reads[u.Source], compiled[name] = []string{name}, true
	}
	// Asking the compiler is slow, so only those units are asked about that could include one.
	isIndirect := slices.ContainsFunc(includers, func(name string) bool { return !compiled[name] || s.Sampled[name] })
	err = each(ctx, s, s.database.Steps, func(w *worker, step *compdb.Step) error {
		for _, source := range step.Sources {
			if !isIndirect && !slices.Contains(includers, step.Reads[source][0]) {
				continue
			}
			r, err := w.original.Build(ctx, s.compiler(compdb.Unit{Step: step, Source: source}, "-MM", "-w"))
			if err != nil {
				return err
			}
			for _, path := range compdb.Prerequisites(r.Stdout) {
				step.Reads[source] = append(step.Reads[source], s.projectFile(step.Absolute(path)))
			}
		}
		return nil
	})
	if err != nil || s.SaveBuild == nil {
		return err
	}
	return s.SaveBuild(s.storedBuild())
}

// isCopied reports whether the build writes a variant's function into another file, as an amalgamation does.
func (s *session) isCopied(v *variant) bool {
	for _, text := range s.generated {
		if strings.Contains(text, v.Fixed) {
			return true
		}
	}
	return false
}

// linkageFlag tells apart only the static and the shared build of a file.
var linkageFlag = regexp.MustCompile(`^-D(PIC|\w+_(EXPORTS|STATIC\w*|SHARED|DLL))(=1)?$`)

// storedBuild has a unit for each of the project's files, and for each set of macros that it is compiled with.
func (s *session) storedBuild() *compdb.Build {
	b := &compdb.Build{Entries: []compdb.Entry{}, Generated: map[string]string{}}
	for name, text := range s.generated {
		if utf8.ValidString(text) {
			b.Generated[name] = s.stored(text)
		}
	}
	seen := map[string]bool{}
	for _, u := range s.database.Units() {
		macros := slices.DeleteFunc(preprocessorFlags(u), func(flag string) bool {
			return !strings.HasPrefix(flag, "-D") || linkageFlag.MatchString(flag)
		})
		name := u.Reads[u.Source][0]
		key := fmt.Sprint(name, slices.Sorted(slices.Values(macros)))
		if name == "" || seen[key] {
			continue
		}
		seen[key] = true
		words := slices.DeleteFunc(u.With("-c"), toolchain.IsOwnFlag)
		words[0] = filepath.Base(words[0])
		for i, word := range words {
			words[i] = s.stored(word)
		}
		b.Entries = append(b.Entries, compdb.Entry{
			Directory: s.stored(u.Dir), File: s.stored(u.Absolute(u.Source)), Arguments: words,
		})
	}
	return b
}
