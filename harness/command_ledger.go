package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
)

const ledgerUsage = "has FILTER | count N FILTER | order FILTER -- FILTER... | wait [--count N] [--timeout DURATION] FILTER | show [--json] [FILTER] | permissions [FILTER] | policy [FILTER]"

// defaultWait is how long `ledger wait` waits, unless the scenario ends sooner.
const defaultWait = time.Minute

var ledgerCommands = map[string]commandSpec{
	"has":   {run: runLedgerHas, negatable: true, silent: true},
	"count": {run: runLedgerCount, negatable: true, silent: true},
	"order": {run: runLedgerOrder, negatable: true, silent: true},
	"wait":  {run: runLedgerWait, silent: true},
	"show":  {run: runLedgerShow},

	"permissions": {run: runLedgerPermissions},
	"policy":      {run: runLedgerPolicy},
}

func runLedger(ctx context.Context, c call) error {
	if len(c.Args) == 0 {
		return errUsage
	}
	name := c.Args[0]
	spec, ok := ledgerCommands[name]
	if !ok {
		return fmt.Errorf("unknown ledger command %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(ledgerCommands))))
	}
	if c.Negate && !spec.negatable {
		return fmt.Errorf("ledger %s cannot be negated", name)
	}
	if name != "wait" {
		// Otherwise an assertion that nothing happened would hold only by coming early.
		if err := c.rig.AwaitDeliveries(ctx); err != nil {
			return err
		}
	}
	c.Args = c.Args[1:]
	return spec.run(ctx, c)
}

// verdict applies ! to the outcome of an assertion. A mistake stays a mistake.
func (c call) verdict(err error, format string, args ...any) error {
	switch {
	case c.Negate && err == nil:
		return c.rig.ledger.Failf(format, args...)
	case c.Negate && IsFailure(err):
		return c.rig.ledger.Err()
	}
	return err
}

// filter parses the filter of an assertion, and is stricter if matching nothing would satisfy that.
func (c call) filter(noneSatisfies bool, words []string) (ledger.Filter, error) {
	f, err := c.rig.Filter(words...)
	if err != nil || !noneSatisfies || c.rig.ledger.Count(f) > 0 {
		return f, err
	}
	if err := c.rig.ledger.CheckSlips(f); err != nil {
		return f, err
	}
	return f, c.rig.ledger.CheckPlaces(f, canHaveField)
}

func runLedgerHas(_ context.Context, c call) error {
	if len(c.Args) == 0 {
		return errUsage
	}
	f, err := c.filter(c.Negate, c.Args)
	if err != nil {
		return err
	}
	if c.Negate {
		return c.rig.ledger.CheckCount(0, f)
	}
	return c.rig.ledger.CheckHas(f)
}

func runLedgerCount(_ context.Context, c call) error {
	if len(c.Args) == 0 {
		return errUsage
	}
	want, err := parseCount(c.Args[0], 0)
	if err != nil {
		return fmt.Errorf("ledger count takes the number first: %w", err)
	}
	f, err := c.filter(c.Negate != (want == 0), c.Args[1:])
	if err != nil {
		return err
	}
	return c.verdict(c.rig.ledger.CheckCount(want, f), "exactly %d match: %s", want, f)
}

func runLedgerOrder(_ context.Context, c call) error {
	var filters []ledger.Filter
	for rest := append(slices.Clone(c.Args), "--"); len(rest) > 0; {
		end := slices.Index(rest, "--")
		if end == 0 {
			return errUsage
		}
		f, err := c.filter(c.Negate, rest[:end])
		if err != nil {
			return err
		}
		filters, rest = append(filters, f), rest[end+1:]
	}
	if len(filters) < 2 {
		return errUsage
	}
	return c.verdict(c.rig.ledger.CheckOrder(filters...), "the requests came in this order")
}

func runLedgerWait(ctx context.Context, c call) error {
	count, timeout := 1, defaultWait
	err := c.parseFlags(func(flags *pflag.FlagSet) {
		flags.DurationVar(&timeout, "timeout", timeout, "")
		flags.Func("count", "", func(value string) (err error) {
			count, err = parseCount(value, 1)
			return err
		})
	})
	if err != nil {
		return err
	} else if len(c.Args) == 0 {
		return errUsage
	}
	f, err := c.rig.Filter(c.Args...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not come in %s", timeout))
	defer cancel()
	if err := c.rig.ledger.Wait(ctx, count, f); err != nil {
		return c.rig.ledger.Missf(f, "waited in vain for %s: %v", f, err)
	}
	return nil
}

func runLedgerShow(_ context.Context, c call) error {
	var asJSON bool
	if err := c.parseFlags(func(flags *pflag.FlagSet) { flags.BoolVar(&asJSON, "json", false, "") }); err != nil {
		return err
	}
	f, err := c.filter(true, c.Args) // `! stdout` may follow
	if err != nil {
		return err
	}
	if asJSON {
		return c.rig.ledger.WriteJSON(c.out, f)
	}
	return c.rig.ledger.WriteText(c.out, f)
}
