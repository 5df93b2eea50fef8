package events

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	start = `{"type":"step_start","part":{}}` + "\n"
	text  = `{"type":"text","part":{"text":"Sound."}}` + "\n"
	stop  = `{"type":"step_finish","part":{"reason":"stop"}}` + "\n"
	calls = `{"type":"step_finish","part":{"reason":"tool-calls"}}` + "\n"

	outsideDiff = `{"message":"Validation Failed","errors":[{"resource":"PullRequestReviewComment","field":"pull_request_review_thread.line"}],"status":"422"}`
)

func afterTool(status, metadata, output string) string {
	return fmt.Sprintf(`{"type":"tool_use","part":{"tool":"bash","state":{"status":%q,"metadata":{%s},"output":%q}}}`+"\n", status, metadata, output) + calls + text + stop
}

// streams holds the error for each, or nothing for one that passes.
var streams = map[string][2]string{
	"plain":                   {start + text + stop, ""},
	"chatter and CRLF":        {strings.ReplaceAll("Starting\n\n"+text+stop+"Done", "\n", "\r\n"), ""},
	"an unknown event":        {`{"type":"reasoning","part":{"text":"hm"}}` + "\n" + text + stop, ""},
	"a command that worked":   {afterTool("completed", `"exit":0`, ""), ""},
	"a tool with no exit":     {afterTool("completed", "", ""), ""},
	"a comment off the diff":  {afterTool("completed", `"exit":1`, outsideDiff), ""},
	"the same in words":       {afterTool("completed", `"exit":1`, "Comment position is invalid"), ""},
	"a slip in shell quoting": {afterTool("completed", `"exit":2`, "bash: unexpected EOF while looking for matching `''"), ""},

	"empty":                    {"", `does not end with a "stop"`},
	"no stop":                  {start + text, `does not end with a "stop"`},
	"ends at tool calls":       {text + calls, `does not end with a "stop"`},
	"a step after the stop":    {text + stop + start, `does not end with a "stop"`},
	"text after the stop":      {text + stop + text, `does not end with a "stop"`},
	"no text":                  {start + stop, "without any text"},
	"blank text":               {`{"type":"text","part":{"text":" \n"}}` + "\n" + stop, "without any text"},
	"text that is no string":   {`{"type":"text","part":{"text":5}}` + "\n" + stop, "line 1 is not an event"},
	"half a line":              {text + stop + `{"type":"te`, "line 3 is not an event"},
	"a list":                   {"[1]\n" + text + stop, "line 1 is not an event"},
	"out of tokens":            {text + strings.Replace(stop, "stop", "length", 1) + text + stop, `line 2: a step ended for the reason "length"`},
	"an error":                 {text + stop + `{"type":"error","error":{"name":"APIError","data":{"message":"no"}}}`, "reported APIError: no"},
	"a bare error":             {text + stop + `{"type":"error"}`, "reported an error"},
	"a tool error":             {afterTool("error", "", outsideDiff), `the tool "bash" failed`},
	"a tool with no state":     {`{"type":"tool_use","part":{"tool":"bash"}}` + "\n" + text + stop, `the tool "bash" failed`},
	"a command that failed":    {afterTool("completed", `"exit":1`, "HTTP 403 policy_denied"), "failed: HTTP 403 policy_denied"},
	"a command that timed out": {afterTool("completed", `"exit":null`, ""), `the tool "bash" failed`},
	"another exit for 422":     {afterTool("completed", `"exit":3`, outsideDiff), `the tool "bash" failed`},
	"another 422":              {afterTool("completed", `"exit":1`, "HTTP 422 comment body is too long"), `the tool "bash" failed`},
	"a denial in PR 422":       {afterTool("completed", `"exit":1`, "HTTP 403 POST /repos/a/line/pulls/422/reviews"), `the tool "bash" failed`},
}

func TestCheck(t *testing.T) {
	for name, c := range streams {
		transcript, err := Check([]byte(c[0]))
		if c[1] != "" {
			assert.ErrorContains(t, err, c[1], name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, Transcript{Texts: []string{"Sound."}, Answer: "Sound."}, transcript, name)
		}
	}
}

func TestCheck_AnswersWithTheLastStepThatSpoke(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	w.StepStart()
	w.Text("Let me look.", Span{})
	w.StepFinish(ReasonToolCalls, Tokens{})
	w.StepStart()
	w.Text("One.", Span{})
	w.Text("Two.", Span{})
	w.StepFinish(ReasonStop, Tokens{})
	transcript, err := Check([]byte(out.String()))
	require.NoError(t, err)
	assert.Equal(t, Transcript{Texts: []string{"Let me look.", "One.", "Two."}, Answer: "One.\nTwo."}, transcript)
}

func FuzzCheck(f *testing.F) {
	for _, c := range streams {
		f.Add([]byte(c[0]))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		if transcript, err := Check(stream); err == nil {
			assert.NotEmpty(t, strings.TrimSpace(transcript.Answer))
			_, err := Check(append(stream, "\n"+start...))
			assert.Error(t, err)
		}
	})
}
