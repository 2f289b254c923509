package findings

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
)

// cppcheckLog is version 2 of cppcheck's XML.
type cppcheckLog struct {
	Cppcheck struct {
		Version string `xml:"version,attr"`
	} `xml:"cppcheck"`
	Errors []struct {
		ID       string `xml:"id,attr"`
		Severity string `xml:"severity,attr"`
		Message  string `xml:"msg,attr"`
		CWE      int    `xml:"cwe,attr"`
		// Unit is the source file that was being checked.
		Unit string `xml:"file0,attr"`
		// Locations start at the fault, unlike those of its SARIF.
		Locations []struct {
			File string `xml:"file,attr"`
			Line int    `xml:"line,attr"`
		} `xml:"location"`
	} `xml:"errors>error"`
}

// cppcheckFailures are the ids with which cppcheck gives up on a file.
var cppcheckFailures = []string{
	"syntaxError", "unknownMacro", "internalAstError", "internalError", "cppcheckError", "cppcheckLimit",
	"preprocessorErrorDirective", "includeNestedTooDeeply", "missingFile", "instantiationError",
	"noValidConfiguration", "unhandledChar",
}

// readCppcheck also takes logs that were joined end to end, and passes over progress lines around them.
func readCppcheck(text []byte) (runs []Run, err error) {
	for decoder := xml.NewDecoder(bytes.NewReader(text)); ; {
		var log cppcheckLog
		err := decoder.Decode(&log)
		switch {
		case errors.Is(err, io.EOF) && runs != nil:
			return runs, nil
		case err != nil:
			return nil, fmt.Errorf("not valid XML from cppcheck: %w", err)
		case log.Cppcheck.Version == "":
			return nil, ErrFormat
		}
		runs = append(runs, log.read())
	}
}

func (log *cppcheckLog) read() Run {
	run := Run{Tool: "Cppcheck", Version: log.Cppcheck.Version}
	for _, e := range log.Errors {
		f := Finding{Rule: e.ID, Message: e.Message, Withdrawn: e.Severity == "information" || e.Severity == "debug"}
		if e.CWE > 0 {
			f.CWE = []int{e.CWE}
		}
		for _, location := range slices.Backward(e.Locations) {
			f.Path = append(f.Path, Location{cleanPath(location.File), location.Line})
		}
		if len(f.Path) > 0 {
			f.Location = f.Path[len(f.Path)-1]
		}
		run.Mentioned = append(run.Mentioned, cleanPath(e.Unit))
		if slices.Contains(cppcheckFailures, e.ID) {
			run.Failures = append(run.Failures, Failure{cmp.Or(cleanPath(e.Unit), f.File), e.Message})
		} else {
			run.Findings = append(run.Findings, f)
		}
	}
	return run
}
