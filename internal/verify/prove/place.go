package prove

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Place is the line of the original at which an edit first matters. Edits of one place are rivals.
type Place struct {
	File string
	Line int
}

// PlacesOf returns the place of each sample.
func PlacesOf(sites []srctree.Site) []Place {
	places := make([]Place, len(sites))
	parsed := map[string]*syntax.Function{}
	for i, site := range sites {
		if _, known := parsed[site.Fixed]; !known {
			parsed[site.Fixed], _ = syntax.Parse(site.Fixed)
		}
		places[i] = Place{site.In.Name, site.FirstLine() + schemata.LinesAboveEdit(parsed[site.Fixed], site.Sample)}
	}
	return places
}

func familyOf(weaknesses []string) cwe.Family {
	if len(weaknesses) == 0 {
		return cwe.FamilyOther
	}
	return cwe.FamilyOf(cwe.Number(weaknesses[0]))
}

// IsScarce reports whether a flaw is one of bounds, lifetime or integers, which are tried first.
func IsScarce(weaknesses []string) bool { return cwe.IsCore(familyOf(weaknesses)) }

// mayBeScarce also holds for a lost guard of which nothing is predicted.
func mayBeScarce(weaknesses []string) bool { return len(weaknesses) == 0 || IsScarce(weaknesses) }

// IsPlentiful reports whether a flaw is a null dereference or a leak, of which proofs are far easier to get than
// real fixes are common.
func IsPlentiful(weaknesses []string) bool {
	family := familyOf(weaknesses)
	return family == cwe.FamilyNull || family == cwe.FamilyLeak
}

// worth is what a proof of the variant counts for, as time is shared out.
func (s *session) worth(v *variant) float64 {
	const lesser = 0.2
	if s.OnePerSite && !mayBeScarce(v.CWE) {
		return lesser
	}
	return 1
}

// worthOfHit counts a crafted input for far more, as a flaw that ordinary use does not hit is more like a real one.
func (s *session) worthOfHit(q *search) float64 {
	const more = 8
	if q.hit.isCrafted() {
		return more * s.worth(q.variant)
	}
	return s.worth(q.variant)
}

// accepts reports whether a report may prove a variant. Where the job chooses its samples, one that was not chosen as a
// null dereference or a leak must not come in as one. t may be nil.
func (s *session) accepts(v *variant, t *test, r sanitizer.Report) bool {
	if t != nil && t.driver != nil && s.liesInTest(r) {
		return false
	}
	if s.hasBudget() && r.Kind == sanitizer.KindWild && r.Access == "" && familyOf(v.CWE) != cwe.FamilyUninit {
		return false // see toolchain.LeanFlag
	}
	shown, borneOut := cwe.Reconcile(r.Kind, r.Access, cwe.Numbers(v.CWE))
	if s.OnePerSite && len(v.CWE) == 0 {
		return IsScarce([]string{cwe.Name(shown)})
	}
	return !s.OnePerSite || IsPlentiful(v.CWE) || !IsPlentiful([]string{cwe.Name(shown)}) ||
		borneOut != nil && IsScarce(v.CWE)
}

// rivals are searches of which only one needs a proof, the best first.
type rivals struct {
	searches []*search
	isProven bool
}

// rivalsOf keeps the order of the searches, but puts those for scarce flaws first.
func (s *session) rivalsOf(searches []*search) (all []*rivals) {
	slices.SortStableFunc(searches, func(a, b *search) int {
		return cmp.Compare(s.worth(b.variant), s.worth(a.variant))
	})
	byPlace := map[Place]*rivals{}
	for _, q := range searches {
		if q.rivals = byPlace[q.place]; q.rivals == nil || !s.OnePerSite {
			q.rivals = new(rivals)
			byPlace[q.place], all = q.rivals, append(all, q.rivals)
		}
		q.rivals.searches = append(q.rivals.searches, q)
	}
	return all
}

// isOpen reports whether a search is still worth a run.
func (q *search) isOpen() bool { return q.trial == nil && !q.rivals.isProven }
