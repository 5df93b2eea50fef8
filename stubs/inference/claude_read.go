package inference

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// claudeDialect is Anthropic's Messages API, direct and on Vertex.
type claudeDialect struct{}

func (claudeDialect) read(q *request) (*conversation, *refusal) {
	body, counting := q.body, q.route.op == opClaudeCount
	if err := checkSurrogates(body.Raw); err != nil {
		return nil, q.badJSON(err)
	}
	if refused := checkClaude(claudeShapes()[claudeForm{q.provider == vertex, counting}], body); refused != nil {
		return nil, refused
	}
	betas := strings.Join(q.r.Header.Values("Anthropic-Beta"), ",") + body.Get("anthropic_beta").Raw
	for field := range strings.FieldsSeq(claudeBetaFields) {
		if body.Get(field).Set() && betas == "" {
			return nil, invalidClaude(ruleUnknownField, "%s: Extra inputs are not permitted", field).because("%s needs its anthropic-beta header", field)
		}
	}
	for _, param := range []string{"resumption", "thread"} {
		if body.Get(param).Set() {
			return nil, unmodelled("the Messages parameter " + param)
		}
	}
	q.model = cmp.Or(q.model, body.Get("model").Str)
	c, messages, version := readClaude(body), body.Get("messages").Members(), modelVersion(claudeModelName, q.model)
	return c, cmp.Or(
		q.checkClaudeRemovals(),
		checkClaudeText("system", body.Get("system")),
		checkClaudeMessages(messages, version),
		checkClaudePairs(messages),
		checkClaudeTools(body, c),
		checkClaudeStrictSchema("output_config.format.schema", body.Get("output_config", "format", "schema")),
		checkClaudeStrictSchema("output_format.schema", body.Get("output_format", "schema")),
		checkClaudeSampling(body, version),
		checkClaudeThinkingMode(body.Get("thinking", "type").Str, version),
		checkClaudeThinking(body, c, betas),
		checkClaudeCaching(body),
	)
}

// jsonEscape matches a surrogate pair, or else half of one in its group, or else any other escape.
var jsonEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f])|.)`)
})

// checkSurrogates finds half of a surrogate pair, which JavaScript leaves when it cuts a text inside an emoji.
func checkSurrogates(document string) error {
	if !strings.Contains(document, `\ud`) && !strings.Contains(document, `\uD`) {
		return nil
	}
	for _, at := range jsonEscape().FindAllStringSubmatchIndex(document, -1) {
		if at[2] >= 0 {
			return fmt.Errorf("no low surrogate in string: char %d", at[0])
		}
	}
	return nil
}

func readClaude(body *shape.Value) *conversation {
	choice := body.Get("tool_choice")
	mode := choice.Get("type").Str
	c := &conversation{
		stream:    body.Get("stream").True(),
		maxTokens: cmp.Or(body.Get("max_tokens").Int(), -1),
		stops:     body.Get("stop_sequences").Strings(),
		toolBytes: len(body.Get("tools").Raw),
		choice: toolChoice{
			none: mode == "none", required: mode == "any" || mode == "tool",
			single: choice.Get("disable_parallel_tool_use").True(), only: choice.Get("name").Strings(),
		},
	}
	for _, tool := range body.Get("tools").Members() {
		if name := tool.Get("name"); name.Set() {
			c.tools = append(c.tools, name.Str)
		}
	}
	if system := body.Get("system"); system.Set() {
		c.addContent(systemPart, system)
	}
	for _, message := range body.Get("messages").Members() {
		c.addClaudeContent(openAIRole(message.Get("role").Str), message.Get("content"))
	}
	return c
}

func (c *conversation) addClaudeContent(kind partKind, content *shape.Value) {
	if content.Kind == shape.String {
		c.add(kind, content.Str)
	}
	for _, block := range content.Members() {
		switch block.Get("type").Str {
		case "tool_use":
			c.addCall(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		case "tool_result":
			c.addContent(resultPart, block.Get("content"))
		case "text":
			c.add(kind, block.Get("text").Str)
		case "document":
			if source := block.Get("source"); source.Get("type").Str == "text" {
				c.add(kind, source.Get("data").Str)
			}
		}
	}
}

func countClaudeTokens(q *request) *refusal {
	c, refused := q.converse(claudeDialect{}.read)
	if refused == nil {
		q.writeJSON(http.StatusOK, map[string]int{"input_tokens": c.tokens()})
	}
	return refused
}
