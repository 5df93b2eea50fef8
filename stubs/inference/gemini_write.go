package inference

import (
	"encoding/json"
	"net/http"
)

type geminiResponse struct {
	Candidates   []geminiCandidate `json:"candidates"`
	Usage        geminiUsage       `json:"usageMetadata"`
	ModelVersion string            `json:"modelVersion"`
	ResponseID   string            `json:"responseId"`
}

type geminiCandidate struct {
	Content struct {
		Role  string       `json:"role"`
		Parts []geminiPart `json:"parts,omitempty"`
	} `json:"content"`
	FinishReason string `json:"finishReason,omitempty"`
	Index        int    `json:"index"`
}

type geminiPart struct {
	Text      string      `json:"text,omitempty"`
	Thought   bool        `json:"thought,omitempty"`
	Call      *geminiCall `json:"functionCall,omitempty"`
	Signature string      `json:"thoughtSignature,omitempty"`
}

type geminiCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type geminiUsage struct {
	Prompt     int `json:"promptTokenCount"`
	Candidates int `json:"candidatesTokenCount,omitempty"`
	Thoughts   int `json:"thoughtsTokenCount,omitempty"`
	Total      int `json:"totalTokenCount"`
}

// Gemini has no reason of its own for a reply that calls tools.
var geminiFinishes = [...]string{
	finishStop: "STOP", finishCalls: "STOP", finishSequence: "STOP", finishLength: "MAX_TOKENS", finishFiltered: "SAFETY",
}

// geminiChunks returns a reply's parts as a stream groups them, its texts split by split, and the finish reason.
func geminiChunks(q *request, r *reply, split func(string) []string) (chunks [][]geminiPart, finish string) {
	if q.body.Get("generationConfig", "thinkingConfig", "includeThoughts").True() {
		for _, piece := range split(r.thought) {
			chunks = append(chunks, []geminiPart{{Text: piece, Thought: true}})
		}
	}
	for _, piece := range split(r.text) {
		chunks = append(chunks, []geminiPart{{Text: piece}})
	}
	var calls []geminiPart
	for _, call := range r.calls {
		// Arguments are an object here, so Gemini drops a call that it cannot parse.
		if call.broken && r.finish != finishLength {
			return chunks, "MALFORMED_FUNCTION_CALL"
		} else if !call.broken {
			calls = append(calls, geminiPart{Call: &geminiCall{call.tool, json.RawMessage(call.args)}})
		}
	}
	if len(calls) > 0 {
		calls[0].Signature = signature(calls[0].Call.Name)
		chunks = append(chunks, calls)
	}
	return chunks, geminiFinishes[r.finish]
}

func newGeminiResponse(q *request, r *reply, parts []geminiPart, finish string) *geminiResponse {
	body := &geminiResponse{ModelVersion: q.model, ResponseID: r.id, Usage: geminiUsage{Prompt: r.input, Total: r.input}}
	if finish != "" {
		body.Usage = geminiUsage{r.input, r.answerTokens(), r.thoughtTokens(), r.input + r.outputTokens()}
	}
	for i := range max(q.body.Get("generationConfig", "candidateCount").Int(), 1) {
		candidate := geminiCandidate{FinishReason: finish, Index: i}
		candidate.Content.Role, candidate.Content.Parts = "model", parts
		body.Candidates = append(body.Candidates, candidate)
	}
	return body
}

func (geminiDialect) whole(q *request, _ *conversation, r *reply) any {
	chunks, finish := geminiChunks(q, r, func(text string) []string {
		if text == "" {
			return nil
		}
		return []string{text}
	})
	var parts []geminiPart
	for _, chunk := range chunks {
		parts = append(parts, chunk...)
	}
	return newGeminiResponse(q, r, parts, finish)
}

func (geminiDialect) events(q *request, _ *conversation, r *reply) []event {
	chunks, finish := geminiChunks(q, r, pieces)
	var events []event
	var last []geminiPart
	for i, parts := range chunks {
		if last = parts; i < len(chunks)-1 {
			events = append(events, event{data: newGeminiResponse(q, r, parts, "")})
		}
	}
	return append(events, event{data: newGeminiResponse(q, r, last, finish), closing: true})
}

func (geminiDialect) failure(q *request, _ []event) event {
	return event{data: newGoogleError(q.statusFault(http.StatusServiceUnavailable))}
}
