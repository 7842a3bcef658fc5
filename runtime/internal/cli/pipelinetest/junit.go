package pipelinetest

import (
	"encoding/xml"
	"math"
	"strings"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []*junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Seconds  float64 `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name     string        `xml:"name,attr"`
	Pipeline string        `xml:"classname,attr"`
	File     string        `xml:"file,attr"`
	Line     int           `xml:"line,attr"`
	Seconds  float64       `xml:"time,attr"`
	Failure  *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns a report with a suite for each file.
func JUnit(results []Result) ([]byte, error) {
	var report junitSuites
	for _, r := range results {
		at := r.Test.Range
		if n := len(report.Suites); n == 0 || report.Suites[n-1].Name != at.Filename {
			report.Suites = append(report.Suites, &junitSuite{Name: at.Filename})
		}
		c := junitCase{Name: r.Test.Name, Pipeline: r.Test.Pipeline.Name, File: at.Filename, Line: at.Start.Line, Seconds: float64(r.Took.Milliseconds()) / 1000}
		if len(r.Differences) > 0 {
			c.Failure = &junitFailure{r.Differences[0], strings.Join(r.Differences, "\n")}
		}
		suite := report.Suites[len(report.Suites)-1]
		suite.Cases = append(suite.Cases, c)
		suite.add(c)
		report.add(c)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

func (t *junitTotals) add(c junitCase) {
	t.Tests, t.Seconds = t.Tests+1, math.Round((t.Seconds+c.Seconds)*1000)/1000
	if c.Failure != nil {
		t.Failures++
	}
}
