package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/forgerig/forgerig/internal/jsonsize"
	"github.com/forgerig/forgerig/internal/textutil"
)

// The bodies that cannot be validated at all.
var (
	ErrNotJSON   = errors.New("the body is not valid JSON in UTF-8")
	ErrNotObject = errors.New("the body is JSON, but not an object")
)

// maxViolations keeps the answer to a huge wrong body small.
const maxViolations = 100

// Checked is a request body after validation.
type Checked struct {
	// JSON is an object, or empty if nothing was sent. It lacks the keys that differ from a real one
	// only in case, which GitHub ignores and encoding/json would not.
	JSON []byte
	// Violations are in GitHub's words, one a line.
	Violations []string
	// Ignored lists the keys that the operation does not have.
	Ignored []string

	rewritten bool
}

// CheckBody validates the body of an operation that takes JSON.
func (o *Operation) CheckBody(body []byte) (Checked, error) {
	details, c := o.Details(), Checked{JSON: body}
	if err := jsonsize.Check(body); err != nil {
		return Checked{}, fmt.Errorf("the request is over the limit of %w", err)
	}
	var value any
	if len(bytes.TrimSpace(body)) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			return c, fmt.Errorf("%w: %w", ErrNotJSON, err)
		}
		if !utf8.Valid(body) || len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0 {
			return c, ErrNotJSON
		}
	}
	switch list := value.(type) {
	case nil:
		if len(details.Body.Required) > 0 && !details.Body.Nullable {
			return Checked{Violations: []string{"For 'links/0/schema', nil is not an object."}}, nil
		}
		return Checked{}, nil
	case map[string]any:
	default:
		if text, ok := list.(string); ok {
			list = []any{text}
		}
		if _, ok := list.([]any); !ok || details.BareList == "" {
			return c, ErrNotObject
		}
		value, c.rewritten = map[string]any{details.BareList: list}, true
	}
	var err error
	if c.check(details.Body, value, "links/0/schema"); c.rewritten {
		c.JSON, err = json.Marshal(value)
	}
	slices.Sort(c.Ignored)
	c.Ignored = slices.Compact(c.Ignored)
	return c, err
}

func (c *Checked) violate(format string, args ...any) {
	if len(c.Violations) < maxViolations {
		c.Violations = append(c.Violations, fmt.Sprintf(format, args...))
	}
}

// check validates a value. The place is the end of the schema's pointer, as GitHub's messages show it.
func (c *Checked) check(s *Schema, value any, place string) {
	if value == nil && s.Nullable {
		return
	}
	if !hasType(value, s.Type) {
		c.violate("For '%s', %s is not %s.", place, inspect(value), s.typeName())
		return
	}
	switch value := value.(type) {
	case string:
		c.checkString(s, value)
	case json.Number:
		c.checkNumber(s, value)
	case []any:
		c.checkList(s, value)
	case map[string]any:
		c.checkObject(s, value)
	}
	for _, part := range s.AllOf {
		c.check(part, value, place)
	}
	c.checkAlternatives("oneOf", s.OneOf, value)
	c.checkAlternatives("anyOf", s.AnyOf, value)
}

func hasType(value any, name string) bool {
	switch value := value.(type) {
	case string:
		return name == "" || name == "string"
	case bool:
		return name == "" || name == "boolean"
	case json.Number:
		return name == "" || name == "number" || name == "integer" && !strings.ContainsAny(string(value), ".eE")
	case []any:
		return name == "" || name == "array"
	case map[string]any:
		return name == "" || name == "object"
	}
	return name == ""
}

func (s *Schema) typeName() string {
	name := "a " + s.Type
	if strings.ContainsAny(s.Type[:1], "aio") {
		name = "an " + s.Type
	}
	if s.Nullable {
		name += " or null"
	}
	return name
}

func inspect(value any) string {
	if value == nil {
		return "nil"
	}
	text, _ := json.Marshal(value) // it came from JSON
	return fmt.Sprintf("%.200s", text)
}

