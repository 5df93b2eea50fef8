package sdk

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/require"
	"google.golang.org/genai"

	"github.com/forgerig/forgerig/harness"
)

// The stub refuses unknown fields, so it must know each one that an SDK can send.
// After an upgrade of the SDKs, this names the new ones.
func TestEveryFieldOfTheSDKsIsKnown(t *testing.T) {
	const (
		claude = `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"Hi"}],`
		gemini = "/v1beta/models/m:generateContent"
	)
	for _, c := range []struct {
		params     any
		path, body string
	}{
		{openai.ChatCompletionNewParams{}, "/v1/chat/completions", `{%s,"model":"m","messages":[{"role":"user","content":"Hi"}]}`},
		{responses.ResponseNewParams{}, "/v1/responses", `{%s,"model":"m"}`},
		{responses.ResponseFunctionToolCallParam{}, "/v1/responses", `{"model":"m","input":[{%s,"type":"function_call","call_id":"a","name":"f","arguments":""}]}`},
		{anthropic.BetaMessageNewParams{}, "/v1/messages", claude + `%s}`},
		{anthropic.BetaToolParam{}, "/v1/messages", claude + `"tools":[{%s,"name":"f","input_schema":{"type":"object"}}]}`},
		{genai.Part{}, gemini, `{"contents":{"parts":{%s}}}`},
		{genai.Tool{}, gemini, `{"tools":{%s}}`},
		{genai.FunctionDeclaration{}, gemini, `{"tools":{"functionDeclarations":{%s}}}`},
		{genai.Schema{}, gemini, `{"generationConfig":{"responseSchema":{%s}}}`},
	} {
		params := reflect.TypeOf(c.params)
		t.Run(params.Name(), func(t *testing.T) {
			rig := harness.New(t)
			rig.Do("allow", "exhausted")
			send := func(field string) {
				request, err := http.NewRequest(http.MethodPost, rig.InferenceURL+c.path, strings.NewReader(fmt.Sprintf(c.body, `"`+field+`":null`)))
				require.NoError(t, err)
				request.Header = http.Header{
					"Authorization": {"Bearer " + rig.Getenv("OPENAI_API_KEY")}, "X-Goog-Api-Key": {rig.Getenv("GEMINI_API_KEY")},
					"X-Api-Key": {rig.Getenv("ANTHROPIC_API_KEY")}, "Anthropic-Version": {"2023-06-01"},
				}
				response, err := rig.Client().Do(request)
				require.NoError(t, err)
				require.NoError(t, response.Body.Close())
			}
			for field := range params.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
					send(name)
				}
			}
			rig.RequireCount(0, "inference", "rule=unknown-field")
			send("no_such_field")
			rig.RequireCount(1, "inference", "rule=unknown-field")
		})
	}
}
