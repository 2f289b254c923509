package prove

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/run/private"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// privacy decides what may go into a proof. A test runner can pass its programs whatever it can read, in any encoding.
// So once it can read anything of the user's, a text is stored only if each of its words is the project's own.
type privacy struct {
	*private.Veil
	isExposed bool
	// public has the hashes of the words, and of the whole content, of the project's files.
	public func() map[uint64]bool
}

func (s *session) newPrivacy() privacy {
	p := privacy{Veil: s.Veil(), public: sync.OnceValue(s.readPublic)}
	p.isExposed = s.NoSandbox || len(s.Allow)+len(s.Env) > 0 || slices.ContainsFunc(s.Source.Entries, s.isUsers)
	return p
}

// isUsers reports whether an entry of the project is a link out of it, or holds the user's own settings.
func (s *session) isUsers(entry srctree.Entry) bool {
	info, err := os.Lstat(filepath.Join(s.Source.Root, entry.Name))
	return err != nil || info.Mode().Type() != entry.Mode.Type() || settingsName.MatchString(entry.Name)
}

var settingsName = regexp.MustCompile(`(^|/)\.(env(rc)?(\.\w+)?|netrc)$`)

// eachWord visits the hash of each run of letters, digits and dashes that is long enough to tell something.
func eachWord(text []byte, visit func(uint64)) {
	const shortest = 5
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool {
		return r != '-' && (r < '0' || r > '9') && (r|' ' < 'a' || r|' ' > 'z')
	}) {
		if word = bytes.Trim(word, "-"); len(word) >= shortest {
			visit(xxhash.Sum64(word))
		}
	}
}

func (s *session) readPublic() map[uint64]bool {
	const largest = 4 << 20
	public := map[uint64]bool{}
	add := func(text []byte) {
		public[xxhash.Sum64(text)] = true
		eachWord(text, func(hash uint64) { public[hash] = true })
	}
	var users []string
	for _, entry := range s.Source.Entries {
		if s.isUsers(entry) || slices.ContainsFunc(users, func(name string) bool {
			return strings.HasPrefix(entry.Name, name+"/")
		}) {
			users = append(users, entry.Name)
		} else if text, err := srctree.ReadInside(s.Source.Root, entry.Name, largest); err == nil {
			add(text)
		}
	}
	for _, entry := range s.original.Entries {
		add([]byte(entry.Name))
	}
	for _, input := range s.corpus {
		add(input.Data)
	}
	add([]byte(s.stored(strings.Join(slices.Concat([]string{s.build, inputFile}, s.result.Suite, s.Env,
		[]string{"$PROJECT $TMPDIR"}), " "))))
	return public
}

// stored spells a text for a proof.
func (s *session) stored(text string) string {
	text = strings.ReplaceAll(text, toolchain.Lookup(s.env, "PATH"), "$PATH")
	return s.privacy.Hide(strings.ReplaceAll(s.space.Portable(text), s.tools.Bin()+"/", ""))
}

// restored is the reverse of stored, but for $PATH, which only a variable has.
func (s *session) restored(text string) string { return s.privacy.Reveal(s.space.Canonical(text)) }

func (s *session) storedAll(texts []string) (stored []string) {
	for _, text := range texts {
		stored = append(stored, s.stored(text))
	}
	return stored
}

// isPublic reports whether a word of a command, or the value of a variable, may be stored.
func (s *session) isPublic(text string) bool {
	isKnown := true
	if s.privacy.isExposed {
		public := s.privacy.public()
		eachWord([]byte(s.stored(text)), func(hash uint64) { isKnown = isKnown && public[hash] })
	}
	return isKnown
}

// isPublicData reports whether an input may be stored. It is stored as it is, so there must be nothing to hide in it.
func (s *session) isPublicData(data []byte) bool {
	switch text := string(data); {
	case s.holdsPrivate(data):
		return false
	case !s.privacy.isExposed || s.privacy.public()[xxhash.Sum64(data)]:
		return true
	default:
		return utf8.Valid(data) && s.isPublic(text)
	}
}

func (s *session) holdsPrivate(data []byte) bool { return s.stored(string(data)) != string(data) }

// advice says what the sandbox kept from a run that failed, and which flags would give it that. With isWhole, the
// project's build files are searched for variables too.
func (s *session) advice(r *workspace.Result, command string, isWhole bool) string {
	lacks := sandbox.Lacks{Text: command + "\n" + r.Stdout + "\n" + r.Stderr}
	denial := sandbox.Denial(lacks.Text)
	for _, p := range r.Processes {
		lacks.Paths, lacks.Variables = append(lacks.Paths, p.Lacks.Paths...), append(lacks.Variables,
			p.Lacks.Variables...)
		if len(p.Denied) > 0 {
			denial = "it may not write to " + s.relative(p.Denied[0])
		}
	}
	lacks.Text = s.space.Portable(lacks.Text)
	if isWhole {
		lacks.Variables = append(lacks.Variables, s.scriptVariables()...)
	}
	var parts []string
	if flags := s.space.Policy.Advice(lacks, s.env); flags != "" {
		parts = append(parts, "the sandbox may have kept something from it: try "+flags)
	}
	if denial != "" && !s.NoSandbox {
		parts = append(parts, "stopped by the sandbox: "+denial+"; see --no-sandbox")
	}
	return strings.Join(parts, "; ")
}

var (
	scriptName       = regexp.MustCompile(`(^|/)(GNUmakefile|[Mm]akefile(\.am)?|CMakeLists\.txt|(run|test)[^/]*\.sh)$`)
	variableInScript = regexp.MustCompile(`\$(?:ENV)?[({]?([A-Z]\w+)`)
)

// scriptVariables lists those that the project's build files and test scripts use.
func (s *session) scriptVariables() (names []string) {
	const largest = 256 << 10
	for _, entry := range s.Source.Entries {
		if scriptName.MatchString(entry.Name) {
			text, _ := srctree.ReadInside(s.Source.Root, entry.Name, largest)
			for _, match := range variableInScript.FindAllSubmatch(text, -1) {
				names = append(names, string(match[1]))
			}
		}
	}
	return names
}
