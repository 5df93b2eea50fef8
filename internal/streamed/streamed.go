// Package streamed puts a model's stream together into the reply that it would have been unstreamed.
package streamed

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Reply returns the JSON reply that the events make, as far as they came, or "" if they are no model's.
func Reply(events []gjson.Result) string {
	if len(events) == 0 {
		return ""
	}
	r := reply{json: "{}", texts: map[string]*strings.Builder{}}
	var add func(*reply, gjson.Result)
	switch first := events[0]; {
	case first.Get("object").Str == "chat.completion.chunk":
		add = (*reply).addChat
	case first.Get("type").Str == "response.created":
		add = (*reply).addResponses
	case first.Get("type").Str == "message_start":
		add = (*reply).addClaude
	case first.Get("candidates").IsArray():
		add = (*reply).addGemini
	default:
		return ""
	}
	for _, event := range events {
		if event.IsObject() && gjson.Valid(event.Raw) { // the last may be cut short
			add(&r, event)
		}
	}
	r.flush()
	return r.json
}

// reply is JSON that keeps its members in the order in which they came.
type reply struct {
	json string
	// texts holds the strings that are still growing, by path, so that each is written once.
	texts map[string]*strings.Builder
}

func (r *reply) get(path string) gjson.Result { return gjson.Get(r.json, path) }

func (r *reply) set(path, raw string) {
	if changed, err := sjson.SetRaw(r.json, path, raw); err == nil && raw != "" { // a malformed event adds nothing
		r.json = changed
	}
}

// start sets what is not there yet.
func (r *reply) start(path, raw string) {
	if !r.get(path).Exists() {
		r.set(path, raw)
	}
}

// merge sets each member of an object below a prefix, but for one, which is put together in another way.
func (r *reply) merge(prefix string, object gjson.Result, except string) {
	object.ForEach(func(name, member gjson.Result) bool {
		if path := prefix + gjson.Escape(name.Str); name.Str != except && name.Str != "" && (member.Type != gjson.Null || !r.get(path).Exists()) {
			r.set(path, member.Raw)
		}
		return true
	})
}

func (r *reply) extend(path, piece string) {
	if piece == "" {
		return
	}
	if r.texts[path] == nil {
		r.texts[path] = &strings.Builder{}
		r.set(path, `""`)
	}
	r.texts[path].WriteString(piece)
}

func (r *reply) flush() {
	for path, text := range r.texts {
		r.set(path, string(gjson.AppendJSONString(nil, text.String())))
	}
	clear(r.texts)
}

func (r *reply) remove(path string) {
	delete(r.texts, path)
	r.json, _ = sjson.Delete(r.json, path) // the path is one that extend has set
}
