package check

import (
	"io/fs"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Context is the project around a pair. Its zero value says that there is none.
type Context struct {
	// Files is the project. If it is a commit, the Sys of a file's info is its blob id, and Size reads the file.
	Files fs.FS
	// Key is the same for the same state of the same project.
	Key string
	// File and Line, from 1, are where Files defines the function. That may be another version than the pair's two.
	File string
	Line int
}

// Verdict is what the analysis shows of the vulnerable side of a pair. Its zero value shows no flaw.
type Verdict struct {
	CWE []string
	// FlawLines are lines of the vulnerable side, from 1.
	FlawLines []int
	Evidence  schema.Evidence
}

// newJudge returns the Judge that a checker starts with.
func newJudge() func(Context, string, string) (Verdict, error) {
	return func(Context, string, string) (Verdict, error) {
		return Verdict{Evidence: schema.Evidence{Level: schema.LevelNone}}, nil
	}
}
