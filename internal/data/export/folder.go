package export

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// namer gives records file names that are safe, distinct and in order.
type namer struct{ count int }

func (n *namer) next(r *dataset.Record) string {
	const longest = 100
	safe := strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return '-' // not "_", which comes before the label
	}, r.ID)
	n.count++
	return fmt.Sprintf("%07d-%s", n.count, safe[max(len(safe)-longest, 0):])
}

func newFilesSink(folder *output.Folder, _ *Options) (sink, error) {
	var names namer
	return sinkFunc(func(j *job) error {
		r := j.record
		name := names.next(r)
		for _, function := range r.Sides() {
			file := fmt.Sprintf("%s_%d.c", name, *function.Label.Target())
			if err := folder.WriteFile(file, []byte(function.Code)); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

func newPatchSink(folder *output.Folder, _ *Options) (sink, error) {
	var names namer
	return sinkFunc(func(j *job) error {
		r := j.record
		patch := bytes.NewBufferString(dataset.PatchHeader)
		if err := r.Encode(patch); err != nil {
			return err
		}
		file := "function.c"
		if r.File != "" {
			file = strings.TrimPrefix(path.Clean("/"+r.File), "/")
		}
		fmt.Fprintf(patch, "\n--- %s\n+++ %s\n", quotePath("a/"+file), quotePath("b/"+file))
		writeHunks(patch, r.Fixed, r.Vulnerable, cmp.Or(r.Line, 1))
		return folder.WriteFile(names.next(r)+".patch", patch.Bytes())
	}), nil
}

// quotePath writes a name as git and patch read it.
func quotePath(name string) string {
	switch {
	case strings.ContainsAny(name, "\"\\\t\r\n"):
		return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\t", `\t`, "\r", `\r`, "\n", `\n`).Replace(name) + `"`
	case strings.Contains(name, " "):
		return name + "\t"
	}
	return name
}

const contextLines = 3

// writeHunks writes the unified diff of a function that starts at firstLine of its file.
func writeHunks(out *bytes.Buffer, from, to string, firstLine int) {
	lineEnd := "\n"
	if strings.Contains(from, "\r\n") {
		lineEnd = "\r\n"
	}
	linesIn := func(text string) []string {
		return slices.Collect(strings.Lines(strings.TrimRight(text, "\r\n") + lineEnd))
	}
	a, b := linesIn(from), linesIn(to)
	put := func(mark string, lines []string) {
		for _, line := range lines {
			out.WriteString(mark + line)
		}
	}
	for diffs := lcs.DiffLines(a, b); len(diffs) > 0; {
		n := 1
		for n < len(diffs) && diffs[n].Start-diffs[n-1].End <= 2*contextLines {
			n++
		}
		first, last := diffs[0], diffs[n-1]
		// In the file, the function's first and last lines may hold more, so they are context only when nothing else
		// is.
		before, after := min(max(first.Start-1, 1), first.Start, contextLines),
			min(max(len(a)-last.End-1, 1), len(a)-last.End, contextLines)
		at := first.Start - before
		fmt.Fprintf(out, "@@ -%d,%d +%d,%d @@\n", firstLine+at, last.End+after-at, firstLine+first.ReplStart-before,
			before+last.ReplEnd-first.ReplStart+after)
		for _, diff := range diffs[:n] {
			put(" ", a[at:diff.Start])
			put("-", a[diff.Start:diff.End])
			put("+", b[diff.ReplStart:diff.ReplEnd])
			at = diff.End
		}
		put(" ", a[at:at+after])
		diffs = diffs[n:]
	}
}
