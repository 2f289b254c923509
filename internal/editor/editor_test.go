package editor

import (
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis/weakness"
)

func TestChoosePrefersFlawsThatAreNotPresumed(t *testing.T) {
	for _, c := range []struct {
		request Request
		want    []string
	}{
		{Request{Limit: 1, Harmful: true}, []string{"shown"}},
		{Request{Limit: 2, Harmful: true}, []string{"presumed", "shown"}},
		{Request{Limit: 1}, []string{"presumed"}},
		{Request{Harmful: true}, []string{"presumed", "shown", "unlikely"}},
	} {
		var got []string
		for _, p := range c.request.Choose([]Proposal{
			{Kind: "unlikely", Score: 1e-6, Finding: &weakness.Finding{Rule: weakness.Null}},
			{Kind: "shown", Score: 0.1, Finding: &weakness.Finding{Rule: weakness.Null}},
			{Kind: "presumed", Score: 0.3, Finding: &weakness.Finding{Rule: weakness.Null, Presumed: true}},
		}) {
			got = append(got, p.Kind)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.request, got, c.want)
		}
	}
}
