// Command fit fits the small tables that the analysis and generate embed, and prints them.
//
//	go run ./bench/fit verdicts SOURCES internal/analysis [OUTCOMES...]
//	go run ./bench/fit prospects internal/generate/choose PROJECT...
//	go run ./bench/fit direction PAIRS... >new && mv new internal/analysis/direction.txt
//	go run ./bench/fit spots PAIRS... >new && mv new internal/generate/spot/spot.txt
//	go run ./bench/fit ranker PAIRS... >new && mv new internal/generate/choose/ranker.txt
//	go run ./bench/fit mix PAIRS PROJECT... >new && mv new internal/generate/choose/mix.txt
//	go run ./bench/fit glance PROJECT... >new && mv new internal/generate/choose/glance.txt
//
// For verdicts, SOURCES holds the Debian source packages that verdicts.jsonl names, and the folder gets the models of
// truth and of triggers. That file lists edits that models judged blind (bench/blind-draw.py), and lines of the
// outcomes.jsonl of "generate --prove"; OUTCOMES are more such files. Each is analysed again, so the run also shows
// what a change to the analysis has gained or lost.
//
// PAIRS are real training fixes. For direction, a finding on a fix undone counts as true, and one on the fix as false.
// For the mix, their weaknesses are compared with those of the projects' samples. For the ranker, they must be fixes
// that the embedded editor was not trained on, and no test split.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

func main() {
	log.SetFlags(0)
	switch args := os.Args[1:]; {
	case len(args) >= 3 && args[0] == "verdicts":
		fitVerdicts(args[1], args[2], args[3:])
	case len(args) > 2 && args[0] == "prospects":
		prospect, failureProspect := fitProspects(args[2:])
		write(args[1], "prospect.txt", prospect)
		write(args[1], "prospect_failure.txt", failureProspect)
	case len(args) > 1 && args[0] == "glance":
		fmt.Print(fitGlance(args[1:]))
	case len(args) > 2 && args[0] == "mix":
		fmt.Print(fitMix(args[2:], readFixes(args[1:2])))
	case len(args) > 1 && args[0] == "direction":
		fmt.Print(fitDirection(readFixes(args[1:])))
	case len(args) > 1 && args[0] == "spots":
		fmt.Print(fitSpots(readFixes(args[1:])))
	case len(args) > 1 && args[0] == "ranker":
		fmt.Print(fitRanker(readFixes(args[1:])))
	default:
		log.Fatal("usage: fit verdicts SOURCES FOLDER [OUTCOMES], direction PAIRS, spots PAIRS, ranker PAIRS, " +
			"prospects FOLDER PROJECTS, glance PROJECTS, or mix PAIRS PROJECTS")
	}
}

func write(folder, name string, table linear.Table) {
	check(os.WriteFile(filepath.Join(folder, name), []byte(table.String()), 0o644))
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
