package inference

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// geminiDialect is generateContent, at the Gemini API and at Vertex.
type geminiDialect struct{}

// geminiTurn is what Gemini's rules of order need to know of a content.
type geminiTurn struct {
	byModel        bool
	calls, results int
	// tool and signature are those of the first call, which alone is signed.
	tool, signature string
}

func (t *geminiTurn) addCall(tool, signature string) {
	if t.calls++; t.calls == 1 {
		t.tool, t.signature = tool, signature
	}
}

// joinResults makes one turn of results that follow each other.
func joinResults(turns []geminiTurn) []geminiTurn {
	var joined []geminiTurn
	for _, turn := range turns {
		if last := len(joined) - 1; turn.results > 0 && last >= 0 && joined[last].results > 0 {
			joined[last].results += turn.results
		} else {
			joined = append(joined, turn)
		}
	}
	return joined
}

func (geminiDialect) read(q *request) (*conversation, *refusal) {
	want := geminiShape
	if q.provider == vertex {
		want = vertexShape
	}
	if refused := checkGoogle(want(), q.body); refused != nil {
		return nil, refused
	}
	body := q.body
	if wrapped := body.Get("generateContentRequest"); wrapped.Set() && q.route.op == opGeminiCount {
		body = wrapped
	}
	if body.Get("cachedContent").Set() {
		return nil, unmodelled("cached content")
	}
	c, turns := readGemini(body)
	if q.provider == gemini {
		turns = joinResults(turns) // Vertex wants them in one content
	}
	c.stream = q.route.op == opGeminiStream
	if q.route.op == opGeminiCount {
		return c, nil
	}
	return c, cmp.Or(q.checkContents(body), checkGeminiTools(body, c), q.checkGeminiTurns(turns), q.checkGeminiConfig(body, c))
}

func readGemini(body *shape.Value) (*conversation, []geminiTurn) {
	calling := body.Get("toolConfig", "functionCallingConfig")
	c := &conversation{
		maxTokens: body.Get("generationConfig", "maxOutputTokens").Int(),
		stops:     body.Get("generationConfig", "stopSequences").Strings(),
		toolBytes: len(body.Get("tools").Raw),
		choice: toolChoice{
			none: calling.Get("mode").Str == "NONE", required: calling.Get("mode").Str == "ANY", only: calling.Get("allowedFunctionNames").Strings(),
		},
	}
	for _, declaration := range declarations(body) {
		c.tools = append(c.tools, declaration.Get("name").Str)
	}
	for _, p := range body.Get("systemInstruction", "parts").Members() {
		c.add(systemPart, p.Get("text").Str)
	}
	var turns []geminiTurn
	for _, content := range body.Get("contents").Members() {
		turns = append(turns, c.addGeminiContent(content))
	}
	return c, turns
}

func declarations(body *shape.Value) []*shape.Value {
	var all []*shape.Value
	for _, tool := range body.Get("tools").Members() {
		all = append(all, tool.Get("functionDeclarations").Members()...)
	}
	return all
}

func (c *conversation) addGeminiContent(content *shape.Value) geminiTurn {
	turn := geminiTurn{byModel: strings.EqualFold(content.Get("role").Str, "model")}
	for _, p := range content.Get("parts").Members() {
		switch call, result := p.Get("functionCall"), p.Get("functionResponse"); {
		case call.Set():
			turn.addCall(call.Get("name").Str, p.Get("thoughtSignature").Str)
			c.addCall("", call.Get("name").Str, call.Get("args").Raw)
		case result.Set():
			turn.results++
			c.addGeminiResult(result.Get("response"))
		case turn.byModel:
			c.add(assistantPart, p.Get("text").Str)
		default:
			c.add(userPart, p.Get("text").Str)
		}
	}
	return turn
}

// addGeminiResult adds a response's texts unescaped, so that a turn's match reads as in the other dialects.
func (c *conversation) addGeminiResult(response *shape.Value) {
	if members := response.Members(); len(members) == 1 && members[0].Kind == shape.String {
		c.add(resultPart, members[0].Str)
		return
	}
	c.add(resultPart, strings.Join(texts(response, []string{response.Raw}), "\n"))
}

// texts appends the strings in a value.
func texts(v *shape.Value, found []string) []string {
	if v.Kind == shape.String {
		return append(found, v.Str)
	}
	for _, member := range v.Members() {
		found = texts(member, found)
	}
	return found
}

func countGeminiTokens(q *request) *refusal {
	c, refused := q.converse(geminiDialect{}.read)
	if refused == nil {
		q.writeJSON(http.StatusOK, map[string]int{"totalTokens": c.tokens()})
	}
	return refused
}
