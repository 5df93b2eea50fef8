package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/sandbox"
)

// controlTimeout bounds each step that only talks to the gateway.
const controlTimeout = 30 * time.Second

// Options says how to run a task. The zero value takes everything from the task and the environment.
type Options struct {
	// Client is the gateway to use. If it is nil, Gateway, the environment and the task choose one.
	Client  *control.Client
	Gateway string
	// Workspace comes before the environment's and the task's.
	Workspace string
	// Runner is the sandbox to use. If it is nil, Kind or FORGERIG_SANDBOX chooses one.
	// The default is a container for a task with an image, and otherwise a namespace.
	Runner sandbox.Runner
	Kind   string
	// Name is the sandbox's name, a DNS label. If it is empty, the task's name gets a random ending.
	Name string
	// OutputDir is where outputs go. It is needed if the task has any.
	OutputDir string
	// ResultFile, if set, is created with the Result. It must not exist.
	ResultFile string
	// Grace is the time between SIGTERM and SIGKILL.
	Grace time.Duration

	// Stdin, Stdout and Stderr are the agent's. Stderr also gets the policy keys that are not enforced.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Getenv is os.Getenv if nil.
	Getenv func(string) string
}

// Apply runs a task, and deletes its sandbox however it ends. The error is as for sandbox.Runner.
func Apply(ctx context.Context, task *Task, options Options) (Result, error) {
	return record(ctx, options.ResultFile, func(result *Result) error {
		return (&run{task, options, result}).apply(ctx)
	})
}

// ApplyFile is Load and then Apply, so that the result file also records a document that did not load.
// adjust may change the task in between.
func ApplyFile(ctx context.Context, path string, options Options, adjust func(*Task)) (Result, error) {
	return record(ctx, options.ResultFile, func(result *Result) error {
		task, err := Load(path, options.getenv)
		if err != nil {
			return err
		}
		adjust(task)
		return (&run{task, options, result}).apply(ctx)
	})
}

func (o Options) getenv(name string) string {
	if o.Getenv == nil {
		return os.Getenv(name)
	}
	return o.Getenv(name)
}

// run is one application of a task.
type run struct {
	task *Task
	Options
	result *Result
}

func (r *run) apply(ctx context.Context) (err error) {
	r.result.Phase = PhasePlan
	ownClient := r.Client == nil
	spec, err := r.plan()
	if err != nil {
		return err
	}
	if ownClient {
		defer r.Client.Close()
	}
	r.result.Phase = PhasePreflight
	if err := r.preflight(ctx); err != nil {
		return err
	}
	r.result.Phase = PhasePrepare
	if source := r.task.Source; source != nil {
		dir, err := os.MkdirTemp("", "forgerig-source-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if r.result.SourceCommit, err = source.checkOut(ctx, dir); err != nil {
			return err
		}
		spec.Payloads = slices.Insert(spec.Payloads, 0, sandbox.Payload{Source: dir, Destination: source.destination()})
	}
	r.result.Phase = PhaseReconcile
	if err := r.reconcile(ctx); err != nil {
		return err
	}
	r.result.Phase = PhaseExecute
	return r.execute(ctx, spec)
}

func (r *run) plan() (spec sandbox.Spec, err error) {
	if spec, err = r.spec(); err != nil {
		return spec, err
	}
	if r.Runner == nil {
		if r.Runner, err = r.chooseRunner(); err != nil {
			return spec, err
		}
	}
	if spec.Image != "" && r.Runner.Kind() != sandbox.Container {
		r.warn(fmt.Sprintf("the image %s is not used: a %s sandbox runs the host's programs", spec.Image, r.Runner.Kind()))
	}
	if r.Client != nil {
		r.Workspace = cmp.Or(r.Workspace, r.task.Target.Workspace)
		return spec, nil
	}
	var target control.Target
	if target, r.Workspace, err = r.task.Target.Resolve(r.Gateway, r.Workspace, r.getenv); err != nil {
		return spec, err
	}
	r.Client, err = control.New(target, nil)
	return spec, err
}

func (r *run) chooseRunner() (sandbox.Runner, error) {
	kind := cmp.Or(r.Kind, r.getenv(sandbox.EnvKind))
	if kind == "" && r.task.Sandbox.Image != "" {
		kind = sandbox.Container
	}
	return sandbox.New(kind)
}

func (r *run) spec() (sandbox.Spec, error) {
	task := r.task
	spec := sandbox.Spec{
		Name:  cmp.Or(r.Name, cmp.Or(task.Name, "task")+"-"+r.result.RunID[:8]),
		Argv:  append([]string{task.Agent.Type}, task.Agent.Args...),
		Image: task.Sandbox.Image, Timeout: task.Agent.Timeout, Grace: r.Grace,
		Stdin: r.Stdin, Stdout: r.Stdout, Stderr: r.Stderr,
	}
	for _, name := range slices.Sorted(maps.Keys(task.Sandbox.Env)) {
		spec.Env = append(spec.Env, name+"="+task.Sandbox.Env[name])
	}
	for _, p := range task.Payloads {
		spec.Payloads = append(spec.Payloads, sandbox.Payload{Source: p.Source, Content: []byte(p.Content), Destination: p.Destination})
	}
	if len(task.Outputs) > 0 && r.OutputDir == "" {
		return spec, errors.New("the task has outputs, so it needs --output-dir")
	}
	for _, o := range task.Outputs {
		if err := checkOutput(r.OutputDir, o.Destination); err != nil {
			return spec, err
		}
		destination := filepath.Join(r.OutputDir, o.Destination)
		spec.Outputs = append(spec.Outputs, sandbox.Output{Source: o.Source, Destination: destination, Optional: isFalse(o.Required)})
	}
	return spec, nil
}

