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

// CanAnswerWith reports whether an op's reply, or an event of its stream, could have a field.
func CanAnswerWith(op string, streamed bool, path []string) bool {
	// One type serves both kinds of chat: a stream has deltas, and a whole reply a message.
	if op == opChat && len(path) > 2 && (path[2] == "message" && streamed || path[2] == "delta" && !streamed) {
		return false
	}
	reply := replyShapes()[replyKind{op, streamed}]
	return reply != nil && reply.Has(path) // the other ops always answer with all their fields
}

type replyKind struct {
	op       string
	streamed bool
}

var replyShapes = sync.OnceValue(func() map[replyKind]*shape.Shape {
	chat, gemini := shape.Written[chatCompletion](), shape.Written[geminiResponse]()
	return map[replyKind]*shape.Shape{
		{opChat, false}:         chat,
		{opChat, true}:          chat,
		{opResponses, false}:    shape.Written[responseBody](),
		{opResponses, true}:     shape.Written[responseEvent](),
		{opClaude, false}:       shape.Written[claudeMessage](),
		{opClaude, true}:        shape.Written[claudeEvent](),
		{opGemini, false}:       gemini,
		{opGeminiStream, false}: shape.List(gemini),
		{opGeminiStream, true}:  gemini,
	}
})
