package inference

import (
	"sync"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// CanHaveField reports whether the body of an op could have a field, which is given as a filter gives it:
// by names, and a number or a star for a list's item.
func CanHaveField(op string, path []string) bool {
	switch op {
	case opChat:
		return openAIChatShape().Has(path)
	case opResponses:
		return responsesShape().Has(path)
	case opClaude, opClaudeCount:
		return claudeShapes()[claudeForm{}].Has(path)
	case opGemini, opGeminiStream, opGeminiCount:
		return vertexShape().Has(path)
	}
	return true
}

// CanAnswerWith reports whether an op's reply, streamed or not, could have a field when it is whole.
func CanAnswerWith(op string, path []string) bool {
	// These lead into a stream's chunks, which share their types with the reply.
	if op == opChat && len(path) > 2 && path[2] == "delta" || op == opGeminiStream && path[0] == "*" {
		return false
	}
	reply := replyShapes()[op]
	return reply != nil && reply.Has(path) // the other ops always answer with all their fields
}

var replyShapes = sync.OnceValue(func() map[string]*shape.Shape {
	return map[string]*shape.Shape{
		opChat:         shape.Written[chatCompletion](),
		opResponses:    shape.Written[responseBody](),
		opClaude:       shape.Written[claudeMessage](),
		opGemini:       shape.Written[geminiResponse](),
		opGeminiStream: shape.Written[geminiResponse](),
	}
})
