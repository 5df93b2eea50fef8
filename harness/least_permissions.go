package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github"
)

// Permissions is the least that an App needs for the recorded traffic.
type Permissions struct {
	// App is empty for traffic that no App sent.
	App    string            `yaml:"app,omitempty"`
	Needed map[string]string `yaml:"permissions"`
	// Unused holds each grant that is wider than the need, at the level granted.
	Unused map[string]string `yaml:"unused,omitempty"`
}

// LeastPermissions returns what each App that acted needs for the requests that match. If no App
// acted, it returns what one would need to send the same requests.
func (r *Rig) LeastPermissions(f ledger.Filter) []Permissions {
	needs := map[string][]string{}
	for e := range r.ledger.Find(f) {
		app, isApp := strings.CutSuffix(e.Actor, "[bot]")
		if !isApp {
			app = ""
		}
		if e.Service == ledger.GitHub && e.Needs != "" && !slices.Contains(needs[app], e.Needs) {
			needs[app] = append(needs[app], e.Needs)
		}
	}
	apps := slices.DeleteFunc(slices.Sorted(maps.Keys(needs)), func(app string) bool { return app == "" })
	if len(apps) == 0 {
		apps = []string{""}
	}
	grants := r.services.github.Grants()
	all := make([]Permissions, len(apps))
	for i, app := range apps {
		all[i].App = app
		all[i].Needed, all[i].Unused = github.LeastPermissions(needs[app], grants[app+"[bot]"])
	}
	return all
}

func runLedgerPermissions(_ context.Context, c call) error {
	f, err := c.rig.Filter(c.Args...)
	if err != nil {
		return err
	}
	encoder := yaml.NewEncoder(c.out)
	encoder.SetIndent(2)
	for _, permissions := range c.rig.LeastPermissions(f) {
		if err := encoder.Encode(permissions); err != nil {
			return fmt.Errorf("print permissions: %w", err)
		}
	}
	return encoder.Close()
}
