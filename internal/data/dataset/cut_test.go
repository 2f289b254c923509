package dataset

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Wherever a compressed file is cut, reading it gives all its records or ends in an error for the whole file.
func TestCutFileIsNeverTakenForWhole(t *testing.T) {
	const records = 3
	var objects, rows []string
	for i := range records {
		objects = append(objects, fmt.Sprintf(`{"func":"int f%d(void) { return 1; }","target":0}`, i))
		rows = append(rows, fmt.Sprintf("int f%d(void) { return 1; },0\n", i))
	}
	var archive bytes.Buffer
	members := tar.NewWriter(&archive)
	for i, object := range objects {
		must(t, members.WriteHeader(&tar.Header{Name: fmt.Sprint(i, ".jsonl"), Size: int64(len(object))}))
		_, err := io.WriteString(members, object)
		must(t, err)
	}
	must(t, members.Close())
	contents := map[string]string{
		"jsonl": strings.Join(objects, "\n"), "json": "[" + strings.Join(objects, ",") + "]",
		"csv": "func,target\n" + strings.Join(rows, ""), "tar": archive.String(),
	}
	compressors := map[string]func(io.Writer) (io.WriteCloser, error){
		"gz":  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
		"xz":  func(w io.Writer) (io.WriteCloser, error) { return xz.WriterConfig{DictCap: 4096}.NewWriter(w) },
		"zst": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
	}
	for format, content := range contents {
		for ending, compress := range compressors {
			var packed bytes.Buffer
			w, err := compress(&packed)
			must(t, err)
			_, err = io.WriteString(w, content)
			must(t, err, w.Close())
			path := filepath.Join(t.TempDir(), "a."+format+"."+ending)
			const longestMagic = 6
			for size := longestMagic; size <= packed.Len(); size++ {
				must(t, os.WriteFile(path, packed.Bytes()[:size], 0o600))
				read, hasFailed := 0, false
				for _, err := range Read(path) {
					if hasFailed = err != nil && !IsRecordError(err); err == nil {
						read++
					}
				}
				if read < records && !hasFailed || size == packed.Len() && hasFailed {
					t.Errorf("%s.%s, %d of %d bytes: %d records, failed: %v", format, ending, size, packed.Len(), read,
						hasFailed)
				}
			}
		}
	}
}
