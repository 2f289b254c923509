package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/shell"
)

// summary tells a stranger what the samples are, and how far to trust them.
func (f *sampleFolder) summary() []string {
	paragraph := func(sentences ...string) string {
		return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
	}
	if f.samples == 0 {
		return []string{paragraph("This folder holds no samples.", f.run.howMade(), f.whatWasRun())}
	}
	paragraphs := []string{
		paragraph(f.whatTheyAre(), f.run.howMade(), f.decoys()),
		paragraph("How far to trust them:", f.whatWasShown(), f.whatWasRun(), f.whatRatersFound()),
	}
	for _, r := range f.realism {
		paragraphs = append(paragraphs, r.summary())
	}
	return paragraphs
}

// Counted is a number with its noun, such as "1 sample" or "1,200 samples".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Thousands(n) + " " + noun
}

// inWords joins the parts of a list with commas and "and".
func inWords(parts []string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}

func (f *sampleFolder) whatTheyAre() string {
	const mostProjects = 20
	what := "A sample is a real C function beside a variant of it, into which flawgraft put a flaw on purpose, to " +
		"train and test vulnerability detectors."
	if f.isGiven() {
		what = "A sample here is a pair that was given to flawgraft to check: a C function as fixed, and a version " +
			"of it that is said to be vulnerable."
	}
	what += " This folder has " + Counted(f.samples, "sample")
	projects := f.byProject.CommonestFirst()
	if len(projects) > mostProjects {
		projects = []string{"the " + Counted(len(projects), "project") + " named below"}
	}
	if len(projects) > 0 {
		what += ", from " + inWords(projects)
	}
	if f.unread > 0 {
		what += "; that leaves out " + Counted(f.unread, "line") + " that could not be read"
	}
	return what + "."
}

// pathOptions are shown by their last element, since a report holds no path.
var pathOptions = []string{"exclude", "project", "repo"}

func (r run) howMade() string {
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(r.Options)) {
		if name == "inputs" {
			continue
		}
		flag := "--" + strings.ReplaceAll(name, "_", "-")
		for _, value := range optionValues(r.Options[name]) {
			switch {
			case value == "true":
				flags = append(flags, flag)
			case value == "false" || value == "":
			case slices.Contains(pathOptions, name):
				flags = append(flags, flag+" "+shell.Quote(filepath.Base(value)))
			default:
				flags = append(flags, flag+" "+shell.Quote(value))
			}
		}
	}
	if r.Shard != "" {
		flags = append(flags, "--shard "+r.Shard)
	}
	if len(flags) == 0 {
		return ""
	}
	return "The options were `" + strings.Join(flags, " ") + "`."
}

// optionValues spells a string, a number or a truth value, or each one of a list.
func optionValues(option json.RawMessage) (values []string) {
	var list []json.RawMessage
	if json.Unmarshal(option, &list) != nil {
		list = []json.RawMessage{option}
	}
	for _, raw := range list {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		values = append(values, value)
	}
	return values
}

func (f *sampleFolder) decoys() string {
	if f.run.Program == "" || f.isGiven() {
		return ""
	}
	const meaning = "variants with a similar edit that does no harm"
	if f.run.Decoys == 0 {
		return "It has no decoys (" + meaning + ")."
	}
	return "It also has " + Counted(f.run.Decoys, "decoy") + " (" + meaning + ")."
}

func (f *sampleFolder) whatWasShown() string {
	var clauses []string
	if n := f.atLevel(schema.LevelSanitizer); n > 0 {
		clause := "a sanitizer has proven " + Thousands(n)
		if f.latent > 0 {
			clause += fmt.Sprintf(" (the project's own tests miss %s of them)", Thousands(f.latent))
		}
		clauses = append(clauses, clause)
	}
	if n := f.atLevel(schema.LevelFlow); n > 0 {
		clause := "static analysis alone, which can be wrong, finds the flaw in " + Thousands(n)
		if f.confidence.count == n {
			clause += fmt.Sprintf(" (its own mean confidence is %.0f%%)", 100*f.confidence.value())
		}
		clauses = append(clauses, clause)
	}
	if n := f.atLevel(schema.LevelNone); n > 0 {
		clauses = append(clauses,
			"no flaw was shown in "+Counted(n, "sample")+", which is not to say that none is there")
	}
	return strings.Join(clauses, "; ") + "."
}

func (f *sampleFolder) whatWasRun() string {
	tried := f.byOutcome.Total()
	if tried == 0 && f.samples == 0 {
		return ""
	}
	if tried == 0 {
		return "None has been compiled, and no proof has been tried; `flawgraft verify` does both."
	}
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, Thousands(n)+" "+what)
		}
	}
	confirmed := f.outcomes(schema.OutcomeConfirmed)
	add(f.outcomes(schema.OutcomeDoesNotCompile), "did not compile (left out)")
	add(f.outcomes(schema.OutcomeNotBuilt), "never compiled (the build leaves the code out)")
	add(confirmed, "drew a sanitizer's report")
	add(f.reached()-confirmed, "ran without a report")
	add(f.outcomes(schema.OutcomeNotReached), "never ran (no test reaches the edit)")
	text := fmt.Sprintf("`flawgraft verify` tried to build and run %s: %s.", Thousands(tried), inWords(parts))
	if untried := f.samples + f.rejected - tried; untried > 0 {
		text += " It never tried the other " + Thousands(untried) + "."
	}
	return text
}
