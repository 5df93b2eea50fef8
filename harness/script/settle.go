package script

import (
	"fmt"
	"io"
	"time"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/proctree"
)

// An assertion that nothing happened could hold by coming early. So the assertions that end a script
// run again when the programs that it left running have settled, and once more when they are gone.

const (
	// quietTime is how long the programs must be idle. It also lets one that is about to fail do so.
	quietTime = 200 * time.Millisecond
	// idleUsage is the processor time that the timers of an idle program may take in that while.
	idleUsage = 10 * time.Millisecond
	// maxSettling is for a program that never rests, such as one that polls.
	maxSettling = 3 * time.Second
)

// assertion is a line that says what the ledger holds.
type assertion struct {
	line    int
	command harness.Command
}

// activity is how far the programs have got.
type activity struct {
	begun, ended int
	used         time.Duration
	running      bool
	// busy tells a program that a crowded machine holds up from one that is idle.
	busy bool
}

func (s *Session) activity() activity {
	a := activity{ended: s.Rig.Ledger().Ended(), begun: s.Rig.Ledger().Len()}
	for _, p := range s.started {
		group := proctree.GroupUsage(p.cmd.Process)
		a.used, a.busy = a.used+group.Time, a.busy || group.Busy
		a.running = a.running || !p.signalled.Load() && (group.Alive || !p.endsWithin(0))
	}
	return a
}

// settle waits until the programs have ended or are idle, and reports whether any was still running.
func (s *Session) settle() bool {
	last, deadline := s.activity(), time.Now().Add(maxSettling)
	if !last.running {
		return len(s.background) > 0
	}
	for quietSince := time.Now(); time.Since(quietSince) < quietTime && time.Now().Before(deadline) && s.ctx.Err() == nil; {
		time.Sleep(quietTime / 8)
		now := s.activity()
		if !now.running {
			break
		}
		waiting := now.begun > now.ended && !s.Rig.Holding()
		if waiting || now.busy || now.begun > last.begun || now.ended > last.ended || now.used > last.used+idleUsage {
			last, quietSince = now, time.Now()
		}
	}
	return true
}

// recheck runs the assertions that end the script again, and returns the line of the first that fails.
func (s *Session) recheck(advice string) (line int, err error) {
	for _, a := range s.lastAssertions {
		if err := s.Rig.Run(s.ctx, a.command, io.Discard); err != nil {
			return a.line, fmt.Errorf("this held only until %s: %w", advice, err)
		}
	}
	return 0, nil
}

// checkEnding is for a script that has held so far. It returns the line that no longer does, if any.
func (s *Session) checkEnding() (line int, err error) {
	if !s.settle() {
		return 0, nil
	}
	begun := s.Rig.Ledger().Len()
	if line, err := s.recheck("a background program got further; put `wait` or `ledger wait` before it"); err != nil {
		return line, err
	}
	if s.endPrograms(); s.Rig.Ledger().Len() == begun {
		return 0, nil
	}
	return s.recheck("the script's end stopped its programs; if they are meant to act then, use `signal TERM` and `wait`")
}
