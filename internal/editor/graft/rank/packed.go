package rank

import (
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/ml/boost"
)

// PackedNetwork is a network as a model holds and uses it, so that opening one costs next to nothing. Each vector
// is a byte for its scale, in steps of scaleStep, and four bits for each weight.
type PackedNetwork []byte

const (
	packedSize = 1 + hidden/2
	scaleStep  = 1.0 / 1024
)

func (n network) packed() PackedNetwork {
	stored := make(PackedNetwork, 0, len(n)*packedSize)
	for slot := range n {
		v := n[slot][:]
		steps := min(math.Ceil(float64(max(slices.Max(v), -slices.Min(v)))/7/scaleStep), 255)
		nibble := func(weight float32) byte {
			return byte(min(max(math.Round(float64(weight)/max(steps, 1)/scaleStep), -7), 7) + 8)
		}
		stored = append(stored, byte(steps))
		for i := 0; i < hidden; i += 2 {
			stored = append(stored, nibble(v[i])|nibble(v[i+1])<<4)
		}
	}
	return stored
}

func (n PackedNetwork) score(slots []int32) float32 {
	// The two weights of a byte are summed side by side, in the halves of one word.
	var pairs [hidden / 2]uint64
	var zero int32
	for _, slot := range slots {
		v := (*[packedSize]byte)(n[slot*packedSize:])
		zero += 8 * int32(v[0])
		for i, both := range v[1:] {
			pairs[i] += uint64(v[0]) * (uint64(both&15) | uint64(both>>4)<<32)
		}
	}
	var total int32
	for _, pair := range pairs {
		total += max(int32(pair)-zero, 0) - max(int32(pair>>32)-zero, 0)
	}
	return float32(total)*scaleStep*unitWeight + networkBias
}

// Widened returns a network of the first edition with room for the later dense features, which add nothing to it.
func (n PackedNetwork) Widened() PackedNetwork {
	return append(n, make([]byte, (feature.DenseCount-feature.FirstEditionCount)*boost.Bins*packedSize)...)
}
