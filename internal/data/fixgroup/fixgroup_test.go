package fixgroup

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

const commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"

func TestOneCommitIsNeverDivided(t *testing.T) {
	var pairs []schema.Pair
	for i := range 340 {
		spelling := commit[:shortestAbbreviation+i%(len(commit)-shortestAbbreviation+1)]
		switch {
		case i%3 == 0:
			spelling = strings.ToUpper(spelling)
		case i%5 == 0 && len(spelling) >= usualAbbreviation:
			spelling = "https://example.org/project/commit/" + spelling + ".patch"
		}
		pairs = append(pairs, schema.Pair{Commit: spelling, Fixed: fmt.Sprintf("int f%d(void) {}", i)})
	}
	groups := Of(pairs)
	if distinct := len(slices.Compact(slices.Clone(groups))); distinct != 1 {
		t.Fatalf("one commit gave %d runs of groups", distinct)
	}
	train, valid := HoldOut(pairs, func(i int) ID { return groups[i] },
		func(p []schema.Pair) bool { return len(p) > 0 })
	if len(train) != 340 || len(valid) != 340 {
		t.Errorf("one fix was divided into %d and %d pairs", len(train), len(valid))
	}
}

func TestWhatJoinsRecords(t *testing.T) {
	pairs := []schema.Pair{
		{Commit: "aaaaaaa1", CVE: "CVE-2020-1111"},
		{Commit: "bbbbbbb", CVE: "cve_2020_1111, CVE-2020-2222"},
		{CVE: "CVE-2020-2222"},
		{Commit: "bbbbbbb123"},
		{Commit: "bbbbbbc", CVE: "CVE-2020-11110"},
		{Family: "loop", Fixed: "int a() {}"},
		{Family: "loop", Fixed: "int b() {}"},
		{Fixed: "int a() {}"},
		{Fixed: "int  a( ) { }"},
		{Fixed: "int b() {}"},
	}
	want, groups := []int{0, 0, 0, 0, 4, 5, 5, 7, 7, 9}, Of(pairs)
	for i, group := range groups {
		if first := slices.Index(groups, group); first != want[i] {
			t.Errorf("record %d is grouped with record %d, want %d", i, first, want[i])
		}
	}
	slices.Reverse(pairs)
	reversed := Of(pairs)
	slices.Reverse(reversed)
	if !slices.Equal(reversed, groups) {
		t.Error("the groups depend on the order of the records")
	}
}

func TestHoldOutTakesATenthOfTheFixesWhole(t *testing.T) {
	const fixes = 2000
	var pairs []schema.Pair
	for i := range fixes {
		id := fmt.Sprintf("%07x", i*104729)
		pairs = append(pairs, schema.Pair{ID: id, Commit: id}, schema.Pair{ID: id, Commit: id + "abcde"})
	}
	groups := Of(pairs)
	train, valid := HoldOut(pairs, func(i int) ID { return groups[i] }, func([]schema.Pair) bool { return true })
	if share := float64(len(valid)) / float64(len(pairs)); share < 0.08 || share > 0.12 {
		t.Errorf("%.2f of the pairs are held out", share)
	}
	for _, held := range valid {
		if slices.ContainsFunc(train, func(p schema.Pair) bool { return p.ID == held.ID }) {
			t.Fatalf("commit %s is on both sides", held.ID)
		}
	}
}
