package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	builtin "github.com/flawgraft/flawgraft/suite"
)

func encoderOf(t rapid.TB, root string, files map[string]string) *encoder {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	project, err := srctree.Take(root, nil)
	if err != nil {
		t.Fatal(err)
	}
	return newEncoder(project)
}

func TestAnyTextComesBack(t *testing.T) {
	root := t.TempDir()
	pieces := rapid.SampledFrom([]string{"a", "é", "è", "\xe2", "\x00", opening, closing, "1,2", "if (x) y();"})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 30), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		function, file := texts.Draw(t, "function"), texts.Draw(t, "file")
		text := texts.Draw(t, "before") + file[len(file)/2:] + function[len(function)/3:] + texts.Draw(t, "after")
		e := encoderOf(t, root, map[string]string{"a": file, "b": texts.Draw(t, "other")})
		encoded := e.encode(text, origin{function: function}, leastQuoted)
		if got, changed := e.expand(encoded, function); got != text || changed != "" {
			t.Fatalf("%q became %q by %q", text, got, encoded)
		}
	})
}

func TestMutatedInputIsAChangeToItsFile(t *testing.T) {
	const seed = "HEADER\x01\x02 the first field; the second field"
	root, input := t.TempDir(), strings.Replace(seed, "\x02", "\xff\xff", 1)
	e := encoderOf(t, root, map[string]string{"copy": seed, "seed": seed})
	encoded := e.encode(input, origin{file: "seed"}, leastQuoted)
	own := reference.ReplaceAllString(strings.ToValidUTF8(encoded, "?"), "")
	if own != "?" || len(e.names) != 1 || e.names[0] != "seed" {
		t.Fatalf("%q refers to %q", encoded, e.names)
	}
	for text, isGone := range map[string]bool{"more " + seed: false, strings.Replace(seed, "first", "fir5t", 1): true} {
		encoderOf(t, root, map[string]string{"seed": text})
		if got, changed := newSources(root, e.names).expand(encoded, ""); (changed == "seed") != isGone ||
			(got == input) == isGone {
			t.Errorf("of %q: %q, with %q changed", text, got, changed)
		}
	}
}

func TestBuiltInRecipe(t *testing.T) {
	r, err := Read(builtin.Recipe)
	if err != nil || len(builtin.Recipe) > 10e6 {
		t.Fatalf("%d bytes: %v", len(builtin.Recipe), err)
	}
	listed, err := ReadPackages("../../../suite/packages.txt")
	if err != nil {
		t.Fatal(err)
	}
	isFetched, ids, largest := map[Package]bool{}, map[string]bool{}, 0
	for _, p := range listed {
		isFetched[p] = true
	}
	for _, p := range r.Projects {
		if largest = max(largest, len(p.Flaws)); !isFetched[p.Package] {
			t.Errorf("packages.txt lacks %v", p.Package)
		}
		for _, flaw := range p.Flaws {
			if ids[flaw.ID] || reference.FindString(flaw.Fixed) != flaw.Fixed {
				t.Errorf("%s is there twice, or has its function's text", flaw.ID)
			}
			ids[flaw.ID] = true
		}
	}
	if 10*largest > len(ids) {
		t.Errorf("one project has %d of %d flaws", largest, len(ids))
	}
}
