package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// parquetRows reads a table with the columns of any format.
func parquetRows(t *textFile) rows {
	return func(yield func(*row, error) bool) {
		table, err := unpanicked(func() (*parquet.File, error) { return openParquet(t) })
		if err != nil {
			yield(nil, fmt.Errorf("not a readable Parquet file: %w", err))
			return
		}
		layout := newParquetLayout(table.Schema(), t.rules)
		number := 0
		batch := make([]parquet.Row, 64)
		for _, group := range table.RowGroups() {
			reader := group.Rows()
			t.cleanUp = append(t.cleanUp, reader.Close)
			for err = nil; err == nil; {
				var n int
				n, err = unpanicked(func() (int, error) { return reader.ReadRows(batch) })
				for _, values := range batch[:n] {
					number++
					r, damage := unpanicked(func() (*row, error) { return layout.row(values), nil })
					if damage != nil {
						err = damage
						break
					}
					r.at = Place{t.path, number}
					if !yield(r, nil) {
						return
					}
				}
			}
			if !errors.Is(err, io.EOF) {
				yield(nil, fmt.Errorf("damaged Parquet file: %w", err))
				return
			}
			reader.Close()
		}
	}
}

// unpanicked is needed because the Parquet library trusts the lengths and offsets in a file.
func unpanicked[T any](read func() (T, error)) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return read()
}

func openParquet(t *textFile) (*parquet.File, error) {
	path, err := t.seekable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	t.cleanUp = append(t.cleanUp, file.Close)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}

// parquetLayout turns a table's values into rows. Lists and structs become JSON.
type parquetLayout struct {
	rules  columnRules
	fields []*parquetNode
	header Columns
	cells  parquetCells
}

func newParquetLayout(table *parquet.Schema, rules columnRules) *parquetLayout {
	root := new(parquetNode)
	l := &parquetLayout{rules: rules, fields: parquetFields(table, root)}
	l.cells = make(parquetCells, root.end)
	for _, f := range l.fields {
		l.header = append(l.header, rules.column(f.Name()))
	}
	return l
}

func (l *parquetLayout) row(values parquet.Row) *row {
	values.Range(func(leaf int, cell []parquet.Value) bool {
		l.cells[leaf] = cell
		return true
	})
	r := &row{columns: slices.Clone(l.header)}
	for i, f := range l.fields {
		if l.rules.wants(r.columns[i]) {
			l.cells.assemble(&r.columns[i], f)
		}
	}
	r.fill()
	return r
}
