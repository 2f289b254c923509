package fuzz

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"regexp"
	"slices"
)

// mutator changes inputs at random. Its changes lean to what fires a guard: an early end, a length or a count out of
// range, and far more of something.
type mutator struct {
	*rand.Rand
	words [][]byte
}

var (
	boundaries = []uint64{
		0, 1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 100, 127, 128, 129, 254, 255, 256, 257, 511, 512, 1000,
		1024, 4096, 0x7fff, 0x8000, 0xfffe, 0xffff, 0x10000, 0x10000000, 0x20000000, 0x40000000, 0x7ffffffe,
		0x7fffffff, 0x80000000, 0xfffffff0, 0xfffffffc, 0xffffffff, 1<<63 - 1, 1 << 63, 1<<64 - 1,
	}
	numerals = []string{
		"0", "-1", "32", "64", "100", "256", "1000", "65536", "2147483647", "2147483648", "-2147483648", "4294967295",
		"4294967296", "9223372036854775807", "-9223372036854775808", "18446744073709551615", "1e999",
		"99999999999999999999999999999999",
	}
	numeral = regexp.MustCompile(`\d+`)
)

func pick[T any](m *mutator, items []T) T { return items[m.IntN(len(items))] }

// small is a number from 1 to most, in which each order of magnitude is as likely.
func (m *mutator) small(most int) int {
	const orders = 12
	return 1 + m.IntN(min(most, 2<<m.IntN(orders)))
}

// place is an index up to size. Headers lie at the start, so that is favoured.
func (m *mutator) place(size int) int {
	if m.IntN(3) == 0 {
		return m.small(size+1) - 1
	}
	return m.IntN(size + 1)
}

// mutate returns a changed copy. other is an input to take a part of.
func (m *mutator) mutate(input, other []byte) []byte {
	data := slices.Clone(input)
	for range 1 << m.IntN(3) {
		data = m.change(data, other)
	}
	// Many a guard asks whether there is more, and fires only if the input ends just there.
	if m.IntN(6) == 0 {
		data = data[:m.place(len(data))]
	}
	return data
}

func (m *mutator) change(data, other []byte) []byte {
	const kinds, mostRepeats, longestPart = 15, 5000, 16
	at := m.place(len(data))
	end := min(len(data), at+m.small(longestPart))
	switch kind := m.IntN(kinds); {
	case kind == 0 && at < len(data):
		data[at] ^= 1 << m.IntN(8)
	case kind == 1 && at < len(data):
		data[at] += byte(m.IntN(2*longestPart+1) - longestPart)
	case kind == 2 && at < len(data):
		data[at] = byte(m.Uint32())
	case kind == 3, kind == 4:
		copy(data[at:], m.encode(pick(m, boundaries)))
	case kind == 5:
		return slices.Delete(data, at, min(len(data), at+m.small(len(data)+1)))
	case kind == 6:
		return slices.Insert(data, at, bytes.Repeat(data[at:end], m.small(mostRepeats/max(1, end-at)))...)
	case kind == 7:
		from := m.place(len(other))
		return slices.Insert(data, at, other[from:min(len(other), from+m.small(len(other)+1))]...)
	case kind == 8 && len(m.words) > 0:
		return slices.Insert(data, at, pick(m, m.words)...)
	case kind == 9 && len(m.words) > 0:
		word := pick(m, m.words)
		return slices.Replace(data, at, min(len(data), at+len(word)), word...)
	case kind == 10 && len(m.words) > 0:
		return append(data[:at], pick(m, m.words)...)
	case kind == 11:
		if found := numeral.FindIndex(data[at:]); found != nil {
			return slices.Replace(data, at+found[0], at+found[1], []byte(pick(m, numerals))...)
		}
		copy(data[at:], m.encode(uint64(len(data)-at+m.IntN(longestPart)-longestPart/2)))
	case kind == 12:
		return append(data[:at], other[m.place(len(other)):]...)
	case kind == 13: // a header is read only if there is enough of it, and hints need bytes that are told apart
		for range m.small(mostRepeats / 8) {
			data = append(data, byte(m.Uint32()))
		}
	default:
		return slices.Insert(data, at, byte(m.Uint32()))
	}
	return data
}

// encode spells a number in 1, 2, 4 or 8 bytes, in either order.
func (m *mutator) encode(number uint64) []byte {
	encoded := binary.LittleEndian.AppendUint64(nil, number)[:pick(m, []int{1, 1, 2, 2, 4, 4, 8})]
	if m.IntN(2) == 0 {
		slices.Reverse(encoded)
	}
	return encoded
}
