package github

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

// CheckFilter implements stubs.Service. A filter that says status=404 may name what GitHub lacks.
func (s *Stub) CheckFilter(f ledger.Filter) error {
	if err := cmp.Or(s.checkActors(f), checkHosts(f)); err != nil {
		return err
	}
	otherOps, err := checkOps(f)
	if err != nil || expectsNotFound(f) {
		return err
	}
	if err := s.CheckRepo(f.Path); err != nil {
		return fmt.Errorf("%w; for one that is yet to be created, put a * after its name", err)
	} else if err := checkTail(f.Path); err != nil {
		return err
	}
	candidates := candidateOps(f)
	switch elsewhere := otherOps || s.reachesOutsideREST(f); {
	case candidates == nil && !elsewhere:
		return errNoOperation(f)
	case elsewhere && (f.Path != "" || otherOps):
		return nil
	}
	return cmp.Or(checkFields(f, candidates), checkResponses(f, candidates), checkEnums(f, candidates), checkSuccess(f, candidates))
}

func termsOf(f ledger.Filter, key string) []ledger.Term {
	return slices.DeleteFunc(slices.Clone(f.Terms), func(t ledger.Term) bool { return t.Key != key })
}

func expectsNotFound(f ledger.Filter) bool {
	return slices.ContainsFunc(f.Terms, func(t ledger.Term) bool {
		return t.Key == "status" && t.Value == "404" || t.Key == "rule" && t.Value == rest.RuleNoSuchPath
	})
}

func (s *Stub) checkActors(f ledger.Filter) error {
	actors := append(s.config.World.Actors(), forge.ActionsBot)
	for _, t := range termsOf(f, "actor") {
		if !t.Accepts("") && !slices.ContainsFunc(actors, t.Accepts) {
			return fmt.Errorf("%s matches no GitHub user or App%s", t, suggest.Hint(t.Value, actors))
		}
	}
	return nil
}

// checkOps refuses an op that GitHub lacks, and reports whether the filter names one outside REST.
func checkOps(f ledger.Filter) (outsideREST bool, err error) {
	for _, t := range termsOf(f, "op") {
		if slices.ContainsFunc(contract.IDs(), t.Accepts) && t.Regexp == nil {
			continue
		}
		others := slices.Concat(rest.WebOps, graphQLOps())
		if t.Accepts("") || slices.ContainsFunc(others, t.Accepts) {
			outsideREST = true
		} else if !slices.ContainsFunc(contract.IDs(), t.Accepts) {
			return false, fmt.Errorf("%s matches no GitHub operation%s", t, suggest.Hint(t.Value, append(contract.IDs(), others...)))
		}
	}
	return outsideREST, nil
}

// CheckRepo refuses a path in a repository that does not exist and is one slip away from one that does.
// Any other may yet be created.
func (s *Stub) CheckRepo(path string) error {
	parts := strings.Split(path, "/")
	if len(parts) < 4 || parts[1] != "repos" || strings.Contains(parts[2]+parts[3], "*") {
		return nil
	}
	name := parts[2] + "/" + parts[3]
	return s.forge.Read(func() error {
		nearest, _ := suggest.Nearest(name, s.forge.RepoNames())
		if s.forge.HasHadRepo(name) || suggest.Distance(name, nearest) > 1 {
			return nil
		}
		return fmt.Errorf("no repository %q (did you mean %q?)", name, nearest)
	})
}

// checkTail refuses a word after ** that is one slip away from a word of GitHub's paths. No route
// rules it out, since it could be the name of a file or a branch.
func checkTail(glob string) error {
	_, tail, deep := strings.Cut(glob, "**/")
	if !deep {
		return nil
	}
	var words []string
	for _, op := range contract.Operations() {
		words = slices.AppendSeq(words, strings.SplitSeq(op.Path, "/"))
	}
	slices.Sort(words)
	words = slices.Compact(words)
	for word := range strings.SplitSeq(tail, "/") {
		if nearest, _ := suggest.Nearest(word, words); len(word) > 4 && !strings.Contains(word, "*") && suggest.Distance(word, nearest) == 1 {
			return fmt.Errorf("no GitHub path has %q (did you mean %q? for a file or a branch of that name, write %s*)", word, nearest, word)
		}
	}
	return nil
}

