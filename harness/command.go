package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
)

// Command is one of the rig's commands, as a script or the command line gives it.
type Command struct {
	Args []string `json:"args"`
	// Negate asks for the opposite outcome, as ! does in a script.
	Negate bool `json:"negate,omitempty"`
	// Dir is the folder that relative paths start from.
	Dir string `json:"dir,omitempty"`
	// Setenv takes the variables that a command sets. If it is nil, they are printed for a shell.
	Setenv func(name, value string) `json:"-"`
}

// spec returns the command's entry in the table or, for ledger, that of its verb.
func (c Command) spec() commandSpec {
	if len(c.Args) > 1 && c.Args[0] == "ledger" {
		return ledgerCommands[c.Args[1]]
	} else if len(c.Args) > 0 {
		return commands[c.Args[0]]
	}
	return commandSpec{}
}

// Prints reports whether the command can have output.
func (c Command) Prints() bool { return !c.spec().silent }

// Asserts reports whether the command only says what the ledger holds, and so can be run again.
func (c Command) Asserts() bool { return c.spec().silent && c.spec().negatable }

// Observes reports whether the command neither changes anything that a program can see, nor waits for one.
func (c Command) Observes() bool {
	switch word := append(slices.Clone(c.Args), "", "", ""); word[0] {
	case "allow", "artifacts":
		return true
	case "api":
		return word[2] == "GET"
	case "clock":
		return word[1] == "now"
	case "ledger":
		return word[1] != "wait"
	}
	return false
}

// call is a command on its way through the table.
type call struct {
	Command
	rig *Rig
	out io.Writer
}

type commandSpec struct {
	usage, summary string
	run            func(ctx context.Context, c call) error
	negatable      bool
	// silent commands never print.
	silent bool
}

// errUsage makes a command answer with its usage line.
var errUsage = errors.New("usage")

var commands = map[string]commandSpec{
	"allow":     {usage: "CHECK [FILTER]", summary: "Excuse one closing check", run: runAllow, silent: true},
	"api":       {usage: "USER METHOD PATH [JSON]", summary: "Call GitHub as a person would", run: runAPI, negatable: true},
	"artifacts": {usage: "PATH...", summary: "Name files or folders that must hold no secret", run: runArtifacts, silent: true},
	"clock":     {usage: "advance DURATION | now", summary: "Move or read the stubs' time", run: runClock},
	"event":     {usage: eventUsage, summary: "Write an event as the environment of a GitHub Action", run: runEvent},
	"fault":     {usage: "KIND [--skip N] [--times N|always] [--wait DURATION] FILTER", summary: "Make a request fail", run: runFault, silent: true},
	"ledger":    {usage: ledgerUsage, summary: "Assert on the requests so far, or show them", run: runLedger, negatable: true},
	"pause":     {usage: "[--skip N] [--times N] [--response] FILTER", summary: "Hold requests in flight", run: runPause, silent: true},
	"push":      {usage: "[--as USER] REPO BRANCH DIR", summary: "Commit a folder's files on top of a branch", run: runPush},
	"resume":    {summary: "Let the held requests go on", run: runResume, silent: true},
	"webhook":   {usage: webhookUsage, summary: "Deliver an event, or a delivery again", run: runWebhook, silent: true},
}

// IsFailure reports whether an error from Run means that a well-formed command did not hold.
// Any other error is a mistake in the command.
func IsFailure(err error) bool {
	_, is := errors.AsType[*ledger.AssertionError](err)
	return is
}

