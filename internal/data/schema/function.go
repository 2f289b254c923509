package schema

// Label is the class of a single function.
type Label uint8

// The labels.
const (
	LabelUnknown Label = iota
	LabelNormal
	LabelVulnerable
)

// Function is a single function as JSON Lines hold it. Target is 1 if vulnerable, 0 if normal, nil if unknown.
type Function struct {
	ID        string   `json:"id"`
	Source    string   `json:"source,omitempty"`
	Project   string   `json:"project,omitempty"`
	Commit    string   `json:"commit_id,omitempty"`
	CVE       string   `json:"cve,omitempty"`
	CWE       []string `json:"cwe,omitempty"`
	Date      string   `json:"date,omitempty"`
	File      string   `json:"file,omitempty"`
	Function  string   `json:"function,omitempty"`
	Family    string   `json:"family,omitempty"`
	Func      string   `json:"func"`
	Target    *int     `json:"target,omitempty"`
	FlawLines []int    `json:"flaw_lines,omitempty"`
}

// Target is the label as datasets write it: 1, 0, or nil if it is unknown.
func (l Label) Target() *int {
	if l == LabelUnknown {
		return nil
	}
	return new(int(l - LabelNormal))
}
