package script

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/harness/backend"
	"github.com/forgerig/forgerig/ledger"
)

// backendConditions are the [conditions] that tell the backends apart.
var backendConditions = []string{"process", "sealed", "docker"}

// runJob is the child's whole life. The parent has already checked the script and the world.
func runJob(ctx context.Context, host backend.Host, j job) (out jobResult, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, j.Options.Timeout, fmt.Errorf("the scenario timed out after %s", j.Options.Timeout))
	defer cancel()
	archive, err := fixtures.ParseArchive(j.Scenario.File, j.Text)
	if err != nil {
		return out, err
	}
	lines, scriptErr := parseScript(archive)
	world, worldErr := archive.World()
	if err := errors.Join(scriptErr, worldErr); err != nil {
		return out, err
	}
	rig, err := host.StartRig(world)
	if err != nil {
		return out, err
	}
	defer func() { err = errors.Join(err, rig.Close()) }()

	if j.Swept != nil {
		lines = j.Swept.withoutAssertions(lines)
		if ctx, err = j.Swept.arm(ctx, rig); err != nil {
			return out, err
		}
	}
	if j.Options.Sweep {
		out.Traced = &traced{}
	}

	dir, err := host.WorkDir()
	if err != nil {
		return out, err
	}
	compiled := filepath.Join(dir, "scenario"+extension)
	if err := os.WriteFile(compiled, txtar.Format(&txtar.Archive{Comment: compile(lines), Files: archive.Files}), 0o600); err != nil {
		return out, err
	}
	out.Result = Result{Scenario: j.Scenario, Backend: host.Backend(), Script: string(archive.Comment)}
	s := &Session{Rig: rig, ctx: ctx, lines: lines, reporter: &reporter{verbose: j.Options.Verbose}, result: &out.Result, traced: out.Traced, lastStatus: -1}
	s.play(j, compiled)
	s.conclude(compiled)
	if j.Options.Record {
		s.record()
	}
	if j.Options.Sweep {
		s.finishTrace(j.Swept)
	}
	if j.Options.Update && out.Result.Status == Passed {
		out.Goldens, err = changedGoldens(archive.Archive, compiled)
		err = errors.Join(err, refuseSecrets(out.Goldens, rig.Ledger().Secrets))
	}
	return out, err
}

func (s *Session) play(j job, compiled string) {
	// [short] and [net] ask package testing, which panics unless its flags are set up.
	testing.Init()
	_ = flag.CommandLine.Parse(nil)

	testscript.RunT(s.reporter, testscript.Params{
		Files:         []string{compiled},
		WorkdirRoot:   filepath.Dir(compiled),
		UpdateScripts: j.Options.Update,
		Cmds:          s.markedCommands(),
		Setup:         func(env *testscript.Env) error { return s.setUp(env, j) },
		Condition: func(name string) (bool, error) {
			if !slices.Contains(backendConditions, name) {
				s.mistaken = true
				return false, errors.New("there is no such condition")
			}
			return name == s.result.Backend, nil
		},
	})
}

func (s *Session) setUp(env *testscript.Env, j job) error {
	rigEnv, err := s.Rig.Env()
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(filepath.Dir(j.Scenario.File))
	if err != nil {
		return err
	}
	env.Vars = slices.Concat(env.Vars, harness.ToolchainEnv(), rigEnv, []string{
		"PATH=" + j.BinDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"FORGERIG_SCENARIO_DIR=" + dir,
	})
	s.env = map[string]string{}
	for _, variable := range env.Vars {
		name, value, _ := strings.Cut(variable, "=")
		s.env[name] = value
	}
	return nil
}

// conclude ends the programs, runs the closing checks and fills in the result.
func (s *Session) conclude(compiled string) {
	r := s.result
	log, failure, _ := strings.Cut(s.reporter.log.String(), "FAIL: "+compiled+":")
	var messages []string
	if s.reporter.failed {
		_, failure, _ = strings.Cut(failure, ": ") // the line number in the compiled copy
		r.Line = s.current
		messages = append(messages, fmt.Sprintf("%s:%d: %s", r.File, r.Line, cmp.Or(cleanLog(failure), s.reporter.reason)))
	}
	log = cleanLog(log)
	if s.reporter.verbose {
		log = withoutEnvironment(log, s.lines)
	}

	if !s.reporter.failed && !s.reporter.skipped {
		if err := s.Rig.AwaitDeliveries(s.ctx); err != nil {
			messages = append(messages, fmt.Sprintf("%s: %v", r.File, err))
		} else if line, err := s.checkEnding(); err != nil {
			r.Line = line
			messages = append(messages, fmt.Sprintf("%s:%d: %v", r.File, line, err))
		}
	}
	for _, p := range s.endPrograms() {
		if p.failure != nil && !s.reporter.failed {
			r.Line = cmp.Or(r.Line, p.line)
			messages = append(messages, fmt.Sprintf("%s:%d: %v", r.File, p.line, p.failure))
		}
		log += "\n" + p.transcript()
	}

	// After a failed line, turns and faults are unused as a matter of course. Other findings often explain it.
	r.Findings = slices.DeleteFunc(s.Rig.Findings(), func(f ledger.Finding) bool {
		return f.Check == ledger.CheckUnused && (s.reporter.failed || s.reporter.skipped)
	})
	if len(r.Findings) > 0 {
		messages = append(messages, r.File+": "+(&harness.ChecksError{Findings: r.Findings}).Error())
	}

	switch {
	case s.mistaken:
		r.Status = Invalid
	case len(messages) > 0:
		r.Status, messages = Failed, append(messages, s.Rig.Hints(s.ownPorts...)...)
	case s.reporter.skipped:
		r.Status, messages = Skipped, []string{cmp.Or(s.reporter.reason, "the script gives no reason")}
	case !s.ranALine:
		r.Status, messages = Skipped, []string{"the conditions of every line are false here"}
	default:
		r.Status = Passed
	}
	secrets := s.Rig.Ledger().Secrets
	r.Script = secrets.Redact(r.Script) // a world can choose a secret, and its script repeat it
	r.Message = secrets.Redact(strings.Join(messages, "\n"))
	if s.reporter.verbose || r.Status == Failed || r.Status == Invalid {
		r.Log, r.Traffic = secrets.Redact(strings.TrimSpace(log)), s.traffic()
	}
	if !s.reporter.verbose {
		r.Log = shorten(r.Log)
	}
}
