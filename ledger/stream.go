package ledger

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/plainjson"
)

// IsEventStream reports whether the payload is a stream of server-sent events.
func (p Payload) IsEventStream() bool {
	return bytes.HasPrefix(p, []byte("data:")) || bytes.HasPrefix(p, []byte("event:"))
}

// documents returns a JSON payload, or the data of each event in a stream.
func (p Payload) documents() (all []gjson.Result) {
	if p.IsEventStream() {
		for line := range bytes.Lines(p) {
			if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				all = append(all, gjson.ParseBytes(data))
			}
		}
	} else if trimmed := bytes.TrimSpace(p); len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[') {
		all = append(all, gjson.ParseBytes(p))
	}
	return all
}

// isStreamed reports whether a reply came in pieces. Gemini can stream one JSON array.
func (e *Entry) isStreamed() bool {
	return e.Response.IsEventStream() || e.Service == Inference && bytes.HasPrefix(e.Response, []byte("["))
}

// responseValues adds the texts of a stream with their pieces joined, so that a filter does not depend on where they were cut.
func (e *Entry) responseValues(field string) []string {
	values := e.Response.values(field)
	switch {
	case !e.isStreamed():
	case field == "":
		for _, text := range e.streamedTexts() {
			member, _ := plainjson.Marshal(map[string]string{text.name: text.String()}) // strings always encode
			values = append(values, string(member))
		}
	case len(values) > 1:
		values = slices.Insert(values, 0, strings.Join(values, "")) // a failure shows the first
	}
	return values
}

// streamedText is all that the events of a stream have in one field.
type streamedText struct {
	strings.Builder
	field, name string
}

func (e *Entry) streamedTexts() (texts []*streamedText) {
	if !e.isStreamed() {
		return nil
	}
	byField := map[string]*streamedText{}
	var gather func(parent gjson.Result, prefix string, depth int)
	gather = func(parent gjson.Result, prefix string, depth int) {
		if parent.Type != gjson.JSON || depth == 0 {
			return
		}
		parent.ForEach(func(key, member gjson.Result) bool {
			field := prefix + cmp.Or(key.Str, "*")
			if gather(member, field+".", depth-1); member.Type == gjson.String {
				if byField[field] == nil {
					byField[field] = &streamedText{field: field, name: key.Str}
					texts = append(texts, byField[field])
				}
				byField[field].WriteString(member.Str)
			}
			return true
		})
	}
	for _, document := range e.Response.documents() {
		gather(document, "", maxResponseDepth)
	}
	return texts
}
