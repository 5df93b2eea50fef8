package inference

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// claudeBetaFields are refused unless the request names a beta.
const claudeBetaFields = "billing_policy compaction context_management fallback_credit_token fallbacks mcp_servers output_format " +
	"resumption server_timeout_minutes thread"

// claudeForm is one of the bodies that Claude takes: Vertex names the model in the URL, and counting sets no limits.
type claudeForm struct{ onVertex, counting bool }

var claudeShapes = sync.OnceValue(func() map[claudeForm]*shape.Shape {
	shapes, conversation := map[claudeForm]*shape.Shape{}, claudeConversationFields()
	for _, form := range []claudeForm{{false, false}, {false, true}, {true, false}, {true, true}} {
		required := []string{"messages"}
		if form.onVertex && !form.counting {
			required = append(required, "anthropic_version")
		}
		if form.counting || !form.onVertex {
			required = append(required, "model")
		}
		if !form.counting {
			required = append(required, "max_tokens")
		}
		shapes[form] = shape.Closed(conversation, required...)
		form.define(shapes[form])
	}
	return shapes
})

func (f claudeForm) define(s *shape.Shape) {
	if f.onVertex {
		s.Define(shape.Fields{"anthropic_version": shape.Enum(claudeAPI2023Vertex, claudeAPI2026), "anthropic_beta": shape.List(text)})
	}
	if f.counting || !f.onVertex {
		s.Define(shape.Fields{"model": text.AtLeast(1)})
	}
	if !f.counting {
		s.Define(shape.Fields{
			"max_tokens":                          integer.AtLeast(0),
			"temperature top_p":                   number.AtLeast(0).AtMost(1).NotNull(),
			"top_k":                               integer.AtLeast(-1),
			"stream":                              boolean,
			"stop_sequences":                      shape.List(text),
			"service_tier":                        shape.Enum("auto", "standard_only"),
			"metadata":                            shape.Closed(shape.Fields{"user_id": text.AtMost(512)}),
			"container diagnostics inference_geo": anything,
		})
	}
}

func claudeConversationFields() shape.Fields {
	textBlock := shape.Closed(shape.Fields{"type": shape.Enum("text"), "text": text, "cache_control citations": anything}, "type", "text")
	id := text.Matching(`^[a-zA-Z0-9_-]+$`)
	document := shape.Open(shape.Fields{"source": object}, "source")
	image := shape.Open(shape.Fields{"source": shape.Union("type", shape.Fields{
		"base64":   shape.Open(shape.Fields{"media_type": shape.Enum("image/jpeg", "image/png", "image/gif", "image/webp"), "data": text}, "media_type", "data"),
		"url file": object,
	})}, "source")
	result := shape.Union("type", shape.Fields{"text": textBlock, "image": image, "document": document, "browser_state search_result tool_reference": object})
	block := shape.Union("type", shape.Fields{
		"text": textBlock, "image": image, "document": document,
		"tool_use": shape.Closed(shape.Fields{
			"id": id, "name": text.AtLeast(1), "input": object, "type cache_control caller toolset_name": anything,
		}, "id", "name", "input"),
		"tool_result": shape.Closed(shape.Fields{
			"tool_use_id": id, "is_error": boolean, "status": shape.Enum("running", "completed", "failed"), "type cache_control toolset_name": anything,
			"content": shape.List(result).Or(shape.String),
		}, "tool_use_id"),
		"thinking": shape.Closed(shape.Fields{"type thinking signature": text}, "thinking", "signature"),
		"advisor_tool_result bash_code_execution_tool_result code_execution_tool_result compaction container_upload fallback " +
			"mcp_tool_listing mcp_tool_result mcp_tool_use redacted_thinking search_result server_tool_use " +
			"text_editor_code_execution_tool_result tool_addition tool_removal tool_search_tool_result web_fetch_tool_result " +
			"web_search_tool_result": object,
	})
	tool := shape.Union("type", shape.Fields{
		"custom": shape.Closed(shape.Fields{
			"name":         text.Matching(`^[a-zA-Z0-9_-]{1,128}$`),
			"description":  text,
			"input_schema": shape.Open(shape.Fields{"type": shape.Enum("object"), "properties": object, "required": shape.List(text)}, "type"),
			"type allowed_callers cache_control defer_loading eager_input_streaming input_examples strict": anything,
		}, "name", "input_schema"),
	}).Default("custom").OtherTags(`^[a-z_0-9]+_(20\d{6}|toolset)$|^tool_search_tool_`) // Anthropic's own tools are dated
	return shape.Fields{
		"messages": shape.List(shape.Closed(shape.Fields{
			"role": text, "content": shape.List(block).Or(shape.String), "clear_at output_config": anything,
		}, "role")).AtMost(100_000),
		"system": shape.List(textBlock).Or(shape.String).NotNull(),
		"tools":  shape.List(tool),
		"tool_choice": shape.Union("type", shape.Fields{
			"auto any none": shape.Closed(shape.Fields{"type": text, "disable_parallel_tool_use": boolean}),
			"tool":          shape.Closed(shape.Fields{"type name": text, "disable_parallel_tool_use": boolean}, "name"),
		}),
		"thinking": shape.Union("type", shape.Fields{
			"enabled":                         shape.Open(shape.Fields{"budget_tokens": integer.AtLeast(1024)}, "budget_tokens"),
			"adaptive between_tools disabled": object,
		}),
		"cache_control output_config speed " + claudeBetaFields: anything,
	}
}

func claudePath(v *shape.Value) string {
	return v.Path(func(s shape.Step) string {
		return strings.TrimSuffix("."+cmp.Or(s.Key, strconv.Itoa(s.Index))+"."+s.Variant, ".")
	})
}

// checkClaude words the first way in which the body differs from its shape.
func checkClaude(s *shape.Shape, body *shape.Value) *refusal {
	mistakes := s.Check(body)
	if len(mistakes) == 0 {
		return nil
	}
	m, at := mistakes[0], mistakes[0].At
	if m.Problem == shape.UnknownVariant {
		at = at.Parent()
	}
	return invalidClaude(ruleOf(m), "%s: %s", claudePath(at), claudeProblem(m))
}

func claudeProblem(m shape.Mistake) string {
	switch m.Problem {
	case shape.Missing:
		return "Field required"
	case shape.Unknown:
		return "Extra inputs are not permitted"
	case shape.WrongKind:
		names := map[shape.Kind]string{
			shape.String: "string", shape.Integer: "integer", shape.Number: "number", shape.Boolean: "boolean", shape.Object: "dictionary",
		}
		return "Input should be a valid " + cmp.Or(names[m.Want.Kinds], "array")
	case shape.NotInEnum:
		return "Input should be " + quotedList(m.Want.Enum, "or")
	case shape.UnknownVariant:
		return fmt.Sprintf("Input tag '%.100s' found using 'type' does not match any of the expected tags: '%s'", m.At.Str, strings.Join(m.Want.Enum, "', '"))
	case shape.NoMatch:
		return fmt.Sprintf("String should match pattern '%s'", m.Want.Pattern)
	}
	switch {
	case m.At.Kind == shape.String && m.Problem == shape.TooSmall:
		return "String should have at least 1 character"
	case m.At.Kind == shape.String:
		return fmt.Sprintf("String should have at most %.0f characters", m.Want.Max)
	case m.At.Kind == shape.Array:
		return fmt.Sprintf("List should have at most %.0f items", m.Want.Max)
	case m.Want.Max == 1:
		return "range: 0..1"
	}
	return fmt.Sprintf("Input should be greater than or equal to %.0f", m.Want.Min)
}
