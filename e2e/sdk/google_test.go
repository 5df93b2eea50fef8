package sdk

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/genai"

	"github.com/forgerig/forgerig/harness"
)

func geminiDirect(ctx context.Context, stream bool, seen *notes) error {
	return gemini(ctx, genai.BackendGeminiAPI, stream, seen)
}

func geminiOnVertex(ctx context.Context, stream bool, seen *notes) error {
	return gemini(ctx, genai.BackendVertexAI, stream, seen)
}

// gemini uses a Gemini 3 model, which wants its thought signatures back.
func gemini(ctx context.Context, backend genai.Backend, stream bool, seen *notes) error {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: backend})
	if err != nil {
		return err
	}
	session, err := client.Chats.Create(ctx, "gemini-3-pro-preview", &genai.GenerateContentConfig{
		ThinkingConfig: &genai.ThinkingConfig{IncludeThoughts: true},
		Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{
			Name: "weather", Parameters: &genai.Schema{Type: genai.TypeObject, Properties: map[string]*genai.Schema{"city": {Type: genai.TypeString}}},
		}}}},
	}, nil)
	for next := []*genai.Part{{Text: question}}; len(next) > 0 && err == nil; {
		var parts []*genai.Part
		if parts, err = sendParts(ctx, session, next, stream, seen); err == nil {
			next, err = readParts(parts, seen)
		}
	}
	return err
}

func sendParts(ctx context.Context, session *genai.Chat, message []*genai.Part, stream bool, seen *notes) (parts []*genai.Part, err error) {
	responses := session.SendStream(ctx, message...)
	if !stream {
		responses = func(yield func(*genai.GenerateContentResponse, error) bool) { yield(session.Send(ctx, message...)) }
	}
	for response, err := range responses {
		if err != nil {
			return nil, err
		}
		parts, seen.Tokens = append(parts, response.Candidates[0].Content.Parts...), int64(response.UsageMetadata.CandidatesTokenCount)
	}
	return parts, nil
}

func readParts(parts []*genai.Part, seen *notes) (results []*genai.Part, err error) {
	var said string
	for _, part := range parts {
		switch {
		case part.Thought:
			seen.Thought += part.Text
		case part.FunctionCall == nil:
			said += part.Text
		default:
			args, _ := json.Marshal(part.FunctionCall.Args)
			result, err := seen.weather(args)
			if err != nil {
				return nil, err
			}
			results = append(results, genai.NewPartFromFunctionResponse(part.FunctionCall.Name, map[string]any{"output": result}))
		}
	}
	seen.Said = append(seen.Said, said)
	return results, nil
}

func TestGoogle_ModelsAndCounting(t *testing.T) {
	rig := harness.New(t, harness.World("inference: {models: {gemini-a: {}, gemini-b: {regions: global}}}"))
	authorized := oauth2.NewClient(throughRig(t, rig), defaultCredentials(t, rig).TokenSource)
	for prefix, config := range map[string]*genai.ClientConfig{
		"models/":                   {Backend: genai.BackendGeminiAPI, HTTPClient: rig.Client(), APIKey: rig.Getenv("GEMINI_API_KEY")},
		"publishers/google/models/": {Backend: genai.BackendVertexAI, HTTPClient: authorized, Project: rig.Getenv("GOOGLE_CLOUD_PROJECT"), Location: "us-central1"},
	} {
		client, err := genai.NewClient(t.Context(), config)
		require.NoError(t, err)

		var names []string
		for model, err := range client.Models.All(t.Context()) {
			require.NoError(t, err)
			names = append(names, model.Name)
		}
		assert.Equal(t, []string{prefix + "gemini-a", prefix + "gemini-b"}, names)

		count, err := client.Models.CountTokens(t.Context(), "gemini-a", genai.Text(question), nil)
		require.NoError(t, err)
		assert.EqualValues(t, 9, count.TotalTokens)

		if config.Backend == genai.BackendVertexAI {
			_, err = client.Models.GenerateContent(t.Context(), "gemini-b", genai.Text(question), nil)
			var refused genai.APIError
			require.ErrorAs(t, err, &refused)
			assert.Equal(t, "NOT_FOUND", refused.Status)
		}
	}
}
