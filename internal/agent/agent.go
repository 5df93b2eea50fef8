// Package agent is a small tool loop with no shell. It prints OpenCode's event stream, so that the
// pipeline treats both agents alike.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/agent/events"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/internal/textutil"
)

const (
	// DefaultMaxSteps is how often the model is asked, at most.
	DefaultMaxSteps = 25
	// maxToolOutput is the most that one call adds to the conversation.
	maxToolOutput = 64 << 10
)

// Config describes one run.
type Config struct {
	Model Model
	// System is the trusted instruction, and may be empty. Prompt is the task.
	System, Prompt string
	Tools          []Tool
	// Servers add their tools to Tools.
	Servers []MCPServer
	// MaxSteps bounds the requests to the model. Zero means DefaultMaxSteps.
	MaxSteps int
}

// Tool is something that the model can call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
	// Run gets a JSON object. An error means that the call could not be made; the model is told, and goes on.
	Run func(ctx context.Context, arguments json.RawMessage) (Result, error)
}

// Result is the outcome of a call that was made.
type Result struct {
	Title, Output string
	// Failed is the like of a command's exit status 1.
	Failed bool
	// Limit, if it is set, replaces the usual bound on Output.
	Limit int
}

// Run asks the model and runs its tools until it stops. An error is printed as an event too.
func Run(ctx context.Context, config Config, out io.Writer) error {
	stream := events.NewWriter(out)
	err := loop(ctx, config, stream)
	if err != nil {
		failure, ok := errors.AsType[*events.Failure](err)
		if !ok {
			failure = &events.Failure{Name: "UnknownError", Data: events.FailureData{Message: err.Error()}}
		}
		stream.Fail(failure)
	}
	return cmp.Or(err, stream.Err())
}

func loop(ctx context.Context, config Config, stream *events.Writer) error {
	for _, server := range config.Servers {
		link, err := server.addTo(ctx, &config)
		defer link.close()
		if err != nil {
			return err
		}
	}
	talk, err := config.Model.start(config.System, config.Prompt, config.Tools)
	if err != nil {
		return err
	}
	steps := cmp.Or(config.MaxSteps, DefaultMaxSteps)
	for range steps {
		reason, err := step(ctx, talk, config.Tools, stream)
		switch {
		case err != nil, reason == events.ReasonStop:
			return err
		case reason != events.ReasonToolCalls:
			return fmt.Errorf("the model's reply ended for the reason %q", reason)
		case stream.Err() != nil:
			return stream.Err()
		}
	}
	return fmt.Errorf("the model was still calling tools after %d steps", steps)
}

func step(ctx context.Context, talk conversation, tools []Tool, stream *events.Writer) (reason string, err error) {
	start := time.Now()
	reply, err := talk.ask(ctx)
	if err != nil {
		return "", err
	}
	stream.StepStart()
	if reply.text != "" {
		stream.Text(reply.text, events.Since(start))
	}
	switch reason = reply.reason; {
	case reason == events.ReasonStop && len(reply.calls) > 0:
		reason = events.ReasonToolCalls // Gemini says "stop" with calls too
	case reason == events.ReasonToolCalls && len(reply.calls) == 0:
		reason = events.ReasonUnknown
	}
	// The calls of a reply that was cut short may be cut short themselves, so they never run.
	if reason == events.ReasonToolCalls {
		outcomes := make([]outcome, len(reply.calls))
		for i, call := range reply.calls {
			state, failed := runCall(ctx, tools, call)
			stream.ToolUse(call.id, call.tool, state)
			outcomes[i] = outcome{call.id, cmp.Or(state.Output, state.Error, "(no output)"), failed}
		}
		talk.answer(outcomes)
	}
	stream.StepFinish(reason, reply.tokens)
	return reason, nil
}

func runCall(ctx context.Context, tools []Tool, call call) (state events.State, failed bool) {
	start := time.Now()
	state.Input = json.RawMessage("{}")
	arguments := cmp.Or(strings.TrimSpace(call.arguments), "{}")
	result, err := Result{}, errors.New("the arguments are not a JSON object")
	if arguments[0] == '{' && json.Valid([]byte(arguments)) {
		state.Input = json.RawMessage(arguments)
		result, err = runTool(ctx, tools, call.tool, state.Input)
	}
	state.Time = events.Since(start)
	if err != nil {
		state.Status, state.Error = events.StatusError, err.Error()
		return state, true
	}
	state.Status, state.Title, state.Output = events.StatusCompleted, result.Title, result.Output
	if limit := cmp.Or(result.Limit, maxToolOutput); len(result.Output) > limit {
		state.Output = textutil.Head(result.Output, limit) + "\n[cut off here: ask for less at a time]"
		state.Metadata.Truncated = true
	}
	state.Metadata.Exit = json.RawMessage("0")
	if result.Failed {
		state.Metadata.Exit = json.RawMessage("1")
	}
	return state, result.Failed
}

func runTool(ctx context.Context, tools []Tool, name string, arguments json.RawMessage) (Result, error) {
	var names []string
	for _, tool := range tools {
		if tool.Name == name {
			return tool.Run(ctx, arguments)
		}
		names = append(names, tool.Name)
	}
	return Result{}, fmt.Errorf("there is no tool %q%s", name, suggest.Hint(name, names))
}
