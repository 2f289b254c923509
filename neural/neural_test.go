package neural_test

import (
	"testing"

	"github.com/flawgraft/flawgraft"
	_ "github.com/flawgraft/flawgraft/neural"
)

func TestImportLoadsEachKind(t *testing.T) {
	const (
		host = "int f(struct s *p) { start(7); if (!p) return -1; return p->size; }"
		want = "int f(struct s *p) { start(7); return p->size; }"
	)
	for _, kind := range []string{"graph2edit", "hoppity", "sequencer"} {
		generator, err := flawgraft.New(flawgraft.Options{
			Model: "../cmd/flawgraft/testdata/stored/0.1.0/models/" + kind + ".model", MinEvidence: flawgraft.LevelNone,
		})
		if err != nil {
			t.Fatal(err)
		}
		samples := generator.FromSource("f.c", host)
		if len(samples) != 1 || samples[0].Vulnerable != want || samples[0].Edit.Kind != kind {
			t.Errorf("%s made %+v", kind, samples)
		}
	}
}
