package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/forgerig/forgerig/internal/jsonsize"
	"github.com/forgerig/forgerig/internal/textfile"
)

// Limits on a report that is read. A case or a request takes far more memory than its shortest JSON.
const (
	maxFileSize = 512 << 20
	maxCases    = 200_000
	maxItems    = 1_000_000
)

var errTooManyCases = fmt.Errorf("the report has more than the limit of %d cases", maxCases)

// Read reads a report, or the output of go test -json.
func Read(path string) (*Report, error) {
	data, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	r, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Parse reads the content of a report, or the output of go test -json.
func Parse(data []byte) (*Report, error) {
	switch trimmed := bytes.TrimSpace(data); {
	case len(trimmed) == 0:
		return nil, errors.New("the file is empty")
	case isGoTest(data):
		return parseGoTest(data)
	case trimmed[0] != '{':
		return nil, errors.New("the file is neither a JSON object nor the output of go test -json")
	}
	switch size := jsonsize.Of(data); {
	case size.TooDeep:
		return nil, fmt.Errorf("the report nests deeper than the limit of %d levels", jsonsize.MaxDepth)
	case size.Items > maxItems:
		return nil, fmt.Errorf("the report has more than the limit of %d cases, requests and other items of lists", maxItems)
	}
	// The pointers tell a key that is absent from one that is zero.
	var file struct {
		Report
		Cases   *int  `json:"cases"`
		Passed  *int  `json:"passed"`
		Failed  *int  `json:"failed"`
		Skipped *int  `json:"skipped"`
		Success *bool `json:"success"`
	}
	err := json.Unmarshal(data, &file)
	r := &file.Report
	switch {
	case r.Version > Version:
		return nil, fmt.Errorf("the report has version %d, and this forgerig reads up to version %d", r.Version, Version)
	case err != nil:
		return nil, explainJSON(data, err)
	case len(r.Results) > maxCases:
		return nil, errTooManyCases
	case r.Results == nil && file.Cases == nil && file.Passed == nil && file.Failed == nil:
		return nil, errors.New(`the file is not a report: it has neither "case_results" nor the totals "cases", "passed" and "failed"`)
	}
	if err := r.tidy(); err != nil {
		return nil, err
	}
	listed := count(r.Results)
	r.Passed, r.Failed, r.Skipped = or(file.Passed, listed.Passed), or(file.Failed, listed.Failed), or(file.Skipped, listed.Skipped)
	r.Cases = or(file.Cases, max(listed.Cases, r.Passed+r.Failed+r.Skipped))
	r.Success = or(file.Success, r.Failed == 0)
	if min(r.Cases, r.Passed, r.Failed, r.Skipped) < 0 {
		return nil, errors.New("a total is negative")
	}
	// Entries that shared a name are one case now, and must not look like failures that are not listed.
	r.Results = distinct(r.Results)
	r.Failed = max(0, r.Failed-listed.Failed+count(r.Results).Failed)
	return r, nil
}

func or[T any](stated *T, fallback T) T {
	if stated != nil {
		return *stated
	}
	return fallback
}

func (r *Report) tidy() error {
	for i := range r.Results {
		c := &r.Results[i]
		if c.Name == "" {
			return fmt.Errorf(`entry %d of "case_results" has no "case"`, i+1)
		}
		c.Name = norm.NFC.String(c.Name) // a name comes from a file's, whose accents macOS may store apart
		c.Status = Status(strings.ToLower(strings.TrimSpace(string(c.Status))))
		if !slices.Contains(statuses, c.Status) {
			if r.unrecognised == nil {
				r.unrecognised = fmt.Errorf("the case %q has the status %q, which is none of %s", c.Name, c.Status, statuses)
			}
			c.Status = Unknown
		}
	}
	if r.Shard != nil {
		return r.Shard.check()
	}
	return nil
}

// CheckStatuses returns an error if a status was read as unknown because it is not one of the
// format's. A word such as "error" may well mean a failure, so no verdict can rest on it.
func (r *Report) CheckStatuses() error { return r.unrecognised }

var kindNames = map[reflect.Kind]string{
	reflect.String: "a string", reflect.Int: "a whole number", reflect.Bool: "true or false",
	reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
}

func explainJSON(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:max(0, offset-1)], []byte("\n")) }
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return fmt.Errorf("line %d: %q has a JSON %s where %s belongs", line(wrong.Offset), field, wrong.Value, kindNames[wrong.Type.Kind()])
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: broken JSON: %w", line(syntax.Offset), err)
	}
	return err
}
