package augment

import (
	"math"
	"math/rand/v2"
)

// Mix says which harmless versions of its function may go with a sample.
type Mix struct {
	Twins, Decoys bool
	// Even keeps length and single tokens from telling a sample from its partner. It does nothing without Twins.
	Even bool
}

// Item is a function of any type, with the hash of its tokens.
type Item[T any] struct {
	Value T
	Hash  uint64
}

// Variants are the versions of one function. Twin is the untouched one. Twin and Decoy may be nil.
type Variants[T any] struct {
	Vulnerable, Twin, Decoy *Item[T]
	partner                 partner
}

// partner says which normal version the vulnerable one was evened out against.
type partner int

const (
	noPartner partner = iota
	twinPartner
	decoyPartner
)

// Convert returns the same variants with other values.
func Convert[From, To any](v Variants[From], convert func(From) To) Variants[To] {
	item := func(from *Item[From]) *Item[To] {
		if from == nil {
			return nil
		}
		return &Item[To]{convert(from.Value), from.Hash}
	}
	return Variants[To]{item(v.Vulnerable), item(v.Twin), item(v.Decoy), v.partner}
}

// Supply is what the normal functions that keep the ratio are taken from, in this order.
type Supply[T any] struct {
	// Chosen are the samples that are added, and Spare some that are not.
	Chosen []Variants[T]
	Normal []Item[T]
	Spare  []Variants[T]
	// Base has the training set's own normal functions, for when nothing else is left to repeat.
	Base []Item[T]
	// Known holds the hash of each function of the training set, and whether it is vulnerable.
	Known map[uint64]bool
}

// Counts says what was added.
type Counts struct {
	Samples int `json:"samples"`
	Twins   int `json:"twins"`
	Decoys  int `json:"decoys"`
	// Others are normal functions that go with no sample, and Repeats those that the set already has.
	Others  int `json:"other_normal"`
	Repeats int `json:"repeated_normal"`
}

// Normal is the number of normal functions that were added.
func (c Counts) Normal() int { return c.Twins + c.Decoys + c.Others + c.Repeats }

// NormalsFor is how many normal functions keep the ratio of a set when so many vulnerable ones are added.
func NormalsFor(added, vulnerable, normal int) int {
	return int(math.Round(float64(added) * float64(normal) / float64(max(vulnerable, 1))))
}

// offer offers one harmless version of each sample: first its partner, or for half of those without one the decoy. It
// returns the samples of which none was taken.
func offer[T any](samples []Variants[T], mix Mix, take func(*Item[T], *int) bool, twins,
	decoys *int) (alone []Variants[T]) {
	for i, sample := range samples {
		decoy := func() bool { return mix.Decoys && take(sample.Decoy, decoys) }
		decoyFirst := sample.partner == decoyPartner || sample.partner == noPartner && i%2 == 0
		taken := decoyFirst && decoy() || mix.Twins && take(sample.Twin, twins) || decoy()
		if !taken {
			alone = append(alone, sample)
		}
	}
	return alone
}

// Normals returns so many normal functions. Without mix.Twins it gives none that is a twin.
func (s Supply[T]) Normals(wanted int, mix Mix, random *rand.Rand) ([]T, Counts) {
	var normals, repeatable []T
	counts, used := Counts{Samples: len(s.Chosen)}, map[uint64]bool{}
	for _, sample := range s.Chosen {
		used[sample.Vulnerable.Hash] = true
		if !mix.Twins && sample.Twin != nil {
			used[sample.Twin.Hash] = true
		}
	}
	take := func(item *Item[T], count *int) bool {
		if item == nil || len(normals) == wanted || used[item.Hash] {
			return false
		}
		vulnerable, known := s.Known[item.Hash]
		used[item.Hash] = true
		if !vulnerable {
			repeatable = append(repeatable, item.Value)
		}
		if !known {
			normals, *count = append(normals, item.Value), *count+1
		}
		return !known
	}
	// A twin goes with each of its function's samples, or being that function would tell the label.
	for _, sample := range offer(s.Chosen, mix, take, &counts.Twins, &counts.Decoys) {
		if sample.Twin != nil && mix.Twins && len(normals) < wanted {
			if _, known := s.Known[sample.Twin.Hash]; !known {
				normals, counts.Twins = append(normals, sample.Twin.Value), counts.Twins+1
			}
		}
	}
	offer(s.Chosen, mix, take, &counts.Twins, &counts.Decoys)
	for _, i := range random.Perm(len(s.Normal)) {
		take(&s.Normal[i], &counts.Others)
	}
	for range 2 {
		offer(s.Spare, mix, take, &counts.Others, &counts.Others)
	}
	if len(repeatable) == 0 {
		for _, item := range s.Base {
			repeatable = append(repeatable, item.Value)
		}
	}
	random.Shuffle(len(repeatable), func(i, j int) { repeatable[i], repeatable[j] = repeatable[j], repeatable[i] })
	for ; len(normals) < wanted && len(repeatable) > 0; counts.Repeats++ {
		normals = append(normals, repeatable[counts.Repeats%len(repeatable)])
	}
	return normals, counts
}
