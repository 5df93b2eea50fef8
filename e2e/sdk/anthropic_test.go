package sdk

import (
	"context"
	"os"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
)

func claudeDirect(ctx context.Context, stream bool, seen *notes) error {
	return claude(ctx, anthropic.NewClient(), "claude-haiku-4-5", stream, seen)
}

func claudeOnVertex(ctx context.Context, stream bool, seen *notes) error {
	client := anthropic.NewClient(vertex.WithGoogleAuth(ctx, "us-east5", os.Getenv("ANTHROPIC_VERTEX_PROJECT_ID")))
	return claude(ctx, client, "claude-haiku-4-5@20251001", stream, seen)
}

func claude(ctx context.Context, client anthropic.Client, model anthropic.Model, stream bool, seen *notes) error {
	params := anthropic.MessageNewParams{
		Model:     model,
		MaxTokens: 2048,
		Thinking:  anthropic.ThinkingConfigParamOfEnabled(1024),
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))},
		Tools:     []anthropic.ToolUnionParam{anthropic.ToolUnionParamOfTool(anthropic.ToolInputSchemaParam{Properties: weatherProperties}, "weather")},
	}
	for {
		message, err := newMessage(ctx, client, params, stream)
		if err != nil {
			return err
		}
		var results []anthropic.ContentBlockParamUnion
		for _, block := range message.Content {
			switch block := block.AsAny().(type) {
			case anthropic.ThinkingBlock:
				seen.Thought += block.Thinking
			case anthropic.TextBlock:
				seen.Said = append(seen.Said, block.Text)
			case anthropic.ToolUseBlock:
				result, err := seen.weather(block.Input)
				if err != nil {
					return err
				}
				results = append(results, anthropic.NewToolResultBlock(block.ID, result, false))
			}
		}
		if seen.Tokens = message.Usage.OutputTokens; message.StopReason != anthropic.StopReasonToolUse {
			return nil
		}
		params.Messages = append(params.Messages, message.ToParam(), anthropic.NewUserMessage(results...))
	}
}

func newMessage(ctx context.Context, client anthropic.Client, params anthropic.MessageNewParams, stream bool) (*anthropic.Message, error) {
	if !stream {
		return client.Messages.New(ctx, params)
	}
	var message anthropic.Message
	events := client.Messages.NewStreaming(ctx, params)
	for events.Next() {
		if err := message.Accumulate(events.Current()); err != nil {
			return nil, err
		}
	}
	return &message, events.Err()
}

func TestAnthropic_ModelsAndCounting(t *testing.T) {
	rig := harness.New(t, harness.World("inference: {models: {claude-a: {}, claude-b: {}, claude-c: {}}}"))
	direct := anthropic.NewClient(option.WithHTTPClient(rig.Client()), option.WithAPIKey(rig.Getenv("ANTHROPIC_API_KEY")),
		option.WithBaseURL(rig.InferenceURL))

	var names []string
	for models := direct.Models.ListAutoPaging(t.Context(), anthropic.ModelListParams{Limit: anthropic.Int(2)}); models.Next(); {
		names = append(names, models.Current().ID)
	}
	assert.Equal(t, []string{"claude-a", "claude-b", "claude-c"}, names)

	onVertex := anthropic.NewClient(option.WithHTTPClient(rig.Client()),
		vertex.WithCredentials(t.Context(), "eu", rig.Getenv("VERTEX_AI_PROJECT_ID"), defaultCredentials(t, rig)))
	for _, client := range []anthropic.Client{direct, onVertex} {
		count, err := client.Messages.CountTokens(t.Context(), anthropic.MessageCountTokensParams{
			Model: "claude-a", Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))},
		})
		require.NoError(t, err)
		assert.EqualValues(t, 9, count.InputTokens)
	}
}
