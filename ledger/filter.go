package ledger

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/forgerig/forgerig/internal/suggest"
)

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT"}

// Filter selects entries: [SERVICE] [METHOD] [PATH-GLOB] [KEY=VALUE | KEY~REGEXP]...
// The zero Filter matches every request of the program under test. Build others with ParseFilter.
type Filter struct {
	Service string
	Method  string
	Path    string
	Terms   []Term

	parts     partSet
	anyOrigin bool
	// usual is nil, or returns the usual spelling of a path that has several.
	usual func(path string) string
}

// Term is one KEY=VALUE or KEY~REGEXP. In body.user.login, the Key is "body" and the Field "user.login".
type Term struct {
	Key    string
	Field  string
	Value  string
	Regexp *regexp.Regexp // nil for KEY=VALUE

	key *key
}

// ParseFilter reads a filter from its words.
func ParseFilter(words ...string) (Filter, error) {
	var f Filter
	for _, word := range words {
		if err := f.add(word); err != nil {
			return Filter{}, fmt.Errorf("bad filter: %w", err)
		}
	}
	return f, nil
}

func (f *Filter) add(word string) error {
	switch {
	case strings.HasPrefix(word, "/") || strings.HasPrefix(word, "**"):
		return f.addPath(word)
	case strings.ContainsAny(word, "=~"):
		return f.addTerm(word)
	case slices.Contains(Services, word):
		return setOnce(&f.Service, "service", word)
	case slices.Contains(methods, word):
		return setOnce(&f.Method, "method", word)
	case strings.Contains(word, "://"):
		return fmt.Errorf("%q is a URL: give its path, and host=NAME if the host matters", word)
	case strings.Contains(word, "/"):
		return fmt.Errorf("the path %q must start with /", word)
	}
	return fmt.Errorf("%q is no service, method, path or KEY=VALUE%s", word, suggest.Hint(word, slices.Concat(Services, methods)))
}

func setOnce(field *string, what, word string) error {
	if *field != "" {
		return fmt.Errorf("%q is a second %s, after %q", word, what, *field)
	}
	*field = word
	return nil
}

func (f *Filter) addPath(word string) error {
	switch {
	case strings.Contains(word, "?"):
		return fmt.Errorf("the path %q has a query: write query.NAME=VALUE", word)
	case strings.Contains(word, "%2F") || strings.Contains(word, "%2f") || strings.Contains(word, "%20"):
		return fmt.Errorf("the path %q is URL-encoded: the ledger holds decoded paths", word)
	case strings.HasPrefix(word, "/api/v3/") || word == "/api/graphql":
		return fmt.Errorf("the path %q has the Enterprise prefix: the ledger holds paths without it", word)
	}
	return setOnce(&f.Path, "path", word)
}

func (f *Filter) addTerm(word string) error {
	at := strings.IndexAny(word, "=~")
	t := Term{Value: word[at+1:]}
	t.Key, t.Field, _ = strings.Cut(word[:at], ".")
	if strings.HasSuffix(word[:at], "!") || strings.HasPrefix(t.Value, "=") && word[at] == '=' && t.Field == "" {
		return fmt.Errorf("%q: the operators are = and ~; a ! goes before the whole command", word)
	}
	if t.key = keys[t.Key]; t.key == nil {
		return fmt.Errorf("unknown key %q%s", t.Key, suggest.Hint(t.Key, keyNames()))
	}
	if slices.Contains(strings.Split(word[:at], "."), "") {
		return fmt.Errorf("%q has a dot with no name after it", word[:at])
	}
	if err := t.key.checkField(t.Key, t.Field); err != nil {
		return err
	}
	if word[at] == '~' {
		var err error
		if t.Regexp, err = regexp.Compile(t.Value); err != nil {
			return fmt.Errorf("%s: %w", word[:at], err)
		}
	}
	if t.key.check != nil {
		if err := t.key.check(t); err != nil {
			return fmt.Errorf("%s: %w", word, err)
		}
	}
	for _, other := range f.Terms {
		if t.key.single && other.key == t.key && t.Regexp == nil && !other.Accepts(t.Value) {
			return fmt.Errorf("no request has both %s and %s; for either, write %s~'A|B'", other, t, t.Key)
		}
	}
	f.Terms = append(f.Terms, t)
	f.parts |= t.key.parts
	f.anyOrigin = f.anyOrigin || t.Key == "origin"
	return nil
}

