package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
)

// startOf returns a measurement of a server's time to its first response.
func startOf(start func() *server) func() time.Duration {
	return func() time.Duration {
		s := start()
		_ = s.stop() // the peers end with the signal's status
		return s.started
	}
}

func serveStart(b *bench) {
	nothing := func() time.Duration { return timed(func() { output(program("forgerig", "--version")) }) }
	times := medians(15**rounds, startOf(func() *server { return b.serve() }), startOf(b.bare), nothing)
	const work = "`forgerig serve` to first response"
	compare(work, times[0], "bare Go", times[1], 1.5)
	compare("", times[0], "emulate", median(*rounds, startOf(b.emulate)), 0)
	compare("`forgerig --version`, which starts nothing", times[2], "bare Go's first response", times[1], 0)
	idle := b.serve()
	time.Sleep(time.Second)
	compareMemory("its idle memory", idle.megabytes("VmRSS"), 20)
	line{work: "the part of that which is not the binary's own pages", ours: megabytes(idle.megabytes("RssAnon"))}.print()
}

// rig is a rig in this process, with api.github.com as the endpoint.
type rig struct {
	*harness.Rig
	endpoint
}

// rig does what harness.New does, which needs a test. The text is the world, or empty for the default one.
func (b *bench) rig(text string) rig {
	var config harness.Config
	if text != "" {
		config.World = must(fixtures.Parse(text))
	}
	r := must(harness.Start(config))
	b.cleanup(func() { _ = r.Close() })
	return rig{r, endpoint{"https://api.github.com", r.Client(), []string{r.Getenv("GITHUB_TOKEN")}}}
}

func (r rig) get(path string) []byte { return r.call(http.MethodGet, path, "") }

// finish runs the closing checks, and stops the rig.
func (r rig) finish() { check(errors.Join(r.Check(), r.Close())) }

func rigStart(b *bench) {
	first := func(path string) func() time.Duration {
		return func() time.Duration {
			var r rig
			defer func() { r.finish() }()
			return timed(func() { r = b.rig(""); r.get(path) })
		}
	}
	times := medians(15**rounds, first("/repos/acme/shop"), first("/repos/acme/shop/pulls/1"))
	compare("`harness.New` to first response", times[0], "limit", 10*time.Millisecond, 1)
	compare("the same, for a pull request", times[1], "limit", 10*time.Millisecond, 1)
}

// do runs a script command.
func (r rig) do(words ...string) {
	check(r.Run(context.Background(), harness.Command{Args: words}, io.Discard))
}
