package harness

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/harness/internal/rules"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github"
	"github.com/forgerig/forgerig/stubs/identity"
	"github.com/forgerig/forgerig/stubs/inference"
	"github.com/forgerig/forgerig/stubs/linear"
)

// service is a stub with the name that its entries carry.
type service struct {
	stubs.Service
	name string
}

type services struct {
	// all is in the order in which they are asked for a host.
	all       []*service
	github    *github.Stub
	inference ModelStub
}

func (r *Rig) startServices() error {
	config := r.stubConfig()
	forge, err := github.New(config)
	if err != nil {
		return err
	}
	r.onClose(forge.Close)
	issuer, err := identity.New(config)
	if err != nil {
		return err
	}
	models, stopModels, err := r.config.Site.Inference(config, inference.Links{Head: forge.Head, GoogleToken: issuer.GoogleToken})
	if err != nil {
		return err
	}
	r.onClose(stopModels)
	tracker, err := linear.New(config)
	if err != nil {
		return err
	}
	r.services = services{
		all:       []*service{{forge, ledger.GitHub}, {tracker, ledger.Linear}, {issuer, ledger.Identity}, {models, ledger.Inference}},
		github:    forge,
		inference: models,
	}
	return nil
}

// named returns nil for a service that is no stub, such as the gateway.
func (s *services) named(name string) *service {
	if i := slices.IndexFunc(s.all, func(s *service) bool { return s.name == name }); i >= 0 {
		return s.all[i]
	}
	return nil
}

func (s *services) serving(host string) *service {
	if i := slices.IndexFunc(s.all, func(s *service) bool { return s.Serves(host) }); i >= 0 {
		return s.all[i]
	}
	return nil
}

// Filter parses a filter. If nothing matches it yet, it must also name only what its service has,
// so that a typo cannot make a negative assertion pass.
func (r *Rig) Filter(words ...string) (ledger.Filter, error) {
	f, err := ledger.ParseFilter(words...)
	if err != nil {
		return f, err
	}
	if strings.HasPrefix(f.Path, "/repos/") {
		f.Path = r.services.github.UsualPath(f.Path)
		f = f.WithAliases(r.services.github.UsualPath)
	}
	for range r.ledger.Find(f) {
		return f, nil
	}
	known := map[string][]string{"fault": faultLabels(), "rule": rules.Of(f.Service)}
	if err := cmp.Or(checkPlaceholders(f), stubs.CheckTerms(f, known), r.services.checkFilter(f)); err != nil {
		return f, fmt.Errorf("bad filter: %w", err)
	}
	return f, nil
}

// placeholder matches a path's parameter as documentation writes it.
var placeholder = regexp.MustCompile(`/(:\w+|\{\w+\})(/|$)`)

// checkPlaceholders leaves a filter that says status=404 to look for a program that forgot to fill one in.
func checkPlaceholders(f ledger.Filter) error {
	if found := placeholder.FindStringSubmatch(f.Path); found != nil && !slices.Contains(f.Words(), "status=404") {
		return fmt.Errorf("a path has no parameters: write * for %s, or add status=404 to match it as it stands", found[1])
	}
	return nil
}

func (s *services) checkFilter(f ledger.Filter) error {
	if target := s.named(f.Service); target != nil {
		return target.CheckFilter(f)
	}
	namesOp := slices.ContainsFunc(f.Terms, func(t ledger.Term) bool { return t.Key == "op" })
	if f.Service == ledger.Webhook || f.Service == "" && namesOp {
		if err := s.github.CheckDeliveryFilter(f); err == nil || f.Service != "" {
			return err
		}
	}
	if f.Service != "" {
		// The gateway and strays can have any path or body, but their ops are the stubs'.
		ops := slices.DeleteFunc(slices.Clone(f.Terms), func(t ledger.Term) bool { return t.Key != "op" })
		if len(ops) == 0 {
			return nil
		}
		f = ledger.Filter{Terms: ops}
	}
	var errs []error
	for _, candidate := range s.all {
		err := candidate.CheckFilter(f)
		if err == nil {
			return nil
		}
		errs = append(errs, fmt.Errorf("  %s: %w", candidate.name, err))
	}
	return fmt.Errorf("no service has such a request:\n%w", errors.Join(errs...))
}

// canHaveField reports whether a request to a model or to a GraphQL endpoint, or its response, could have a term's field.
func canHaveField(e *ledger.Entry, t ledger.Term) bool {
	path, inResponse := strings.Split(t.Field, "."), t.Key == "response"
	switch {
	case e.Service == ledger.Inference && inResponse:
		return inference.CanAnswerWith(e.Op, path)
	case e.Service == ledger.Inference:
		return inference.CanHaveField(e.Op, path)
	case e.Service == ledger.Linear && inResponse:
		return linear.CanAnswerWith(e.Body, path)
	case e.Service == ledger.Linear:
		return linear.CanHaveField(e.Body, path)
	case inResponse:
		return github.GraphQLCanAnswerWith(e.Body, path)
	}
	return github.GraphQLCanHaveField(e.Body, path)
}
