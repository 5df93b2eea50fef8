package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/suggest"
)

const (
	maxNearest = 3
	// maxQuoted is how many characters of a value a failure shows.
	maxQuoted = 120
)

// Miss is an entry that fails a filter, and how.
type Miss struct {
	Seq         int      `json:"seq"`
	Differences []string `json:"differences"`

	distance int
}

// misses returns the few entries that come closest to matching without doing so, nearest first.
func (l *Ledger) misses(f Filter) []Miss {
	var nearest []Miss
	var e Entry
	for seq := range l.Len() {
		l.load(&e, seq+1, 0)
		miss := f.compareHead(&e)
		if len(nearest) == maxNearest && miss.distance >= nearest[maxNearest-1].distance {
			continue
		}
		l.load(&e, seq+1, f.parts)
		for _, t := range f.Terms {
			if !t.holds(&e, l.Secrets) {
				miss.add(10, t.explain(&e, l.Secrets))
			}
		}
		for i, difference := range miss.Differences {
			miss.Differences[i] = l.Secrets.Redact(difference)
		}
		if miss.distance > 0 {
			nearest = append(nearest, miss)
			slices.SortStableFunc(nearest, func(a, b Miss) int { return cmp.Compare(a.distance, b.distance) })
			nearest = nearest[:min(len(nearest), maxNearest)]
		}
	}
	// Beside a request that is almost right, unrelated ones are noise.
	return slices.DeleteFunc(slices.Clone(nearest), func(m Miss) bool { return m.distance > nearest[0].distance+20 })
}

func (l *Ledger) describe(f Filter, misses []Miss) string {
	if l.Len() == 0 {
		return "the ledger is empty"
	} else if len(misses) == 0 {
		return "there are no other requests"
	}
	lines := []string{"nearest:"}
	for _, miss := range misses {
		e := l.Get(miss.Seq)
		lines = append(lines, fmt.Sprintf("  #%d %s", e.Seq, e.Summary()))
		for _, difference := range miss.Differences {
			lines = append(lines, "      "+difference)
		}
		// How a success can be misread says nothing of why another request did not come.
		if e.Hint != "" && (e.Rule != "" || e.Status/100 != 2 || f.Path != "" && f.matchesCall(&e)) {
			lines = append(lines, "      note: "+e.Hint)
		}
	}
	return strings.Join(lines, "\n")
}

func (m *Miss) add(distance int, difference string) {
	m.distance += distance
	m.Differences = append(m.Differences, difference)
}

func (f Filter) compareHead(e *Entry) Miss {
	miss := Miss{Seq: e.Seq}
	if e.Origin != "" && !f.anyOrigin {
		miss.add(15, fmt.Sprintf("left out unless the filter says origin=%s", e.Origin))
	}
	if f.Service != "" && f.Service != e.Service {
		miss.add(40, fmt.Sprintf("service is %s, want %s", e.Service, f.Service))
	}
	if f.Method != "" && f.Method != e.Method {
		miss.add(25, fmt.Sprintf("method is %s, want %s", e.Method, f.Method))
	}
	if !f.matchesEntryPath(e.Path) {
		miss.add(25+suggest.Distance(e.Path, f.Path), fmt.Sprintf("path is %s, want %s", e.Path, f.Path))
	}
	return miss
}

func (t Term) explain(e *Entry, secrets *Secrets) string {
	values := t.key.values(e, t.Field)
	if len(values) == 0 {
		return t.Name() + " is absent" + t.presentFields(e)
	}
	got, want := t.shown(values[0], secrets), secrets.Redact(t.Value)
	if t.Regexp != nil {
		return fmt.Sprintf("%s is %s, want a match of `%s`", t.Name(), excerpt(got, 0), want)
	}
	// Long values are shown from just before the place where they part.
	same, gotRunes, wantRunes := 0, []rune(got), []rune(want)
	for same < min(len(gotRunes), len(wantRunes)) && gotRunes[same] == wantRunes[same] {
		same++
	}
	from := max(0, same-maxQuoted/2)
	return fmt.Sprintf("%s is %s, want %s", t.Name(), excerpt(got, from), excerpt(want, from))
}

// presentFields names the fields that stand where an absent JSON field was looked for.
func (t Term) presentFields(e *Entry) string {
	if t.Key != "body" && t.Key != "response" {
		return ""
	}
	at := strings.LastIndex(t.Field, ".")
	var names []string
	for _, parent := range t.key.values(e, t.Field[:max(at, 0)]) {
		if object := gjson.Parse(parent); object.IsObject() {
			names = slices.Sorted(maps.Keys(object.Map()))
		}
	}
	return suggest.Hint(t.Field[at+1:], names)
}

func excerpt(value string, from int) string {
	runes, before, after := []rune(value)[from:], "", ""
	if from > 0 {
		before = "..."
	}
	if len(runes) > maxQuoted {
		runes, after = runes[:maxQuoted], "..."
	}
	return fmt.Sprintf("%s%q%s", before, string(runes), after)
}
