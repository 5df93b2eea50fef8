package inference

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/forgerig/forgerig/fixtures"
)

// released is the date that every model carries.
const released = 1735689600

// listedModels returns the world's models. A world that names none serves any, and lists two of each provider's.
func (q *request) listedModels() []fixtures.ServedModel {
	if models := q.world.Providers.Models; len(models) > 0 {
		return models
	}
	switch {
	case q.speaksClaude():
		return []fixtures.ServedModel{{Name: "claude-sonnet-4-5"}, {Name: "claude-haiku-4-5"}}
	case q.provider == openAI:
		return []fixtures.ServedModel{{Name: "gpt-5"}, {Name: "gpt-4o"}}
	}
	return []fixtures.ServedModel{{Name: "gemini-2.5-pro"}, {Name: "gemini-2.5-flash"}}
}

func describeAll[T any](q *request, models []fixtures.ServedModel, describe func(*request, fixtures.ServedModel) T) []T {
	all := make([]T, len(models))
	for i, model := range models {
		all[i] = describe(q, model)
	}
	return all
}

func getModel[T any](describe func(*request, fixtures.ServedModel) T) func(*request) *refusal {
	return func(q *request) *refusal {
		refused := q.checkModel()
		if model, _ := q.served(); refused == nil {
			q.writeJSON(http.StatusOK, describe(q, model))
		}
		return refused
	}
}

// modelPage returns the models after the one that a query parameter names, and the cursor of the next page, if there is one.
func (q *request) modelPage(sizeParam, cursorParam string, size int) (page []fixtures.ServedModel, next string) {
	query, models := q.r.URL.Query(), q.listedModels()
	models = models[1+slices.IndexFunc(models, func(m fixtures.ServedModel) bool { return m.Name == query.Get(cursorParam) }):]
	if asked, err := strconv.Atoi(query.Get(sizeParam)); err == nil && asked > 0 {
		size = asked
	}
	if len(models) <= size {
		return models, ""
	}
	return models[:size], models[size-1].Name
}

type openAIModel struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func newOpenAIModel(_ *request, m fixtures.ServedModel) openAIModel {
	return openAIModel{m.Name, "model", released, "system"}
}

func listOpenAIModels(q *request) *refusal {
	q.writeJSON(http.StatusOK, struct {
		Object string        `json:"object"`
		Data   []openAIModel `json:"data"`
	}{"list", describeAll(q, q.listedModels(), newOpenAIModel)})
	return nil
}

type claudeModel struct {
	Type        string    `json:"type"`
	ID          string    `json:"id"`
	DisplayName string    `json:"display_name"`
	CreatedAt   time.Time `json:"created_at"`
	Context     int       `json:"max_input_tokens,omitempty"`
	MaxOutput   int       `json:"max_tokens,omitempty"`
}

func newClaudeModel(_ *request, m fixtures.ServedModel) claudeModel {
	return claudeModel{"model", m.Name, m.Name, time.Unix(released, 0).UTC(), m.Context, m.MaxOutput}
}

func listClaudeModels(q *request) *refusal {
	if q.r.URL.Query().Has("before_id") {
		return unmodelled("paging backwards through models")
	}
	page, next := q.modelPage("limit", "after_id", 20)
	list := struct {
		Data    []claudeModel `json:"data"`
		HasMore bool          `json:"has_more"`
		First   *string       `json:"first_id"`
		Last    *string       `json:"last_id"`
	}{Data: describeAll(q, page, newClaudeModel), HasMore: next != ""}
	if len(page) > 0 {
		list.First, list.Last = &page[0].Name, &page[len(page)-1].Name
	}
	q.writeJSON(http.StatusOK, list)
	return nil
}

type googleModel struct {
	Name        string   `json:"name"`
	DisplayName string   `json:"displayName,omitempty"`
	Context     int      `json:"inputTokenLimit,omitempty"`
	MaxOutput   int      `json:"outputTokenLimit,omitempty"`
	Methods     []string `json:"supportedGenerationMethods,omitempty"`
	LaunchStage string   `json:"launchStage,omitempty"`
}

type googleModelList struct {
	Models          []googleModel `json:"models,omitempty"`
	PublisherModels []googleModel `json:"publisherModels,omitempty"`
	Next            string        `json:"nextPageToken,omitempty"`
}

func newGeminiModel(_ *request, m fixtures.ServedModel) googleModel {
	return googleModel{
		Name: "models/" + m.Name, DisplayName: m.Name, Context: m.Context, MaxOutput: m.MaxOutput, Methods: []string{"generateContent", "countTokens"},
	}
}

func listGeminiModels(q *request) *refusal {
	page, next := q.modelPage("pageSize", "pageToken", 50)
	q.writeJSON(http.StatusOK, googleModelList{Models: describeAll(q, page, newGeminiModel), Next: next})
	return nil
}

func newVertexModel(q *request, m fixtures.ServedModel) googleModel {
	return googleModel{Name: "publishers/" + q.publisher + "/models/" + m.Name, LaunchStage: "GA"}
}

func listVertexModels(q *request) *refusal {
	page, next := q.modelPage("pageSize", "pageToken", 50)
	q.writeJSON(http.StatusOK, googleModelList{PublisherModels: describeAll(q, page, newVertexModel), Next: next})
	return nil
}
