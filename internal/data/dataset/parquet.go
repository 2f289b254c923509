package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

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
		columns := parquetColumns(table.Schema())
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
					if !yield(parquetRow(values, columns, Place{t.path, number}), nil) {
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

type parquetColumn struct {
	field field
	// member is the column's name inside a struct, as pandas saves a sample's evidence.
	member string
	isDate bool
}

func parquetColumns(layout *parquet.Schema) []parquetColumn {
	var columns []parquetColumn
	for _, path := range layout.Columns() {
		leaf, _ := layout.Lookup(path...)
		column := parquetColumn{field: fieldNamed(path[0]), isDate: leaf.Node.Type().String() == "DATE"}
		if len(path) > 1 && (column.field == fieldEvidence || column.field == fieldEdit || column.field == fieldRaw) {
			column.member = path[1]
			if len(path) > 2 || leaf.Node.Type().Kind() != parquet.ByteArray {
				column.field = ignored
			}
		}
		columns = append(columns, column)
	}
	return columns
}

func parquetRow(values parquet.Row, columns []parquetColumn, at Place) *row {
	r := &row{at: at}
	objects := map[field]map[string]string{}
	values.Range(func(index int, cell []parquet.Value) bool {
		column := columns[index]
		if column.field == ignored {
			return true
		}
		var items []string
		for _, value := range cell {
			switch {
			case value.IsNull():
			case column.isDate:
				items = append(items, time.Unix(int64(value.Int32())*24*60*60, 0).UTC().Format(time.DateOnly))
			case value.Kind() == parquet.Double:
				items = append(items, strconv.FormatFloat(value.Double(), 'f', -1, 64))
			default:
				items = append(items, value.String())
			}
		}
		if column.member == "" {
			r.set(column.field, strings.Join(items, ","))
		} else if len(items) > 0 {
			if objects[column.field] == nil {
				objects[column.field] = map[string]string{}
			}
			objects[column.field][column.member] = items[0]
		}
		return true
	})
	for f, members := range objects {
		text, _ := json.Marshal(members)
		r.set(f, string(text))
	}
	return r
}
