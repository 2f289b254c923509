package main

import "fmt"

// counted is a number with its noun, as in "1 file" and "2 files".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
