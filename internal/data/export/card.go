package export

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/split"
)

// card gathers what a Hugging Face dataset's README.md says.
type card struct {
	name               string
	vulnerable, normal [len(splitNames)]int
	// byCWE and byLabel count the vulnerable functions.
	byCWE, byLabel schema.Tally
	projects       map[string]*projectEntry
}

type projectEntry struct {
	functions           int
	revisions, licenses schema.Tally
}

const notKnown = "not known"

func newCard(name string) card {
	return card{name: name, byCWE: schema.Tally{}, byLabel: schema.Tally{}, projects: map[string]*projectEntry{}}
}

var labelSources = map[schema.Level]string{
	"":                    "The dataset or the fix that the function came from",
	schema.LevelNone:      "Nothing: the edit only resembles the undoing of a fix",
	schema.LevelFlow:      "Static analysis of the edit",
	schema.LevelSanitizer: "A sanitizer's report on the variant, where the original had none",
}

// cardEntry is what the card counts of a record.
type cardEntry struct {
	project, revision, license, cwe string
	level                           schema.Level
	labels                          []schema.Label
}

func cardEntryOf(r *dataset.Record) cardEntry {
	e := cardEntry{r.Project, r.Revision, r.License, cmp.Or(r.CWE...), r.Evidence.Level, nil}
	for _, side := range r.Sides() {
		e.labels = append(e.labels, side.Label)
	}
	return e
}

func (c *card) count(e cardEntry, part int) {
	name := cmp.Or(e.project, notKnown)
	if c.projects[name] == nil {
		c.projects[name] = &projectEntry{revisions: schema.Tally{}, licenses: schema.Tally{}}
	}
	project := c.projects[name]
	project.revisions[cmp.Or(e.revision, notKnown)]++
	project.licenses[cmp.Or(e.license, notKnown)]++
	for _, label := range e.labels {
		project.functions++
		if label != schema.LabelVulnerable {
			c.normal[part]++
			continue
		}
		c.vulnerable[part]++
		c.byCWE[cmp.Or(e.cwe, notKnown)]++
		c.byLabel[labelSources[e.level]]++
	}
}

const cardIntroduction = `C functions labelled vulnerable (target 1) or normal (0), for training and testing
vulnerability detectors. flawgraft wrote this folder. A row that has evidence is a variant that was **flawed on
purpose**: it is not a vulnerability of the project that it names. Normal means that no flaw is known, not that there
is none.
`

const cardColumns = `| Column | Holds |
| --- | --- |
| id, func, target | the function and its label |
| pair_id | shared by a vulnerable function and its safe version, which follows it |
| cwe, flaw_lines | the pair's weaknesses, and the flawed lines from 1 |
| project, revision, license, file, function | where the code is from; null where that is not known |
| messages | for fine-tuning: a question, and an answer that explains the verdict; null where there is no explanation |
| edit, evidence, harmless | as JSON: a variant's edit, why it is flawed, or why a decoy's edit does no harm |

Any others are those of the input. Train on func or on messages, since the other columns give the label away.
`

// write leaves any fault for the file's Commit to report.
func (c *card) write(out *bufio.Writer, report *Report) {
	fmt.Fprintf(out, "---\npretty_name: %s\nlicense: other\ntask_categories:\n- text-classification\n"+
		"tags:\n- code\n- vulnerability-detection\nconfigs:\n- config_name: default\n  data_files:\n",
		strconv.Quote(c.name))
	var splitRows strings.Builder
	for part, name := range splitNames {
		if c.vulnerable[part]+c.normal[part] > 0 {
			fmt.Fprintf(out, "  - split: %s\n    path: %s\n", name, hubFile(part))
			fmt.Fprintf(&splitRows, "| %s | %d | %d |\n", name, c.vulnerable[part], c.normal[part])
		}
	}
	fmt.Fprintf(out, "---\n\n# %s\n\n%s\n## Splits\n\n| Split | Vulnerable | Normal |\n| --- | ---: | ---: |\n%s",
		literal(c.name), cardIntroduction, &splitRows)
	if report.SplitBy == split.ByProject {
		fmt.Fprint(out, "\nNo project is in two splits.\n")
	}
	fmt.Fprintf(out, "\n## Columns\n\n%s\n## Labels\n\n| Vulnerable according to | Functions |\n| --- | ---: |\n",
		cardColumns)
	for _, source := range c.byLabel.CommonestFirst() {
		fmt.Fprintf(out, "| %s | %d |\n", source, c.byLabel[source])
	}
	fmt.Fprint(out, "\n| First weakness | Functions |\n| --- | ---: |\n")
	for _, name := range c.byCWE.CommonestFirst() {
		fmt.Fprintf(out, "| %s | %d |\n", strings.TrimSpace(name+" "+cwe.Title(name)), c.byCWE[name])
	}
	if leak := report.leak(); leak != nil {
		fmt.Fprintf(out, "\n## Shortcuts\n\n%s.\n", strings.ReplaceAll(leak.String(), "\n", ".\n"))
	}
	c.writeProjects(out)
}

func (c *card) writeProjects(out *bufio.Writer) {
	fmt.Fprint(out, "\n## Projects and licences\n\nEach function stays under its project's licence. Those below were "+
		"taken from the input or recognised in the\nsource, so check them before you publish.\n\n"+
		"| Project | Revision | Licence | Functions |\n| --- | --- | --- | ---: |\n")
	commonest := func(t schema.Tally) string {
		const most = 3
		names := t.CommonestFirst()
		var shown []string
		for _, name := range names[:min(most, len(names))] {
			shown = append(shown, literal(name))
		}
		if len(names) > most {
			shown = append(shown, fmt.Sprintf("%d more", len(names)-most))
		}
		return strings.Join(shown, ", ")
	}
	for _, name := range slices.Sorted(maps.Keys(c.projects)) {
		p := c.projects[name]
		fmt.Fprintf(out, "| %s | %s | %s | %d |\n", literal(name), commonest(p.revisions), commonest(p.licenses),
			p.functions)
	}
}

// literal keeps a user's text from acting as Markdown or HTML.
func literal(text string) string {
	if text == notKnown {
		return text
	}
	return "`" + strings.NewReplacer("`", "'", "|", `\|`, `\`, "/").Replace(
		strings.Join(strings.Fields(dataset.ValidText(text)), " ")) + "`"
}
