package detect

import (
	"fmt"
	"net/url"
	"path/filepath"
)

// These are the parts of SARIF 2.1.0 that a detector has something to put in.
type (
	// Log is a SARIF file with one run.
	Log struct {
		Version string `json:"version"`
		Runs    [1]run `json:"runs"`
	}
	run struct {
		Tool struct {
			Driver driver `json:"driver"`
		} `json:"tool"`
		Results []result `json:"results"`
	}
	driver struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Rules   []rule `json:"rules"`
	}
	rule struct {
		ID               string  `json:"id"`
		ShortDescription message `json:"shortDescription"`
	}
	message struct {
		Text string `json:"text"`
	}
	result struct {
		RuleID  string  `json:"ruleId"`
		Level   string  `json:"level"`
		Message message `json:"message"`
		// Rank is the probability in percent.
		Rank             float64    `json:"rank"`
		Locations        []location `json:"locations"`
		RelatedLocations []location `json:"relatedLocations,omitempty"`
	}
	location struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

const (
	ruleID = "likely-flaw"
	// shownLines is how many of a function's best lines a result has.
	shownLines = 5
)

// NewLog returns a log without results, of a model with this version.
func NewLog(model string) *Log {
	l := &Log{Version: "2.1.0"}
	description := message{"A trained detector takes this function for vulnerable."}
	l.Runs[0].Tool.Driver = driver{Name: "flawgraft", Version: model, Rules: []rule{{ruleID, description}}}
	l.Runs[0].Results = []result{}
	return l
}

// Add gives each function that is called vulnerable a result at its best line, or without lines at its first. A
// function of a dataset stands for a file of its own, named by its id.
func (l *Log) Add(answers []Answer) {
	for _, a := range answers {
		if a.Prediction == 0 {
			continue
		}
		lines := a.Lines[:min(len(a.Lines), shownLines)]
		if len(lines) == 0 {
			lines = []int{a.firstLine}
		}
		places := make([]location, len(lines))
		for i, line := range lines {
			places[i].PhysicalLocation.ArtifactLocation.URI = a.uri()
			places[i].PhysicalLocation.Region.StartLine = line
		}
		text := fmt.Sprintf("%s is vulnerable with probability %.2f.", a.Function, a.Probability)
		l.Runs[0].Results = append(l.Runs[0].Results,
			result{ruleID, "warning", message{text}, 100 * a.Probability, places[:1], places[1:]})
	}
}

func (a Answer) uri() string {
	switch {
	case a.file == "":
		return url.QueryEscape(a.ID)
	case filepath.IsAbs(a.file):
		return (&url.URL{Scheme: "file", Path: filepath.ToSlash(a.file)}).String()
	}
	return (&url.URL{Path: filepath.ToSlash(a.file)}).String()
}
