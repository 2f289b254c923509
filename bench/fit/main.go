// Command fit fits the small tables that the analysis and generate embed, and prints them.
//
//	go run ./bench/fit confidence SOURCES >new && mv new internal/analysis/confidence.txt
//	go run ./bench/fit direction PAIRS... >new && mv new internal/analysis/direction.txt
//	go run ./bench/fit ranker PAIRS... >new && mv new internal/generate/choose/ranker.txt
//
// For confidence, SOURCES holds the Debian source packages that verdicts.jsonl names. That file lists edits that models
// judged blind (bench/blind-draw.py). Each is analysed again, so the run also shows what a change to the analysis has
// gained or lost.
//
// For direction, PAIRS are real training fixes: a finding on a fix undone counts as true, and one on the fix as false.
// For the ranker, they are real fixes that the embedded editor was not trained on, and no test split.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

func main() {
	log.SetFlags(0)
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "confidence":
		fmt.Print(fitConfidence(args[1]))
	case len(args) > 1 && args[0] == "direction":
		fmt.Print(fitDirection(readFixes(args[1:])))
	case len(args) > 1 && args[0] == "ranker":
		fmt.Print(fitRanker(readFixes(args[1:])))
	default:
		log.Fatal("usage: fit confidence SOURCES, fit direction PAIRS, or fit ranker PAIRS")
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func readFixes(paths []string) (fixes []dataset.Record) {
	for _, path := range paths {
		for record, err := range (dataset.Reader{}).Read(path) {
			check(err)
			fixes = append(fixes, record)
		}
	}
	return fixes
}
