// Package sweep plans the faults to try on a scenario, and judges what each did to the program.
package sweep

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/ledger"
)

// Wait is how long a swept rate limit asks the client to wait.
const Wait = "1s"

// Kinds are the faults that a sweep tries, the likeliest to find a bug first.
var Kinds = []string{loseResponse, "502", "reset", rateLimit, expiredToken}

const (
	loseResponse = "lose-response"
	rateLimit    = "rate-limit"
	expiredToken = "expired-token"
)

// Case is one fault on one request.
type Case struct {
	Kind string `json:"kind"`
	// Targets are ways to find the request again, the most exact first. The next one serves when
	// a path differs from run to run, as it does with a random branch name.
	Targets []Target `json:"targets"`
	// Excused holds the rules that the script allows this case to break.
	Excused []string `json:"excused,omitempty"`

	write bool
}

// Target names a request by what it is and by its occurrence, and so not by its place among
// other requests, which varies in a concurrent program.
type Target struct {
	Filter []string `json:"filter"`
	Skip   int      `json:"skip"`
}

// Command returns the words of the script line that injects a fault at the target.
func (t Target) Command(kind string) []string {
	words := []string{"fault", kind}
	if t.Skip > 0 {
		words = append(words, "--skip", fmt.Sprint(t.Skip))
	}
	if kind == rateLimit {
		words = append(words, "--wait", Wait)
	}
	return append(words, t.Filter...)
}

// Rig is what planning asks of the rig that made the clean run.
type Rig interface {
	// Suits reports whether a kind of fault can happen to a request.
	Suits(kind string, e *ledger.Entry) bool
	// Allows reports whether the script excused a check for a request.
	Allows(check string, e *ledger.Entry) bool
}

// request is an entry of the clean run, with the ways to find it again.
type request struct {
	entry   ledger.Entry
	targets []Target
	// minted is set if it carries a token that the program got during the run, which can expire.
	minted bool
}

// Plan returns the cases for the requests of a clean run, writes first. Of a series of equivalent
// requests, such as the pages of a list, it takes the first two and the last, and counts the rest.
func Plan(entries iter.Seq[ledger.Entry], rig Rig) (cases []Case, equivalent int) {
	requests := identify(entries)
	total, seen := map[ledger.Call]int{}, map[ledger.Call]int{}
	for _, r := range requests {
		total[class(&r.entry)]++
	}
	for _, r := range requests {
		fitting := r.cases(rig)
		key := class(&r.entry)
		if seen[key]++; seen[key] > 2 && seen[key] < total[key] {
			equivalent += len(fitting)
		} else {
			cases = append(cases, fitting...)
		}
	}
	slices.SortStableFunc(cases, func(a, b Case) int { return cmp.Compare(a.rank(), b.rank()) })
	return cases, equivalent
}

func (c Case) rank() int {
	if c.write {
		return slices.Index(Kinds, c.Kind)
	}
	return len(Kinds) + slices.Index(Kinds, c.Kind)
}

// class is the same for requests that one piece of the program probably made.
func class(e *ledger.Entry) ledger.Call {
	key := ledger.Call{Service: e.Service, Method: e.Method, Op: e.Op, Actor: e.Actor}
	if e.Op == "" {
		key.Path = e.Path
	}
	return key
}

func identify(entries iter.Seq[ledger.Entry]) []request {
	var requests []request
	occurrences := map[string]int{}
	minted := map[string]bool{}
	for e := range entries {
		if e.Origin != "" {
			continue
		}
		for _, found := range mintedToken.FindAllSubmatch(e.Response, -1) {
			minted[string(found[1])] = true
		}
		var targets []Target
		for _, filter := range filtersFor(&e) {
			key := strings.Join(filter, " ")
			targets = append(targets, Target{Filter: filter, Skip: occurrences[key]})
			occurrences[key]++
		}
		// A request that the script itself broke still counts as an occurrence.
		if e.Fault == "" {
			e.Response = nil // the largest part, and no fault can be chosen by it
			requests = append(requests, request{e, targets, minted[secretName.FindString(e.Header.Get("Authorization"))]})
		}
	}
	return requests
}

var (
	// unnameable matches a path segment that a filter cannot spell, or that is a commit id, which
	// depends on the time if the program made the commit.
	unnameable  = regexp.MustCompile(`[^/]*([?*<%]|[0-9a-f]{40})[^/]*`)
	secretName  = regexp.MustCompile(`<[^<>]+>`)
	mintedToken = regexp.MustCompile(`"(?:access_)?token": ?"(<[^<>]+>)"`)
)

func filtersFor(e *ledger.Entry) [][]string {
	byPath := []string{e.Service, e.Method, unnameable.ReplaceAllString(e.Path, "*")}
	if e.Op == "" {
		return [][]string{byPath}
	}
	byOp := []string{e.Service, e.Method}
	for op := range strings.SplitSeq(e.Op, ",") {
		byOp = append(byOp, "op="+op)
	}
	if e.Path == "/graphql" {
		return [][]string{byOp}
	}
	return [][]string{byPath, byOp}
}

func (r request) cases(rig Rig) []Case {
	var cases []Case
	for _, kind := range Kinds {
		// A model's lost answer would use up a scripted turn, which says nothing about the program.
		lostWrite := r.entry.Write && r.entry.Service != ledger.Inference
		if kind == loseResponse && !lostWrite || kind == expiredToken && !r.minted || !rig.Suits(kind, &r.entry) {
			continue
		}
		c := Case{Kind: kind, Targets: r.targets, write: r.entry.Write}
		faulted := r.entry
		faulted.Fault = kind
		for _, rule := range Rules {
			if rig.Allows(rule, &faulted) || rig.Allows(AnyRule, &faulted) {
				c.Excused = append(c.Excused, rule)
			}
		}
		cases = append(cases, c)
	}
	return cases
}
