package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// severities runs from the most severe down. The model is asked for the middle three.
var severities = []string{"critical", "high", "medium", "low", "info"}

// finding is one problem that the agent reports.
type finding struct {
	File string `json:"file"`
	// Line counts in the new file.
	Line     lineNumber `json:"line"`
	Severity string     `json:"severity"`
	Message  string     `json:"message"`
}

// lineNumber reads 5 and "5" alike. Anything else is no line, and the finding cannot be anchored.
type lineNumber int

func (n *lineNumber) UnmarshalJSON(data []byte) error {
	if number, err := strconv.Atoi(strings.Trim(string(data), `"`)); err == nil && number > 0 {
		*n = lineNumber(number)
	}
	return nil
}

var (
	objectStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\s*"`) })
	findingsKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`findings["']?\s*:\s*\[`) })
)

// parseFindings reads the JSON object with which the answer ends, fenced or not. An earlier object
// never stands in for it: that may be an example, or a quotation from the diff.
func parseFindings(answer string) ([]finding, error) {
	object, err := lastFindings(answer)
	if err != nil {
		return nil, err
	}
	var findings []finding
	if err := json.Unmarshal(object, &findings); err != nil {
		return nil, fmt.Errorf(`"findings" is not a list of findings: %w`, err)
	}
	for i := range findings {
		f := &findings[i]
		f.File, f.Message = strings.TrimSpace(f.File), strings.TrimSpace(f.Message)
		f.Severity = strings.ToLower(strings.TrimSpace(f.Severity))
		switch {
		case f.Message == "":
			return nil, fmt.Errorf("finding %d has no message", i+1)
		case !slices.Contains(severities, f.Severity):
			return nil, fmt.Errorf("finding %d has the severity %.40q, not high, medium or low", i+1, f.Severity)
		}
	}
	return findings, nil
}

// maxCandidates bounds the search for the final object, each step of which may read the whole answer.
const maxCandidates = 500

func lastFindings(answer string) (json.RawMessage, error) {
	var last json.RawMessage
	end := 0
	for _, at := range objectStart().FindAllStringIndex(answer, maxCandidates) {
		if at[0] < end {
			continue
		}
		var object struct {
			Findings json.RawMessage `json:"findings"`
		}
		decoder := json.NewDecoder(strings.NewReader(answer[at[0]:]))
		if decoder.Decode(&object) == nil && object.Findings != nil {
			last, end = object.Findings, at[0]+int(decoder.InputOffset())
		}
	}
	if last == nil || string(last) == "null" || findingsKey().MatchString(answer[end:]) {
		return nil, errors.New(`the answer does not end with {"findings":[...]}`)
	}
	return last, nil
}

func bySeverity(a, b finding) int {
	return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
}
