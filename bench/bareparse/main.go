// Command bareparse is the floor that generate is measured against: it parses every .c file under a
// folder with tree-sitter, on all cores and with the C allocator, and throws the trees away.
package main

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	treesitter "github.com/tree-sitter/go-tree-sitter"
	grammar "github.com/tree-sitter/tree-sitter-c/bindings/go"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: bareparse FOLDER")
	}
	syntax.UseNativeAllocator()
	paths := make(chan string, 64)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() { parseAll(paths) })
	}
	files := 0
	err := filepath.WalkDir(os.Args[1], func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, ".c") {
			files++
			paths <- path
		}
		return err
	})
	close(paths)
	workers.Wait()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(files, "files")
}

func parseAll(paths <-chan string) {
	parser := treesitter.NewParser()
	if err := parser.SetLanguage(treesitter.NewLanguage(grammar.Language())); err != nil {
		log.Fatal(err)
	}
	for path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		// The binding copies all that the callback returns, each time that the parser backs up.
		parser.ParseWithOptions(func(at int, _ treesitter.Point) []byte {
			return text[min(at, len(text)):min(at+4096, len(text))]
		}, nil, nil).Close()
	}
}
