package verify

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// marks are what a run has seen of one variant.
type marks uint8

const (
	// reached: the edited code ran.
	reached marks = 1 << iota
	// exercised: it ran in a state where the variant could act differently.
	exercised
)

// sighting is what a run has seen of a variant, and in which programs and libraries.
type sighting struct {
	marks   marks
	modules []string
}

// coverage holds sightings by the variant's number.
type coverage map[int]sighting

func (c coverage) add(number int, seen sighting) {
	known := c[number]
	known.marks |= seen.marks
	for _, module := range seen.modules {
		if !slices.Contains(known.modules, module) {
			known.modules = append(known.modules, module)
		}
	}
	c[number] = known
}

func coverageOf(processes []*process) coverage {
	all := coverage{}
	for _, p := range processes {
		for number, seen := range p.coverage {
			all.add(number, seen)
		}
	}
	return all
}

// process is one program that a test command started, as tools/runtime.c recorded it.
type process struct {
	command
	exited   bool
	status   int
	coverage coverage
}

// name is the process as a command from the project's root.
func (p *process) name(root string) string {
	dir, _ := srctree.Within(root, p.dir)
	relative := func(word string) string {
		if _, inside := srctree.Within(root, word); inside {
			word, _ = filepath.Rel(p.dir, word)
			return "./" + word
		}
		return word
	}
	name := quote(mapped(p.args, relative)...)
	if p.stdin != os.DevNull {
		name += " < " + quote(relative(p.stdin))
	}
	if dir != "." {
		name = "cd " + quote(dir) + " && " + name
	}
	return name
}

// readRecords joins the records of each process, of which its program and its libraries write one each.
func (t *tree) readRecords(folder string) ([]*process, error) {
	const exitedAt, statusAt, marksAt, fixedFields = 0, 1, 2, 5
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	byIdentity := map[string]*process{}
	for _, entry := range entries {
		record, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		textAt := min(marksAt+len(t.session.variants), len(record))
		fields := strings.Split(strings.TrimSuffix(t.remembered(string(record[textAt:])), "\x00"), "\x00")
		if len(fields) <= fixedFields { // it was killed as it began
			continue
		}
		module, program, dir, stdin, rest := fields[0], fields[1], fields[2], fields[3], fields[fixedFields:]
		count, _ := strconv.Atoi(fields[4])
		if count < 1 || count > len(rest) {
			continue
		}
		pid, _, _ := strings.Cut(entry.Name(), ".")
		p := byIdentity[pid+program]
		if p == nil {
			p = &process{
				command: command{dir: dir, args: rest[:count], env: rest[count:], stdin: stdin}, coverage: coverage{},
			}
			if filepath.Base(p.args[0]) == filepath.Base(program) || !strings.Contains(p.args[0], "/") {
				p.args[0] = program
			}
			byIdentity[pid+program] = p
		}
		if record[exitedAt] != 0 {
			p.exited, p.status = true, int(record[statusAt])
		}
		modules := []string{module}
		for number, seen := range record[marksAt:textAt] {
			if seen != 0 {
				p.coverage.add(number, sighting{marks(seen), modules})
			}
		}
	}
	return slices.SortedFunc(maps.Values(byIdentity), func(a, b *process) int {
		return cmp.Or(slices.Compare(a.args, b.args), cmp.Compare(a.dir, b.dir), cmp.Compare(a.stdin, b.stdin))
	}), nil
}
