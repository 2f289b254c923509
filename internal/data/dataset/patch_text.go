package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
)

// This file cuts what git log -p writes into commits, under whatever settings it was saved.

var (
	commitStart = lazyPattern(`^(From [0-9a-f]{40,64}|commit [0-9a-f]{4,64})( |\r?$|\r?\n)`)
	// commitLine has a commit's id and, in the one-line format, its subject.
	commitLine = lazyPattern(`(?m)^(?:commit |From )?([0-9a-f]{4,64})(?: \([^)]*\))?(?: (.*))?$`)
	colourCode = lazyPattern("\x1b\\[[0-9;]*m")
	// diffLine matches the lines that can be within git's diffs.
	diffLine = lazyPattern(`^([-+ @\\\r\n]|diff |index |(old|new) mode |(new|deleted) file |(dis)?similarity index |` +
		`(rename|copy) (from|to) |Binary files |Submodule )`)
)

const gitDiffStart = "diff --git "

// onePatch is one commit's message and diffs.
type onePatch struct {
	boundedText
	at Place
}

// patchCutter finds where commits start: at a line that says so, or else at the first text between two of git's diffs.
type patchCutter struct {
	current onePatch
	// inDiff is set from a commit's first diff on, and inBinary within the data of a binary one.
	inDiff, inBinary bool
	// next holds the text since the diffs ended, which is a message if another diff follows.
	next *onePatch
}

// add takes the start of a line, and returns the patch that this shows to be complete, if any.
func (c *patchCutter) add(line []byte, at Place) (complete *onePatch) {
	startsDiff := bytes.HasPrefix(line, []byte(gitDiffStart))
	switch {
	case commitStart().Match(line):
		complete = new(c.current)
		*c = patchCutter{current: onePatch{at: at}}
	case startsDiff && c.next != nil:
		complete = new(c.current)
		c.current, c.next = *c.next, nil
	case bytes.HasPrefix(line, []byte("GIT binary patch")):
		c.inBinary = true
	case c.inDiff && c.next == nil && !diffLine().Match(line) && (!c.inBinary || commitLine().Match(line)):
		c.next = &onePatch{at: at}
	}
	if startsDiff {
		c.inDiff, c.inBinary = true, false
	}
	c.extend(line)
	return complete
}

func (c *patchCutter) extend(text []byte) {
	if c.next != nil {
		c.next.add(text)
	} else {
		c.current.add(text)
	}
}

// patchesIn yields the patches of a file.
func patchesIn(t *textFile) iter.Seq2[*onePatch, error] {
	return func(yield func(*onePatch, error) bool) {
		head, _ := t.head()
		coloured := bytes.HasPrefix(head, []byte("\x1b["))
		at := Place{t.path, 1}
		cutter := patchCutter{current: onePatch{at: at}}
		for atLineStart := true; ; {
			part, err := t.ReadSlice('\n')
			if coloured {
				part = colourCode().ReplaceAll(part, nil)
			}
			if !atLineStart {
				cutter.extend(part)
			} else if complete := cutter.add(part, at); complete != nil && !yield(complete, nil) {
				return
			}
			atLineStart = err == nil
			switch {
			case atLineStart:
				at.Line++
			case errors.Is(err, io.EOF):
				yield(&cutter.current, nil)
				return
			case !errors.Is(err, bufio.ErrBufferFull):
				yield(nil, err)
				return
			}
		}
	}
}

// withPrefixes puts back the a/ and b/ that diff.noprefix leaves out, whose lack would cost each path its first folder.
func withPrefixes(patch string) string {
	lines := strings.Split(patch, "\n")
	prefixed := func(prefix, path string) string {
		if rest, quoted := strings.CutPrefix(path, `"`); quoted {
			return `"` + prefix + rest
		}
		return prefix + path
	}
	bare := false
	for i, line := range lines {
		if paths, isHeader := strings.CutPrefix(line, gitDiffStart); isHeader {
			path := paths[:len(paths)/2]
			if bare = paths == path+" "+path; bare {
				lines[i] = gitDiffStart + prefixed("a/", path) + " " + prefixed("b/", path)
			}
			// Of a file that moved, only the lines below tell.
			const movedWithin = 4
			bare = bare || slices.ContainsFunc(lines[i:min(i+movedWithin+1, len(lines))], func(below string) bool {
				_, from, moved := strings.Cut(below, " from ")
				return moved && strings.HasPrefix(paths, from+" ")
			})
			continue
		}
		switch mark, path, _ := strings.Cut(line, " "); {
		case mark == "@@":
			bare = false
		case !bare || path == "/dev/null":
		case mark == "---":
			lines[i] = "--- " + prefixed("a/", path)
		case mark == "+++":
			lines[i] = "+++ " + prefixed("b/", path)
		}
	}
	return strings.Join(lines, "\n")
}