// checkOutput refuses a name that is taken, or that a link leads out of dir, which may be an untrusted checkout.
func checkOutput(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err == nil {
		defer root.Close()
		_, err = root.Lstat(name)
	}
	switch {
	case err == nil:
		return fmt.Errorf("the output %s exists already, and is never overwritten", filepath.Join(dir, name))
	case errors.Is(err, os.ErrNotExist):
		return nil
	}
	return fmt.Errorf("the output %s must lie in the output folder: %w", name, err)
}

func isFalse(setting *bool) bool { return setting != nil && !*setting }

func (r *run) warn(text string) {
	if r.Stderr != nil {
		fmt.Fprintln(r.Stderr, "forgerig: warning:", text)
	}
}

func (r *run) preflight(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	providers, err := r.Client.Providers(ctx, r.Workspace)
	if err != nil {
		return err
	}
	for _, name := range r.task.Sandbox.Providers {
		if !slices.ContainsFunc(providers, func(p control.Provider) bool { return p.Name == name }) {
			_, err := r.Client.Provider(ctx, r.Workspace, name) // the gateway's refusal suggests a name
			return err
		}
	}
	return nil
}

func (r *run) reconcile(ctx context.Context) error {
	wanted := r.task.Inference
	if wanted == nil {
		return nil
	}
	route := control.Route{Provider: wanted.Provider, Model: wanted.Model, TimeoutSeconds: int(wanted.Timeout.Seconds()), NoVerify: isFalse(wanted.Verify)}
	ctx, cancel := context.WithTimeout(ctx, controlTimeout+cmp.Or(wanted.Timeout, control.DefaultTimeoutSeconds*time.Second))
	defer cancel()
	current, err := r.Client.Route(ctx, r.Workspace)
	if err != nil && !control.IsNotFound(err) {
		return err
	}
	if current.Provider == route.Provider && current.Model == route.Model && (route.TimeoutSeconds == 0 || route.TimeoutSeconds == current.TimeoutSeconds) {
		return nil
	}
	err = r.Client.SetRoute(ctx, r.Workspace, route)
	if control.StatusOf(err) == http.StatusForbidden {
		has := "no route"
		if current.Model != "" {
			has = fmt.Sprintf("%s on %q, with a timeout of %ds", current.Model, current.Provider, current.TimeoutSeconds)
		}
		return fmt.Errorf("the task needs %s on %q, but the workspace has %s: %w", route.Model, route.Provider, has, err)
	}
	return err
}

// policy returns the policy's text and the programs that it names, and tells the user what is not enforced.
func (r *run) policy() (text string, programs []string, err error) {
	document := r.task.Sandbox.Policy.Document
	if document == nil {
		return "", nil, nil
	}
	for _, key := range document.Unenforced {
		r.warn(key)
	}
	if document.Programs() != nil && runtime.GOOS != "linux" && r.Runner.Kind() != sandbox.Container {
		r.warn("the policy's binaries are not enforced: outside Linux, only a container tells programs apart")
		document = document.ForAnyProgram()
	}
	data, err := document.Marshal()
	return string(data), document.Programs(), err
}

func (r *run) execute(ctx context.Context, spec sandbox.Spec) (err error) {
	request := control.SandboxRequest{Name: spec.Name, Providers: r.task.Sandbox.Providers, Env: spec.Env}
	var programs []string
	if request.Policy, programs, err = r.policy(); err != nil {
		return err
	}
	// A signal must not cut creation short, or the sandbox might exist without our knowing.
	steady := context.WithoutCancel(ctx)
	creating, cancel := context.WithTimeout(steady, controlTimeout)
	defer cancel()
	created, err := r.Client.CreateSandbox(creating, r.Workspace, request)
	if err != nil {
		return fmt.Errorf("create the sandbox: %w", err)
	}
	defer func() {
		deleting, cancel := context.WithTimeout(steady, controlTimeout)
		defer cancel()
		if failure := r.Client.DeleteSandbox(deleting, r.Workspace, spec.Name); failure != nil {
			err = errors.Join(err, fmt.Errorf("delete the sandbox %q: %w", spec.Name, failure))
		}
	}()

	access := created.Access
	for _, variable := range access.Env {
		name, _, _ := strings.Cut(variable, "=")
		if _, taken := r.task.Sandbox.Env[name]; taken {
			return fmt.Errorf("sandbox.env sets %s, which holds a provider's placeholder; remove it", name)
		}
	}
	spec.Env = append(spec.Env, access.Env...)
	spec.Proxy = sandbox.Proxy{
		Dial: func(ctx context.Context) (io.ReadWriteCloser, error) {
			return r.Client.DialProxy(ctx, r.Workspace, spec.Name, sandbox.Callers(ctx)...)
		},
		Programs: programs, Token: access.Token, CA: []byte(access.CA),
	}
	return r.Runner.Run(ctx, spec)
}
