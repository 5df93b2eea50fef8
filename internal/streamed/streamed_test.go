package streamed

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// unfinished holds streams that end early, an event a line, with what has come of each reply.
// The tests of harness hold the stubs' whole streams to their unstreamed replies.
var unfinished = map[string]string{
	`{"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":"a"}}]}
{"choices":[{"index":0,"delta":{"content":"b"}}]}
{"choices":[{"index":0,"delta":{"content":"c"}}],"usage":{"total`: `{"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":"ab"}}]}`,

	`{"type":"message_start","message":{"content":[]}}
{"type":"content_block_start","index":0,"content_block":{"input":{}}}
{"type":"content_block_delta","index":0,"delta":{"partial_json":"{\"a"}}
{"type":"content_block_stop","index":0}`: `{"content":[{"input":{},"partial_json":"{\"a"}]}`,

	`{"type":"response.created","response":{"status":"in_progress","output":[]}}
{"type":"response.output_item.added","output_index":0,"item":{"arguments":""}}
{"type":"response.function_call_arguments.delta","output_index":0,"delta":"{"}
{"type":"response.failed","response":{"status":"failed","output":[]}}`: `{"status":"failed","output":[{"arguments":"{"}]}`,

	`{"candidates":[{"content":{"parts":[{"text":"a"}]}}]}
{"error":{"code":503}}`: `{"candidates":[{"content":{"role":"model","parts":[{"text":"a"}]}}],"error":{"code":503}}`,

	`{"jsonrpc":"2.0","id":1}`: "",
}

func replyTo(lines string) string {
	var events []gjson.Result
	for line := range strings.Lines(lines) {
		events = append(events, gjson.Parse(line))
	}
	return Reply(events)
}

func TestReply_GoesAsFarAsTheStream(t *testing.T) {
	for lines, want := range unfinished {
		assert.Equal(t, want, strings.TrimSpace(replyTo(lines)))
	}
}

func FuzzReply(f *testing.F) {
	for lines := range unfinished {
		f.Add(lines)
	}
	f.Add(`{"candidates":[{"index":99999999999}]}`)
	f.Fuzz(func(t *testing.T, lines string) {
		reply := replyTo(lines)
		require.True(t, reply == "" || gjson.Valid(reply), reply)
	})
}
