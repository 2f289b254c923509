package dataset

import (
	"cmp"
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func extendParquet(out io.Writer, in *textFile, additions []Addition) error {
	_, err := unpanicked(func() (none struct{}, err error) {
		table, err := openParquet(in)
		if err != nil {
			return none, err
		}
		layout := table.Schema()
		var has [fieldCount]bool
		header := newParquetLayout(layout, in.rules).header
		header.settle()
		for _, column := range header {
			has[column.field] = true
		}
		writer := parquet.NewWriter(out, layout, parquet.Compression(&parquet.Zstd))
		err = canTell(&has)
		for _, group := range table.RowGroups() {
			if err == nil {
				_, err = writer.WriteRowGroup(group)
			}
		}
		for i := 0; i < len(additions) && err == nil; i++ {
			_, err = writer.WriteRows([]parquet.Row{additions[i].parquetRow(layout, header, &has)})
		}
		return none, cmp.Or(err, writer.Close())
	})
	return err
}

func (a *Addition) parquetRow(layout *parquet.Schema, header Columns, has *[fieldCount]bool) (row parquet.Row) {
	for column, path := range layout.Columns() {
		leaf, _ := layout.Lookup(path...)
		f := header[header.named(path[0])].field
		items := a.cell(f, has)
		// pandas gives a column that is all None a type that can hold nothing else.
		if _, isNull := meaningOf(leaf.Node.Type()).(*format.NullType); isNull {
			items = nil
		}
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
