package dataset

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// describe gives a line for each record and error of a dataset.
func describe(path string) string {
	var out strings.Builder
	for r, err := range Read(path) {
		if fault, ok := errors.AsType[*RecordError](err); ok {
			fmt.Fprintf(&out, "%d: %s\n", fault.Line, fault.Reason())
			continue
		} else if err != nil {
			fmt.Fprintln(&out, strings.Replace(err.Error(), path, "fatal", 1))
			continue
		}
		kind := [...]string{"unlabelled", "normal", "vulnerable"}[r.Label]
		if r.IsPair() {
			kind = "pair"
		}
		out.WriteString(kind + " " + strings.ReplaceAll(strings.Join(r.Texts(), " => "), "\n", "¶"))
		separator := " |"
		for _, key := range []string{
			"id=" + strings.TrimPrefix(r.ID, r.At.String()), "project=" + r.Project, "commit=" + r.Commit,
			"cwe=" + strings.Join(r.CWE, ","),
			"date=" + r.Date, "cve=" + r.CVE, "family=" + r.Family,
			"lines=" + strings.TrimPrefix(fmt.Sprint(r.FlawLines), "[]"),
		} {
			if !strings.HasSuffix(key, "=") {
				out.WriteString(separator + " " + key)
				separator = ""
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got := describe(path); got != want {
		t.Errorf("%s reads as\n%s\nwant\n%s", filepath.Base(path), got, want)
	}
}

// Each NAME.want of an archive is how NAME reads: as it is, saved on Windows, and compressed or archived.
func TestFormats(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		dir := t.TempDir()
		must(t, err, txtar.Write(archive, dir))
		for _, file := range archive.Files {
			input, isWant := strings.CutSuffix(file.Name, ".want")
			if !isWant {
				continue
			}
			t.Run(input, func(t *testing.T) {
				for _, path := range variantsOf(t, filepath.Join(dir, input)) {
					expect(t, path, string(file.Data))
				}
			})
		}
	}
}

func variantsOf(t *testing.T, path string) []string {
	var packed, zipped bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	content, err := os.ReadFile(path)
	if err != nil {
		tarWriter, zipWriter := tar.NewWriter(compressor), zip.NewWriter(&zipped)
		must(t, tarWriter.AddFS(os.DirFS(path)), tarWriter.Close(), compressor.Close(), zipWriter.AddFS(os.DirFS(path)),
			zipWriter.Close())
		return []string{path, saved(t, "all.tar.gz", packed.String()), saved(t, "all.zip", zipped.String())}
	}
	_, err = compressor.Write(content)
	must(t, err, compressor.Close())
	name := filepath.Base(path)
	return []string{
		path, saved(t, name+".gz", packed.String()),
		saved(t, strings.ToUpper(name), "\ufeff"+strings.ReplaceAll(string(content), "\n", "\r\n")),
	}
}

func TestOversizedRecordCostsOnlyItself(t *testing.T) {
	huge := strings.Repeat("x", MaxRecordBytes+1)
	for name, content := range map[string]string{
		"a.jsonl": "\n" + `{"func": "` + huge + `"}` + "\n" + `{"func": "f() {}"}`,
		"a.csv":   "func,patch\n\"" + huge + "\",\nf() {},\"" + huge + "\"\n",
	} {
		expect(t, saved(t, name, content), "2: record larger than 32 MiB\nunlabelled f() {}\n")
	}
}

func TestCVEfixes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "CVE fixes?.db")
	db, err := sql.Open("sqlite3", filepath.Join(filepath.Dir(path), "new.db"))
	must(t, err)
	_, err = db.Exec(`
		CREATE TABLE fixes (cve_id, hash, repo_url);
		CREATE TABLE commits (hash, committer_date);
		CREATE TABLE cwe_classification (cve_id, cwe_id);
		CREATE TABLE file_change (file_change_id, hash, filename, new_path, programming_language,
			code_before, code_after);
		CREATE TABLE method_change (file_change_id, name, start_line, code, before_change);
		INSERT INTO fixes VALUES ('CVE-2020-0001', 'abc', 'https://example.org/a/b'),
			('CVE-2020-0002', 'abc', 'https://example.org/a/b');
		INSERT INTO commits VALUES ('abc', '2020-02-03 10:00:00-05:00');
		INSERT INTO cwe_classification VALUES ('CVE-2020-0001', 'CWE-787'), ('CVE-2020-0002', 'NVD-CWE-noinfo');
		INSERT INTO file_change VALUES ('1', 'abc', 'a.c', 'None', 'Objective-C', 'g() { no(); }', NULL),
			('2', 'abc', 'a.py', 'a.py', 'Python', NULL, NULL);
		INSERT INTO method_change VALUES ('1', 'f', '1', 'f(n) { ok(); }', 'False'),
			('2', 'p', '1', 'def p(): 0', 'True'),
			('1', 'f', '1', 'f() { no(); }', 'True'), ('1', 'added', '9', 'added() {}', 'False'),
			('1', 'g', '5', 'g() { check(); no(); }', 'False');`)
	must(t, err, db.Close(), os.Rename(filepath.Join(filepath.Dir(path), "new.db"), path))
	for _, path := range variantsOf(t, path)[:2] {
		expect(t, path, "pair f() { no(); } => f(n) { ok(); } | id=a/b:abc:a.c:f project=a/b commit=abc cwe=CWE-787 "+
			"date=2020-02-03 cve=CVE-2020-0001,CVE-2020-0002\n"+
			"pair g() { no(); } => g() { check(); no(); } | id=a/b:abc:a.c:g project=a/b commit=abc cwe=CWE-787 "+
			"date=2020-02-03 cve=CVE-2020-0001,CVE-2020-0002\n"+
			"0: no matching second version\n0: not C\n")
	}
}

