package sanitizer

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Symboliser names addresses from ELF symbols and DWARF line tables. The sanitizers' own start llvm-symbolizer for
// each report, which takes longer than most tests. An inlined function gets the name of its caller.
type Symboliser struct {
	// Open opens a module, and says whether it is the project's. The lines of the system's are not read.
	Open func(module string) (file *os.File, isOwn bool, err error)
	// Move is applied to the paths of source files.
	Move    func(path string) string
	modules sync.Map
}

// systemModules is shared, as the system's libraries do not change.
var systemModules sync.Map

// table is what a program or library says of its addresses, sorted by them.
type table struct {
	functions []elf.Symbol
	lines     []row
}

type row struct {
	address uint64
	file    string
	// line is 0 where a run of code ends.
	line int
}

// Frame names an offset in a module, as far as it can.
func (s *Symboliser) Frame(module string, offset uint64) (frame schema.Frame) {
	read, known := s.modules.Load(module)
	if !known {
		read, _ = s.modules.LoadOrStore(module, sync.OnceValue(func() *table { return s.tableOf(module) }))
	}
	t := read.(func() *table)()
	if f, ok := lastUpTo(t.functions, offset, func(f elf.Symbol) uint64 { return f.Value }); ok &&
		offset < f.Value+f.Size {
		frame.Function = f.Name
	}
	if r, ok := lastUpTo(t.lines, offset, func(r row) uint64 { return r.address }); ok && r.line > 0 {
		frame.File, frame.Line = s.Move(r.file), r.line
	}
	return frame
}

func lastUpTo[T any](sorted []T, offset uint64, address func(T) uint64) (last T, ok bool) {
	past, _ := slices.BinarySearchFunc(sorted, offset+1, func(item T, at uint64) int {
		return cmp.Compare(address(item), at)
	})
	if past == 0 {
		return last, false
	}
	return sorted[past-1], true
}

// Symbolise rewrites the frames of a log as the sanitizers would have named them.
func (s *Symboliser) Symbolise(log string) string {
	return patterns().unnamed.ReplaceAllStringFunc(log, func(line string) string {
		match := patterns().unnamed.FindStringSubmatch(line)
		offset, _ := strconv.ParseUint(match[3], 16, 64)
		frame, module := s.Frame(match[2], offset), match[2][strings.LastIndexByte(match[2], '/')+1:]
		switch {
		case frame.Function == "":
			return fmt.Sprintf("%s (%s)", match[1], module)
		case frame.File == "":
			return fmt.Sprintf("%s in %s (%s)", match[1], frame.Function, module)
		}
		return fmt.Sprintf("%s in %s %s:%d", match[1], frame.Function, frame.File, frame.Line)
	})
}

// tableOf gives an empty table for a module that it cannot read, whose frames then stay unnamed.
func (s *Symboliser) tableOf(module string) *table {
	file, isOwn, err := s.Open(module)
	if err != nil {
		return new(table)
	}
	defer file.Close()
	if isOwn {
		return readTable(file, true)
	}
	t, known := systemModules.Load(module)
	if !known {
		t, _ = systemModules.LoadOrStore(module, readTable(file, false))
	}
	return t.(*table)
}

func readTable(module io.ReaderAt, withLines bool) *table {
	t := new(table)
	file, err := elf.NewFile(module)
	if err != nil {
		return t
	}
	symbols, err := file.Symbols()
	if err != nil {
		symbols, _ = file.DynamicSymbols()
	}
	t.functions = slices.DeleteFunc(symbols, func(s elf.Symbol) bool {
		return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0
	})
	// Of several names for one address the shortest comes last and wins: malloc, not its interceptor.
	slices.SortFunc(t.functions, func(a, b elf.Symbol) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), len(b.Name)-len(a.Name), cmp.Compare(a.Name, b.Name))
	})
	if !withLines {
		return t
	}
	if data, err := file.DWARF(); err == nil {
		t.lines = readLines(data)
	}
	return t
}

func readLines(data *dwarf.Data) (rows []row) {
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if unit == nil || err != nil {
			break
		}
		lines, _ := data.LineReader(unit)
		folder, _ := unit.Val(dwarf.AttrCompDir).(string)
		var entry dwarf.LineEntry
		for lines != nil && lines.Next(&entry) == nil {
			if entry.EndSequence || entry.File == nil {
				rows = append(rows, row{address: entry.Address})
				continue
			}
			if !strings.HasPrefix(entry.File.Name, "/") {
				entry.File.Name = folder + "/" + entry.File.Name
			}
			rows = append(rows, row{entry.Address, path.Clean(entry.File.Name), entry.Line})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.address, b.address), min(a.line, 1)-min(b.line, 1))
	})
	return rows
}
