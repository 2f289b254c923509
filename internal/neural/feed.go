package neural

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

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

func (a *Array[T]) tensor() *tensors.Tensor {
	return tensors.FromFlatDataAndDimensions(a.Data, a.dims...)
}

// Input is an array of either type.
type Input interface {
	dimensions() []int
	tensor() *tensors.Tensor
}

// Feed lists the arrays of a program. Programs of one name must add theirs in the same order.
type Feed struct{ inputs []Input }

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
	for _, input := range f.inputs {
		fmt.Fprint(&key, input.dimensions())
	}
	return key.String()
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

func roundUp(n, step int) int { return (max(n, 1) + step - 1) / step * step }

// Clone returns another array with the same values, which a feed can tell from the first.
func (a *Array[T]) Clone() *Array[T] { return &Array[T]{slices.Clone(a.Data), a.dims} }