func TestCheck(t *testing.T) {
	for code, want := range map[string]string{
		"} int f(void) { return 0; }":                            "",
		"f() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n} }":   "",
		`f(int *new) { asm("" :: "r"(new) : "memory"); }`:        "",
		"f(void *this) { this->delete(class & mask); try = 1; }": "",
		"/* nothing */":                "empty function",
		"int f(void);":                 "no function definition",
		"f() { if (a) { b(); }":        "unbalanced braces",
		"f() {\n#if A\n#endif\n} b; }": "unbalanced braces",
		"void A : : f ( ) { }":         "not C but C++",
		"void f(Buffer &b) { }":        "not C but C++",
		"void f() { p = new Node; }":   "not C but C++",
	} {
		got := ""
		if _, err := (&Record{Func: code}).Check(); err != nil {
			got = ReasonOf(err)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}

func TestExclusionLists(t *testing.T) {
	e, err := LoadExclusions([]string{
		saved(t, "ids.txt", "\ufeffABCDEF012345\r\ncve-2020-1234 # not 7\r\nsrc/my file.c:f\r\n"),
		saved(t, "ids.csv", "id,commit\nrecord-1,https://example.org/a/b/commit/0123456789abcdef\n"),
	})
	must(t, err)
	for _, c := range []struct {
		pair schema.Pair
		want bool
	}{
		{schema.Pair{Commit: "abcdef0123456789"}, true}, {schema.Pair{Commit: "0123456"}, true},
		{schema.Pair{Commit: "abcdef0999999"}, false},
		{schema.Pair{CVE: "CVE-2019-0001,CVE-2020-1234"}, true}, {schema.Pair{CVE: "CVE-2020-12345"}, false},
		{schema.Pair{ID: "record-1"}, true}, {schema.Pair{ID: "src/my file.c:f"}, true}, {schema.Pair{ID: "7"}, false},
		{schema.Pair{}, false},
	} {
		excludes := func(e *Exclusions) bool {
			return e.ExcludesID(&c.pair)
		}
		if got := excludes(e); got != c.want || excludes(nil) {
			t.Errorf("%+v: excluded is %v", c.pair, got)
		}
	}
	if _, err := LoadExclusions([]string{saved(t, "broken.jsonl", "{")}); err == nil {
		t.Error("a dataset of which nothing can be read would exclude nothing, silently")
	}
}

func TestReadFixes(t *testing.T) {
	for name, content := range map[string]string{
		"list.txt":   "Fixes\nABCDEF0 Undo deadbeef for CVE-2020-1234 (CWE-20)\n",
		"bare.csv":   "Fixes\nCVE-2020-1234;abcdef0;CWE-20\n",
		"table.csv":  "commit_id,cve_id,cwe_id\nabcdef0,CVE-2020-1234,CWE-20\nNA,,CWE-1\n",
		"list.jsonl": `{"id": "CVE-2020-1234", "commit": "abcdef0", "cwe": ["CWE-20"]}` + "\n{}",
	} {
		fixes, unread, err := ReadFixes(saved(t, name, content))
		if got := fmt.Sprint(fixes, unread, err); got != "[{abcdef0 [CVE-2020-1234] [CWE-20]}] 1 <nil>" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestASamplesScoreIsReadAsASpreadsheetSavesIt(t *testing.T) {
	const row = `a;b;"{""level"":""flow""}";`
	var got []string
	for r, err := range Read(saved(t, "samples.csv", "vulnerable;fixed;evidence;score\n"+row+"0,25\n"+row+"inf\n")) {
		got = append(got, fmt.Sprint(r.Score, errors.Is(err, ErrValue)))
	}
	if want := "0.25 false, 0 true"; strings.Join(got, ", ") != want {
		t.Errorf("%q, not %s", got, want)
	}
}
