package sweep

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// The rules that a program must keep whatever the fault.
const (
	Duplicate  = "duplicate"  // nothing but tokens is created more often than in the clean run
	Incomplete = "incomplete" // a program that reports success has left the forge as the clean run did
	Timeout    = "timeout"    // it ends in time
	Storm      = "storm"      // it does not repeat a request without end
	Leak       = ledger.CheckLeak

	// AnyRule stands for all of them in `allow`.
	AnyRule = "sweep"
)

// Rules lists every rule.
var Rules = []string{Duplicate, Incomplete, Timeout, Storm, Leak}

// maxListed is how many differences a finding spells out.
const maxListed = 3

// Trace is what one run did.
type Trace struct {
	// Endings are the moments at which a program ended as the script expects, in order.
	Endings []Ending `json:"endings"`
	// Created counts what was ever created, by its place.
	Created map[string]int `json:"created"`
	// Requests counts the program's requests by method and target.
	Requests map[string]int `json:"requests"`
	// FailedDeliveries counts the webhooks that a server refused, which is how a server fails loudly.
	FailedDeliveries int      `json:"failed_deliveries"`
	Leaks            []string `json:"leaks"`
	// TimedOut says what was running when the time was up, if it was.
	TimedOut string `json:"timed_out"`
	// Fired is false if the request that the fault was meant for never came.
	Fired bool `json:"fired"`
}

// Ending is the state of the forge when a program ended.
type Ending struct {
	// Line is the script's line, or 0 for its end.
	Line int `json:"line"`
	// Failed is set for a program that failed, under a !.
	Failed bool         `json:"failed"`
	Facts  []stubs.Fact `json:"facts"`
}

// Violation is a rule that a run broke.
type Violation struct {
	Rule, Message string
}

// StormAt is the number of times that a request is too often, given its number in the clean run.
func StormAt(clean int) int { return 2*clean + 10 }

// Judge compares a run that met a fault with the clean one. Some programs write text that is new in
// every run, such as a request id. To tell that from damage, Judge may ask for a second clean run.
func Judge(clean, swept *Trace, cleanAgain func() *Trace) []Violation {
	var violations []Violation
	add := func(rule string, details []string) {
		if len(details) > maxListed {
			details = append(details[:maxListed], fmt.Sprintf("and %d more", len(details)-maxListed))
		}
		if len(details) > 0 {
			violations = append(violations, Violation{rule, strings.Join(details, "; ")})
		}
	}
	add(Duplicate, excess(clean.Created, swept.Created, "%s: %d created, and %d in the clean run", func(n int) int { return n + 1 }))
	if len(violations) == 0 { // a duplicate is a difference too, and is reported once
		add(Incomplete, damage(clean, swept, cleanAgain))
	}
	storms := excess(clean.Requests, swept.Requests, "%s: sent %d times, and %d in the clean run", StormAt)
	add(Storm, storms)
	if swept.TimedOut != "" && len(storms) == 0 {
		add(Timeout, []string{swept.TimedOut})
	}
	add(Leak, slices.Clone(swept.Leaks))
	return violations
}

func excess(clean, swept map[string]int, format string, tooMany func(clean int) int) []string {
	var details []string
	for _, key := range slices.Sorted(maps.Keys(swept)) {
		if swept[key] >= tooMany(clean[key]) {
			details = append(details, fmt.Sprintf(format, key, swept[key], clean[key]))
		}
	}
	return details
}

func damage(clean, swept *Trace, cleanAgain func() *Trace) []string {
	if swept.FailedDeliveries > clean.FailedDeliveries {
		return nil
	}
	for _, ending := range swept.Endings {
		want, ok := clean.factsAt(ending.Line)
		if !ok || len(differences(want, ending.Facts, nil)) == 0 {
			continue
		}
		again, _ := cleanAgain().factsAt(ending.Line)
		if details := differences(want, ending.Facts, again); len(details) > 0 {
			if ending.Failed {
				return nil // the damage came with a loud failure, and later programs inherit it
			}
			when := "the script ended well"
			if ending.Line > 0 {
				when = fmt.Sprintf("the program on line %d succeeded", ending.Line)
			}
			details[0] = when + ", but " + details[0]
			return details
		}
	}
	return nil
}

func (t *Trace) factsAt(line int) ([]stubs.Fact, bool) {
	for _, ending := range t.Endings {
		if ending.Line == line {
			return ending.Facts, true
		}
	}
	return nil, false
}

// differences lists how got departs from want. Where a second clean run has other text in a place,
// only the number of facts there is compared.
func differences(want, got, again []stubs.Fact) []string {
	wanted, found, repeated := byPlace(want), byPlace(got), byPlace(again)
	places := slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(found))
	slices.Sort(places)
	var details []string
	for _, place := range slices.Compact(places) {
		volatile := again != nil && !slices.Equal(wanted[place], repeated[place])
		missing, extra := subtract(wanted[place], found[place]), subtract(found[place], wanted[place])
		switch {
		case volatile && len(missing) == len(extra):
		case len(missing) > 0 && len(missing) == len(extra):
			details = append(details, fmt.Sprintf("%s is %.160q, not %.160q", place, extra[0], missing[0]))
		case len(missing) > len(extra):
			details = append(details, fmt.Sprintf("%s is missing: %.160q", place, missing[0]))
		case len(extra) > 0:
			details = append(details, fmt.Sprintf("%s is left over: %.160q", place, extra[0]))
		}
	}
	return details
}

func byPlace(facts []stubs.Fact) map[string][]string {
	grouped := map[string][]string{}
	for _, fact := range facts {
		grouped[fact.Place] = append(grouped[fact.Place], ledger.Stable(fact.Text))
	}
	for _, texts := range grouped {
		slices.Sort(texts)
	}
	return grouped
}

// subtract returns the texts of a that b lacks, counting repeats.
func subtract(a, b []string) []string {
	available := map[string]int{}
	for _, text := range b {
		available[text]++
	}
	return slices.DeleteFunc(slices.Clone(a), func(text string) bool {
		available[text]--
		return available[text] >= 0
	})
}
