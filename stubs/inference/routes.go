package inference

import (
	"strings"
	"sync"
)

// The ops that the stub tells apart itself. Each op is named as the provider's SDK names the method.
const (
	opChat         = "chat.completions.create"
	opResponses    = "responses.create"
	opGeminiStream = "models.streamGenerateContent"
)

const (
	geminiAPI    = "/v1beta|v1|v1alpha"
	vertexAPI    = "/v1|v1beta1"
	vertexRegion = vertexAPI + "/projects/{project}/locations/{location}"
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
	return all
})
