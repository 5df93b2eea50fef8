package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/proctree"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/workflow"
)

const (
	// sandboxProgram is the name under which this program runs one sandbox. As a process of its own,
	// a sandbox can be put in the background, signalled and awaited like any other.
	sandboxProgram = "forgerig-script-sandbox"
	// sandboxBroken is its status when the sandbox failed, and not the command.
	sandboxBroken = 125

	sandboxUsage = "usage: sandbox --policy FILE [--provider NAME] [--model NAME] [--env NAME=VALUE] [--output PATH] PROGRAM [ARG...] [& | &NAME&]"
)

func (s *Session) cmdSandbox(negated bool, args []string) {
	args, name, inBackground := cutBackground(args)
	task, model, err := parseSandbox(args)
	if err != nil {
		s.Invalidf("%v\n%s", err, sandboxUsage)
	}
	task.Sandbox.Policy.File = s.MkAbs(task.Sandbox.Policy.File)
	if _, err := policy.Load(task.Sandbox.Policy.File); err != nil {
		s.Invalidf("%v", err)
	}
	if err := s.prepareGateway(task, model); err != nil {
		s.Fatalf("prepare the gateway: %v", err)
	}
	job, err := json.Marshal(task)
	s.Check(err)
	self, err := os.Executable()
	s.Check(err)
	p := &process{name: name, label: cmp.Or(name, task.Agent.Type), line: s.current, mustFail: negated}
	p.cmd = &exec.Cmd{Path: self, Args: []string{sandboxProgram, string(job)}, Dir: s.MkAbs("."), Env: s.Environ()}
	for _, name := range []string{control.EnvURL, control.EnvRigToken} {
		p.cmd.Env = append(p.cmd.Env, name+"="+s.Rig.Getenv(name))
	}
	s.launch(p, inBackground)
}

func parseSandbox(args []string) (task *workflow.Task, model string, err error) {
	task = &workflow.Task{Name: "script", Sandbox: workflow.Sandbox{Providers: []string{control.GitHub}, Env: map[string]string{}}}
	flags := flag.NewFlagSet("sandbox", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&task.Sandbox.Policy.File, "policy", "", "")
	flags.StringVar(&model, "model", "", "")
	flags.Func("provider", "", func(name string) error {
		if name != control.GitHub {
			task.Sandbox.Providers = append(task.Sandbox.Providers, name)
		}
		return nil
	})
	flags.Func("env", "", func(variable string) error {
		name, value, ok := strings.Cut(variable, "=")
		if !ok {
			return errors.New("want NAME=VALUE")
		}
		task.Sandbox.Env[name] = value
		return nil
	})
	flags.Func("output", "", func(path string) error {
		task.Outputs = append(task.Outputs, workflow.Output{Source: sandbox.Root + "/" + path, Destination: path})
		_, err := sandbox.Relative(sandbox.Root + "/" + path)
		return err
	})
	if err := flags.Parse(args); err != nil {
		return nil, "", err
	}
	if task.Sandbox.Policy.File == "" || flags.NArg() == 0 {
		return nil, "", errors.New("sandbox needs a policy and a program")
	}
	task.Agent = workflow.Agent{Type: flags.Arg(0), Args: flags.Args()[1:]}
	return task, model, nil
}

// rigCredentials maps the providers that need no setting up to the variable that holds their credential.
var rigCredentials = map[string]string{
	control.GitHub: "GITHUB_TOKEN", control.OpenAI: "OPENAI_API_KEY", control.Anthropic: "ANTHROPIC_API_KEY", control.Gemini: "GEMINI_API_KEY",
}

// prepareGateway gives the default workspace the providers that the task uses, unless the script has made its own.
func (s *Session) prepareGateway(task *workflow.Task, model string) error {
	client, err := rigGateway(s.Rig.Getenv)
	if err != nil {
		return err
	}
	defer client.Close()
	names := task.Sandbox.Providers
	if model != "" {
		task.Inference = &workflow.Inference{Provider: control.OpenAI, Model: model}
		if strings.HasPrefix(model, "claude") {
			task.Inference.Provider = control.Anthropic
		}
		names = append([]string{task.Inference.Provider}, names...)
	}
	for _, name := range names {
		if variable, known := rigCredentials[name]; known {
			err := client.CreateProvider(s.ctx, "", control.Provider{Name: name, Type: name, Credential: s.Rig.Getenv(variable)})
			if err != nil && control.StatusOf(err) != http.StatusConflict {
				return err
			}
		}
	}
	return nil
}

func rigGateway(getenv func(string) string) (*control.Client, error) {
	return control.New(control.Target{URL: getenv(control.EnvURL), Token: getenv(control.EnvRigToken)}, nil)
}

// serveSandbox runs a sandbox and exits, if this process was started for that.
func serveSandbox() {
	if os.Args[0] != sandboxProgram {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), proctree.StopSignals...)
	err := runSandbox(ctx, os.Args[1])
	exit, ran := errors.AsType[*sandbox.ExitError](err)
	status := 0
	switch {
	case ran:
		status = exit.Status
		if err.Error() != exit.Error() { // something else failed too, such as fetching an output
			fmt.Fprintln(os.Stderr, err)
		}
	case err != nil && ctx.Err() != nil:
		status = 128 + int(syscall.SIGTERM)
	case err != nil:
		status = sandboxBroken
		fmt.Fprintln(os.Stderr, err)
	}
	stop()
	os.Exit(status)
}

func runSandbox(ctx context.Context, job string) (err error) {
	var task workflow.Task
	if err := json.Unmarshal([]byte(job), &task); err != nil {
		return err
	}
	if task.Sandbox.Policy.Document, err = policy.Load(task.Sandbox.Policy.File); err != nil {
		return err
	}
	files, err := os.ReadDir(".")
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Name() != ".tmp" { // TMPDIR, where the sandbox itself will be
			task.Payloads = append(task.Payloads, workflow.Payload{Source: file.Name(), Destination: sandbox.Root + "/" + file.Name()})
		}
	}
	client, err := rigGateway(os.Getenv)
	if err != nil {
		return err
	}
	_, err = workflow.Apply(ctx, &task, workflow.Options{
		Client: client, OutputDir: ".", Grace: stopGrace / 2, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	})
	return err
}
