package report

import (
	"strings"
	"testing"
)

func TestTableInThreeForms(t *testing.T) {
	table := NewTable("", "found", "rate")
	table.Add("all", Count(1200), Cell{Text: "5.0%", Aside: "of 20", Emphasis: Bold})
	table.Add("a|b\n<i>\t*c*")
	if got, want := table.Text(), ""+
		"              found   rate\n"+
		"all           1,200   5.0% (of 20)\n"+
		"a|b <i> *c*\n"; got != want {
		t.Errorf("text:\n%s\nwant:\n%s", got, want)
	}
	if got, want := table.Markdown(), ""+
		"|  | found | rate |\n"+
		"| --- | ---: | ---: |\n"+
		"| all | 1,200 | **5.0%** (of 20) |\n"+
		`| a\|b \<i> \*c\* |  |  |`+"\n"; got != want {
		t.Errorf("Markdown:\n%s\nwant:\n%s", got, want)
	}
	html := string(Render(table.node()))
	if !strings.Contains(html, "<strong>5.0%</strong><small>of 20</small>") || strings.Contains(html, "<i>") {
		t.Errorf("HTML: %s", html)
	}
}
