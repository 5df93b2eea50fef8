package script

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/forgerig/forgerig/harness/backend"
)

// Extension adds to what scenarios can use. Scenarios run in children of this program, so
// extensions are given where every one of them starts: to Main or Init.
type Extension func(*extensionSet)

type extensionSet struct {
	programs map[string]func()
	commands map[string]command
	backends []backend.Backend
	tasks    []backend.AnyTask
}

// extensions is set once, by Init.
var extensions *extensionSet

// Program puts a main function on the scenarios' PATH, so that `exec NAME` runs it with no build step.
func Program(name string, main func()) Extension {
	return func(e *extensionSet) { e.programs[name] = main }
}

// Command adds a script command. It fails through the session's Fatalf, and cannot be negated.
func Command(name string, run func(s *Session, args []string)) Extension {
	return func(e *extensionSet) {
		e.commands[name] = command{run: func(s *Session, _ bool, args []string) {
			s.output.streams = bothStreams
			run(s, args)
		}}
	}
}

// Backend makes a backend available by its name, such as the one of package container.
func Backend(b backend.Backend) Extension {
	return func(e *extensionSet) { e.backends = append(e.backends, b) }
}

// Task lets the children of this program do other work than scenarios.
func Task(task backend.AnyTask) Extension {
	return func(e *extensionSet) { e.tasks = append(e.tasks, task) }
}

// Init must come first in a program that runs scenarios. In a process that was started to be
// a scenario's child or a Program, it does that and exits. Tests call Main instead.
func Init(with ...Extension) {
	extensions = &extensionSet{programs: map[string]func(){}, commands: map[string]command{}, tasks: []backend.AnyTask{scenarioTask}}
	for _, extend := range with {
		extend(extensions)
	}
	backend.Serve(extensions.tasks, extensions.backends...)
	serveSandbox()
	if main := extensions.programs[strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")]; main != nil {
		main()
		os.Exit(0)
	}
}