// Words returns the filter as ParseFilter reads it.
func (f Filter) Words() []string {
	words := slices.DeleteFunc([]string{f.Service, f.Method, f.Path}, func(word string) bool { return word == "" })
	for _, t := range f.Terms {
		words = append(words, t.String())
	}
	return words
}

// String returns the filter as a script would write it.
func (f Filter) String() string {
	words := f.Words()
	if len(words) == 0 {
		return "any request"
	}
	return Quote(words)
}

// Quote joins words as a script would write them.
func Quote(words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if strings.ContainsAny(word, " \t#'$\"") {
			words[i] = "'" + strings.ReplaceAll(word, "'", "''") + "'"
		}
	}
	return strings.Join(words, " ")
}

// OnResponse returns a key of the filter that is unknown until the request is answered, or "".
func (f Filter) OnResponse() string {
	for _, t := range f.Terms {
		if t.key.afterResponse {
			return t.Key
		}
	}
	return ""
}

// MatchesPath reports whether the filter's glob, if it has one, covers a path.
func (f Filter) MatchesPath(path string) bool {
	if !strings.Contains(f.Path, "*") {
		return f.Path == "" || f.Path == path
	}
	glob := f.Path
	if strings.ContainsAny(glob, `[]{}\`) {
		glob = globLiterals.Replace(glob)
	}
	return doublestar.MatchUnvalidated(glob, path)
}

// globLiterals leaves stars as the only special characters, since logins such as "reviewer[bot]" occur in paths.
var globLiterals = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`, `\`, `\\`)

// WithAliases returns a filter that also matches a request by the usual spelling of its path.
func (f Filter) WithAliases(usual func(path string) string) Filter {
	f.usual = usual
	return f
}

func (f Filter) matchesEntryPath(path string) bool {
	if matches := f.MatchesPath(path); matches || f.usual == nil {
		return matches
	}
	usual := f.usual(path)
	return usual != path && f.MatchesPath(usual)
}

// matchesCall leaves the terms out.
func (f Filter) matchesCall(e *Entry) bool {
	return (e.Origin == "" || f.anyOrigin) && (f.Service == "" || f.Service == e.Service) &&
		(f.Method == "" || f.Method == e.Method) && f.matchesEntryPath(e.Path)
}

func (f Filter) matchesHead(e *Entry, secrets *Secrets) bool {
	if !f.matchesCall(e) {
		return false
	}
	for _, t := range f.Terms {
		if t.key.parts == 0 && !t.holds(e, secrets) {
			return false
		}
	}
	return true
}

func (f Filter) matchesParts(e *Entry, secrets *Secrets) bool {
	for _, t := range f.Terms {
		if t.key.parts != 0 && !t.holds(e, secrets) {
			return false
		}
	}
	return true
}

// Name returns the key with its field.
func (t Term) Name() string {
	if t.Field == "" {
		return t.Key
	}
	return t.Key + "." + t.Field
}

func (t Term) String() string {
	if t.Regexp != nil {
		return t.Name() + "~" + t.Value
	}
	return t.Name() + "=" + t.Value
}

// Accepts reports whether a value satisfies the term.
func (t Term) Accepts(value string) bool {
	if t.Regexp != nil {
		return t.Regexp.MatchString(value)
	}
	return value == t.Value
}

// holds tries each value as it was sent and as the ledger shows it, so that a filter can name
// a secret either way.
func (t Term) holds(e *Entry, secrets *Secrets) bool {
	for _, value := range t.key.values(e, t.Field) {
		if t.Accepts(value) || t.key.secretive && t.Accepts(t.shown(value, secrets)) {
			return true
		}
	}
	return false
}

func (t Term) shown(value string, secrets *Secrets) string {
	if t.Key == "header" {
		return secrets.redactHeaderValue(t.Field, value)
	}
	return secrets.Redact(value)
}

// Everything returns the filter that matches every entry, of every origin.
func Everything() Filter { return Filter{anyOrigin: true} }
