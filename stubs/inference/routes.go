package inference

import (
	"slices"
	"strings"
	"sync"
)

// The ops that the stub tells apart itself. Each op is named as the provider's SDK names the method.
const (
	opChat         = "chat.completions.create"
	opResponses    = "responses.create"
	opClaude       = "messages.create"
	opGemini       = "models.generateContent"
	opGeminiStream = "models.streamGenerateContent"
	opGeminiCount  = "models.countTokens"
	opClaudeCount  = "messages.count_tokens"
)

const (
	geminiAPI    = "/v1beta|v1|v1alpha"
	vertexAPI    = "/v1|v1beta1"
	vertexRegion = vertexAPI + "/projects/{project}/locations/{location}"
	vertexClaude = vertexRegion + "/publishers/anthropic/models"
)

// routes lists the endpoints. The first that matches counts.
var routes = sync.OnceValue(func() []route {
	var all []route
	add := func(p provider, endpoint, op string, serve func(*request) *refusal) {
		method, path, _ := strings.Cut(endpoint, "/")
		all = append(all, route{p, strings.TrimSpace(method), strings.Split(path, "/"), op, serve})
	}

	add(openAI, "POST /v1/chat/completions", opChat, answerWith(chatDialect{}))
	add(vertex, "POST "+vertexRegion+"/endpoints/openapi/chat/completions", opChat, answerWith(chatDialect{}))
	add(gemini, "POST /v1beta/openai/chat/completions", opChat, answerWith(chatDialect{}))

	add(openAI, "POST /v1/responses", opResponses, answerWith(responsesDialect{}))
	add(openAI, "GET /v1/responses/{id}", "responses.retrieve", retrieveResponse)
	add(openAI, "DELETE /v1/responses/{id}", "responses.delete", deleteResponse)

	add(anthropic, "POST /v1/messages", opClaude, answerWith(claudeDialect{}))
	add(anthropic, "POST /v1/messages/count_tokens", opClaudeCount, countClaudeTokens)
	add(vertex, "POST "+vertexClaude+"/count-tokens:rawPredict", opClaudeCount, countClaudeTokens)
	add(vertex, "POST "+vertexClaude+"/{model}:rawPredict|streamRawPredict", opClaude, answerWith(claudeDialect{}))

	for p, models := range map[provider]string{gemini: geminiAPI + "/models", vertex: vertexRegion + "/publishers/google/models"} {
		add(p, "POST "+models+"/{model}:generateContent", opGemini, answerWith(geminiDialect{}))
		add(p, "POST "+models+"/{model}:streamGenerateContent", opGeminiStream, answerWith(geminiDialect{}))
		add(p, "POST "+models+"/{model}:countTokens", opGeminiCount, countGeminiTokens)
	}

	add(gemini, "GET /v1beta/openai/models", "models.list", listOpenAIModels)
	add(openAI, "GET /v1/models", "models.list", listOpenAIModels)
	add(openAI, "GET /v1/models/{model}", "models.get", getModel(newOpenAIModel))
	add(anthropic, "GET /v1/models", "models.list", listClaudeModels)
	add(anthropic, "GET /v1/models/{model}", "models.get", getModel(newClaudeModel))
	add(gemini, "GET "+geminiAPI+"/models", "models.list", listGeminiModels)
	add(gemini, "GET "+geminiAPI+"/models/{model}", "models.get", getModel(newGeminiModel))
	add(vertex, "GET /v1beta1/publishers/google|anthropic/models", "models.list", listVertexModels)
	add(vertex, "GET "+vertexAPI+"/publishers/google|anthropic/models/{model}", "models.get", getModel(newVertexModel))

	for p, endpoints := range unmodelledEndpoints() {
		for _, endpoint := range endpoints {
			add(p, endpoint, "", nil)
		}
	}
	// A map's order would otherwise decide between equally near hints.
	slices.SortStableFunc(all, func(a, b route) int { return int(a.provider - b.provider) })
	return all
})

// unmodelledEndpoints lists the rest of each API, so that a real endpoint is told from a mistyped one.
func unmodelledEndpoints() map[provider][]string {
	return map[provider][]string{
		openAI: {
			"GET /v1/chat/completions", "/v1/chat/completions/{id}/**", "DELETE /v1/models/{model}",
			"POST /v1/responses/compact|input_tokens", "/v1/responses/{id}/cancel|input_items",
			"/v1/agents|assistants|audio|batches|chatkit|completions|containers|content_provenance_checks|conversations|decisions|" +
				"embeddings|evals|files|fine_tuning|images|moderations|organization|realtime|safety|skills|threads|uploads|vaults|" +
				"vector_stores|videos/**",
		},
		anthropic: {
			"/v1/messages/batches/**",
			"/v1/agents|complete|deployment_runs|deployments|dreams|environments|files|memory_stores|oauth|organizations|sessions|" +
				"skills|tunnels|user_profiles|vaults/**",
		},
		gemini: {
			"POST " + geminiAPI + "/models/{model}:embedContent|batchEmbedContents|asyncBatchEmbedContent|batchGenerateContent|" +
				"generateAnswer|predict|predictLongRunning",
			geminiAPI + "/auth_tokens|batches|cachedContents|corpora|fileSearchStores|files|interactions|operations|tunedModels/**",
			"/v1beta/openai/batches|embeddings|images|models|videos/**", "/upload|download|ws/**",
		},
		vertex: {
			"POST " + vertexRegion + "/publishers/{publisher}/models/{model}:predict|predictLongRunning|fetchPredictOperation|" +
				"serverStreamingPredict|embedContent|computeTokens",
			"POST " + vertexRegion + "/publishers/mistralai|ai21|meta/models/**",
			vertexRegion + "/batchPredictionJobs|cachedContents|customJobs|datasets|endpoints|indexEndpoints|indexes|interactions|" +
				"models|operations|pipelineJobs|ragCorpora|reasoningEngines|tuningJobs/**",
			"POST " + vertexAPI + "/publishers/google/models/**", // express mode
		},
	}
}
