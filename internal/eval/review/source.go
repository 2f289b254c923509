package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/private"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// projectsOf lists the folders in which the samples' source files may be: those given, or else the manifest's.
func projectsOf(folder string, given []string) ([]string, error) {
	for _, project := range given {
		if _, err := os.ReadDir(project); err != nil {
			return nil, err
		}
	}
	if len(given) > 0 {
		return given, nil
	}
	var manifest struct {
		Options struct {
			Inputs []string
			// Project is check's.
			Project string
		}
	}
	// Without a manifest a review loses only the code of other functions, and says so where it would show it.
	text, _ := os.ReadFile(filepath.Join(folder, schema.ManifestFile))
	_ = json.Unmarshal(text, &manifest)
	if manifest.Options.Project != "" {
		return []string{private.Reveal(manifest.Options.Project)}, nil
	}
	var projects []string
	for _, input := range manifest.Options.Inputs {
		if path.Ext(input) == ".c" {
			input = filepath.Dir(input)
		}
		projects = append(projects, private.Reveal(input))
	}
	return projects, nil
}

// maxSourceBytes is more than SQLite's amalgamation.
const maxSourceBytes = 16 << 20

// readSource reads a file of C. A sample names it, so it may not lead out of the project.
func readSource(project, file string) (string, error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return "", err
	}
	defer root.Close()
	info, err := root.Stat(file)
	if err != nil {
		return "", err
	}
	if extension := path.Ext(file); extension != ".c" && extension != ".h" || !info.Mode().IsRegular() ||
		info.Size() > maxSourceBytes {
		return "", fmt.Errorf("%s is not a file of C of at most %d MiB", file, maxSourceBytes>>20)
	}
	text, err := fs.ReadFile(root.FS(), path.Clean(file))
	return string(text), err
}

// projectOf finds the project that still has the sample's function, and returns that function's file with the variant
// in place. project is empty if there is none.
func (r *Review) projectOf(s *schema.Sample) (project, withVariant string) {
	for _, project := range srctree.Likeliest(r.projects, s.Project) {
		text, _ := readSource(project, s.File) // a file that cannot be read does not have it
		from := min(max(s.Offset, 0), len(text))
		if before, after, found := strings.Cut(text[from:], s.Fixed); found && text != "" {
			return project, text[:from] + before + s.Vulnerable + after
		}
	}
	return "", ""
}

var errNoProject = errors.New("to see the code of other functions, start review with --project SRC, " +
	"the source that these samples were made from")

// sourceAt returns the file of a step of a sample's trace, as the step counts its lines.
func (r *Review) sourceAt(s *schema.Sample, step schema.Step) (string, error) {
	switch project, withVariant := r.projectOf(s); {
	case project == "":
		return "", errNoProject
	case step.File == s.File:
		return withVariant, nil
	default:
		return readSource(project, step.File)
	}
}
