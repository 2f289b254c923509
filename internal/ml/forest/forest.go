// Package forest is a random forest over sets of named traits.
//
// Each tree sees all the examples, and picks each split from a few random traits (Geurts et al., 2006). Where a
// regression adds up what each trait says by itself, a forest asks how it went with the examples that are most alike.
package forest

import (
	"bytes"
	"encoding/gob"
	"math"
	"sync"
)

// Forest has its trees one after the other, each in preorder.
type Forest struct {
	// Traits has their names, which count from 1.
	Traits []string
	Roots  []int32
	// Asks is the trait that a node asks for, or 0 for a leaf. Without the trait the next node follows, and with it
	// the one that is Values further on. A leaf's value is its share of positive examples, out of whole.
	Asks, Values []uint16

	numbers map[string]uint16
}

const whole = math.MaxUint8

// Probability is the chance that an example is positive. A trait that the forest lacks counts for nothing.
func (f *Forest) Probability(traits []string) float64 {
	has := make([]bool, len(f.Traits)+1)
	for _, name := range traits {
		has[f.numbers[name]] = true
	}
	sum := 0
	for _, at := range f.Roots {
		for f.Asks[at] != 0 {
			if has[f.Asks[at]] {
				at += int32(f.Values[at])
			} else {
				at++
			}
		}
		sum += int(f.Values[at])
	}
	return float64(sum) / float64(whole*len(f.Roots))
}

// Bytes returns what [Lazy] reads.
func (f *Forest) Bytes() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(f)
	return data.Bytes(), err
}

// Lazy reads an embedded forest when it is first needed, and panics if it is damaged.
func Lazy(data []byte) func() *Forest {
	return sync.OnceValue(func() *Forest {
		f := &Forest{}
		if err := gob.NewDecoder(bytes.NewReader(data)).Decode(f); err != nil {
			panic(err)
		}
		f.number()
		return f
	})
}

func (f *Forest) number() {
	f.numbers = make(map[string]uint16, len(f.Traits))
	for i, name := range f.Traits {
		f.numbers[name] = uint16(i + 1)
	}
}
