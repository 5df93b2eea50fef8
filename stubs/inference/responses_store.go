package inference

import (
	"net/http"
	"slices"
	"strings"
	"sync"
)

// maxStored bounds the memory of stored responses. Past it, the oldest are forgotten.
const maxStored = 64 << 20

// responseStore keeps responses for previous_response_id and item references.
type responseStore struct {
	mu    sync.Mutex
	byID  map[string]*storedResponse
	order []*storedResponse
	bytes int
}

type storedResponse struct {
	id   string
	body *responseBody
	// history is the conversation up to and with the response, without the instructions, which do not carry over.
	history []part
	bytes   int
}

func (q *request) stores() bool { return q.body.Get("store").Raw != "false" }

func (q *request) store(c *conversation, r *reply, body *responseBody) {
	if !q.stores() {
		return
	}
	after := conversation{parts: slices.Clone(q.withoutInstructions(c))}
	for _, item := range body.Output {
		after.addOutput(item)
	}
	const overhead, perPart = 2048, 64
	q.responses.add(&storedResponse{r.id, body, after.parts, overhead + len(q.body.Raw) + perPart*len(after.parts)})
}

func (c *conversation) addOutput(item outputItem) {
	switch item.Type {
	case "message":
		c.add(assistantPart, item.Content[0].Text)
	case "function_call":
		c.addCall(item.CallID, item.Name, *item.Arguments)
	}
}

func (s *responseStore) add(stored *storedResponse) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.bytes += stored.bytes; s.bytes > maxStored && len(s.order) > 0; {
		s.bytes -= s.order[0].bytes
		delete(s.byID, s.order[0].id)
		s.order[0], s.order = nil, s.order[1:]
	}
	if s.byID == nil {
		s.byID = map[string]*storedResponse{}
	}
	s.byID[stored.id], s.order = stored, append(s.order, stored)
}

// find takes the id of a response or of one of its items, each of which holds the reply's.
func (s *responseStore) find(id string) *storedResponse {
	_, id, _ = strings.Cut(id, "_")
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[id[:min(len(id), idLength)]]
}

func (s *responseStore) item(id string) (*responseBody, *outputItem) {
	if stored := s.find(id); stored != nil {
		for i := range stored.body.Output {
			if stored.body.Output[i].ID == id {
				return stored.body, &stored.body.Output[i]
			}
		}
	}
	return nil, nil
}

func (q *request) namedResponse() (*storedResponse, *refusal) {
	if stored := q.responses.find(q.id); stored != nil && stored.body.ID == q.id {
		return stored, nil
	}
	return nil, invalid("unknown-response", "Response with id '%s' not found.", q.id).withStatus(http.StatusNotFound)
}

func retrieveResponse(q *request) *refusal {
	if q.r.URL.Query().Get("stream") == "true" {
		return unmodelled("streaming a stored response")
	}
	stored, refused := q.namedResponse()
	if refused == nil {
		q.writeJSON(http.StatusOK, stored.body)
	}
	return refused
}

func deleteResponse(q *request) *refusal {
	stored, refused := q.namedResponse()
	if refused != nil {
		return refused
	}
	q.responses.mu.Lock()
	delete(q.responses.byID, stored.id)
	q.responses.mu.Unlock()
	q.writeJSON(http.StatusOK, struct {
		ID      string `json:"id"`
		Object  string `json:"object"`
		Deleted bool   `json:"deleted"`
	}{q.id, "response.deleted", true})
	return nil
}
