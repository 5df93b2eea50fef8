package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/ledger"
)

// slipRules refuse a request for how it is written, whoever sends it and whatever the state.
var slipRules = []string{"no-such-path", "unknown-endpoint", "wrong-method", "graphql-validation"}

func runAPI(ctx context.Context, c call) error {
	if len(c.Args) != 3 && len(c.Args) != 4 {
		return errUsage
	}
	method, path, body := c.Args[1], c.Args[2], strings.Join(c.Args[3:], "")
	reply, err := c.rig.API(ctx, c.Args[0], method, path, body)
	if err != nil {
		return err
	}
	if len(reply.Body) > 0 {
		fmt.Fprintf(c.out, "%s\n", strings.TrimSuffix(string(reply.Body), "\n"))
	}
	// GraphQL refuses with a 200.
	switch refused := reply.Status >= 400 || reply.Status == http.StatusOK && reply.Rule != ""; {
	case refused != c.Negate:
		return c.rig.ledger.Failf("%s %s unexpectedly answered %d: %.300s", method, path, reply.Status, reply.Body)
	case refused:
		if err := c.rig.slipIn(method, path, body, reply); err != nil {
			return fmt.Errorf("%s %s answered %d, which is no refusal for !: %w", method, path, reply.Status, err)
		}
	}
	return nil
}

// slipIn returns what makes a refusal the script's own mistake, if anything does.
func (r *Rig) slipIn(method, path, body string, reply Reply) error {
	path, _, _ = strings.Cut("/"+strings.TrimPrefix(path, "/"), "?")
	switch {
	case reply.Check == ledger.CheckUnmodelled || slices.Contains(slipRules, reply.Rule):
		return fmt.Errorf("%s (rule %s)", reply.Hint, reply.Rule)
	case reply.Status == http.StatusBadRequest && body != "" && !json.Valid([]byte(body)):
		return fmt.Errorf("the body %.300s is not JSON", body)
	case reply.Status == http.StatusNotFound && (method != http.MethodGet || strings.Count(path, "/") > 3):
		// To get a repository itself is the way to ask whether it exists.
		return r.services.github.CheckRepo(path)
	}
	return nil
}
