// Package signature finds the parameters through which a function takes bytes: a string, a buffer with its length, a
// range, or a file. It reads the types and names in a program's DWARF, so macros and typedefs hide nothing.
//
// Which integer is a buffer's length is told by its place and its name. Where that is in doubt the parameter is left
// alone, as is a command or a format. Bytes may only get fewer if another buffer could depend on their number. It knows
// the calling convention of x86-64 alone.
package signature

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Port is a way for bytes into a function.
type Port struct {
	// Driver has the function and its parameters, but no call.
	schema.Driver
	// File is where the function is defined.
	File string
	// MayGrow is not set if another buffer may share the length, or be sized by it. IsWritable is set if the function
	// may write to the bytes, and so may not read them at all.
	MayGrow, IsWritable bool
}

// class is what a parameter's type can carry.
type class uint8

const (
	_ class = iota
	// narrow is an integer that could not hold the length of every input.
	narrow
	integer
	// wide is an integer as wide as a pointer.
	wide
	text
	bytes
	untyped
	stream
)

type parameter struct {
	name       string
	class      class
	isWritable bool
}

func (p parameter) isInteger() bool {
	return p.class == narrow || p.class == integer || p.class == wide
}

func (p parameter) isBytes() bool {
	return p.class == text || p.class == bytes || p.class == untyped && !contextName.MatchString(p.name)
}

func (p parameter) isLength() bool {
	return p.isInteger() && p.class != narrow && lengthName.MatchString(p.name) && !limitName.MatchString(p.name)
}

var (
	lengthName = regexp.MustCompile(`(?i)len|size|sz|bytes|count|cnt|avail|^(n|l|nb|cb|num|nchars?)$|^n_|_n$`)
	// plainLength is asked of an integer that comes first, as that is seldom a buffer's length.
	plainLength = regexp.MustCompile(`(?i)^(n|len|length|size)$`)
	limitName   = regexp.MustCompile(`(?i)max|min|limit|bits|off|out|dst|dest`)
	// positionName is an integer that may index a string.
	positionName = regexp.MustCompile(`(?i)off|pos|ind(ex)?$|idx|start|end|from|width|height|bits|^[ijk]$`)
	endName      = regexp.MustCompile(`(?i)end|last|limit|stop`)
	contextName  = regexp.MustCompile(`(?i)user|ctx|context|opaque|arg|priv|handle|cookie|closure|state|self|obj`)
	// fileName is a string that may name a file, and outputName a file that is written.
	fileName   = regexp.MustCompile(`(?i)^(f|fn|fname)$|path|file`)
	outputName = regexp.MustCompile(`(?i)out|dst|dest|log|^to`)
	// actionName is a string that a function may act on outside the process, or take for a format.
	actionName = regexp.MustCompile(`(?i)^(f|fn|fname|fmt|cmd)$|path|file|dir|command|format|host|device`)
)

const registers = 6

// portsOf takes the parameters that are passed in integer registers.
func portsOf(function string, all []parameter) (ports []Port) {
	// extents has, for a buffer, the parameter that is its length or its end.
	extents := map[int]int{}
	isExtent := func(at int) bool { return slices.Contains(slices.Collect(maps.Values(extents)), at) }
	for i, p := range all {
		isNext := func(is func(parameter) bool) bool { return i+1 < len(all) && is(all[i+1]) }
		switch {
		case !p.isBytes() || isExtent(i):
		case isNext(parameter.isLength) && i+2 < len(all) && all[i+2].isLength(): // a size and a count
		case isNext(parameter.isLength),
			isNext(func(end parameter) bool { return end.class == p.class && endName.MatchString(end.name) }):
			extents[i] = i + 1
		case i > 0 && all[i-1].isLength() && !isExtent(i-1) && plainLength.MatchString(all[i-1].name):
			extents[i] = i - 1
		}
	}
	var loose []parameter
	for i, p := range all {
		if _, hasExtent := extents[i]; !hasExtent && !isExtent(i) {
			loose = append(loose, p)
		}
	}
	mayMeasure := func(p parameter) bool {
		return p.isInteger() && (lengthName.MatchString(p.name) || positionName.MatchString(p.name))
	}
	for i, p := range all[:min(registers, len(all))] {
		port := Port{IsWritable: p.isWritable, Driver: schema.Driver{
			Function: function, Data: i, Parameters: min(registers, len(all)),
		}}
		extent, hasExtent := extents[i]
		switch {
		case outputName.MatchString(p.name) && (p.class == stream || fileName.MatchString(p.name)):
			continue
		case p.class == stream && !slices.ContainsFunc(loose, mayMeasure):
			port.Shape, port.MayGrow, port.IsWritable = schema.ShapeFile, true, false
		case p.class == text && !hasExtent && fileName.MatchString(p.name) && !slices.ContainsFunc(loose, mayMeasure):
			port.Shape, port.MayGrow, port.IsWritable = schema.ShapePath, true, false
		case actionName.MatchString(p.name) || extent >= registers || isExtent(i) ||
			slices.ContainsFunc(loose, mayMeasure):
			continue
		case hasExtent:
			port.Extent, port.MayGrow = extent, !slices.ContainsFunc(loose, parameter.isBytes)
			shapes := map[class]schema.Shape{integer: schema.ShapeIntBuffer, wide: schema.ShapeBuffer}
			port.Shape = cmp.Or(shapes[all[extent].class], schema.ShapeRange)
		case p.class == text && !p.isWritable:
			port.Shape = schema.ShapeString
			port.MayGrow = !slices.ContainsFunc(loose, func(p parameter) bool { return p.isBytes() && p.isWritable })
		default:
			continue
		}
		ports = append(ports, port)
	}
	return ports
}

