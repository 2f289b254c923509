package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

var errNotRestored = errors.New("the recipe would not give it back as it is")

// pack gives a project its flaws and its build. It tries each flaw by making its sample again.
func (p *Project) pack(source *srctree.Snapshot, sites []srctree.Site, build *compdb.Build, skipped schema.Tally) {
	e := newEncoder(source)
	p.Hashes = map[string]string{}
	for _, site := range sites {
		p.Hashes[site.In.Name] = fmt.Sprintf("%x", hashOf(site.In.Text))
		flaw := e.encodeSample(site)
		again, err := p.restore(e.sources, copyOf(flaw))
		if err != nil || again.Vulnerable != site.Vulnerable || !bytes.Equal(jsonOf(again), jsonOf(site.Sample)) {
			skipped[errNotRestored.Error()]++
			continue
		}
		p.Flaws = append(p.Flaws, *flaw)
	}
	p.Build = e.encodeBuild(build)
	p.Files = e.names
}

func jsonOf(s *schema.Sample) []byte {
	text, _ := json.Marshal(s) // a sample has nothing that JSON refuses
	return text
}

// copyOf is a sample as it is once stored and read.
func copyOf(s *schema.Sample) *schema.Sample {
	stored := new(schema.Sample)
	_ = json.Unmarshal(jsonOf(s), stored)
	return stored
}

func (e *encoder) encodeSample(site srctree.Site) *schema.Sample {
	s, function := copyOf(site.Sample), origin{function: site.Fixed}
	s.Fixed, s.Vulnerable, s.Raw = referTo(e.number(site.In.Name), site.Start, site.Fixed), site.Vulnerable, nil
	t := textsOf(s)
	for _, code := range t.code {
		*code = e.encode(*code, function, leastQuoted)
	}
	for _, sentence := range t.sentences {
		parts := strings.Split(*sentence, "`")
		for i := range parts {
			// A character constant may be a backquote, so code can lie on either side of one.
			if i%2 == 1 {
				parts[i] = e.encode(parts[i], function, leastQuoted)
			} else {
				parts[i] = e.encode(parts[i], origin{}, leastElsewhere)
			}
		}
		*sentence = strings.Join(parts, "`")
	}
	for _, text := range slices.Concat(t.transcripts, t.words) {
		*text = e.encode(*text, origin{}, leastElsewhere)
	}
	for _, input := range t.inputs {
		input.Data = []byte(e.encode(string(input.Data), origin{file: input.MutatedFrom}, leastQuoted))
	}
	return s
}

// commentOrLiteral matches literals too, as they may hold what looks like a comment.
var commentOrLiteral = regexp.MustCompile(`"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|/\*(?s:.*?)\*/|//.*`)

// encodeBuild keeps what analysers need. A generated source has no flaw, and a generated header needs no comments.
func (e *encoder) encodeBuild(whole *compdb.Build) *compdb.Build {
	b := whole.OfC()
	if b == nil {
		return nil
	}
	b.Entries = slices.DeleteFunc(b.Entries, func(entry compdb.Entry) bool {
		name, _ := filepath.Rel(compdb.Root, entry.File)
		delete(b.Generated, name)
		return e.text(name) == ""
	})
	for _, name := range slices.Sorted(maps.Keys(b.Generated)) {
		code := commentOrLiteral.ReplaceAllStringFunc(b.Generated[name], func(found string) string {
			if found[0] == '/' {
				return " "
			}
			return found
		})
		b.Generated[name] = e.encode(code, origin{}, leastElsewhere)
	}
	return b
}
