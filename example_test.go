package flawgraft_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/flawgraft/flawgraft"
)

func ExampleGenerator_FromSource() {
	generator, err := flawgraft.New(flawgraft.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, sample := range generator.FromSource("mean.c", `
int mean(int sum, int count)
{
	if (count == 0)
		return 0;
	return sum / count;
}`) {
		fmt.Println(sample.Function, sample.CWE, "line", sample.FlawLines[0])
		fmt.Println(sample.Evidence.Why)
		fmt.Println(sample.Vulnerable)
	}
	// Output:
	// mean [CWE-369] line 3
	// `count` can be zero, and `sum / count` divides by it.
	// int mean(int sum, int count)
	// {
	// 	return sum / count;
	// }
}

func ExampleGenerator_Generate() {
	generator, err := flawgraft.New(flawgraft.Options{
		CWE:    []string{"CWE-401"},
		OnSkip: func(skip flawgraft.Skip) { fmt.Println(skip.Function+":", skip.Reason) },
	})
	if err != nil {
		log.Fatal(err)
	}
	for sample, err := range generator.Generate(context.Background(), "testdata") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(sample.Origin, sample.Function, sample.CWE)
	}
	// Output:
	// stack_push: no edit with flow evidence of the chosen weaknesses and triggers
	// stack.c:8 stack_new [CWE-401]
}

func ExampleGenerator_WriteFolder() {
	parent, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	generator, err := flawgraft.New(flawgraft.Options{Skip: []string{"vendor"}})
	if err != nil {
		log.Fatal(err)
	}
	folder := flawgraft.Folder{Path: filepath.Join(parent, "samples"), Decoys: true}
	manifest, err := generator.WriteFolder(context.Background(), folder, "testdata")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(parent)
	files, _ := fs.Glob(os.DirFS(folder.Path), "[a-z]*")
	fmt.Println(manifest.Functions, "functions in", manifest.Files, "file")
	fmt.Println(files)
	// Output:
	// 2 functions in 1 file
	// [decoys.jsonl manifest.json report.html samples.jsonl skipped.jsonl]
}

func ExampleChecker_CheckPair() {
	checker, err := flawgraft.NewChecker(context.Background(), flawgraft.CheckOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer checker.Close()
	const bare = "int mean(int sum, int n) { return sum / n; }"
	const guarded = "int mean(int sum, int n) { if (n == 0) return 0; return sum / n; }"
	for _, pair := range []flawgraft.Pair{{Vulnerable: bare, Fixed: guarded}, {Vulnerable: guarded, Fixed: bare}} {
		sample, err := checker.CheckPair(pair)
		fmt.Println(sample.Evidence.Level, sample.CWE, err)
	}
	// Output:
	// flow [CWE-369] <nil>
	// none [] <nil>
}
