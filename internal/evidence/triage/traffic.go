package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/evidence/report"
)

// ChangeKind is a way in which a scenario's traffic changed.
type ChangeKind string

// The kinds of change.
const (
	NewHost         ChangeKind = "new_host"
	NewWrite        ChangeKind = "new_write"
	WiderPermission ChangeKind = "wider_permission"
	LostWrite       ChangeKind = "lost_write"
	MoreCalls       ChangeKind = "more_calls"
	FewerCalls      ChangeKind = "fewer_calls"
)

// changeOrder puts first what a reviewer most needs to see.
var changeOrder = []ChangeKind{NewHost, NewWrite, WiderPermission, LostWrite, MoreCalls, FewerCalls}

// Change is one difference in a scenario's traffic.
type Change struct {
	// Detail is a host, a kind of request with its counts, or a permission.
	Detail string     `json:"detail"`
	Kind   ChangeKind `json:"kind"`
}

// Label is the kind in words.
func (k ChangeKind) Label() string { return strings.ReplaceAll(string(k), "_", " ") }

func compareTraffic(before, now *report.Traffic) []Change {
	changes := slices.Concat(newHosts(before, now), callChanges(before, now), widerPermissions(before, now))
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(slices.Index(changeOrder, a.Kind)-slices.Index(changeOrder, b.Kind), cmp.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(changes)
}

func newHosts(before, now *report.Traffic) []Change {
	known := map[string]bool{}
	for _, e := range before.Endpoints {
		known[e.Host] = true
	}
	var changes []Change
	for _, e := range now.Endpoints {
		if !known[e.Host] {
			changes = append(changes, Change{e.Host, NewHost})
		}
	}
	return changes
}

func callChanges(before, now *report.Traffic) []Change {
	type counts struct{ before, now int }
	calls := map[report.Target]counts{}
	for _, e := range before.Endpoints {
		calls[e.Target] = counts{e.Calls, 0}
	}
	for _, e := range now.Endpoints {
		calls[e.Target] = counts{calls[e.Target].before, e.Calls}
	}
	var changes []Change
	for target, n := range calls {
		counted := fmt.Sprintf("%s (%d → %d)", target, n.before, n.now)
		switch {
		case n.before == n.now:
		case target.Write && n.before == 0:
			changes = append(changes, Change{target.String(), NewWrite})
		case target.Write && n.now == 0:
			changes = append(changes, Change{target.String(), LostWrite})
		case n.now > n.before:
			changes = append(changes, Change{counted, MoreCalls})
		default:
			changes = append(changes, Change{counted, FewerCalls})
		}
	}
	return changes
}

// widerPermissions finds what the baseline's permissions would not have covered: what a request
// needs, and what a token was minted with.
func widerPermissions(before, now *report.Traffic) []Change {
	var changes []Change
	for verb, needs := range map[string][2][]string{"needs": {before.Needs, now.Needs}, "mints": {before.Minted, now.Minted}} {
		for _, need := range needs[1] {
			if !covered(need, needs[0]) {
				words := strings.NewReplacer(" ", "", ";", " or ", ",", " and ").Replace(need)
				changes = append(changes, Change{verb + " " + words, WiderPermission})
			}
		}
	}
	return changes
}

// covered reports whether every App that meets the earlier needs is sure to meet this one.
func covered(need string, earlier []string) bool {
	sure := grant{"metadata": 1} // every App has it
	for _, old := range earlier {
		if choices := alternatives(old); len(choices) == 1 {
			sure.add(choices[0])
		}
	}
	return sure.meets(need) || slices.ContainsFunc(earlier, func(old string) bool {
		return !slices.ContainsFunc(alternatives(old), func(choice grant) bool {
			choice.add(sure)
			return !choice.meets(need)
		})
	})
}

// grant maps a permission's name to its level, from 1 for read.
type grant map[string]int

var levels = []string{"", "read", "write", "admin"}

func alternatives(need string) []grant {
	var choices []grant
	for choice := range strings.SplitSeq(need, ";") {
		together := grant{}
		for permission := range strings.SplitSeq(choice, ",") {
			name, level, _ := strings.Cut(strings.TrimSpace(permission), "=")
			together[name] = slices.Index(levels, level)
		}
		choices = append(choices, together)
	}
	return choices
}

func (g grant) add(other grant) {
	for name, level := range other {
		g[name] = max(g[name], level)
	}
}

func (g grant) meets(need string) bool {
	return slices.ContainsFunc(alternatives(need), func(choice grant) bool {
		for name, level := range choice {
			if g[name] < level {
				return false
			}
		}
		return true
	})
}