func quoteAll(words []string) string { return `"` + strings.Join(words, `", "`) + `"` }

func (c *Checked) checkString(s *Schema, value string) {
	if s.Enum != nil && !s.CheckedLater && !slices.Contains(s.Enum, value) {
		c.violate("%.200s is not a member of [%s].", value, quoteAll(s.Enum))
	}
	if length := utf8.RuneCountInString(value); s.MaxLength > 0 && length > s.MaxLength {
		c.violate("Only %d characters are allowed; %d were supplied.", s.MaxLength, length)
	} else if length < s.MinLength {
		c.violate("At least %d %s required; only %d %s supplied.", s.MinLength, textutil.Plural(s.MinLength, "character is", "characters are"), length, textutil.Plural(length, "was", "were"))
	}
	if s.Format == "date-time" {
		if _, err := time.Parse(time.RFC3339, value); err != nil {
			c.violate("%.200s is not a valid date-time.", value)
		}
	}
	if s.Pattern != "" {
		if matched, err := regexp.MatchString(s.Pattern, value); err == nil && !matched {
			c.violate("%.200s does not match /%s/.", value, s.Pattern)
		}
	}
}

func (c *Checked) checkNumber(s *Schema, value json.Number) {
	number, _ := value.Float64() // too large a number is infinite, and so past any bound
	if s.Minimum != nil && number < *s.Minimum {
		c.violate("%s must be greater than or equal to %v.", value, *s.Minimum)
	}
	if s.Maximum != nil && number > *s.Maximum {
		c.violate("%s must be less than or equal to %v.", value, *s.Maximum)
	}
}

func (c *Checked) checkList(s *Schema, items []any) {
	if n := len(items); s.MaxItems > 0 && n > s.MaxItems {
		c.violate("No more than %d items are allowed; %d were supplied.", s.MaxItems, n)
	} else if n < s.MinItems {
		c.violate("%d %s required; only %d %s supplied.", s.MinItems, textutil.Plural(s.MinItems, "item", "items"), n, textutil.Plural(n, "was", "were"))
	}
	if s.Items != nil {
		for _, item := range items {
			c.check(s.Items, item, "items")
		}
	}
}

func (c *Checked) checkObject(s *Schema, object map[string]any) {
	if s.MaxProperties > 0 && len(object) > s.MaxProperties {
		c.violate("No more than %d properties are allowed; %d were supplied.", s.MaxProperties, len(object))
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch property := s.Properties[key]; {
		case property != nil:
			c.check(property, object[key], "properties/"+key)
		case s.Closed:
			c.violate("%q is not a permitted key.", key)
		case s.Properties != nil:
			c.ignore(s, object, key)
		}
	}
	var missing []string
	for _, key := range s.Required {
		if _, ok := object[key]; !ok {
			missing = append(missing, key)
		}
	}
	if slices.Sort(missing); missing != nil {
		c.violate("%s %s supplied.", quoteAll(missing), textutil.Plural(len(missing), "wasn't", "weren't"))
	}
}

func (c *Checked) ignore(s *Schema, object map[string]any, key string) {
	if len(c.Ignored) < maxViolations {
		c.Ignored = append(c.Ignored, key)
	}
	for name := range s.Properties {
		if strings.EqualFold(name, key) {
			delete(object, key)
			c.rewritten = true
		}
	}
}

func (c *Checked) checkAlternatives(keyword string, alternatives []*Schema, value any) {
	if alternatives == nil {
		return
	}
	var lines []string
	for i, alternative := range alternatives {
		var trial Checked
		trial.check(alternative, value, fmt.Sprintf("%s/%d", keyword, i))
		if c.rewritten = c.rewritten || trial.rewritten; trial.Violations == nil {
			return
		}
		lines = append(lines, trial.Violations...)
	}
	c.violate("No subschema in %q matched.", keyword)
	for _, line := range lines {
		c.violate("%s", line)
	}
}
