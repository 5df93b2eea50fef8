package ledger

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// CheckPlaces is for a filter that is meant to match nothing. It returns an error if the filter looks in
// a field that none of its requests or their responses can have, for a value that one of them has elsewhere.
// Each model API has names of its own for the same things, and a GraphQL client chooses where a value goes.
// canHave says whether an exchange with a model or a GraphQL endpoint could have a term's field.
func (l *Ledger) CheckPlaces(f Filter, canHave func(*Entry, Term) bool) error {
	return cmp.Or(l.checkPlacesIn("body", f, canHave), l.checkPlacesIn("response", f, canHave))
}

func (l *Ledger) checkPlacesIn(key string, f Filter, canHave func(*Entry, Term) bool) error {
	isField := func(t Term) bool { return t.Key == key && t.Field != "" }
	fields := slices.DeleteFunc(slices.Clone(f.Terms), func(t Term) bool { return !isField(t) })
	if len(fields) == 0 {
		return nil
	}
	f.Terms = slices.DeleteFunc(slices.Clone(f.Terms), isField)
	namesOp := slices.ContainsFunc(f.Terms, func(t Term) bool { return t.Key == "op" })

	var mistake error
	var e Entry
	for seq := range l.Len() {
		if l.load(&e, seq+1, 0); !f.matchesCall(&e) || !isModelOrGraphQL(&e) {
			continue
		}
		if l.load(&e, seq+1, f.parts|1<<partBody); !l.Matches(f, &e) || !e.Body.isJSON() {
			continue
		}
		payload := e.Body
		if key == "response" {
			payload, _ = e.reply()
		}
		wrong := slices.IndexFunc(fields, func(t Term) bool { return len(payload.values(t.Field)) == 0 && !canHave(&e, t) })
		if wrong < 0 {
			return nil
		}
		// With no op, a GraphQL query's variable, or one of another name, is likely not what the filter is about.
		isMeant := namesOp || e.Service == Inference || key == "response"
		if mistake != nil || !isMeant && !e.Write || !namesOp && slices.ContainsFunc(fields, e.answersOtherwise) {
			continue
		}
		if meant := l.places(fields, &e, isMeant); meant != nil {
			mistake = fmt.Errorf("bad filter: none of its requests can have such a field, but it would match #%d with %s; "+
				"to mean it as it stands, use a regular expression, as in body~REGEXP", seq+1, l.Secrets.Redact(Quote(meant)))
		} else if t := fields[wrong]; e.Write && strings.HasPrefix(t.Name(), "response.data.") && len(payload.values("data.*")) > 0 {
			mistake = fmt.Errorf("bad filter: it cannot match whatever the mutation did, since #%d does not ask for %s", seq+1, t.Name())
		}
	}
	return mistake
}

func isModelOrGraphQL(e *Entry) bool {
	return e.Service == Inference || (e.Service == GitHub || e.Service == Linear) && e.Path == "/graphql"
}

// answersOtherwise reports whether a term is about the answer to something other than this GraphQL request, such as REST.
func (e *Entry) answersOtherwise(t Term) bool {
	if t.Key != "response" || e.Service == Inference || isError(t.Field) {
		return false
	}
	below, inData := strings.CutPrefix(t.Field, "data.")
	root, _, _ := strings.Cut(below, ".")
	return !inData || root == "*" || !slices.Contains(strings.Split(e.Op, ","), root) && len(e.Response.values("data."+root)) == 0
}

// places returns the terms as they would match the entry, or nothing if one of them cannot.
func (l *Ledger) places(terms []Term, e *Entry, underAnyName bool) (meant []string) {
	for _, t := range terms {
		if t.holds(e, l.Secrets) {
			continue
		}
		// A pattern that takes any text asks only whether the field is there. A client may send one that no description has.
		anyText := t.Accepts("\x00")
		if anyText && t.Key == "body" {
			return nil
		}
		name := t.Field[strings.LastIndexByte(strings.TrimRight(t.Field, ".*"), '.')+1:]
		place := t.placeIn(e, name)
		// Any flag or count can be true or 1, so only its name tells which is meant.
		if place == "" && underAnyName && !anyText && !t.Accepts("true") && !t.Accepts("false") && strings.Trim(t.Value, "0123456789.") != "" {
			place = t.placeIn(e, "*")
		}
		if place == "" {
			return nil
		}
		meant = append(meant, place)
	}
	return meant
}

// writtenArgument matches a name and its value, where a GraphQL document has them in place of a variable.
var writtenArgument = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w+)\s*:\s*("(?:[^"\\]|\\.)*"|[\w.-]+)`)
})

// placeIn returns a term that finds this one's value in the entry, under a name or under any ("*").
func (t Term) placeIn(e *Entry, name string) string {
	if t.Key == "response" {
		return t.placeInResponse(e, name)
	}
	body := gjson.ParseBytes(e.Body)
	t.Field = name
	if e.Service == Inference {
		if t.Field = t.furtherIn(body, maxSlipDepth); t.Field == "" {
			return ""
		}
		return t.String()
	}
	if field := t.furtherIn(body.Get("variables"), maxSlipDepth); field != "" {
		t.Field = "variables." + field
		return t.String()
	}
	for _, argument := range writtenArgument().FindAllStringSubmatch(body.Get("query").Str, -1) {
		value := cmp.Or(gjson.Parse(argument[2]).Str, argument[2])
		if (name == "*" || name == argument[1]) && t.Accepts(value) {
			return "body.query~" + regexp.QuoteMeta(argument[0])
		}
	}
	return ""
}

// maxResponseDepth reaches through several GraphQL connections, of three levels each.
const maxResponseDepth = 16

// placeInResponse does not take an error for data, data for an error, or an echo for either.
func (t Term) placeInResponse(e *Entry, name string) string {
	wantsError := isError(t.Field)
	whole, _ := e.reply()
	for _, document := range append(whole.documents(), e.Response.documents()...) {
		t.Field = name
		if t.Field = t.furtherIn(document, maxResponseDepth); t.Field != "" && isError(t.Field) == wantsError && !isEcho(t.Field) {
			return t.String()
		}
	}
	return ""
}

func isError(field string) bool { return strings.Contains(field, "error") }

// isEcho reports whether a field is one in which the Responses API repeats the request.
func isEcho(field string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(field, "response."), ".")
	return first == "tools" || first == "tool_choice" || first == "instructions"
}
