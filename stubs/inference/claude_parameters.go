package inference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

func checkClaudeTools(body *shape.Value, c *conversation) *refusal {
	for i, tool := range body.Get("tools").Members() {
		schema := tool.Get("input_schema")
		if hasTopLevelUnion(schema) {
			return invalidClaude(ruleToolSchema, "tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i)
		}
		if !wellFormedInside(schema) {
			return invalidClaude(ruleToolSchema, "tools.%d.custom.input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12 "+
				"(https://json-schema.org/draft/2020-12).", i)
		}
		if tool.Get("strict").True() {
			if refused := checkClaudeStrictSchema(fmt.Sprintf("tools.%d.custom", i), schema); refused != nil {
				return refused
			}
		}
	}
	if _, found := firstDuplicate(c.tools); found {
		return invalidClaude(ruleDuplicate, "tools: Tool names must be unique.")
	}
	if name, unoffered := c.unofferedChoice(); unoffered {
		return invalidClaude(ruleToolChoice, "Tool '%s' not found in provided tools", name)
	}
	if c.choice.required && len(body.Get("tools").Members()) == 0 {
		return invalidClaude(ruleToolChoice, "tool_choice.any may only be specified while providing tools")
	}
	return nil
}

// wellFormedInside leaves the top level to the request's shape, which allows null there for properties and required.
func wellFormedInside(schema *shape.Value) bool {
	for _, inner := range subschemas(schema) {
		if malformedSchema(inner) != "" || !wellFormedInside(inner) {
			return false
		}
	}
	return true
}

// checkClaudeStrictSchema checks the schema of a structured output or of a strict tool.
func checkClaudeStrictSchema(where string, schema *shape.Value) *refusal {
	for _, kind := range schema.Get("type").Strings() {
		bounds := slices.DeleteFunc([]string{"exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum"}, func(key string) bool { return !schema.Get(key).Set() })
		switch {
		case kind == "object" && schema.Get("additionalProperties").Raw != "false":
			return invalidClaude(ruleToolSchema, "%s: For 'object' type, 'additionalProperties' must be explicitly set to false", where)
		case (kind == "number" || kind == "integer") && len(bounds) > 0:
			return invalidClaude(ruleToolSchema, "%s: For '%s' type, properties %s are not supported", where, kind, strings.Join(bounds, ", "))
		}
	}
	for _, inner := range subschemas(schema) {
		if refused := checkClaudeStrictSchema(where, inner); refused != nil {
			return refused
		}
	}
	return nil
}

func checkClaudeSampling(body *shape.Value, version int) *refusal {
	temperature := body.Get("temperature")
	for _, param := range []string{"temperature", "top_p", "top_k"} {
		v := body.Get(param)
		neutral := param == "temperature" && v.Float() == 1 || param == "top_p" && v.Float() >= 0.99 || v.Float() == -1
		if version >= 47 && v.Set() && !neutral {
			return invalidClaude(ruleModelParameter, "`%s` is deprecated for this model.", param)
		}
	}
	if version >= 41 && temperature.Set() && body.Get("top_p").Set() {
		return invalidClaude(ruleConflict, "`temperature` and `top_p` cannot both be specified for this model. Please use only one.")
	}
	if slices.ContainsFunc(body.Get("stop_sequences").Strings(), func(stop string) bool { return strings.TrimSpace(stop) == "" }) {
		return invalidClaude(ruleBadValue, "stop_sequences: each stop sequence must contain non-whitespace")
	}
	return nil
}

func checkClaudeThinkingMode(mode string, version int) *refusal {
	switch {
	case mode == "enabled" && version >= 47:
		return invalidClaude(ruleModelParameter, `"thinking.type.enabled" is not supported for this model. `+
			`Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`)
	case mode == "adaptive" && version > 0 && version < 46:
		return invalidClaude(ruleModelParameter, "adaptive thinking is not supported on this model")
	}
	return nil
}

func checkClaudeThinking(body *shape.Value, c *conversation, betas string) *refusal {
	mode, temperature, topP := body.Get("thinking", "type").Str, body.Get("temperature"), body.Get("top_p")
	switch {
	case mode != "enabled" && mode != "adaptive":
		return nil
	case temperature.Set() && temperature.Float() != 1:
		return invalidClaude(ruleConflict, "`temperature` may only be set to 1 when thinking is enabled or in adaptive mode.")
	case topP.Set() && topP.Float() < 0.95:
		return invalidClaude(ruleConflict, "`top_p` must be greater than or equal to 0.95 or unset when thinking is enabled or in adaptive mode.")
	case body.Get("top_k").Float() > 0:
		return invalidClaude(ruleConflict, "`top_k` must be unset when thinking is enabled or in adaptive mode.")
	case mode == "adaptive":
		return nil
	case body.Get("max_tokens").Set() && c.maxTokens <= body.Get("thinking", "budget_tokens").Int() && !strings.Contains(betas, "interleaved-thinking"):
		return invalidClaude(ruleConflict, "`max_tokens` must be greater than `thinking.budget_tokens`.")
	case c.choice.required:
		return invalidClaude(ruleConflict, "Thinking may not be enabled when tool_choice forces tool use.")
	}
	return nil
}

func checkClaudeCaching(body *shape.Value) *refusal {
	blocks := slices.Concat(body.Get("tools").Members(), body.Get("system").Members())
	for _, message := range body.Get("messages").Members() {
		blocks = append(blocks, message.Get("content").Members()...)
	}
	const rule = "cache-breakpoints"
	marked := slices.DeleteFunc(blocks, func(block *shape.Value) bool { return !block.Get("cache_control").Set() })
	if len(marked) > 4 {
		return invalidClaude(rule, "A maximum of 4 blocks with cache_control may be provided. Found %d.", len(marked))
	}
	for i := 1; i < len(marked); i++ {
		if marked[i].Get("cache_control", "ttl").Str == "1h" && marked[i-1].Get("cache_control", "ttl").Str != "1h" {
			return invalidClaude(rule, "%s.cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block. "+
				"Note that blocks are processed in the following order: `tools`, `system`, `messages`.", claudePath(marked[i]))
		}
	}
	return nil
}
