package forge

import (
	"cmp"
	"slices"
	"strings"
)

// LeastPermissions returns the smallest permissions that meet every need. Where there is a choice,
// it prefers what is granted already. Metadata is left out, as every installation can read it.
func LeastPermissions(needs []Need, granted Permissions) Permissions {
	var choices []Permissions
	for alternative := range strings.SplitSeq(string(allOf(append(slices.Clone(needs), NeedMetadata))), "; ") {
		choices = append(choices, Permissions{}.with(alternative))
	}
	cost := func(p Permissions) (beyondGrant, total int) {
		for name, level := range p {
			beyondGrant += max(0, rank(level)-rank(granted[name]))
			total += rank(level) + 1
		}
		return beyondGrant, total
	}
	least := slices.MinFunc(choices, func(a, b Permissions) int {
		beyondA, totalA := cost(a)
		beyondB, totalB := cost(b)
		return cmp.Or(cmp.Compare(totalA, totalB), cmp.Compare(beyondA, beyondB))
	})
	delete(least, "metadata")
	return least
}

// Beyond returns what p grants and other does not.
func (p Permissions) Beyond(other Permissions) Permissions {
	beyond := Permissions{}
	for name, level := range p {
		if name != "metadata" && rank(level) > rank(other[name]) {
			beyond[name] = level
		}
	}
	return beyond
}
