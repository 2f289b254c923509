package dataset

import (
	"fmt"
	"strings"
	"testing"
)

func TestSkimFindsEachLineWhereItIs(t *testing.T) {
	text := "\ufeff"
	const samples = 30
	for i := range samples {
		// One is longer than a stretch, and the others cross their ends.
		size := map[bool]int{true: 3 * stretchSize, false: stretchSize / 7}[i == 11]
		text += fmt.Sprintf(`{"ID": "%d", "fixed": "%s", "vulnerable": "v"}`, i, strings.Repeat("f", size)) +
			[]string{"\n", "\r\n\r\n", "\n{\"cut\n"}[i%3]
	}
	text += `{"id": "no code"}`
	found, unread := 0, 0
	for stretch := range Skim(strings.NewReader(text), func(lines *[]string, h *Heading) {
		*lines = append(*lines, text[h.Offset:][:len(h.Text)])
	}) {
		for _, line := range stretch.Made {
			if s, err := DecodeSample([]byte(line)); err != nil || s.ID != fmt.Sprint(found) {
				t.Fatalf("sample %d: %v, %.40q", found, err, line)
			}
			found++
		}
		unread += stretch.Unread
		if stretch.Err != nil {
			t.Fatal(stretch.Err)
		}
	}
	if found != samples || unread != samples/3+1 {
		t.Errorf("%d found and %d unread", found, unread)
	}
}

func TestSkimFindsTheCodeInAnyLayout(t *testing.T) {
	const fixed, vulnerable = `"f(\"\\\\\");\\"`, `"\",\"fixed\":\""`
	for _, line := range []string{
		`{"id":"1","vulnerable":` + vulnerable + `,"fixed":` + fixed + `,"score":0.5}`,
		`{"score": 0.5, "fixed": ` + fixed + `, "vulnerable": ` + vulnerable + `}`,
		`{"raw":{"vulnerable":"dg==","fixed":"Zg=="},"vulnerable":` + vulnerable + `,"fixed":` + fixed +
			`,"score":0.5}`,
	} {
		for stretch := range Skim(strings.NewReader(line), func(right *bool, h *Heading) {
			code := line[h.Code[0]:h.Code[1]]
			*right = string(h.Fixed) == fixed && string(h.Vulnerable) == vulnerable && h.Score == 0.5 &&
				strings.Contains(code, fixed) && strings.Contains(code, vulnerable)
		}) {
			if !stretch.Made {
				t.Errorf("misread: %s", line)
			}
		}
	}
}
