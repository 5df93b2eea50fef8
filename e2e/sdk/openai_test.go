package sdk

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
)

var weatherSchema = map[string]any{"type": "object", "properties": weatherProperties}

func openAIChat(ctx context.Context, stream bool, seen *notes) error {
	return chat(ctx, openai.NewClient(), "gpt-5", stream, seen)
}

func openAIOnVertex(ctx context.Context, stream bool, seen *notes) error {
	client := openai.NewClient(option.WithAPIKey(os.Getenv("GOOGLE_VERTEX_AI_TOKEN")), option.WithBaseURL(
		os.ExpandEnv("https://aiplatform.googleapis.com/v1/projects/$VERTEX_AI_PROJECT_ID/locations/$VERTEX_AI_REGION/endpoints/openapi")))
	return chat(ctx, client, "google/gemini-2.5-pro", stream, seen)
}

func chat(ctx context.Context, client openai.Client, model string, stream bool, seen *notes) error {
	params := openai.ChatCompletionNewParams{
		Model:    model,
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(question)},
		Tools: []openai.ChatCompletionToolUnionParam{
			openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "weather", Parameters: weatherSchema}),
		},
	}
	for {
		completion, err := complete(ctx, client, params, stream)
		if err != nil {
			return err
		}
		choice := completion.Choices[0]
		seen.Said, seen.Tokens = append(seen.Said, choice.Message.Content), completion.Usage.CompletionTokens
		if choice.FinishReason != "tool_calls" {
			return nil
		}
		params.Messages = append(params.Messages, choice.Message.ToParam())
		for _, call := range choice.Message.ToolCalls {
			result, err := seen.weather([]byte(call.Function.Arguments))
			if err != nil {
				return err
			}
			params.Messages = append(params.Messages, openai.ToolMessage(result, call.ID))
		}
	}
}

func complete(ctx context.Context, client openai.Client, params openai.ChatCompletionNewParams, stream bool) (*openai.ChatCompletion, error) {
	if !stream {
		return client.Chat.Completions.New(ctx, params)
	}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	var whole openai.ChatCompletionAccumulator
	chunks := client.Chat.Completions.NewStreaming(ctx, params)
	for chunks.Next() {
		whole.AddChunk(chunks.Current())
	}
	return &whole.ChatCompletion, chunks.Err()
}

func openAIResponses(ctx context.Context, stream bool, seen *notes) error {
	client := openai.NewClient()
	params := responses.ResponseNewParams{
		Model:     "gpt-5",
		Input:     responses.ResponseNewParamsInputUnion{OfString: openai.String(question)},
		Reasoning: openai.ReasoningParam{Summary: openai.ReasoningSummaryAuto},
		Tools:     []responses.ToolUnionParam{responses.ToolParamOfFunction("weather", weatherSchema, false)},
	}
	for {
		response, err := respond(ctx, client, params, stream)
		if err != nil {
			return err
		}
		seen.Said, seen.Tokens = append(seen.Said, response.OutputText()), response.Usage.OutputTokens
		var results responses.ResponseInputParam
		for _, item := range response.Output {
			switch item := item.AsAny().(type) {
			case responses.ResponseReasoningItem:
				seen.Thought += item.Summary[0].Text
			case responses.ResponseFunctionToolCall:
				result, err := seen.weather([]byte(item.Arguments))
				if err != nil {
					return err
				}
				output := responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(item.CallID)}
				output.Output.OfString = openai.String(result)
				results = append(results, responses.ResponseInputItemUnionParam{OfFunctionCallOutput: &output})
			}
		}
		if len(results) == 0 {
			return nil
		}
		params.PreviousResponseID, params.Input = openai.String(response.ID), responses.ResponseNewParamsInputUnion{OfInputItemList: results}
	}
}

func respond(ctx context.Context, client openai.Client, params responses.ResponseNewParams, stream bool) (*responses.Response, error) {
	if !stream {
		return client.Responses.New(ctx, params)
	}
	var text string
	events := client.Responses.NewStreaming(ctx, params)
	for events.Next() {
		switch event := events.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			text += event.Delta
		case responses.ResponseFailedEvent:
			return nil, fmt.Errorf("response failed: %s", event.Response.Error.Code)
		case responses.ResponseCompletedEvent:
			if text != event.Response.OutputText() {
				return nil, fmt.Errorf("the deltas make %q, and the response holds %q", text, event.Response.OutputText())
			}
			return &event.Response, nil
		}
	}
	return nil, fmt.Errorf("the stream ended early: %w", events.Err())
}

func TestOpenAI_ModelsAndErrors(t *testing.T) {
	rig := harness.New(t, harness.World("inference: {models: {gpt-5: {}, gpt-4o: {}}}"))
	client := openai.NewClient(option.WithHTTPClient(rig.Client()), option.WithAPIKey(rig.Getenv("OPENAI_API_KEY")),
		option.WithBaseURL(rig.InferenceURL+"/v1"))

	page, err := client.Models.List(t.Context())
	require.NoError(t, err)
	require.Len(t, page.Data, 2)
	assert.Equal(t, "gpt-4o", page.Data[1].ID)

	_, err = client.Models.Get(t.Context(), "gpt-9")
	var refused *openai.Error
	require.ErrorAs(t, err, &refused)
	assert.Equal(t, "model_not_found", refused.Code)
}
