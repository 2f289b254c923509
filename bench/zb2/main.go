package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func main() {
	for _, root := range os.Args[1:] {
		var units []*project.Unit
		var paths []string
		read := func(file int32) (string, error) {
			text, err := os.ReadFile(filepath.Join(root, paths[file]))
			return string(text), err
		}
		fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			e := filepath.Ext(path)
			switch {
			case entry.IsDir() && path != "." && entry.Name()[0] == '.':
				return fs.SkipDir
			case !entry.Type().IsRegular() || !project.Tells(path) && e != ".c" && e != ".h":
				return nil
			}
			paths = append(paths, path)
			text, _ := read(int32(len(units)))
			units = append(units, project.Read(path, text))
			return nil
		})
		x := project.Link(units, read); x.Debug(os.Getenv("W"))
		for _, path := range paths {
			file, _ := x.File(path)
			if filepath.Ext(path) != ".c" || x.IsTest(file) {
				continue
			}
			for _, d := range syntax.Split(x.Text(file)).Functions {
				at := d.Start + len(d.Text) - 1
				un, guess := x.From(file).Built(at)
				s := "built"
				fl := x.Definition(x.From(file).FunctionAt(d.Name, at)).Flags
				if un && guess {
					s = "un?"
				} else if un {
					s = "un"
				} else if fl.Has(project.Unused) {
					s = "unused"
				} else if guess {
					s = "built?"
				}
				fmt.Printf("%s\t%s\t%s\t%s\n", filepath.Base(root), path, d.Name, s+fmt.Sprintf(" %b",fl))
			}
		}
	}
}