// Read returns the ports of the external C functions of a program or library. Units for which skips is true, given
// their file, are not read.
func Read(module io.ReaderAt, skips func(file string) bool) (ports []Port) {
	file, err := elf.NewFile(module)
	if err != nil || file.Machine != elf.EM_X86_64 {
		return nil
	}
	data, err := file.DWARF()
	if err != nil {
		return nil
	}
	var files []*dwarf.LineFile
	var folder string
	for r := data.Reader(); ; {
		entry, err := r.Next()
		if entry == nil || err != nil {
			return ports
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		switch {
		case entry.Tag == dwarf.TagCompileUnit && !skips(name):
			folder, _ = entry.Val(dwarf.AttrCompDir).(string)
			if lines, _ := data.LineReader(entry); lines != nil {
				files = lines.Files()
			}
		case entry.Tag == dwarf.TagSubprogram && entry.Val(dwarf.AttrExternal) != nil && entry.Children &&
			entry.Val(dwarf.AttrLowpc) != nil:
			parameters, ok := readParameters(data, r)
			if at, _ := entry.Val(dwarf.AttrDeclFile).(int64); ok && !isRecord(typeOf(data, entry)) &&
				int(at) < len(files) && files[at] != nil {
				for _, port := range portsOf(name, parameters) {
					if port.File = files[at].Name; !path.IsAbs(port.File) {
						port.File = path.Join(folder, port.File)
					}
					ports = append(ports, port)
				}
			}
		default:
			r.SkipChildren()
		}
	}
}

// readParameters reads a function's children. It is not ok if the function is variadic, or takes a record by value.
func readParameters(data *dwarf.Data, r *dwarf.Reader) (parameters []parameter, ok bool) {
	for ok = true; ; r.SkipChildren() {
		entry, err := r.Next()
		if entry == nil || err != nil || entry.Tag == 0 {
			return parameters, ok
		}
		ok = ok && entry.Tag != dwarf.TagUnspecifiedParameters
		if entry.Tag != dwarf.TagFormalParameter {
			continue
		}
		t := typeOf(data, entry)
		p := classify(t)
		p.name, _ = entry.Val(dwarf.AttrName).(string)
		ok = ok && t != nil && !isRecord(t) && !isArgumentList(t)
		if _, isFloat := t.(*dwarf.FloatType); !isFloat {
			parameters = append(parameters, p)
		}
	}
}

// typeOf is nil for void.
func typeOf(data *dwarf.Data, entry *dwarf.Entry) dwarf.Type {
	offset, ok := entry.Val(dwarf.AttrType).(dwarf.Offset)
	if !ok {
		return nil
	}
	t, err := data.Type(offset)
	if err != nil {
		return &dwarf.StructType{}
	}
	t, _ = bare(t)
	return t
}

// bare strips typedefs and qualifiers.
func bare(t dwarf.Type) (_ dwarf.Type, isConst bool) {
	for {
		switch named := t.(type) {
		case *dwarf.TypedefType:
			t = named.Type
		case *dwarf.QualType:
			t, isConst = named.Type, isConst || named.Qual == "const"
		default:
			return t, isConst
		}
	}
}

func isRecord(t dwarf.Type) bool {
	_, is := t.(*dwarf.StructType)
	return is || t != nil && t.Size() > 8
}

func isArgumentList(t dwarf.Type) bool {
	pointer, is := t.(*dwarf.PtrType)
	if !is {
		return false
	}
	target, _ := bare(pointer.Type)
	record, is := target.(*dwarf.StructType)
	return is && record.StructName == "__va_list_tag"
}

func classify(t dwarf.Type) parameter {
	switch t := t.(type) {
	case *dwarf.IntType, *dwarf.UintType:
		return parameter{class: map[int64]class{2: narrow, 4: integer, 8: wide}[t.Size()]}
	case *dwarf.UcharType:
		return parameter{class: narrow}
	case *dwarf.PtrType:
		target, isConst := bare(t.Type)
		p := parameter{isWritable: !isConst}
		switch target := target.(type) {
		case *dwarf.StructType:
			if target.StructName == "_IO_FILE" {
				p.class = stream
			}
		case *dwarf.CharType, *dwarf.UcharType:
			if p.class = bytes; target.Common().Name == "char" {
				p.class = text
			}
		case *dwarf.VoidType:
			p.class = untyped
		}
		return p
	}
	return parameter{}
}
