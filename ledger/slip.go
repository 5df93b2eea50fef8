package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/suggest"
)

// CheckSlips is for a filter that is meant to match nothing. It returns an error if only a slip keeps
// it from matching: a misspelt name, a list taken for its item, or another language's operator.
// This needs no description of the service, so it covers every service and every field.
func (l *Ledger) CheckSlips(f Filter) error {
	if err := cmp.Or(l.checkStar(f), l.checkJoined(f)); err != nil {
		return fmt.Errorf("bad filter: it matches nothing, but %w", err)
	} else if len(f.Terms) == 0 {
		return nil
	}
	readings := make([][]Term, len(f.Terms))
	for i, t := range f.Terms {
		readings[i] = t.readings()
	}
	var e Entry
	for seq := range l.Len() {
		if l.load(&e, seq+1, 0); !f.matchesCall(&e) {
			continue
		}
		l.load(&e, seq+1, f.parts)
		if meant := l.corrections(f, readings, &e); len(meant) > 0 {
			return fmt.Errorf("bad filter: it matches nothing, but would match #%d with %s; to mean it as it stands, use a regular expression, as in body~REGEXP",
				seq+1, l.Secrets.Redact(Quote(meant)))
		}
	}
	return nil
}

// oneStarTooFew matches a path that ends in one star, where a repository's paths or a name go on over slashes.
var oneStarTooFew = regexp.MustCompile(`^/repos/[^/]+/[^/]+(/contents(/.+)?|/git/refs?(/heads|/tags)?)?/\*$`)

func (l *Ledger) checkStar(f Filter) error {
	if !oneStarTooFew.MatchString(f.Path) {
		return nil
	}
	f.Path += "*"
	for seq := range l.matching(f, 1) {
		return fmt.Errorf("would match #%d with %s, since one * stops at a slash; to mean that, give the name or a part of it", seq, f.Path)
	}
	return nil
}

// checkJoined is for terms that were quoted together, or given to Go as one string.
func (l *Ledger) checkJoined(f Filter) error {
	for _, t := range f.Terms {
		words := strings.Fields(t.String())
		if len(words) < 2 || slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsAny(word, "=~") }) {
			continue
		}
		if parted, err := ParseFilter(words...); err == nil && l.Count(parted) > 0 {
			return fmt.Errorf("%q would match as several words", l.Secrets.Redact(t.String()))
		}
	}
	return nil
}

// corrections returns the terms that would make the filter match, or nothing if slips do not explain the miss.
func (l *Ledger) corrections(f Filter, readings [][]Term, e *Entry) (meant []string) {
	for i, t := range f.Terms {
		if t.holds(e, l.Secrets) {
			continue
		}
		nearby := t.respelt(e)
		at := slices.IndexFunc(readings[i], func(reading Term) bool { return reading.holds(e, l.Secrets) })
		switch {
		case at >= 0:
			meant = append(meant, readings[i][at].String())
		case (nearby.Field != t.Field || nearby.Value != t.Value) && nearby.holds(e, l.Secrets):
			meant = append(meant, nearby.String())
		default:
			return nil
		}
	}
	return meant
}

// spacedJSON matches the spaces after a colon or a comma, which JSON does not have when it is matched.
var spacedJSON = regexp.MustCompile(`(":) +|(,) +(")`)

// readings returns what the term would mean in the notations that it can be mistaken for.
func (t Term) readings() (terms []Term) {
	pattern := func(text string) {
		if compiled, err := regexp.Compile(text); err == nil && !compiled.MatchString("") {
			terms = append(terms, Term{Key: t.Key, Field: t.Field, Value: text, Regexp: compiled, key: t.key})
		}
	}
	exact := func(text string) { terms = append(terms, Term{Key: t.Key, Field: t.Field, Value: text, key: t.key}) }
	literal := regexp.QuoteMeta(t.Value)
	unquoted, notQuoted := strconv.Unquote(t.Value)
	if t.Field == "" && t.key.parts != 0 && spacedJSON.MatchString(t.Value) {
		if compact := spacedJSON.ReplaceAllString(t.Value, "$1$2$3"); t.Regexp != nil {
			pattern(compact)
		} else {
			exact(compact)
		}
	}
	switch {
	case t.Regexp != nil && strings.HasPrefix(t.Value, "/") && strings.HasSuffix(t.Value[1:], "/i"):
		pattern("(?i)" + strings.TrimSuffix(t.Value[1:], "/i"))
	case t.Regexp != nil && strings.HasPrefix(t.Value, "="), t.Regexp == nil && strings.HasPrefix(t.Value, "~"):
		pattern(t.Value[1:])
	case t.Regexp != nil && strings.ContainsAny(t.Value, "[(") && len(t.Value) > len("[a-z]"):
		pattern(literal)
	case t.Regexp != nil:
	case strings.HasPrefix(t.Value, "="):
		exact(t.Value[1:])
	case notQuoted == nil:
		exact(unquoted)
	case strings.HasPrefix(t.Value, "^"):
		pattern(t.Value)
	case strings.Contains(t.Value, ".*") || strings.Contains(t.Value, "|") && !strings.Contains(t.Value, " "):
		pattern("^(?:" + t.Value + ")$")
	case strings.HasPrefix(t.Value, "*") != strings.HasSuffix(t.Value, "*") || strings.Count(t.Value, "*") == 2:
		pattern("(?s)^" + strings.ReplaceAll(literal, `\*`, ".*") + "$")
	case t.Field == "" && t.key.parts != 0 && !Payload(t.Value).isJSON(), strings.EqualFold(t.Name(), "header.authorization"):
		pattern(literal) // a part was taken for the whole
	}
	return terms
}

