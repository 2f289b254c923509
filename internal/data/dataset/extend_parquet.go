package dataset

import (
	"cmp"
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

func extendParquet(out io.Writer, in *textFile, additions []Addition) error {
	_, err := unpanicked(func() (none struct{}, err error) {
		table, err := openParquet(in)
		if err != nil {
			return none, err
		}
		layout := table.Schema()
		var has [fieldCount]bool
		for _, path := range layout.Columns() {
			has[fieldNamed(path[0])] = true
		}
		writer := parquet.NewWriter(out, layout, parquet.Compression(&parquet.Zstd))
		err = canTell(&has)
		for _, group := range table.RowGroups() {
			if err == nil {
				_, err = writer.WriteRowGroup(group)
			}
		}
		for i := 0; i < len(additions) && err == nil; i++ {
			_, err = writer.WriteRows([]parquet.Row{additions[i].parquetRow(layout, &has)})
		}
		return none, cmp.Or(err, writer.Close())
	})
	return err
}

func (a *Addition) parquetRow(layout *parquet.Schema, has *[fieldCount]bool) (row parquet.Row) {
	for column, path := range layout.Columns() {
		leaf, _ := layout.Lookup(path...)
		f := fieldNamed(path[0])
		items := a.cell(f, has)
		switch {
		case len(items) == 0 && leaf.MaxDefinitionLevel > 0:
			row = append(row, parquet.NullValue().Level(0, 0, column))
		case leaf.MaxRepetitionLevel == 0:
			items = []string{joined(f, items)}
		}
		for i, item := range items {
			row = append(row, parquetValue(leaf.Node.Type(), item).Level(min(i, 1)*leaf.MaxRepetitionLevel,
				leaf.MaxDefinitionLevel, column))
		}
	}
	return row
}

// parquetValue is 0 where a column of numbers is given other text.
func parquetValue(of parquet.Type, text string) parquet.Value {
	number, _ := strconv.ParseInt(text, 10, 64)
	switch of.Kind() {
	case parquet.Boolean:
		return parquet.BooleanValue(number != 0)
	case parquet.Int32:
		return parquet.Int32Value(int32(number))
	case parquet.Int64:
		return parquet.Int64Value(number)
	case parquet.Float:
		return parquet.FloatValue(float32(number))
	case parquet.Double:
		return parquet.DoubleValue(float64(number))
	case parquet.ByteArray:
		return parquet.ByteArrayValue([]byte(text))
	case parquet.FixedLenByteArray:
		return parquet.FixedLenByteArrayValue(make([]byte, of.Length()))
	default:
		return parquet.ZeroValue(of.Kind())
	}
}
