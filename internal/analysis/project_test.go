package analysis_test

import (
	"fmt"
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/project"
)

func TestASurveyThatPanicsIsCounted(t *testing.T) {
	texts := []string{"int sound(int n) { return n; }", "int odd(int n) { return -n; }"}
	var units []*project.Unit
	for i, text := range texts {
		units = append(units, project.Read(fmt.Sprint(i, ".c"), text))
	}
	index := project.Link(units, func(file int32) (string, error) {
		if file == 1 {
			panic("odd")
		}
		return texts[file], nil
	})
	faults := analysis.SurveyProject(t.Context(), index, 2).Faults
	if len(faults) != 1 || index.Definition(faults[0].Definition).File != 1 || faults[0].Panic != "odd" {
		t.Errorf("the faults are %+v", faults)
	}
}
