package github

import "github.com/forgerig/forgerig/stubs/github/internal/forge"

// LeastPermissions returns the smallest App permissions that meet the Needs of some ledger entries,
// and those of the granted ones that go beyond them.
func LeastPermissions(needs []string, granted map[string]string) (least, unused map[string]string) {
	typed := make([]forge.Need, len(needs))
	for i, need := range needs {
		typed[i] = forge.Need(need)
	}
	permissions := forge.LeastPermissions(typed, granted)
	return permissions, forge.Permissions(granted).Beyond(permissions)
}
