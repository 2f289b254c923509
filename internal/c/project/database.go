package project

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
)

// command is how a compilation database says that a file is compiled. Its paths are as the compiler saw them.
type command struct {
	file string
	*flags
}

// flags are the options of a command that matter to the preprocessor. Commands with the same ones share them.
type flags struct {
	// macros holds what would follow "#define" for each -D, and "" for each -U.
	macros map[string]string
	// folders are searched for headers, and forced lists those that every file starts with.
	folders, forced []string
	// root is where the project's root was.
	root string
}

// readDatabase reads compile_commands.json. What is no such database gives no command.
func readDatabase(file, text string) (commands []command) {
	var entries []struct {
		Directory, File, Command string
		Arguments                []string
	}
	if json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &entries) != nil {
		return nil
	}
	known := map[string]*flags{}
	for _, e := range entries {
		if e.Arguments == nil {
			e.Arguments, _ = shellquote.Split(e.Command) // the words before an open quote still count
		}
		folder, options := within(path.Dir(file), e.Directory), preprocessorOptions(e.Arguments)
		key := folder + "\x00" + strings.Join(options, "\x00")
		if known[key] == nil {
			known[key] = flagsIn(folder, options)
		}
		commands = append(commands, command{within(folder, e.File), known[key]})
	}
	return commands
}

func within(folder, file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join(folder, file)
}

// preprocessorOptions lists each such option of a command, and then its value.
func preprocessorOptions(arguments []string) (options []string) {
	for i := 0; i < len(arguments); i++ {
		for _, option := range [...]string{"-D", "-U", "-I", "-iquote", "-isystem", "-idirafter", "-include"} {
			if value, found := strings.CutPrefix(arguments[i], option); found {
				if value == "" && i+1 < len(arguments) {
					i++
					value = arguments[i]
				}
				options = append(options, option, value)
				break
			}
		}
	}
	return options
}

func flagsIn(folder string, options []string) *flags {
	f := &flags{macros: map[string]string{}}
	for i := 0; i < len(options); i += 2 {
		switch value := options[i+1]; options[i] {
		case "-D":
			heading, body, hasBody := strings.Cut(value, "=")
			if !hasBody {
				body = "1"
			}
			name, _, _ := strings.Cut(heading, "(")
			f.macros[name] = heading + " " + body
		case "-U":
			f.macros[value] = ""
		case "-include":
			f.forced = append(f.forced, value)
		default:
			f.folders = append(f.folders, within(folder, value))
		}
	}
	return f
}

// rootOf finds where the project was when some commands were noted: the start of most of their paths.
func (x *Index) rootOf(commands []command) (root string) {
	votes, most := map[string]int{}, 0
	for _, c := range commands {
		for rest, more := c.file, true; more; _, rest, more = strings.Cut(rest, "/") {
			if _, found := x.fileAt[rest]; found {
				own := strings.TrimSuffix(c.file, rest)
				if votes[own]++; votes[own] > most {
					root, most = own, votes[own]
				}
			}
		}
	}
	return root
}

// applyDatabase gives files their commands. In a part that it compiles, below the folder that has both it and all its
// files, any other source is not built. The first command for a file counts.
func (x *Index) applyDatabase(own *Unit, units []*Unit) {
	root, scope := x.rootOf(own.commands), path.Dir(own.path)
	rooted, usual := map[*flags]*flags{}, map[*part]*flags{}
	for _, c := range own.commands {
		name, isInside := strings.CutPrefix(c.file, root)
		at, found := x.fileAt[name]
		if !isInside || !found {
			continue
		}
		if rooted[c.flags] == nil {
			rooted[c.flags] = new(*c.flags)
			rooted[c.flags].root = root
		}
		f := &x.files[at]
		f.flags, f.built = cmp.Or(f.flags, rooted[c.flags]), cpp.True
		usual[f.part] = cmp.Or(usual[f.part], f.flags)
		for !isBelow(scope, name) {
			scope = path.Dir(scope)
		}
	}
	for i, u := range units {
		if f := &x.files[i]; u.role == source && f.flags == nil && usual[f.part] != nil && isBelow(scope, f.path) {
			f.built = cpp.False
		}
	}
}

func isBelow(folder, file string) bool {
	return folder == "." || folder == "/" || strings.HasPrefix(file, folder+"/")
}
