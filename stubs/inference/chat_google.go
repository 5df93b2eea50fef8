package inference

import (
	"strings"
	"sync"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// Google ignores the parameters that it does not know.
var googleChatShape = sync.OnceValue(func() *shape.Shape { return shape.Open(chatFields(text), "model", "messages") })

// checkGoogleChat checks a chat request to Gemini or Vertex, which turn it into a Gemini request and apply those rules.
func checkGoogleChat(q *request, c *conversation) *refusal {
	if refused := checkOpenAI(googleChatShape(), q.body); refused != nil {
		return refused
	}
	if q.provider == gemini {
		q.model = strings.TrimPrefix(q.model, "models/")
	} else if publisher, model, _ := strings.Cut(q.model, "/"); publisher == "" || model == "" {
		return invalid("model-without-publisher", "Malformed publisher model (`model`: '%s') for the 'openapi' request endpoint ID; "+
			"expected '<publisher>/<model>'.", q.model)
	} else {
		q.publisher, q.model = publisher, model
	}
	return nil
}
