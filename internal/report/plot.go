package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// seriesColours is the number of classes, from s0, that the style sheet has for series.
const seriesColours = 6

func seriesClass(series int) string { return "s" + strconv.Itoa(series%seriesColours) }

// shape is an SVG element with the names and values of its attributes.
func shape(name string, attributes ...string) func(children ...g.Node) g.Node {
	return func(children ...g.Node) g.Node {
		for i := 0; i < len(attributes); i += 2 {
			children = append(children, g.Attr(attributes[i], attributes[i+1]))
		}
		return g.El(name, children...)
	}
}

func number(x float64) string { return strconv.FormatFloat(x, 'f', 1, 64) }

func key(name string, series int) g.Node {
	return h.Span(h.I(h.Class(seriesClass(series))), text(name))
}

func figure(title string, keys g.Group, body g.Node) g.Node {
	return h.Figure(g.If(title != "", h.FigCaption(text(title))), g.If(len(keys) > 0, h.Div(h.Class("legend"), keys)),
		body)
}

// Bars is a row for each quantity.
type Bars struct {
	Title string
	Rows  []Bar
}

// Bar is one row of Bars. Text is shown beside it.
type Bar struct {
	Name, Text string
	Value      float64
	Series     int
}

func (b Bars) node() g.Node {
	const thinnest = 0.003 // of the width, so that a small count still shows
	most := math.SmallestNonzeroFloat64
	for _, row := range b.Rows {
		most = max(most, row.Value)
	}
	return figure(b.Title, nil, h.Div(h.Class("rows"), g.Map(b.Rows, func(row Bar) g.Node {
		bar := shape("rect", "class", seriesClass(row.Series), "y", "3", "height", "14", "rx", "2", "width",
			percent(max(row.Value/most, thinnest)))
		return plotRow(row.Name, row.Text, g.If(row.Value > 0, bar()))
	})))
}

func plotRow(name, value string, marks ...g.Node) g.Node {
	return g.Group{h.Span(text(name)), h.SVG(marks...), h.Span(h.Class("value"), text(value))}
}

// Intervals is a row for each share or difference of shares, with its 95% interval.
type Intervals struct {
	Title string
	Rows  []Interval
	// Changes is set for differences, which are shown in points with a sign.
	Changes bool
}

// Interval is one row of Intervals.
type Interval struct {
	Name string
	stats.Estimate
	// Paper, if set, is the published value, and is drawn as a ring.
	Paper  *float64
	Series int
}

func (p Intervals) node() g.Node {
	var low, high float64
	for _, row := range p.Rows {
		paper := *cmp.Or(row.Paper, &row.Value)
		low, high = min(low, row.Low, paper), max(high, row.High, paper)
	}
	scale := axisOver(low, high)
	at := func(value float64) string { return percent(scale.place(value)) }
	tickFormat, valueFormat := "%.4g%%", "%.1f%% (%.1f to %.1f)"
	if p.Changes {
		tickFormat, valueFormat = "%.4g", "%+.1f (%+.1f to %+.1f)"
	}
	var grid, ticks g.Group
	for _, tick := range scale {
		class := map[bool]string{true: "zero", false: "grid"}[tick == 0]
		grid = append(grid, shape("line", "class", class, "x1", at(tick), "x2", at(tick), "y1", "-2", "y2", "22")())
		ticks = append(ticks,
			shape("text", "x", at(tick), "y", "14", "text-anchor", "middle")(g.Textf(tickFormat, 100*tick)))
	}
	return figure(p.Title, nil, h.Div(h.Class("rows"), g.Map(p.Rows, func(row Interval) g.Node {
		class, value := seriesClass(row.Series), fmt.Sprintf(valueFormat, 100*row.Value, 100*row.Low, 100*row.High)
		return plotRow(row.Name, value, grid,
			shape("line", "class", "range "+class, "x1", at(row.Low), "x2", at(row.High), "y1", "10", "y2", "10")(),
			shape("circle", "class", class, "cx", at(row.Value), "cy", "10", "r", "4.5")(),
			g.Iff(row.Paper != nil, func() g.Node {
				return shape("circle", "class", "paper", "cx", at(*row.Paper), "cy", "10", "r",
					"5")(g.El("title", text("the paper: "+percent(*row.Paper))))
			}))
	}), plotRow("", "", ticks)))
}

// axis is the round values, in order, that are marked along a plot. It runs from the first to the last.
type axis []float64

