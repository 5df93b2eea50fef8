package policy

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/jsonsize"
)

// Request is what a decision is made on.
type Request struct {
	Method   string
	Host     string
	Port     int
	Path     Path
	RawQuery string
	Header   http.Header
	Body     []byte
	// Programs holds the executable that opened the connection, and then its ancestors.
	Programs []string
}

// readings holds every value that some server could take a field to have. Servers differ on repeated
// keys and on case, and some merge the query into the body, so a rule has to hold for all of them.
type readings struct {
	values []string
	// missing is set if a server could find no value.
	missing bool
	// unreadable is set if the gateway cannot tell what a server would find.
	unreadable bool
}

func (r *Request) queryReadings(name string) readings {
	query, err := url.ParseQuery(r.RawQuery)
	return readings{values: parameter(query, name), missing: !query.Has(name), unreadable: err != nil}
}

// parameter returns the values of name in any case, and of name[...].
func parameter(parameters url.Values, name string) []string {
	var values []string
	for key, found := range parameters {
		base, _, _ := strings.Cut(strings.TrimLeft(key, " []"), "[")
		if strings.EqualFold(key, name) || strings.EqualFold(strings.TrimRight(base, "]"), name) {
			values = append(values, found...)
		}
	}
	return values
}

// shadows returns the values that could stand in for a top-level field of the JSON body:
// those in the query, and those that appear if the body is read as a form.
func (r *Request) shadows(name string) readings {
	found := r.queryReadings(name)
	if types := r.Header.Values("Content-Type"); len(types) != 1 || !strings.Contains(strings.ToLower(types[0]), "json") || strings.Contains(types[0], "form") {
		form, _ := url.ParseQuery(strings.ReplaceAll(string(r.Body), ";", "&")) // the well-formed pairs count
		found.values = append(found.values, parameter(form, name)...)
	}
	return found
}

var otherCharset = regexp.MustCompile(`(?i)multipart/|charset\s*=\s*"?(?:utf-?(?:7|16|32)|ucs|ibm|cp0|ebcdic)`)

// json returns the body, which must be empty or JSON that every server decodes alike.
func (r *Request) json() (body gjson.Result, ok bool) {
	if len(r.Body) == 0 {
		return body, true
	}
	if r.Header["Content-Encoding"] != nil || slices.ContainsFunc(r.Header.Values("Content-Type"), otherCharset.MatchString) || !utf8.Valid(r.Body) || !json.Valid(r.Body) {
		return body, false
	}
	if jsonsize.Check(r.Body) != nil { // reading it would let a sandbox take all of the gateway's memory
		return body, false
	}
	return gjson.ParseBytes(r.Body), true
}

// read adds the readings of a dotted field below parent.
func (found *readings) read(parent gjson.Result, field []string) {
	if len(field) == 0 {
		found.add(parent)
		return
	}
	name, exact := field[0], field[0] == "*" && parent.Type == gjson.JSON
	if parent.Type == gjson.JSON {
		parent.ForEach(func(key, member gjson.Result) bool {
			if name == "*" || strings.EqualFold(key.String(), name) {
				exact = exact || key.String() == name
				found.read(member, field[1:])
			}
			return true
		})
	}
	found.missing = found.missing || !exact
}

func (found *readings) add(value gjson.Result) {
	switch {
	case value.IsArray():
		found.missing = found.missing || !value.Get("0").Exists()
		for _, item := range value.Array() {
			if item.IsArray() {
				found.unreadable = true
				return
			}
			found.add(item)
		}
	case value.Type == gjson.String:
		found.values = append(found.values, value.Str)
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE"):
		found.values = append(found.values, strconv.FormatFloat(value.Num, 'f', -1, 64))
	default:
		found.values = append(found.values, value.Raw)
	}
}

// matcher is a compiled Matcher.
type matcher struct {
	exact, loose []glob
	optional     bool
}

func newMatcher(m Matcher) matcher {
	compiled := matcher{optional: m.Optional}
	for _, pattern := range m.Any {
		compiled.exact = append(compiled.exact, newGlob(pattern, 0, false))
		compiled.loose = append(compiled.loose, newGlob(pattern, 0, true))
	}
	if m.Regexp != "" {
		compiled.exact = append(compiled.exact, regexp.MustCompile(m.Regexp).MatchString)
	}
	return compiled
}

func matchesAny(globs []glob, text string) bool {
	return slices.ContainsFunc(globs, func(g glob) bool { return g(text) })
}

func (m matcher) matches(value string) bool { return matchesAny(m.exact, value) }

func (m matcher) resembles(value string) bool {
	return m.matches(value) || matchesAny(m.loose, strings.TrimSpace(value))
}

// holds reports whether the condition is true however the request is read, or with loosely set, in some reading.
func (m matcher) holds(found readings, loosely bool) bool {
	if loosely {
		return found.unreadable || found.missing && m.optional || slices.ContainsFunc(found.values, m.resembles)
	}
	return !found.unreadable && (!found.missing || m.optional) && !slices.ContainsFunc(found.values, func(v string) bool { return !m.matches(v) })
}
