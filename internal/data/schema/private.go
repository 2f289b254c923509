package schema

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/run/private"
)

// ProofVersion is that of the proofs that hold nothing private. Earlier ones have none, and were made with all the
// user's variables and files in reach.
const ProofVersion = 2

var (
	usualHome = private.Folders(`/(?:home|Users)/[\w.@+-]+`, "/root")
	// projectPaths matches a value that only names places within the project.
	projectPaths = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((\$PROJECT|\$TMPDIR|\$PATH|\.\.?)(/[\w.+-]*)*(:|$)|:)*$`)
	})
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[^=]*(token|secret|passw|key|auth|credential|cookie)`)
	})
)

// WithoutHomes hides this user's home folder, and any other that lies where homes usually do.
func WithoutHomes(text string) string {
	return private.Replace(private.Hide(text), usualHome, private.Home)
}

// Withhold takes out of evidence what an earlier release may have stored of its user's: home folders, the variables
// that a test was given, and what it read from a pipe.
func (e *Evidence) Withhold() {
	if e.Detail != "" {
		e.Detail = WithoutHomes(e.Detail)
	}
	f := e.Finding
	if f == nil || f.Proof != nil && f.Proof.Version >= ProofVersion {
		return
	}
	p := cmp.Or(f.Proof, new(Proof))
	secrets := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !secretName().MatchString(variable)
	})
	p.Env = slices.DeleteFunc(p.Env, func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		if projectPaths().MatchString(value) {
			return false
		}
		if p.Withheld = append(p.Withheld, name); secretName().MatchString(name) {
			secrets = append(secrets, variable)
		}
		return true
	})
	if p.Input != nil && strings.HasSuffix(p.Stdin, "/"+PipedInput) {
		p.Input.Data, p.Withheld = []byte{}, append(p.Withheld, "its standard input")
	}
	veil := private.New(secrets...)
	texts := []*string{&e.Why, &f.Test, &p.Compiler, &p.CompilerVersion, &p.Build, &p.Dir, &p.Stdin, &p.Report}
	for _, list := range [][]string{p.Flags, p.Prepare, p.Command} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for _, text := range texts {
		*text = WithoutHomes(veil.Hide(*text))
	}
	p.Version = ProofVersion
}
