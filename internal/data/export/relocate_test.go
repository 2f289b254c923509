package export

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

const guarded = `int sum(int *items, int count)
{
	int total = 0;
	warm_up();
	warm_more();
	if (!items)
		return -1;
	for (int at = 0; at < count; at++) {
		if (items[at] > 7)
			total += 1000;
		else
			total -= 2000;
	}
	return total;
}`

// tracedSample starts at line 101 of its file.
func tracedSample() schema.Sample {
	return schema.Sample{
		Pair: schema.Pair{
			ID: "s", File: "a.c", Function: "sum", CWE: []string{"CWE-476"}, Fixed: guarded,
			Vulnerable: strings.Replace(guarded, "\tif (!items)\n\t\treturn -1;\n", "", 1),
		},
		Origin: "a.c:101", Line: 101, Offset: 9, Rank: 1, Score: 0.5, FlawLines: []int{7},
		Edit: schema.Edit{Kind: "delete", Ranges: []schema.Range{{Start: 1, End: 2}}},
		Evidence: schema.Evidence{
			Level: schema.LevelSanitizer, Why: "`items` may be null, and items are read.", Trigger: schema.TriggerInput,
			Confidence: 0.75, Assumes: []string{"`count` is above 0"},
			Trace: []schema.Step{
				{File: "b.c", Function: "caller", Line: 107, Note: "`items` is null"},
				{File: "a.c", Function: "sum", Line: 106, Note: "the loop is entered"},
				{File: "a.c", Function: "sum", Line: 110, Note: "`total` falls"},
			},
			Trial: schema.Trial{Outcome: schema.OutcomeConfirmed, Finding: &schema.Finding{Line: 7, Latent: true}},
		},
	}
}

func TestEvidenceSurvivesEveryFormatThatKeepsPairs(t *testing.T) {
	for _, name := range []string{
		"pairs", "primevul-paired", "linevul", "bigvul", "parquet", "patches", "huggingface",
	} {
		format, _ := FormatNamed(name)
		_, got := convert(t, save(t, dataset.Record{Sample: tracedSample()}), Options{Format: format})
		if want := tracedSample(); len(got) != 1 || !reflect.DeepEqual(got[0].Sample, want) {
			t.Errorf("%s: got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestLinesFollowTheCode(t *testing.T) {
	for _, o := range []Options{
		{Treatment: perturb.Rename}, {Treatment: perturb.Restructure}, {Treatment: perturb.CutContext},
		{Tokenize: true}, {Treatment: perturb.Rename, Tokenize: true},
	} {
		r := &dataset.Record{Sample: tracedSample()}
		if err := o.prepare(&job{record: r}); err != nil {
			t.Fatal(err)
		}
		lines, e := strings.Split(r.Vulnerable, "\n"), r.Evidence
		holds := func(line int, texts ...string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(lines[line-1], text) })
		}
		edit := r.Edit.Ranges[0]
		switch {
		case !slices.ContainsFunc(r.FlawLines, func(line int) bool { return holds(line, "> 7") }),
			!holds(e.Finding.Line, "> 7"):
			t.Errorf("%+v: the flaw is at %v and %d of\n%s", o, r.FlawLines, e.Finding.Line, r.Vulnerable)
		case len(e.Trace) != 3 || e.Trace[0] != tracedSample().Evidence.Trace[0] || e.Trace[1].Function != r.Function ||
			!holds(e.Trace[1].Line, "for", "while") || !holds(e.Trace[2].Line, "2000"):
			t.Errorf("%+v: the trace is %v of\n%s", o, e.Trace, r.Vulnerable)
		case r.Fixed[:edit.Start]+edit.Text+r.Fixed[edit.End:] != r.Vulnerable:
			t.Errorf("%+v: the edit is no longer true", o)
		case !strings.Contains(r.Vulnerable, strings.Split(e.Why, "`")[1]),
			!strings.HasSuffix(e.Why, "items are read."):
			t.Errorf("%+v: the reason is %q of\n%s", o, e.Why, r.Vulnerable)
		}
	}
}

func TestLicensesAreNamedOnlyWhenClear(t *testing.T) {
	const bsd = "Redistribution and use in source and binary forms ... in binary form must "
	for notice, want := range map[string]string{
		"// SPDX-License-Identifier: (GPL-2.0+ OR MIT)\n": "(GPL-2.0+ OR MIT)",
		"/* SPDX-License-Identifier: ISC */":              "ISC",
		" * the GNU Lesser General Public\n * License as published by the Free Software Foundation; " +
			"either\n * version 2.1 of the License, or (at your option) any later version.": "LGPL-2.1-or-later",
		bsd:                                 "BSD-2-Clause",
		bsd + "endorse or promote":          "BSD-3-Clause",
		bsd + "All advertising materials":   "",
		bsd + "Apache License, Version 2.0": "",
		"Copyright. All rights reserved.":   "",
	} {
		if got := licenseOfFile(notice); got != want {
			t.Errorf("%q gives %q, want %q", notice, got, want)
		}
	}
}
