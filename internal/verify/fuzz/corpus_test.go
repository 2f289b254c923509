package fuzz

import (
	"bytes"
	"testing"
)

// The parser wants a word of its source, a byte out of range after that, and then the end of its input.
func TestFindsWhatLiesBehindThreeChecks(t *testing.T) {
	var words Dictionary
	words.ReadSource(`if (memcmp(p, "MAGIC", 5) == 0) error("this is a message");`)
	if len(words.Words) != 2 { // and the 0
		t.Fatalf("the dictionary has %q", words.Words)
	}
	seeds := []Input{{Data: []byte("some seed"), From: "seed.txt"}}
	corpus := NewCorpus(seeds, Shape{Longest: 64, IsText: true}, &words, 1)
	for range 50_000 {
		input, counts := corpus.Next(), make([]byte, 8)
		if len(input.Data) > 64 || bytes.IndexByte(input.Data, 0) >= 0 {
			t.Fatalf("%q does not have the shape", input.Data)
		}
		rest, found := bytes.CutPrefix(input.Data, []byte("MAGIC"))
		if counts[0] = 1; found {
			counts[1] = 1
		}
		if found && len(rest) > 0 && rest[0] > 200 {
			if counts[2] = 1; len(rest) == 1 {
				return
			}
		}
		corpus.Weigh(input, Trace{Coverage: counts})
	}
	t.Error("no input came through")
}

// No dictionary has the two numbers, of which the second is compared only after the first.
func TestSolvesComparisons(t *testing.T) {
	corpus := NewCorpus([]Input{{Data: []byte("0123456789")}}, Shape{Longest: 64}, new(Dictionary), 1)
	for range 2000 {
		input, trace := corpus.Next(), Trace{Coverage: make([]byte, 8)}
		passed := 0
		for ; passed < 2 && len(input.Data) >= 4*passed+4; passed++ {
			found := reversed(string(input.Data[4*passed:][:4])) // the input is big-endian
			wanted := []string{"\x9e\x37\x79\xb9", "\x85\xeb\xca\x6b"}[passed]
			trace.Coverage[passed] = 1
			trace.Comparisons = append(trace.Comparisons, Comparison{uint16(passed), true, [2]string{wanted, found}})
			if found != wanted {
				break
			}
		}
		if passed == 2 {
			return
		} else if corpus.Weigh(input, trace) != Nothing {
			corpus.Learn(trace.Comparisons)
		}
	}
	t.Error("no input came through")
}

func TestShorten(t *testing.T) {
	got := Shorten([]byte("aaaaaaaaXaaaaaaY"), 100, func(data []byte) bool {
		return bytes.Contains(data, []byte("X")) && bytes.HasSuffix(data, []byte("Y"))
	})
	if string(got) != "XY" {
		t.Errorf("got %q", got)
	}
}
