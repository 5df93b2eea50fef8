package inference

import (
	"cmp"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// Google ignores the parameters that it does not know.
var googleChatShape = sync.OnceValue(func() *shape.Shape { return shape.Open(chatFields(vertex), "model", "messages") })

// checkGoogleChat checks a chat request to Gemini or Vertex, which turn it into a Gemini request and apply those rules.
func checkGoogleChat(q *request, c *conversation) *refusal {
	if refused := checkOpenAI(googleChatShape(), q.body); refused != nil {
		return refused
	}
	switch publisher, model, _ := strings.Cut(q.model, "/"); {
	case q.provider == gemini:
		q.model = strings.TrimPrefix(q.model, "models/")
	case publisher == "" || model == "":
		return invalid("model-without-publisher", "Malformed publisher model (`model`: '%s') for the 'openapi' request endpoint ID; "+
			"expected '<publisher>/<model>'.", q.model)
	default:
		q.publisher, q.model = publisher, model
	}
	return cmp.Or(checkGeminiNames(c.tools), q.checkGeminiTurns(chatTurns(q.body.Get("messages").Members())))
}

// chatTurns turns messages into Gemini's turns, in which the results of parallel calls are one.
func chatTurns(messages []*shape.Value) []geminiTurn {
	var turns []geminiTurn
	for _, message := range messages {
		switch kind := openAIRole(message.Get("role").Str); kind {
		case systemPart:
		case resultPart:
			turns = append(turns, geminiTurn{results: 1})
		default:
			turn := geminiTurn{byModel: kind == assistantPart}
			for _, call := range message.Get("tool_calls").Members() {
				turn.addCall(openAIToolName(call), call.Get("extra_content", "google", "thought_signature").Str)
			}
			turns = append(turns, turn)
		}
	}
	return joinResults(turns)
}
