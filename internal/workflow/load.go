package workflow

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/yamldoc"
)

// Load reads and checks a task document and its policy. Paths in it are relative to its folder,
// and ${NAME} in its text is a variable from getenv.
func Load(path string, getenv func(string) string) (*Task, error) {
	source, err := yamldoc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	task, err := Parse(source, getenv)
	if err != nil || task.Sandbox.Policy.File == "" {
		return task, err
	}
	task.Sandbox.Policy.Document, err = policy.Load(task.Sandbox.Policy.File)
	return task, err
}

// Parse is Load for a document that has been read. It leaves the policy file unread.
func Parse(source yamldoc.Source, getenv func(string) string) (*Task, error) {
	task := &Task{}
	doc, err := yamldoc.Decode(source, task)
	if err != nil {
		return nil, err
	}
	if expandAll(doc, task, getenv); doc.Err() != nil {
		return nil, doc.Err()
	}
	dir, err := filepath.Abs(filepath.Dir(source.Name))
	if err != nil {
		return nil, err
	}
	checker{doc, task, dir}.check()
	return task, doc.Err()
}

// checker finds the mistakes in a decoded task, and makes its paths absolute.
type checker struct {
	*yamldoc.Doc
	task *Task
	dir  string
}

var (
	taskName     = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func (c checker) check() {
	t := c.task
	if t.Version != Version {
		c.Errorf(&t.Version, "the task needs \"version: %d\"", Version)
	}
	if !taskName.MatchString(t.Name) || len(t.Name) > 54 { // which leaves room for the random ending of a sandbox's name
		c.Errorf(&t.Name, "the task needs a name of up to 54 lower-case letters, digits and dashes")
	}
	if t.Agent.Type == "" {
		c.Errorf(&t.Agent.Type, "agent.type must name the program to run")
	}
	if t.Agent.Timeout < 0 {
		c.Errorf(&t.Agent.Timeout, "agent.timeout cannot be negative")
	}
	if r := t.Target.Registration; r != nil {
		if err := control.CheckURL(r.Endpoint); err != nil {
			c.Errorf(&r.Endpoint, "target.registration.endpoint: %v", err)
		}
	}
	c.inference(t.Inference)
	c.sandbox(&t.Sandbox)
	c.source(t.Source)
	c.payloads(t.Payloads)
	c.outputs(t.Outputs)
}

func (c checker) inference(i *Inference) {
	if i == nil {
		return
	}
	if i.Route != "" && i.Route != policy.InferenceHost {
		c.Errorf(&i.Route, "the only route is %s, not %q", policy.InferenceHost, i.Route)
	}
	if i.Provider == "" || i.Model == "" {
		c.Errorf(&c.task.Inference, "inference needs a provider and a model")
	}
	if i.Timeout < 0 || i.Timeout%time.Second != 0 {
		c.Errorf(&i.Timeout, "inference.timeout must be whole seconds, and not negative")
	}
}

func (c checker) sandbox(s *Sandbox) {
	if s.Keep {
		c.Errorf(&s.Keep, "sandbox.keep is not supported: a sandbox ends with its command; list what you need under outputs")
	}
	if s.TTY {
		c.Errorf(&s.TTY, "sandbox.tty is not supported: the agent gets pipes")
	}
	if s.Policy.File != "" {
		c.hostPath(&s.Policy.File)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if !variableName.MatchString(name) {
			c.Errorf(&s.Env, "%q is not a variable's name", name)
		} else if slices.ContainsFunc(sandbox.Proxy{}.Environ("", ""), func(own string) bool { return strings.HasPrefix(own, name+"=") }) {
			c.Errorf(&s.Env, "the sandbox sets %s itself, to lead the agent to the gateway", name)
		}
	}
}

func (c checker) source(s *Source) {
	if s == nil {
		return
	}
	if s.Repo == "" {
		c.Errorf(&c.task.Source, "source needs a repo")
		return
	}
	if !strings.Contains(s.Repo, ":") {
		c.hostPath(&s.Repo)
	}
	if _, err := sandbox.Relative(s.destination()); err != nil {
		c.Errorf(&s.Destination, "%v", err)
	}
}

func (c checker) payloads(payloads []Payload) {
	taken := map[string]bool{}
	for i := range payloads {
		p := &payloads[i]
		if (p.Source == "") == (p.Content == "") {
			c.Errorf(p, "a payload needs either a source or content")
		} else if p.Source != "" {
			c.hostPath(&p.Source)
		}
		if _, err := sandbox.Relative(p.Destination); err != nil {
			c.Errorf(&p.Destination, "the destination %v", err)
		} else if taken[p.Destination] {
			c.Errorf(&p.Destination, "two payloads have the destination %s", p.Destination)
		}
		taken[p.Destination] = true
	}
}

func (c checker) outputs(outputs []Output) {
	taken := map[string]bool{}
	for i := range outputs {
		o := &outputs[i]
		if _, err := sandbox.Relative(o.Source); err != nil {
			c.Errorf(&o.Source, "the source %v", err)
		} else if strings.ContainsAny(o.Source, "*?") {
			c.Errorf(&o.Source, "the source %q must be an exact path; name a folder to fetch all of it", o.Source)
		}
		destination := filepath.Clean(o.Destination)
		if !filepath.IsLocal(o.Destination) || destination == "." {
			c.Errorf(&o.Destination, "the destination %q must be a relative path inside the output folder", o.Destination)
		} else if taken[destination] {
			c.Errorf(&o.Destination, "two outputs have the destination %s", o.Destination)
		}
		taken[destination] = true
	}
}

func (c checker) hostPath(path *string) {
	if !filepath.IsAbs(*path) {
		*path = filepath.Join(c.dir, *path)
	}
	if _, err := os.Stat(*path); err != nil {
		c.Errorf(path, "cannot use %s: %v", *path, errors.Unwrap(err))
	}
}
