package render

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the triage as JUnit XML. A character that XML cannot hold becomes U+FFFD.
func JUnit(t *triage.Triage) ([]byte, error) {
	suite := junitSuite{Name: "forgerig"}
	for i := range t.Transitions {
		suite.add(junitCaseOf(&t.Transitions[i]))
	}
	if len(t.Transitions) == 0 || t.Unlisted > 0 {
		totals := junitCase{Name: "regression-summary"}
		if t.Unlisted > 0 {
			totals.Failure = &junitOutcome{"summary-failure", t.Summary, strings.Join(t.Notes, "\n")}
		}
		suite.add(totals)
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return append(append([]byte(xml.Header), data...), '\n'), err
}

func (s *junitSuite) add(c junitCase) {
	c.Class = "forgerig.regression"
	s.Cases = append(s.Cases, c)
	s.Tests++
	if c.Failure != nil {
		s.Failures++
	} else if c.Skipped != nil {
		s.Skipped++
	}
}

func junitCaseOf(t *triage.Transition) junitCase {
	c := junitCase{Name: t.ID}
	switch {
	case t.CurrentStatus.Failing():
		c.Failure = &junitOutcome{strings.ReplaceAll(string(t.Kind), "_", "-"), cmp.Or(t.Current.Message, t.Summary), t.Summary}
	case t.CurrentStatus == report.Missing:
		c.Skipped = &junitOutcome{Message: t.Label()}
	case t.CurrentStatus != report.Passed:
		c.Skipped = &junitOutcome{Message: t.Summary}
	}
	var lines []string
	for _, finding := range t.Current.Findings {
		lines = append(lines, strings.TrimSpace(finding.Rule+": "+finding.Message+"\n"+finding.Fault))
	}
	for _, change := range t.Traffic {
		lines = append(lines, change.Kind.Label()+": "+change.Detail)
	}
	c.Output = strings.Join(lines, "\n")
	return c
}
