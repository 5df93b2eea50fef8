package rest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// commentForm is one of the shapes in which GitHub takes a new review comment. Its published
// description has one loose shape instead; these are known from its refusals.
type commentForm struct {
	// key is the one that tells the form from the others.
	key      string
	required []string
	// optional is nil if any other key is let through.
	optional []string
}

var commentForms = []commentForm{
	{"positioning", []string{"body", "positioning"}, nil},
	{"position", []string{"body", "commit_id", "path", "position"}, nil},
	{"in_reply_to", []string{"body", "in_reply_to"}, nil},
	{"line", []string{"body", "commit_id", "line", "path"}, []string{"side", "start_line", "start_side"}},
	{"subject_type", []string{"body", "commit_id", "path", "subject_type"}, []string{"side", "start_line", "start_side"}},
}

// matchCommentForm returns the key of the form that a body has. Violations are what the contract
// found wrong with it, of which those about missing keys do not apply.
func matchCommentForm(body map[string]json.RawMessage, violations []string) (string, error) {
	wrongValues := lists.Where(violations, func(line string) bool { return !strings.HasSuffix(line, " supplied.") })
	for _, key := range []string{"in_reply_to", "line", "position", "start_line"} {
		if string(body[key]) == "null" {
			wrongValues = append(wrongValues, fmt.Sprintf("For 'properties/%s', nil is not an integer.", key))
		}
	}
	lines := []string{`No subschema in "oneOf" matched.`}
	matched := ""
	for _, form := range commentForms {
		problems := form.problems(body)
		if problems == nil && (matched == "" || form.key == "in_reply_to") {
			matched = form.key
		}
		lines = append(lines, problems...)
	}
	switch {
	case matched == "positioning":
		return "", forge.Unmodelled("the key positioning of a review comment")
	case matched != "" && wrongValues == nil:
		return matched, nil
	}
	var distinct []string
	for _, line := range append(lines, wrongValues...) {
		if !slices.Contains(distinct, line) {
			distinct = append(distinct, line)
		}
	}
	return "", forge.InvalidRequest("review-comment-fields", distinct...).
		Because("a comment takes body, commit_id and path with one of line, position and subject_type: file; a reply takes body and in_reply_to")
}

func (f commentForm) problems(body map[string]json.RawMessage) (lines []string) {
	add := func(keys []string, one, several string) {
		if len(keys) > 1 {
			one = several
		}
		if len(keys) > 0 {
			lines = append(lines, strings.Join(lists.Map(keys, strconv.Quote), ", ")+one)
		}
	}
	add(lists.Where(slices.Sorted(maps.Keys(body)), func(key string) bool {
		return f.optional != nil && !slices.Contains(f.required, key) && !slices.Contains(f.optional, key)
	}), " is not a permitted key.", " are not permitted keys.")
	add(lists.Where(f.required, func(key string) bool { return body[key] == nil }), " wasn't supplied.", " weren't supplied.")
	return lines
}
