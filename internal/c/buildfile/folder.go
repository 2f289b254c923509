package buildfile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
)

// Reaches says whether the build goes into a folder.
func (b *Build) Reaches(folder string) cpp.Truth {
	truth := cpp.True
	for ; folder != "." && folder != "/"; folder = path.Dir(folder) {
		truth = min(truth, cmp.Or(b.entered[folder], cpp.True))
	}
	return truth
}

// noteFolders notes those that a list of subfolders names, itself or through its variables.
func (b *Build) noteFolders(s placed, truth cpp.Truth, seen map[*statement]bool) {
	if seen[s.statement] {
		return
	}
	seen[s.statement] = true
	for _, word := range s.words {
		if name := nameIn(word); word == reference(name) {
			for _, other := range b.assignments(name, s.file) {
				if other.file == s.file {
					b.noteFolders(other, min(truth, b.holds(other.when)), seen)
				}
			}
		} else if word != "." {
			inner := path.Join(path.Dir(s.file.path), word)
			b.entered[inner] = either(b.entered[inner], truth)
		}
	}
}

// systemCopies name the folders in which GNU's tools put a copy of a library that the system has.
var systemCopies = []string{"intl", "libltdl"}

// noteStrays leaves out each folder that has a build file of which the build around it does not speak.
func (b *Build) noteStrays() {
	hasFile, lists, spoken := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range b.files {
		folder := path.Dir(f.path)
		hasFile[folder] = hasFile[folder] || f.startsBuild()
		for i := range f.statements {
			if s := &f.statements[i]; b.uses[s].Builds != 0 && b.uses[s].Builds != cpp.False {
				if strings.HasSuffix(s.name, subfolders) {
					lists[folder] = !slices.ContainsFunc(s.words, isComputed)
				}
				f.noteSpoken(s, spoken)
			}
		}
	}
	for _, f := range b.files {
		isWithin := false
		for folder := path.Dir(f.path); folder != "." && folder != "/"; folder = path.Dir(folder) {
			name, above := path.Base(folder), path.Dir(folder)
			isNamed := spoken[folder] || spoken["/"+name]
			switch isWithin = isWithin || hasFile[folder]; {
			case name == "contrib" && !isNamed:
				b.entered[folder] = cpp.False
			case hasFile[above] && slices.Contains(systemCopies, name), isWithin && !isNamed && lists[above]:
				b.entered[folder] = min(cmp.Or(b.entered[folder], cpp.True), cpp.Unlikely)
			}
		}
	}
}

func isComputed(word string) bool { return strings.Contains(word, "*") || word == "shell" }

// noteSpoken notes the paths in a statement, and the folders above them. In a file that may be read from any folder,
// it notes each name after a slash.
func (f *File) noteSpoken(s *statement, spoken map[string]bool) {
	folder, isPlaced := path.Dir(f.path), f.startsBuild()
	for _, word := range s.words {
		if f.system == Autoconf && SystemOf(word) != None { // configure writes it, used or not
			continue
		}
		at := folder
		for name := range strings.SplitSeq(word[strings.LastIndexAny(word, "}@")+1:], "/") {
			if isPlaced {
				at = path.Join(at, name)
				spoken[at] = spoken[at] || !strings.HasPrefix(folder+"/", at+"/")
			} else if !strings.Contains("/"+folder+"/", "/"+name+"/") {
				spoken["/"+name] = true
			}
		}
	}
}

// startsBuild reports whether a tool reads the file by its name. Any other is there to be included.
func (f *File) startsBuild() bool {
	return slices.Contains([]string{
		"makefile", "makefile.in", "makefile.am", "gnumakefile", "cmakelists.txt", "meson.build",
	}, strings.ToLower(path.Base(f.path)))
}

// goesOn finds a step into other folders. A message that speaks of "make install" is none.
var goesOn = regexp.MustCompile(`(?i)(\{make\}|^@?make|\bcd .*\bmake|\bmake -C).*(install|\$@)|recurs|dirs`)

// installsAlone reports whether a Makefile has a rule to install that goes into no other folder. What the Makefiles
// below it would install then stays in the tree, as a bundled library does.
func (f *File) installsAlone() (found bool) {
	for i := range f.statements {
		if s := &f.statements[i]; s.use == installs {
			found = true
			if goesOn.MatchString(strings.Join(s.words, " ")) {
				return false
			}
		}
	}
	return found && f.system == Make && f.startsBuild()
}

// installsOnlyPrograms reports whether a Makefile above all other build files does the installing, and of no library.
func installsOnlyPrograms(files []*File) bool {
	var top *File
	for _, f := range files {
		if f.system == Make && f.startsBuild() && (top == nil || len(f.path) < len(top.path)) {
			top = f
		}
	}
	if top == nil || !top.installsAlone() {
		return false
	}
	folder, _ := path.Split(top.path)
	return !slices.ContainsFunc(files, func(f *File) bool {
		own, _ := path.Split(f.path)
		return !strings.HasPrefix(own, folder) || own == folder && f.system != Make && f.system != Autoconf
	}) && !slices.ContainsFunc(top.statements, func(s statement) bool {
		return s.use == installs && forLibrary.MatchString(strings.Join(s.words, " "))
	})
}

var forLibrary = regexp.MustCompile(`(?i)lib|include|\.(h|a|so)\b`)