// Run runs a command, and writes what it prints to out.
func (r *Rig) Run(ctx context.Context, command Command, out io.Writer) error {
	if len(command.Args) == 0 {
		return errors.New("no command given")
	}
	name := command.Args[0]
	spec, ok := commands[name]
	if !ok {
		return fmt.Errorf("unknown command %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(commands))))
	}
	if command.Negate && !spec.negatable {
		return fmt.Errorf("%s cannot be negated", name)
	}
	command.Args = command.Args[1:]
	r.settle()
	err := spec.run(ctx, call{command, r, out})
	if errors.Is(err, errUsage) {
		return fmt.Errorf("usage: %s %s", name, spec.usage)
	}
	return err
}

// parseFlags takes the flags out of the arguments.
func (c *call) parseFlags(define func(*pflag.FlagSet)) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	define(flags)
	err := flags.Parse(c.Args)
	c.Args = flags.Args()
	return err
}

// repeatFlags defines the flags that say which of the matching requests are meant.
func repeatFlags(flags *pflag.FlagSet, skip, times *int) {
	flags.Func("skip", "", func(value string) (err error) {
		*skip, err = parseCount(value, 0)
		return err
	})
	flags.Func("times", "", func(value string) (err error) {
		if *times = Always; value != "always" {
			*times, err = parseCount(value, 1)
		}
		return err
	})
}

func parseCount(word string, least int) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < least {
		return 0, fmt.Errorf("%q is not a whole number from %d up", word, least)
	}
	return n, nil
}

func runAllow(_ context.Context, c call) error {
	if len(c.Args) == 0 {
		return errUsage
	}
	return c.rig.Allow(c.Args[0], c.Args[1:]...)
}

func runClock(_ context.Context, c call) error {
	switch {
	case len(c.Args) == 1 && c.Args[0] == "now":
		fmt.Fprintln(c.out, c.rig.clock.Now().UTC().Format(time.RFC3339))
	case len(c.Args) == 2 && c.Args[0] == "advance":
		d, err := time.ParseDuration(c.Args[1])
		if err != nil || d < 0 {
			return fmt.Errorf("%q is no duration forward, such as 61m or 48h", c.Args[1])
		}
		c.rig.clock.Advance(d)
	default:
		return errUsage
	}
	return nil
}

func runFault(_ context.Context, c call) error {
	var fault Fault
	err := c.parseFlags(func(flags *pflag.FlagSet) {
		repeatFlags(flags, &fault.Skip, &fault.Times)
		flags.DurationVar(&fault.Wait, "wait", 0, "")
	})
	if err != nil {
		return err
	} else if len(c.Args) < 2 {
		return errUsage
	}
	fault.Kind = c.Args[0]
	return c.rig.Fault(fault, c.Args[1:]...)
}

func runPause(_ context.Context, c call) error {
	var pause Pause
	err := c.parseFlags(func(flags *pflag.FlagSet) {
		repeatFlags(flags, &pause.Skip, &pause.Times)
		flags.BoolVar(&pause.Response, "response", false, "")
	})
	if err != nil {
		return err
	} else if len(c.Args) == 0 {
		return errUsage
	}
	return c.rig.Pause(pause, c.Args...)
}

func runResume(_ context.Context, c call) error {
	if len(c.Args) > 0 {
		return errUsage
	}
	return c.rig.Resume()
}

func runPush(_ context.Context, c call) error {
	var user string
	if err := c.parseFlags(func(flags *pflag.FlagSet) { flags.StringVar(&user, "as", "", "") }); err != nil {
		return err
	} else if len(c.Args) != 3 {
		return errUsage
	}
	if users := c.rig.World().Users; user == "" && len(users) > 0 {
		user = users[0]
	}
	repo, branch, dir := c.Args[0], c.Args[1], c.Args[2]
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.Dir, dir)
	}
	files, err := fixtures.ReadFiles(os.DirFS(dir), ".")
	if err != nil {
		return fmt.Errorf("read folder %q: %w", c.Args[2], errors.Unwrap(err))
	}
	sha, err := c.rig.Push(user, repo, branch, files)
	if err != nil {
		return c.rig.ledger.Failf("push to %s of %s: %v", branch, repo, err)
	}
	fmt.Fprintln(c.out, sha)
	return nil
}
