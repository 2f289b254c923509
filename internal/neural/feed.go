package neural

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/tensors"
)

// Array is data on the host, in row-major order.
type Array[T int32 | float32] struct {
	Data []T
	dims []int
}

type (
	// Indices pick rows of a table.
	Indices = Array[int32]
	// Floats are values.
	Floats = Array[float32]
)

// Row returns the values at one place of the first axis.
func (a *Array[T]) Row(i int) []T {
	width := len(a.Data) / a.dims[0]
	return a.Data[i*width : (i+1)*width]
}

// Fill sets every value.
func (a *Array[T]) Fill(value T) *Array[T] {
	for i := range a.Data {
		a.Data[i] = value
	}
	return a
}

func (a *Array[T]) dimensions() []int { return a.dims }

func (a *Array[T]) dtype() dtypes.DType { return dtypes.FromGenericsType[T]() }

// Input is an array of either type.
type Input interface {
	dimensions() []int
	dtype() dtypes.DType
}

// Feed lists the arrays of a program. Programs of one name must add theirs in the same order.
type Feed struct {
	inputs []Input
	// bounds are the sizes in a graph that no array has.
	bounds []int
	// Err, if set, says why the arrays could not be filled. Running the program then fails.
	Err error
}

// Indices adds n indices, all 0.
func (f *Feed) Indices(n int) *Indices {
	a := &Indices{make([]int32, n), []int{n, 1}}
	f.Add(a)
	return a
}

// Floats adds an array of zeros.
func (f *Feed) Floats(dims ...int) *Floats {
	a := Zeros(dims...)
	f.Add(a)
	return a
}

// Forbidden is the score that keeps a choice out of a softmax.
const Forbidden = -1e4

// Mask adds an array that forbids every choice until it is set to 0.
func (f *Feed) Mask(rows, choices int) *Floats { return f.Floats(rows, choices).Fill(Forbidden) }

// Add adds arrays that exist already, such as the results of an earlier program.
func (f *Feed) Add(inputs ...Input) { f.inputs = append(f.inputs, inputs...) }

func (f *Feed) shapes() string {
	var key strings.Builder
	fmt.Fprint(&key, f.bounds)
	for _, input := range f.inputs {
		fmt.Fprint(&key, input.dimensions())
	}
	return key.String()
}

// spans says where the arrays of one type lie once they are joined, and how long that array is.
func (f *Feed) spans(dtype dtypes.DType) (spans map[Input]span, length int) {
	spans = map[Input]span{}
	for _, input := range f.inputs {
		if input.dtype() == dtype {
			spans[input] = span{length, input.dimensions()}
			length = spans[input].next()
		}
	}
	return spans, length
}

func joinFeed[T int32 | float32](f *Feed) *tensors.Tensor {
	dtype := dtypes.FromGenericsType[T]()
	spans, length := f.spans(dtype)
	joined := tensors.FromShape(shapes.Make(dtype, length))
	tensors.MustMutableFlatData(joined, func(values []T) {
		for input, s := range spans {
			copy(values[s.start:], input.(*Array[T]).Data)
		}
	})
	return joined
}

func vector[T float32 | float64](values []T) *tensors.Tensor {
	return tensors.FromFlatDataAndDimensions(values, len(values))
}

// Zeros makes an array that belongs to no feed yet.
func Zeros(dims ...int) *Floats { return &Floats{make([]float32, product(dims)), dims} }

func product(dims []int) int {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return size
}

// Bucket rounds a length up to a multiple of 8 and to one of four values for each doubling.
func Bucket(length int) int { return roundUp(length, max(8, 1<<bits.Len(uint(length))>>3)) }

// CoarseBucket rounds a count up to one of two values for each doubling.
func CoarseBucket(count int) int { return roundUp(count, max(1, 1<<bits.Len(uint(count))>>2)) }

// Power rounds a count up to least, times a power of the factor.
func Power(count, least, factor int) int {
	for least < count {
		least *= factor
	}
	return least
}

func roundUp(n, step int) int { return (max(n, 1) + step - 1) / step * step }

// Clone returns another array with the same values, which a feed can tell from the first.
func (a *Array[T]) Clone() *Array[T] { return &Array[T]{slices.Clone(a.Data), a.dims} }