// reachesOutsideREST reports whether the filter can match GraphQL, git or a download.
func (s *Stub) reachesOutsideREST(f ledger.Filter) bool {
	if len(termsOf(f, "op")) > 0 || f.Method != "" && f.Method != http.MethodGet && f.Method != http.MethodHead && f.Method != http.MethodPost {
		return false
	}
	if f.Path == "" || f.MatchesPath("/graphql") && f.Method != http.MethodHead {
		return true
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(f.Path, "/"), "/")
	if slices.Contains(s.config.World.Users, first) || slices.ContainsFunc(s.config.World.Orgs, func(org fixtures.Org) bool { return org.Login == first }) {
		return true
	}
	return first != "repos" && slices.ContainsFunc([]string{"info/refs", "git-upload-pack", "git-receive-pack"}, func(end string) bool {
		return strings.Contains(first, "*") && contract.CanMatch(f.Path, "/{owner}/{repo}/"+end)
	})
}

// candidateOps returns the REST operations that the filter's method, path and ops leave possible.
func candidateOps(f ledger.Filter) []*contract.Operation {
	ops := termsOf(f, "op")
	var candidates []*contract.Operation
	for _, route := range contract.Routes() {
		op := route.Op
		method := f.Method == "" || f.Method == op.Method || f.Method == http.MethodHead && op.Method == http.MethodGet
		if method && !slices.ContainsFunc(ops, func(t ledger.Term) bool { return !t.Accepts(op.ID) }) && (f.Path == "" || contract.CanMatch(f.Path, route.Path)) {
			candidates = append(candidates, op)
		}
	}
	return candidates
}

func errNoOperation(f ledger.Filter) error {
	request := strings.TrimSpace(f.Method + " " + f.Path)
	for _, t := range termsOf(f, "op") {
		if op := contract.Lookup(t.Value); op != nil {
			return fmt.Errorf("%s is %s %s, so it cannot also be %s", t, op.Method, op.Template(), cmp.Or(request, "another operation"))
		}
	}
	return fmt.Errorf("GitHub has no %s (the nearest is %s); add status=404 to match requests for it", request, contract.Nearest(f.Method, f.Path))
}

// undescribed are fields that clients send although no operation lists them, or that belong to GraphQL.
var undescribed = map[string][]string{
	"body":  {"query", "variables", "operationName"},
	"query": {"page", "per_page", "service"},
}

// checkFields refuses a field of the body or the query that none of the operations has.
func checkFields(f ledger.Filter, candidates []*contract.Operation) error {
	for _, t := range f.Terms {
		first, _, _ := strings.Cut(t.Field, ".")
		if undescribed[t.Key] == nil || t.Field == "" || slices.Contains(undescribed[t.Key], first) {
			continue
		}
		if ok, known := hasField(candidates, t); !ok {
			return fmt.Errorf("no operation that the filter can match has %s%s; to match it anyway, write %s~REGEXP", t.Name(), suggest.Hint(t.Field, known), t.Key)
		}
	}
	return nil
}

func hasField(candidates []*contract.Operation, t ledger.Term) (ok bool, known []string) {
	for _, op := range candidates {
		details := op.Details()
		forms := []*contract.Schema{details.Query}
		if t.Key == "body" {
			forms = []*contract.Schema{details.Body}
			if details.BareList != "" {
				forms = append(forms, &contract.Schema{Items: &contract.Schema{Type: "object"}})
			}
		}
		for _, schema := range forms {
			has, others := schema.HasField(t.Field)
			if has {
				return true, nil
			}
			known = append(known, others...)
		}
	}
	slices.Sort(known)
	return false, slices.Compact(known)
}
