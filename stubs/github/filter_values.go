package github

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

// UsualPath respells a REST path that names a repository by its id, as Link headers do, or in another case.
func (s *Stub) UsualPath(path string) string {
	var name, tail string
	var find func() *forge.Repo
	if after, ok := strings.CutPrefix(path, "/repositories/"); ok {
		digits, _, _ := strings.Cut(after, "/")
		id, _ := strconv.ParseInt(digits, 10, 64) // no repository has the id 0
		tail, find = after[len(digits):], func() *forge.Repo { return s.forge.RepoByID(id) }
	} else if after, ok := strings.CutPrefix(path, "/repos/"); ok {
		owner, below, _ := strings.Cut(after, "/")
		repo, _, _ := strings.Cut(below, "/")
		name = after[:min(len(owner)+1+len(repo), len(after))]
		tail, find = after[len(name):], func() *forge.Repo { return s.forge.RepoNamed(name) }
	} else {
		return path
	}
	_ = s.forge.Read(func() error {
		// An earlier name is answered with a redirect, and so is a path of its own.
		if repo := find(); repo != nil && repo.FullName() != name && (name == "" || strings.EqualFold(name, repo.FullName())) {
			path = "/repos/" + repo.FullName() + tail
		}
		return nil
	})
	return path
}

func checkHosts(f ledger.Filter) error {
	return stubs.CheckTerms(f, map[string][]string{"host": append([]string{"127.0.0.1", "localhost"}, rest.Hosts...)})
}

// checkEnums refuses a value of the body that none of the operations takes, such as APPROVED for APPROVE.
func checkEnums(f ledger.Filter, candidates []*contract.Operation) error {
	for _, t := range termsOf(f, "body") {
		var known []string
		open := t.Regexp != nil || t.Field == "" || t.Value == "null"
		for _, op := range candidates {
			values, closed := op.Details().Body.FieldValues(t.Field)
			known, open = append(known, values...), open || !closed
		}
		if slices.Sort(known); !open && known != nil && !slices.Contains(known, t.Value) {
			return fmt.Errorf("GitHub takes no %s%s; to match it anyway, write %s~REGEXP", t, suggest.Hint(t.Value, slices.Compact(known)), t.Name())
		}
	}
	return nil
}

// checkSuccess refuses status=200 for operations that succeed with another status.
func checkSuccess(f ledger.Filter, candidates []*contract.Operation) error {
	asks200 := slices.ContainsFunc(termsOf(f, "status"), func(t ledger.Term) bool { return t.Regexp == nil && t.Value == "200" })
	gives200 := slices.ContainsFunc(candidates, func(op *contract.Operation) bool { return op.Details().Status <= 200 })
	if !asks200 || gives200 || f.Path == "" && len(termsOf(f, "op")) == 0 || len(candidates) == 0 {
		return nil
	}
	return fmt.Errorf("%s succeeds with %d, not 200; for any success, write status~^2", candidates[0].ID, candidates[0].Details().Status)
}

var (
	// errorFields are those of a refusal or a redirect, which any operation can answer with.
	errorFields = []string{"message", "errors", "documentation_url", "status", "url"}
	// rawOps can answer with a file's own text.
	rawOps = []string{"repos/get-content", "repos/get-readme", "repos/get-readme-in-directory", "git/get-blob", "repos/get-release-asset"}
)

// checkResponses refuses a field that no answer of the operations has.
func checkResponses(f ledger.Filter, candidates []*contract.Operation) error {
	if f.Path == "" && len(termsOf(f, "op")) == 0 || len(candidates) == 0 {
		return nil // it could be GraphQL's
	}
	for _, t := range termsOf(f, "response") {
		first, _, _ := strings.Cut(t.Field, ".")
		has := func(field string) func(*contract.Operation) bool {
			return func(op *contract.Operation) bool {
				ok, _ := op.Response().HasField(field)
				return ok || slices.Contains(rawOps, op.ID)
			}
		}
		if t.Field == "" || slices.Contains(errorFields, first) || slices.ContainsFunc(candidates, has(t.Field)) {
			continue
		}
		_, known := candidates[0].Response().HasField(t.Field)
		hint := suggest.Hint(t.Field, known)
		if slices.ContainsFunc(candidates, has("*."+t.Field)) {
			hint = fmt.Sprintf(" (did you mean response.*.%s?)", t.Field)
		}
		return fmt.Errorf("no operation that the filter can match answers with %s%s; to match it anyway, write response~REGEXP", t.Name(), hint)
	}
	return nil
}
