package rank

import (
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/ml/boost"
)

// PackedNetwork is a network as a model holds and uses it, so that opening one costs next to nothing. Each vector
// is a byte for its scale, in steps of scaleStep, and four bits for each weight. Its length tells the number of units.
type PackedNetwork []byte

const (
	scaleStep = 1.0 / 1024
	// A weight is stored as zeroLevel plus a whole multiple of its vector's scale, of at most maxLevel.
	zeroLevel, maxLevel = 8, 7
	// firstEditionUnits is the size of the hidden layer in the first edition of models.
	firstEditionUnits = 32
)

func vectorBytes(units int) int { return 1 + units/2 }

func (n PackedNetwork) units() int { return 2 * (len(n)/networkSlots - 1) }

func (n PackedNetwork) valid() bool {
	return len(n) == networkSlots*vectorBytes(hidden) || len(n) == networkSlots*vectorBytes(firstEditionUnits)
}

// Widened returns a network of the first edition with room for the later dense features, which add nothing to it.
func (n PackedNetwork) Widened() PackedNetwork {
	slots := (feature.DenseCount - feature.FirstEditionCount) * boost.Bins
	return append(n, make([]byte, slots*vectorBytes(firstEditionUnits))...)
}

func (n network) packed() PackedNetwork {
	// No scale is finer than this: smaller weights are noise, and a run of zeros costs no room in a file.
	const finestSteps = 8
	stored := make(PackedNetwork, 0, len(n)*vectorBytes(hidden))
	for slot := range n {
		v := n[slot][:]
		largest := float64(max(slices.Max(v), -slices.Min(v)))
		steps := min(max(math.Ceil(largest/maxLevel/scaleStep), finestSteps), math.MaxUint8)
		nibble := func(weight float32) byte {
			return byte(min(max(math.Round(float64(weight)/steps/scaleStep), -maxLevel), maxLevel) + zeroLevel)
		}
		stored = append(stored, byte(steps))
		for i := 0; i < hidden; i += 2 {
			stored = append(stored, nibble(v[i])|nibble(v[i+1])<<4)
		}
	}
	return stored
}

// spread puts the two weights of a byte in the halves of one word, where they can be summed side by side.
var spread = func() (words [1 << 8]uint64) {
	for both := range words {
		words[both] = uint64(both&15) | uint64(both>>4)<<32
	}
	return words
}()

func (n PackedNetwork) score(slots []int32) float32 {
	units := n.units()
	size := vectorBytes(units)
	var zero, total int32
	for _, slot := range slots {
		zero += zeroLevel * int32(n[int(slot)*size])
	}
	// Sixteen units are summed at a time, which is as many as the registers hold.
	for at := 1; at < size; at += 8 {
		var a, b, c, d, e, f, g, h uint64
		for _, slot := range slots {
			start := int(slot) * size
			scale, v := uint64(n[start]), (*[8]byte)(n[start+at:])
			a, b, c, d = a+scale*spread[v[0]], b+scale*spread[v[1]], c+scale*spread[v[2]], d+scale*spread[v[3]]
			e, f, g, h = e+scale*spread[v[4]], f+scale*spread[v[5]], g+scale*spread[v[6]], h+scale*spread[v[7]]
		}
		for _, pair := range [...]uint64{a, b, c, d, e, f, g, h} {
			total += max(int32(pair)-zero, 0) - max(int32(pair>>32)-zero, 0)
		}
	}
	return float32(total)*scaleStep*unitWeight(units) + networkBias
}
