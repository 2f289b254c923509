package augmentation

import "slices"

// paperTable is Table 9 of Nong et al.: the baseline's F1, and the relative gain of each of their arms, in percent.
var paperTable = map[[3]string][5]float64{
	{"devign", "devign", "reveal"}: {16.83, 14.74, 10.40, 16.34, 11.76},
	{"devign", "devign", "xen"}:    {14.16, 26.20, -8.76, 34.11, 8.47},
	{"devign", "reveal", "devign"}: {5.25, 35.43, 8.57, 68.76, 5.52},
	{"reveal", "devign", "reveal"}: {19.31, 10.36, 3.94, 16.68, 1.45},
	{"reveal", "devign", "xen"}:    {10.28, 49.51, -6.61, 54.38, 48.93},
	{"reveal", "reveal", "devign"}: {31.86, 15.94, -52.42, 22.16, 12.96},
}

func (s Setting) paperF1(arm string) float64 {
	row := paperTable[[3]string{s.Detector, s.Train, s.Test}]
	r, _ := ParseRecipe(arm)
	switch column := slices.Index(sources[:len(row)], r.Source); {
	case column == 0:
		return row[0] / 100
	case column > 0 && r == Recipe{Source: r.Source, Size: PaperSize}:
		return row[0] / 100 * (1 + row[column]/100)
	}
	return 0
}
