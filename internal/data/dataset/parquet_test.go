package dataset

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
)

func TestParquetStructsListsAndTimesAreReadAsTheyMean(t *testing.T) {
	type step struct {
		Line int      `parquet:"line"`
		Tags []string `parquet:"tags,list"`
	}
	type evidence struct {
		Level   string   `parquet:"level"`
		Assumes []string `parquet:"assumes,list"`
		Trace   []step   `parquet:"trace,list"`
	}
	type row struct {
		Vulnerable string           `parquet:"vulnerable"`
		Fixed      string           `parquet:"fixed"`
		Date       deprecated.Int96 `parquet:"date"`
		Evidence   *evidence        `parquet:"evidence"`
		Steps      []step           `parquet:"steps,list"`
	}
	day := deprecated.Int96{1, 0, julianUnixEpoch + 31}
	steps := []step{{3, []string{"a", "b"}}, {4, nil}}
	var file bytes.Buffer
	must(t, parquet.Write(&file, []row{
		{"f() {}", "f() { g(); }", day, &evidence{Level: "flow", Trace: steps}, steps},
		{"h() {}", "h() { g(); }", day, nil, nil},
	}))
	var got strings.Builder
	for record, err := range (Reader{KeepColumns: true}).Read(saved(t, "table.parquet", file.String())) {
		must(t, err, record.Encode(&got))
	}
	for _, want := range []string{
		`"date":"1970-02-01"`,
		`"trace":[{"file":"","function":"","line":3,"note":""},{"file":"","function":"","line":4`,
		`"steps":[{"line":3,"tags":["a","b"]},{"line":4,"tags":[]}]`, `"steps":[]`,
	} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("no %s in %s", want, &got)
		}
	}
}

func TestParquetColumnOfTheNullType(t *testing.T) {
	var file bytes.Buffer
	writer := parquet.NewWriter(&file, parquet.NewSchema("table", parquet.Group{
		"cve": parquet.Optional(parquet.Leaf(parquet.NullType)), "func": parquet.String(),
	}))
	_, err := writer.WriteRows([]parquet.Row{{parquet.NullValue(), parquet.ValueOf("f() {}").Level(0, 0, 1)}})
	must(t, err, writer.Close())
	expect(t, saved(t, "table.parquet", file.String()), "unlabelled f() {}\n")
}

// Some versions of the library give stale bytes for a page that LZ4 shrinks to more than a third.
func TestParquetInLZ4IsReadHoweverLittleItShrinks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, 100, 1000} {
		rows, want := make([]struct{ Func string }, count), ""
		for i := range rows {
			rows[i].Func = fmt.Sprintf("f%x() { g%x(); }", random.Uint64(), random.Uint64())
			want += "unlabelled " + rows[i].Func + "\n"
		}
		var file bytes.Buffer
		must(t, parquet.Write(&file, rows, parquet.Compression(&parquet.Lz4Raw)))
		expect(t, saved(t, "table.parquet", file.String()), want)
	}
}
