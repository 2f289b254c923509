package report

import (
	"cmp"
	"strings"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Each function here puts a stored value into plain words, and passes on one that it does not know.

// Weakness is a CWE's number with its name.
func Weakness(name string) string { return strings.TrimSpace(name + " " + cwe.Title(name)) }

// givenEdit is the kind of edit of a pair that check judged.
const givenEdit = "given"

var editNames = map[string]string{
	"delete-statements": "statements deleted",
	"unwrap-branch":     "a branch made unconditional",
	"drop-else":         "an else branch removed",
	"keep-operand":      "part of an expression removed",
	"drop-initialiser":  "an initial value removed",
	"drop-argument":     "an argument removed",
	"swap-statements":   "two statements swapped",
	"ignore-result":     "a call's result ignored",
	"rewrite":           "an expression or statement rewritten",
	"move-statements":   "statements moved",
	"copy-statement":    "a statement repeated",
	"redirect":          "a jump or return changed",
	"substitute":        "an operand or number replaced",
	"fold":              "an assignment joined to its declaration",
	"inline":            "a variable replaced by its value",
	"hoist":             "code replaced by a part of itself",
	"pattern":           "a learnt pattern applied",
	"combined":          "several edits at once",
	givenEdit:           "a pair as given",
}

// EditName says what a kind of edit does.
func EditName(kind string) string { return cmp.Or(editNames[kind], kind) }

var levelNames = map[schema.Level]string{
	schema.LevelNone:      noFlawShown,
	schema.LevelFlow:      "static analysis only",
	schema.LevelSanitizer: "proven by a sanitizer",
}

// LevelName says what a level of evidence rests on.
func LevelName(level schema.Level) string {
	return cmp.Or(levelNames[cmp.Or(level, schema.LevelNone)], string(level))
}

var outcomeNames = map[schema.Outcome]string{
	schema.OutcomeDoesNotCompile: "does not compile",
	schema.OutcomeNotBuilt:       "left out of the build",
	schema.OutcomeNotReached:     "not reached by a test",
	schema.OutcomePasses:         "passes the tests",
	schema.OutcomeFails:          "fails a test, without a report",
	schema.OutcomeTimedOut:       "a test timed out",
}

// OutcomeName says how a sample fared under verify.
func OutcomeName(outcome schema.Outcome) string {
	return cmp.Or(outcomeNames[outcome], string(outcome))
}

var triggerNames = map[schema.Trigger]string{
	schema.TriggerInput:    "unusual input",
	schema.TriggerState:    "an unusual state",
	schema.TriggerFailure:  "a failed call",
	schema.TriggerRace:     "a race",
	schema.TriggerOrdinary: "some valid data",
	schema.TriggerAlways:   "any use",
}

// TriggerName says what it takes to reach a fault.
func TriggerName(trigger schema.Trigger) string {
	return cmp.Or(triggerNames[trigger], string(trigger))
}

var familyNames = map[cwe.Family]string{
	cwe.FamilyBounds:      "buffer bounds",
	cwe.FamilyInteger:     "integer arithmetic",
	cwe.FamilyNull:        "null pointers",
	cwe.FamilyLifetime:    "object lifetimes",
	cwe.FamilyLeak:        "leaks",
	cwe.FamilyUninit:      "uninitialised data",
	cwe.FamilyLock:        "locks and races",
	cwe.FamilyErrcheck:    "unchecked errors",
	cwe.FamilyAccess:      "access control",
	cwe.FamilyTermination: "endless loops",
}

func familyName(family cwe.Family) string { return cmp.Or(familyNames[family], string(family)) }
