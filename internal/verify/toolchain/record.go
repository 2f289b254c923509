package toolchain

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Process is a program that ran, as the runtime recorded it.
type Process struct {
	sandbox.Command
	// Program is the path of the executable.
	Program string
	Exited  bool
	Status  int
	// Wrote is set if it changed a file, and WroteElsewhere if that may lie outside Dir. IsHarness is set for a
	// libFuzzer harness.
	Wrote, WroteElsewhere, IsHarness bool
	// Marks has those of each variant of the schemata.
	Marks []uint8
	// Piped is all that a pipe brought to its standard input. It is nil if there was none, or the writer went on.
	Piped   []byte
	Modules []Module
	// Denied lists the paths that it could not change, as they are read-only.
	Denied []string
	// Lacks has the variables and the absolute paths that it did not find.
	Lacks sandbox.Lacks
	// Failed is the call that was made to fail.
	Failed *Call
	// Calls has the first call from each stack that could be made to fail, and Reads the files that were opened for
	// reading. Both need Controls.Sites.
	Calls []Call
	Reads []string
	// Driven is the call whose bytes were replaced, and Passings are the first of those that Controls.Hooks asks for.
	Driven   *Call
	Passings []Passing
	// Kept has the files that Controls.KeepsSince asks for, by their absolute paths.
	Kept []schema.Input
}

// Passing is a call with the bytes that it passes in one parameter.
type Passing struct {
	Call
	Shape     schema.Shape
	Parameter int
	Data      []byte
}

// passingOf reads "FUNCTION NTH", a shape's letter with a parameter's digit, and a stack.
func passingOf(text string) (p Passing) {
	var port string
	_, _ = fmt.Sscan(text, &p.Function, &p.Nth, &port)
	for _, shape := range []schema.Shape{
		schema.ShapeString, schema.ShapeBuffer, schema.ShapeIntBuffer, schema.ShapeRange, schema.ShapePath,
		schema.ShapeFile,
	} {
		if len(port) == 2 && port[0] == shape[0] {
			p.Shape, p.Parameter = shape, int(port[1]-'0')
			_, p.Stack, _ = strings.Cut(text, " "+port+" ")
		}
	}
	return p
}

// Module is a program or library in memory.
type Module struct {
	Path       string
	Base, Size uint64
	// RanSwitch is set if a switch of the schemata ran in it.
	RanSwitch bool
}

// Call is the Nth call of a library function by the project's code.
type Call struct {
	Function string
	Nth      int
	// Stack is its return addresses, as the runtime spells them.
	Stack string
}

// Locate calls found with the module and offset of each call on a stack, from the innermost.
func (p *Process) Locate(c Call, found func(module string, offset uint64)) {
	for word := range strings.FieldsSeq(c.Stack) {
		address, _ := strconv.ParseUint(word, 16, 64)
		if at := slices.IndexFunc(p.Modules, func(m Module) bool { return address-m.Base < m.Size }); at >= 0 {
			found(p.Modules[at].Path, address-p.Modules[at].Base-1) // the call ends just before it
		}
	}
}

// ReadRecords reads the processes that left a record in a folder under root. move is applied to their texts.
func ReadRecords(root, folder string, variants int, move func(string) string) (processes []*Process) {
	entries, _ := os.ReadDir(filepath.Join(root, folder)) // a test may have removed it
	for _, entry := range entries {
		if p := readRecord(root, filepath.Join(folder, entry.Name()), variants, move); p != nil {
			processes = append(processes, p)
		}
	}
	slices.SortFunc(processes, func(a, b *Process) int {
		return cmp.Or(slices.Compare(a.Args, b.Args), cmp.Compare(a.Dir, b.Dir), cmp.Compare(a.Stdin, b.Stdin),
			slices.Compare(a.Piped, b.Piped))
	})
	return processes
}

// readRecord reads a struct record of tools/runtime.h. It gives nil for a process that was killed as it began.
func readRecord(root, name string, variants int, move func(string) string) *Process {
	file, err := srctree.OpenInside(root, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	var head struct {
		Exited, Status, Wrote, IsHarness uint8
		Used                             uint32
	}
	if binary.Read(file, binary.NativeEndian, &head) != nil {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(file, int64(variants)+int64(head.Used)))
	if err != nil || len(body) < variants {
		return nil
	}
	p := &Process{
		Exited: head.Exited != 0, Status: int(head.Status), Wrote: head.Wrote != 0, IsHarness: head.IsHarness != 0,
		WroteElsewhere: head.Wrote > 1, Marks: slices.Clone(body[:variants]),
	}
	for event := range strings.SplitSeq(move(string(body[variants:])), "\x00") {
		if event != "" {
			p.take(event[0], event[1:])
		}
	}
	if len(p.Args) == 0 || len(p.Modules) == 0 {
		return nil
	}
	if filepath.Base(p.Args[0]) == filepath.Base(p.Program) || !strings.Contains(p.Args[0], "/") {
		p.Args[0] = p.Program
	}
	return p
}

func (p *Process) take(letter byte, text string) {
	first, rest, _ := strings.Cut(text, " ")
	second, rest, _ := strings.Cut(rest, " ")
	switch letter {
	case 'P':
		p.Program = text
	case 'D':
		p.Dir = text
	case 'I':
		p.Stdin = text
	case 'A':
		p.Args = append(p.Args, text)
	case 'E':
		p.Env = append(p.Env, text)
	case 'B':
		p.Piped, _ = hex.DecodeString(first)
	case 'K':
		data, _ := hex.DecodeString(first)
		p.Kept = append(p.Kept, schema.Input{Path: strings.TrimPrefix(text, first+" "), Data: data})
	case 'C':
		passing := passingOf(strings.TrimPrefix(text, first+" "))
		passing.Data, _ = hex.DecodeString(first)
		p.Passings = append(p.Passings, passing)
	case 'G':
		p.Driven = new(passingOf(text).Call)
	case 'R':
		p.Reads = append(p.Reads, text)
	case 'X':
		p.Denied = append(p.Denied, text)
	case 'N':
		p.Lacks.Paths = append(p.Lacks.Paths, text)
	case 'V':
		p.Lacks.Variables = append(p.Lacks.Variables, text)
	case 'M':
		base, _ := strconv.ParseUint(first, 16, 64)
		size, _ := strconv.ParseUint(second, 16, 64)
		p.Modules = append(p.Modules, Module{Path: rest, Base: base, Size: size})
	case 'H':
		base, _ := strconv.ParseUint(first, 16, 64)
		if at := slices.IndexFunc(p.Modules, func(m Module) bool { return m.Base == base }); at >= 0 {
			p.Modules[at].RanSwitch = true
		}
	case 'S':
		nth, _ := strconv.Atoi(second)
		p.Calls = append(p.Calls, Call{first, nth, rest})
	case 'F':
		nth, _ := strconv.Atoi(second)
		p.Failed = &Call{first, nth, rest}
	}
}
