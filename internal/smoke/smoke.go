// Package smoke proves that an agent can reach a real model through the gateway, by having it say one word.
package smoke

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/inert"
	"github.com/forgerig/forgerig/internal/launch"
)

// The markers that the agent must end with.
const (
	VertexMarker = "GEMINI_OPENCODE_OK"
	HaikuMarker  = "HAIKU_OK"
)

// DefaultTimeout bounds the agent's run.
const DefaultTimeout = 3 * time.Minute

// Test is one smoke run.
type Test struct {
	plan   *launch.Plan
	marker string
}

// Vertex runs Gemini 2.5 Pro on Vertex in a workspace of its own, whatever workspace the environment names.
func Vertex(options launch.Options, getenv func(string) string) (*Test, error) {
	options.Provider, options.Temporary = "vertex", true
	return newTest(VertexMarker, options, getenv)
}

func newTest(marker string, options launch.Options, getenv func(string) string) (*Test, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	plan, err := launch.NewPlan("smoke", options, getenv)
	return &Test{plan, marker}, err
}

// Run passes if the agent's last line is the marker and all that was set up is gone again.
func (t *Test) Run(ctx context.Context, out io.Writer) error {
	return inert.Error(t.plan.With(ctx, func(session *launch.Session) error {
		fmt.Fprintf(out, "Running: %s.\n", inert.Log(session.String()))
		transcript, err := session.Run(ctx, launch.Job{
			Instructions: "You are a connection test. Use no tools.",
			Prompt:       "Reply with exactly this word, and nothing else: " + t.marker,
		})
		if err != nil {
			return err
		}
		answer := strings.TrimSpace(transcript.Answer)
		last := strings.TrimSpace(answer[strings.LastIndexByte(answer, '\n')+1:])
		if last != t.marker {
			return fmt.Errorf("the agent's last line is %.200q, not %s", last, t.marker)
		}
		fmt.Fprintln(out, last)
		return nil
	}))
}
