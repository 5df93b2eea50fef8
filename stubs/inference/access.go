package inference

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/suggest"
)

// checkProject refuses a Vertex request for another project than the world's, or for no real location.
func (q *request) checkProject() *refusal {
	switch project := q.world.Providers.ProjectID(); {
	case q.project == "":
		return nil
	case q.project != project:
		return invalid("unknown-project", "Permission denied on resource project %s.", q.project).withStatus(http.StatusForbidden).
			withReason("CONSUMER_INVALID", "googleapis.com", map[string]string{"service": vertexHost, "consumer": "projects/" + q.project}).
			because("the world's project is %q; set inference.project to change it", project)
	case !fixtures.IsRegion(q.location):
		return invalid("unknown-region", "Invalid resource field value in the request.").
			withReason("RESOURCE_PROJECT_INVALID", "googleapis.com", vertexService()).because("%q is no Vertex region", q.location)
	}
	return nil
}

// resource is the name by which Vertex knows the request's model.
func (q *request) resource() string {
	return fmt.Sprintf("projects/%s/locations/%s/publishers/%s/models/%s", q.project, q.location, q.publisher, q.model)
}

func (q *request) checkPredict() *refusal {
	const permission = "aiplatform.endpoints.predict"
	if q.provider != vertex || !slices.Contains(q.world.Providers.Denied, q.actor) {
		return nil
	}
	resource := q.resource()
	if q.route.op == opChat {
		resource = fmt.Sprintf("projects/%s/locations/%s/endpoints/openapi", q.project, q.location)
	}
	return invalid("may-not-predict", "Permission '%s' denied on resource '//%s/%s' (or it may not exist).", permission, vertexHost, resource).
		withStatus(http.StatusForbidden).because("the world's inference.predict does not list %q", q.actor).
		withReason("IAM_PERMISSION_DENIED", vertexHost, map[string]string{"resource": resource, "permission": permission})
}

// served returns what the world says of the request's model, and whether it lists it.
func (q *request) served() (fixtures.ServedModel, bool) {
	for _, model := range q.world.Providers.Models {
		if model.Name == q.model {
			return model, true
		}
	}
	return fixtures.ServedModel{Name: q.model}, false
}

func (q *request) checkModel() *refusal {
	model, listed := q.served()
	if models := q.world.Providers.Models; len(models) > 0 && !listed {
		var names []string
		for _, m := range models {
			names = append(names, m.Name)
		}
		return q.modelNotFound("unknown-model").because("the world has no model %q%s", q.model, suggest.Hint(q.model, names))
	}
	if q.location != "" && len(model.Regions) > 0 && !slices.Contains(model.Regions, q.location) {
		return q.modelNotFound("model-not-in-region").because("the world serves %q only in %v", q.model, model.Regions)
	}
	return nil
}

func (q *request) modelNotFound(rule string) *refusal {
	var refused *refusal
	switch q.provider {
	case openAI:
		refused = invalid(rule, "The model `%s` does not exist or you do not have access to it.", q.model).at("", "model_not_found")
	case anthropic:
		refused = invalid(rule, "model: %s", q.model)
	case gemini:
		refused = invalid(rule, "models/%s is not found for API version %s, or is not supported for generateContent. "+
			"Call ListModels to see the list of available models and their supported methods.", q.model, q.version)
	default:
		refused = invalid(rule, "Publisher Model `%s` was not found or your project does not have access to it. Please ensure you are using a "+
			"valid model version. For more information, see: https://cloud.google.com/vertex-ai/generative-ai/docs/learn/model-versions", q.resource())
	}
	return refused.withStatus(http.StatusNotFound)
}

// checkLimits refuses a request past the limits that the world gives its model.
func (q *request) checkLimits(c *conversation) *refusal {
	model, _ := q.served()
	switch {
	case model.Context > 0 && c.tokens() > model.Context:
		return q.promptTooLong(c.tokens(), model.Context)
	case model.MaxOutput > 0 && c.maxTokens > model.MaxOutput:
		return q.outputTooLong(c.maxTokens, model.MaxOutput)
	}
	return nil
}

func (q *request) promptTooLong(tokens, limit int) *refusal {
	const rule = "context-length"
	switch {
	case q.speaksClaude():
		return invalidClaude(rule, "prompt is too long: %d tokens > %d maximum", tokens, limit)
	case q.route.op == opResponses:
		return invalid(rule, "Your input exceeds the context window of this model. Please adjust your input and try again.").
			at("input", "context_length_exceeded")
	case q.provider == openAI:
		return invalid(rule, "This model's maximum context length is %d tokens. However, your messages resulted in %d tokens. "+
			"Please reduce the length of the messages.", limit, tokens).at("messages", "context_length_exceeded")
	}
	return invalid(rule, "The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, limit)
}

// outputTooLong is nil where the API lowers the limit without a word.
func (q *request) outputTooLong(tokens, limit int) *refusal {
	const rule = "max-output"
	switch {
	case q.speaksClaude():
		return invalidClaude(rule, "max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", tokens, limit, q.model)
	case q.provider == vertex:
		return invalid(rule, "Unable to submit request because it has a maxOutputTokens value of %d but the supported range is "+
			"from 1 (inclusive) to %d (exclusive). Update the value and try again.", tokens, limit+1)
	case q.provider == openAI && q.route.op == opChat:
		return invalid(rule, "max_tokens is too large: %d. This model supports at most %d completion tokens, whereas you provided %d.",
			tokens, limit, tokens).at("max_tokens", "invalid_value")
	}
	return nil
}
