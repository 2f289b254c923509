package dataset

import (
	"encoding/json/jsontext"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetNode is a field of a table's schema, with what record assembly (Dremel's) needs to know of it.
type parquetNode struct {
	parquet.Field
	children []*parquetNode
	// The leaf columns under it are [first, end).
	first, end int
	// A value with a lower definition level says that the field is null or empty, and one with this repetition level
	// starts its next element.
	definition, repetition int
	// isWrapper marks the groups that Parquet puts around a list and its elements.
	isWrapper bool
}

func parquetFields(group parquet.Node, parent *parquetNode) (nodes []*parquetNode) {
	for _, f := range group.Fields() {
		n := &parquetNode{
			Field: f, first: parent.end, end: parent.end, definition: parent.definition, repetition: parent.repetition,
		}
		if !f.Required() {
			n.definition++
		}
		if f.Repeated() {
			n.repetition++
		}
		if f.Leaf() {
			n.end++
		} else {
			n.isWrapper = len(f.Fields()) == 1 && (f.Fields()[0].Repeated() || f.Repeated() && parent.isWrapper)
			n.children = parquetFields(f, n)
		}
		nodes, parent.end = append(nodes, n), n.end
	}
	return nodes
}

// parquetCells holds, for each leaf column, the values of one row that are still to be assembled.
type parquetCells [][]parquet.Value

// assemble gives a column the value of a field of the row.
func (cells parquetCells) assemble(c *Column, n *parquetNode) {
	if n.Leaf() && !n.Repeated() {
		c.Text, c.Kind = parquetScalar(n.Type(), cells[n.first][0])
		return
	}
	value := cells.appendField(nil, n)
	c.Text, c.Kind = string(value), jsontext.Value(value).Kind()
}

func (cells parquetCells) appendField(out []byte, n *parquetNode) []byte {
	if n.first == n.end || cells[n.first][0].DefinitionLevel() < n.definition {
		for leaf := n.first; leaf < n.end; leaf++ {
			cells[leaf] = cells[leaf][1:]
		}
		if n.Repeated() {
			return append(out, "[]"...)
		}
		return append(out, "null"...)
	}
	if !n.Repeated() {
		return cells.appendContent(out, n)
	}
	out = cells.appendContent(append(out, '['), n)
	for len(cells[n.first]) > 0 && cells[n.first][0].RepetitionLevel() == n.repetition {
		out = cells.appendContent(append(out, ','), n)
	}
	return append(out, ']')
}

func (cells parquetCells) appendContent(out []byte, n *parquetNode) []byte {
	switch {
	case n.Leaf():
		text, kind := parquetScalar(n.Type(), cells[n.first][0])
		cells[n.first] = cells[n.first][1:]
		if kind != '"' {
			return append(out, text...)
		}
		out, _ = jsontext.AppendQuote(out, text)
		return out
	case n.isWrapper:
		return cells.appendField(out, n.children[0])
	}
	for i, child := range n.children {
		out, _ = jsontext.AppendQuote(append(out, "{,"[min(i, 1)]), child.Name())
		out = cells.appendField(append(out, ':'), child)
	}
	return append(out, '}')
}

const (
	secondsPerDay = 24 * 60 * 60
	// julianUnixEpoch is the Julian day of 1970-01-01.
	julianUnixEpoch = 2440588
)

// parquetScalar returns a value as a Column holds it. Dates and times become text in ISO 8601.
func parquetScalar(of parquet.Type, value parquet.Value) (string, jsontext.Kind) {
	if value.IsNull() {
		return "null", 'n'
	}
	switch meaning := meaningOf(of).(type) {
	case *format.DateType:
		return time.Unix(int64(value.Int32())*secondsPerDay, 0).UTC().Format(time.DateOnly), '"'
	case *format.TimestampType:
		return timestampOf(value.Int64(), meaning.Unit).UTC().Format(time.RFC3339Nano), '"'
	case *format.DecimalType:
		return decimalOf(value, int(meaning.Scale)), '0'
	case *format.IntType:
		if !meaning.IsSigned {
			return strconv.FormatUint(value.Uint64()&(math.MaxUint64>>(64-meaning.BitWidth)), 10), '0'
		}
	}
	switch value.Kind() {
	case parquet.Boolean, parquet.Int32, parquet.Int64:
		return value.String(), jsontext.Value(value.String()).Kind()
	case parquet.Int96: // Spark's time: nanoseconds within the day, and then the Julian day
		words := value.Int96()
		seconds := (int64(words[2]) - julianUnixEpoch) * secondsPerDay
		return time.Unix(seconds, int64(words[1])<<32|int64(words[0])).UTC().Format(time.RFC3339Nano), '"'
	case parquet.Float:
		return floatOf(float64(value.Float()), 32)
	case parquet.Double:
		return floatOf(value.Double(), 64)
	default:
		return string(value.ByteArray()), '"'
	}
}

// meaningOf is nil for a type that has no logical type.
func meaningOf(of parquet.Type) format.LogicalTypeValue {
	if logical := of.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func timestampOf(count int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(count)
	case *format.MicroSeconds:
		return time.UnixMicro(count)
	}
	return time.Unix(0, count)
}

func decimalOf(value parquet.Value, scale int) string {
	digits := new(big.Int)
	switch value.Kind() {
	case parquet.Int32:
		digits.SetInt64(int64(value.Int32()))
	case parquet.Int64:
		digits.SetInt64(value.Int64())
	default: // two's complement, the high byte first
		data := value.ByteArray()
		digits.SetBytes(data)
		if len(data) > 0 && int8(data[0]) < 0 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
	}
	return new(big.Rat).SetFrac(digits, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).
		FloatString(scale)
}

// floatOf writes a whole number without a point, since pandas turns a column of them into floats if one is missing.
func floatOf(number float64, bits int) (string, jsontext.Kind) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return "null", 'n'
	}
	return strconv.FormatFloat(number, 'f', -1, bits), '0'
}