func axisOver(low, high float64) axis {
	const leastSpan, mostSteps, rounding = 0.01, 5, 1e-9
	high = max(high, low+leastSpan)
	power := math.Pow(10, math.Floor(math.Log10((high-low)/mostSteps)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if (high-low)/(factor*power) <= mostSteps+rounding {
			step = factor * power
		}
	}
	var ticks axis
	for i := math.Floor(low/step + rounding); i <= math.Ceil(high/step-rounding); i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

func (a axis) place(value float64) float64 { return (value - a[0]) / (a[len(a)-1] - a[0]) }

func wholePercent(share float64) string { return fmt.Sprintf("%.4g%%", 100*share) }

// The frame of a plot with two axes, in the units of its viewBox.
const (
	frameWidth, frameHeight = 520, 260
	frameLeft, frameRight   = 56, frameWidth - 18
	frameTop, frameBottom   = 10, frameHeight - 44
)

func across(place float64) float64 { return frameLeft + place*(frameRight-frameLeft) }

func (a axis) up(value float64) float64 { return frameBottom - a.place(value)*(frameBottom-frameTop) }

func underFrame(place float64, name string) g.Node {
	return shape("text", "x", number(across(place)), "y", number(frameBottom+18), "text-anchor", "middle")(text(name))
}

func (a axis) frame(xTitle, yTitle string, tickText func(float64) string, marks g.Node) g.Node {
	return shape("svg", "class", "frame", "role", "img", "aria-label", yTitle+" by "+xTitle, "viewBox",
		fmt.Sprintf("0 0 %d %d", frameWidth, frameHeight))(
		g.Map(a, func(tick float64) g.Node {
			y := number(a.up(tick))
			return g.Group{
				shape("line", "class", "grid", "x1", number(frameLeft), "x2", number(frameRight), "y1", y, "y2", y)(),
				shape("text", "x", number(frameLeft-6), "y", y, "dy", "4", "text-anchor", "end")(text(tickText(tick))),
			}
		}),
		shape("text", "x", number(across(0.5)), "y", number(frameHeight-6), "text-anchor", "middle")(text(xTitle)),
		shape("text", "transform", "rotate(-90)", "x", number(-(frameTop+frameBottom)/2), "y", "12", "text-anchor",
			"middle")(text(yTitle)),
		marks,
	)
}

// Curves plots one share against another that runs up to 1.
type Curves struct {
	Title, X, Y string
	Series      []Curve
}

// Curve is one line of Curves, in a band if its points have intervals.
type Curve struct {
	Name   string
	Points []Point
	Series int
}

// Point is one point of a Curve. Tip is shown under the pointer.
type Point struct {
	X   float64
	Y   stats.Estimate
	Tip string
}

func (p Curves) node() g.Node {
	high := 0.0
	for _, series := range p.Series {
		for _, point := range series.Points {
			high = max(high, point.Y.Value, point.Y.High)
		}
	}
	scale := axisOver(0, high)
	var keys, marks g.Group
	for _, tick := range axisOver(0, 1) {
		marks = append(marks, underFrame(tick, wholePercent(tick)))
	}
	for _, series := range p.Series {
		class := seriesClass(series.Series)
		var line, band []string
		var dots g.Group
		for _, point := range series.Points {
			x, y := number(across(point.X)), number(scale.up(point.Y.Value))
			line = append(line, x+","+y)
			if point.Y.High > 0 {
				band = append(append([]string{x + "," + number(scale.up(point.Y.Low))}, band...),
					x+","+number(scale.up(point.Y.High)))
			}
			dots = append(dots,
				shape("circle", "class", class, "cx", x, "cy", y, "r", "3")(g.El("title", text(point.Tip))))
		}
		keys = append(keys, key(series.Name, series.Series))
		marks = append(marks, shape("polygon", "class", "band "+class, "points", strings.Join(band, " "))(),
			shape("polyline", "class", class, "points", strings.Join(line, " "))(), dots)
	}
	return figure(p.Title, keys, scale.frame(p.X, p.Y, wholePercent, marks))
}

// Columns has, over each of its groups, a column for each series.
type Columns struct {
	Title, X, Y string
	Groups      []string
	Series      []ColumnSeries
	// Shares is set if the values are to be shown as percentages.
	Shares bool
}

// ColumnSeries has a value for each group.
type ColumnSeries struct {
	Name   string
	Values []float64
	Series int
}

func (p Columns) node() g.Node {
	high, format := 0.0, func(value float64) string { return fmt.Sprintf("%.3g", value) }
	if p.Shares {
		format = wholePercent
	}
	for _, series := range p.Series {
		for _, value := range series.Values {
			high = max(high, value)
		}
	}
	scale, group := axisOver(0, high), 1/float64(len(p.Groups))
	// The columns of a group fill most of its width, and each column most of its own.
	const mostNames, groupFill, columnFill = 20, 0.76, 0.92
	var keys, marks g.Group
	for i, name := range p.Groups {
		if i%(1+(len(p.Groups)-1)/mostNames) == 0 {
			marks = append(marks, underFrame((float64(i)+0.5)*group, name))
		}
	}
	width := groupFill * group / float64(len(p.Series))
	for s, series := range p.Series {
		keys = append(keys, key(series.Name, series.Series))
		for i, value := range series.Values {
			left, top := (float64(i)+(1-groupFill)/2)*group+float64(s)*width, scale.up(value)
			marks = append(marks, shape("rect", "class", seriesClass(series.Series), "x", number(across(left)), "y",
				number(top),
				"width", number(columnFill*(across(width)-frameLeft)), "height",
				number(frameBottom-top))(g.El("title", text(series.Name+": "+format(value)))))
		}
	}
	return figure(p.Title, keys, scale.frame(p.X, p.Y, format, marks))
}