// respelt returns the term with the entry's own spelling of its names.
func (t Term) respelt(e *Entry) Term {
	switch t.Key {
	case "host":
		if t.Regexp == nil {
			t.Value = nearName(t.Value, t.key.values(e, ""))
		}
	case "header":
		t.Field = nearName(t.Field, slices.Sorted(maps.Keys(e.Header)))
	case "response_header":
		t.Field = nearName(t.Field, slices.Sorted(maps.Keys(e.ResponseHeader)))
	case "query":
		t.Field = Payload(e.Query).nearField(t.Field)
	case "body":
		t.Field = t.inPayload(e, e.Body)
	case "response":
		t.Field = t.inPayload(e, e.Response)
	}
	return t
}

// inPayload returns the field that the term's is a slip for. GitHub's REST fields and payloads are
// known exactly; elsewhere a field that the top of a payload lacks may have been meant for further in.
func (t Term) inPayload(e *Entry, p Payload) string {
	first, _, _ := strings.Cut(t.Field, ".")
	root := gjson.ParseBytes(p)
	described := e.Service == Webhook || (e.Service == GitHub || e.Service == Gateway) && e.Path != "/graphql"
	if !described && first != "" && root.IsObject() && members([]gjson.Result{root}, first) == nil {
		if field := t.furtherIn(root, maxSlipDepth); field != "" {
			return field
		}
	}
	return p.nearField(t.Field)
}

// maxSlipDepth keeps a deeply nested payload cheap to search.
const maxSlipDepth = 6

// furtherIn returns a longer field that ends with the term's, and has a plain value that the term accepts.
// If the term's is a star, any field will do.
func (t Term) furtherIn(parent gjson.Result, depth int) (field string) {
	if parent.Type != gjson.JSON || depth == 0 {
		return ""
	}
	accepted := func(value gjson.Result) bool { return value.Type != gjson.JSON && t.Accepts(value.String()) }
	if t.Field != "*" && slices.ContainsFunc(fieldOf(t.Field, parent), accepted) {
		return t.Field
	}
	parent.ForEach(func(key, member gjson.Result) bool {
		if t.Field == "*" && accepted(member) {
			field = cmp.Or(key.Str, "*")
		} else if below := t.furtherIn(member, depth-1); below != "" {
			field = cmp.Or(key.Str, "*") + "." + below
		}
		return field == ""
	})
	return field
}

// nearField follows a dotted field through a payload, mending its names and stepping into lists.
func (p Payload) nearField(field string) string {
	root := gjson.ParseBytes(p)
	if field == "" {
		return ""
	} else if root.Type != gjson.JSON {
		form, _ := url.ParseQuery(string(p)) // the well-formed pairs still count
		return nearName(field, slices.Sorted(maps.Keys(form)))
	}
	var path []string
	found := []gjson.Result{root}
	step := func(name string) { path, found = append(path, name), members(found, name) }
	for name := range strings.SplitSeq(field, ".") {
		if _, notIndex := strconv.Atoi(name); notIndex != nil && name != "*" && slices.ContainsFunc(found, gjson.Result.IsArray) {
			step("*")
		}
		var names []string
		for _, parent := range found {
			parent.ForEach(func(key, _ gjson.Result) bool {
				names = append(names, key.Str)
				return parent.IsObject()
			})
		}
		step(nearName(name, names))
	}
	if slices.ContainsFunc(found, gjson.Result.IsArray) {
		step("*")
	}
	return strings.Join(path, ".")
}

var separators = strings.NewReplacer("_", "", "-", "")

// nearName returns the one of names that is a slip away from name, or else name.
func nearName(name string, names []string) string {
	if len(name) < 3 || slices.Contains(names, name) {
		return name
	}
	plain := strings.ToLower(separators.Replace(name))
	for _, other := range names {
		// One digit for another, as in f1.txt and f2.txt, is no slip.
		if suggest.Distance(plain, strings.ToLower(separators.Replace(other))) <= 1 && digitsOf(name) == digitsOf(other) {
			return other
		}
	}
	return name
}

func digitsOf(name string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, name)
}
