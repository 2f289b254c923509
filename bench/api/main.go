// Command api runs the Go API over its arguments and counts the samples, to be timed beside the command.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/flawgraft/flawgraft"
)

func main() {
	generator, err := flawgraft.New(flawgraft.Options{})
	if err != nil {
		log.Fatal(err)
	}
	samples := 0
	for _, err := range generator.Generate(context.Background(), os.Args[1:]...) {
		if err != nil {
			log.Fatal(err)
		}
		samples++
	}
	fmt.Println(samples, "samples")
}
