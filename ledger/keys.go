package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/internal/suggest"
)

// originProgram is how filters name the empty origin.
const originProgram = "program"

// key is a filter key: how to read it from an entry, and what may be asked of it.
type key struct {
	// values returns nothing when the entry lacks the field.
	values func(e *Entry, field string) []string
	field  fieldUse
	// check refuses a term that no entry can satisfy.
	check func(Term) error
	// single keys have one value an entry.
	single bool
	parts  partSet
	// secretive keys can hold a secret, and so are also matched as redacted.
	secretive     bool
	afterResponse bool
}

type fieldUse int

const (
	noField fieldUse = iota
	optionalField
	requiredField
)

var keys = map[string]*key{
	"status": {values: one(func(e *Entry) string { return strconv.Itoa(e.Status) }), check: checkStatus, single: true, afterResponse: true},
	"op":     {values: func(e *Entry, _ string) []string { return strings.Split(e.Op, ",") }},
	"actor":  {values: one(func(e *Entry) string { return e.Actor }), single: true},
	"host":   {values: one(func(e *Entry) string { return e.Host }), check: checkHost, single: true},
	"write":  {values: one(func(e *Entry) string { return strconv.FormatBool(e.Write) }), check: oneOf("true", "false"), single: true},
	"rule":   {values: one(func(e *Entry) string { return e.Rule }), single: true, afterResponse: true},
	"fault":  {values: one(func(e *Entry) string { return e.Fault }), single: true, afterResponse: true},
	"origin": {
		values: func(e *Entry, _ string) []string { return []string{cmp.Or(e.Origin, originProgram), "any"} },
		check:  oneOf(originProgram, OriginScript, OriginProbe, "any"),
	},
	"query": {
		values: func(e *Entry, field string) []string { return formValues(e.Query, field) },
		field:  optionalField, secretive: true,
	},
	"header": {
		values: func(e *Entry, field string) []string { return e.Header.Values(field) },
		field:  requiredField, parts: 1 << partHeader, secretive: true,
	},
	"body": {
		values: func(e *Entry, field string) []string { return e.Body.values(field) },
		field:  optionalField, parts: 1 << partBody, secretive: true,
	},
	"response_header": {
		values: func(e *Entry, field string) []string { return e.ResponseHeader.Values(field) },
		field:  requiredField, parts: 1 << partResponseHeader, secretive: true, afterResponse: true,
	},
	"response": {
		values: (*Entry).responseValues,
		field:  optionalField, parts: 1 << partResponse, secretive: true, afterResponse: true,
	},
}

func keyNames() []string { return slices.Sorted(maps.Keys(keys)) }

func one(get func(*Entry) string) func(*Entry, string) []string {
	return func(e *Entry, _ string) []string { return []string{get(e)} }
}

func oneOf(allowed ...string) func(Term) error {
	return func(t Term) error {
		if !slices.ContainsFunc(allowed, t.Accepts) {
			return fmt.Errorf("unknown value %q%s", t.Value, suggest.Hint(t.Value, allowed))
		}
		return nil
	}
}

func checkStatus(t Term) error {
	for status := range 600 {
		if (status == 0 || status >= 100) && t.Accepts(strconv.Itoa(status)) {
			return nil
		}
	}
	return fmt.Errorf("%q is no HTTP status; for a range write status~^4", t.Value)
}

func checkHost(t Term) error {
	if t.Regexp == nil && (strings.ContainsAny(t.Value, "/*") || t.Value != strings.ToLower(t.Value)) {
		return errors.New("a host is a name alone, in lower case; for several write host~REGEXP")
	}
	return nil
}

func (k *key) checkField(name, field string) error {
	switch {
	case k.field == noField && field != "":
		return fmt.Errorf("the key %q has no fields, so %q cannot match", name, name+"."+field)
	case k.field == requiredField && field == "":
		return fmt.Errorf("the key %q needs a name, as in %s.content-type", name, name)
	case (name == "body" || name == "response") && strings.Contains(field, "["):
		return fmt.Errorf("%s.%s: index a list with a dot, as in body.comments.0.path", name, field)
	}
	return nil
}

func formValues(form, field string) []string {
	if field == "" {
		return []string{form}
	}
	values, _ := url.ParseQuery(form) // the well-formed pairs still count
	return values[field]
}

// values reads a dotted field of a JSON or form payload, or of each event in a stream. A star stands for every item or member.
func (p Payload) values(field string) []string {
	if field == "" {
		return []string{p.compact()}
	}
	documents := p.documents()
	if documents == nil {
		return formValues(string(p), field)
	}
	found := fieldOf(field, documents...)
	values := make([]string, len(found))
	for i, result := range found {
		if values[i] = result.Str; result.Type != gjson.String {
			values[i] = Payload(result.Raw).compact()
		}
	}
	return values
}

func fieldOf(field string, roots ...gjson.Result) []gjson.Result {
	found := roots
	for name := range strings.SplitSeq(field, ".") {
		found = members(found, name)
	}
	return found
}

func members(parents []gjson.Result, name string) []gjson.Result {
	var found []gjson.Result
	for _, parent := range parents {
		if parent.Type != gjson.JSON {
			continue
		}
		if name == "*" {
			parent.ForEach(func(_, member gjson.Result) bool {
				found = append(found, member)
				return true
			})
		} else if member := parent.Get(gjson.Escape(name)); member.Exists() {
			found = append(found, member)
		}
	}
	return found
}

// compact returns JSON without its spacing, so that a filter does not depend on the client's style.
// Anything else is returned as it is.
func (p Payload) compact() string {
	var out bytes.Buffer
	if json.Compact(&out, p) != nil {
		return string(p)
	}
	// Encoders differ on what they escape: Go writes \u003c for <, and Python \u00e9 for é.
	if bytes.Contains(out.Bytes(), []byte(`\u`)) || bytes.Contains(out.Bytes(), []byte(`\/`)) {
		return jsonString.ReplaceAllStringFunc(out.String(), respell)
	}
	return out.String()
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// respell writes a JSON string with no more escapes than it needs.
func respell(quoted string) string {
	text, _ := plainjson.Marshal(gjson.Parse(quoted).Str) // a string always encodes
	return string(text)
}
