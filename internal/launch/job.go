package launch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/agent/events"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/workflow"
)

// The files that a job leaves in its folder.
const (
	StreamFile      = "agent.ndjson"
	DiagnosticsFile = "agent.stderr"
	ResultFile      = "execution.json"
)

// MaxOutput bounds each of the agent's two streams.
const MaxOutput = 2 << 20

// Job is one run of the agent.
type Job struct {
	// Instructions are trusted. The prompt need not be.
	Instructions, Prompt string
	// Files go into the agent's working folder, by name.
	Files map[string]string
	Env   map[string]string
	// Policy is nil for an agent that may reach only its model.
	Policy *policy.Document
	// Provider is the credential behind the policy. A configured workspace must have one of its name.
	Provider *control.Provider
	// Dir gets the agent's output and the record of the run. It may be empty.
	Dir string
}

// Run returns what the agent said, if its stream shows a finished run.
func (s *Session) Run(ctx context.Context, job Job) (events.Transcript, error) {
	task, err := s.task(job)
	if err != nil {
		return events.Transcript{}, err
	}
	if job.Provider != nil && !s.plan.configured() {
		if err := s.createProvider(ctx, *job.Provider); err != nil {
			return events.Transcript{}, err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stream, diagnostics := &bounded{stop: stop}, &bounded{stop: stop}
	options := workflow.Options{
		Client: s.client, Workspace: s.workspace, Runner: s.runner,
		Stdin: strings.NewReader(job.Prompt), Stdout: stream, Stderr: diagnostics,
	}
	if job.Dir != "" {
		options.ResultFile = filepath.Join(job.Dir, ResultFile)
	}
	_, err = workflow.Apply(ctx, task, options)
	transcript, err := judge(err, stream, diagnostics)
	if job.Dir != "" {
		err = errors.Join(err,
			os.WriteFile(filepath.Join(job.Dir, StreamFile), stream.data, 0o600),
			os.WriteFile(filepath.Join(job.Dir, DiagnosticsFile), diagnostics.data, 0o600))
	}
	return transcript, err
}

func (s *Session) task(job Job) (*workflow.Task, error) {
	describe := s.bundled
	if s.plan.Agent == OpenCode {
		describe = s.openCode
	}
	program, err := describe(job)
	if err != nil {
		return nil, err
	}
	maps.Copy(program.env, job.Env)
	maps.Copy(program.files, job.Files)
	task := &workflow.Task{
		Version: workflow.Version,
		Name:    s.plan.purpose,
		Sandbox: workflow.Sandbox{Image: s.plan.Image, Policy: workflow.Policy{Document: job.Policy}, Env: program.env},
		Agent:   workflow.Agent{Type: program.path, Args: program.args, Timeout: s.plan.Timeout},
	}
	if job.Provider != nil {
		task.Sandbox.Providers = []string{job.Provider.Name}
	}
	for _, name := range slices.Sorted(maps.Keys(program.files)) {
		task.Payloads = append(task.Payloads, workflow.Payload{Content: program.files[name], Destination: path.Join(sandbox.Root, name)})
	}
	return task, nil
}

// judge gives the most telling reason for a run that failed.
func judge(runErr error, stream, diagnostics *bounded) (events.Transcript, error) {
	transcript, streamErr := events.Check(stream.data)
	_, exited := errors.AsType[*sandbox.ExitError](runErr)
	switch {
	case (stream.full || diagnostics.full) && !errors.Is(runErr, errTooMuch):
		runErr = errors.Join(errTooMuch, runErr)
	case exited && streamErr != nil && len(stream.data) > 0:
		runErr = fmt.Errorf("%w; its event stream: %w", runErr, streamErr)
	case exited && len(bytes.TrimSpace(diagnostics.data)) > 0:
		last := bytes.TrimSpace(diagnostics.data)
		runErr = fmt.Errorf("%w: %.500s", runErr, last[bytes.LastIndexByte(last, '\n')+1:])
	case runErr == nil && streamErr != nil:
		return transcript, fmt.Errorf("the agent's event stream: %w", streamErr)
	}
	if runErr != nil {
		return events.Transcript{}, fmt.Errorf("run the agent: %w", runErr)
	}
	return transcript, nil
}

var errTooMuch = fmt.Errorf("its output passed the limit of %d MiB", MaxOutput>>20)

// bounded keeps the first MaxOutput bytes, and stops the run at the next.
type bounded struct {
	data []byte
	full bool
	stop context.CancelCauseFunc
}

func (b *bounded) Write(p []byte) (int, error) {
	room := MaxOutput - len(b.data)
	b.data = append(b.data, p[:min(len(p), room)]...)
	if len(p) > room {
		b.full = true
		b.stop(errTooMuch)
	}
	return len(p), nil
}
