package script

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// reporter is the testscript.T of one scenario. Like a testing.T, it stops its goroutine on failure.
type reporter struct {
	verbose bool
	log     strings.Builder
	failed  bool
	skipped bool
	// reason is what Skip or Fatal was told.
	reason string
}

func (r *reporter) Parallel()       {}
func (r *reporter) Verbose() bool   { return r.verbose }
func (r *reporter) Log(args ...any) { fmt.Fprint(&r.log, args...) }

func (r *reporter) FailNow() {
	r.failed = true
	runtime.Goexit()
}

func (r *reporter) Fatal(args ...any) {
	r.reason = fmt.Sprint(args...)
	r.FailNow()
}

func (r *reporter) Skip(args ...any) {
	r.skipped, r.reason = true, fmt.Sprint(args...)
	runtime.Goexit()
}

func (r *reporter) Run(_ string, body func(testscript.T)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		body(r)
	}()
	<-done
}
