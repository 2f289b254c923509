package augment

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// lostChecks has samples that each lose a check. The even ones lose their only ENOMEM with it.
func lostChecks(count int) *Source {
	s := &Source{loader: &dataset.Loader{Skipped: schema.Tally{}}}
	for i := range count {
		start := fmt.Sprintf("int f%d(struct s *s, int n)\n{\n\t// why\n\tint i, r = 0;\n\tif (!s)\n\t\treturn -%s;\n"+
			"\tfor (i = 0; i < n; i++)\n\t\tr += g(i);\n\ts->p = malloc(n);\n", i, []string{"EINVAL", "ENOMEM"}[i%2])
		const check, end = "\tif (!s->p)\n\t\treturn -ENOMEM;\n", "\ts->p[0] = r;\n\treturn 0;\n}"
		r := &dataset.Record{}
		r.Vulnerable, r.Fixed, r.FlawLines, r.Evidence.Level = start+end, start+check+end, []int{10}, schema.LevelFlow
		s.Records = append(s.Records, r)
	}
	return s
}

func TestNoTokenTellsTheSidesApart(t *testing.T) {
	const count = 100
	even := Mix{Twins: true, Even: true}
	for name, c := range map[string]struct {
		Request
		isReal  bool
		telling int
	}{
		"default":        {Request: Request{Mix: even}, telling: mostLead},
		"not even":       {Request: Request{Mix: Mix{Twins: true}}, telling: count / 2},
		"a set of pairs": {Request: Request{Mix: even, OnlyPairs: true}, telling: count / 2},
		"real fixes":     {Request: Request{Mix: even}, isReal: true, telling: count / 2},
	} {
		source := lostChecks(count)
		for _, r := range source.Records {
			if c.isReal {
				r.Evidence.Level = ""
			}
		}
		c.Count = count
		chosen, spare := source.Choose(t.Context(), c.Request)
		telling, commented := 0, 0
		for _, v := range chosen {
			flawed, safe := v.Vulnerable.Value, v.Twin.Value.Code()
			telling -= tokenGaps(syntax.Tokenize(flawed.Code()), syntax.Tokenize(safe))[syntax.HashText("ENOMEM")]
			commented += strings.Count(flawed.Code()+safe, "// why")
			line := strings.Split(flawed.Code(), "\n")[flawed.Record.FlawLines[0]-1]
			if !strings.Contains(line, "= r") {
				t.Errorf("%s: the flawed line is %q", name, line)
			}
		}
		if passed := source.loader.Skipped.Total(); telling != c.telling || (passed > 0) != (telling < count/2) ||
			len(spare) != passed || len(chosen) != count-passed {
			t.Errorf("%s: %d chosen, of which %d lose ENOMEM; %d spare and %d counted", name, len(chosen), telling,
				len(spare), passed)
		}
		if isRewritten := c.Even && !c.isReal; isRewritten != (commented == 0) {
			t.Errorf("%s: %d comments are left", name, commented)
		}
	}
}
