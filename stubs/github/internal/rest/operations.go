package rest

import (
	"sync"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// handler answers through one of the call's methods, or returns the refusal.
type handler func(c *call) error

// operation is a modelled operation of the contract.
type operation struct {
	// accepts is what GitHub documents that an App needs, and sends as X-Accepted-GitHub-Permissions.
	// Where the path names a repository it is checked before the body is. The forge's operations
	// check what a particular request needs beyond it, and the roles of users.
	accepts forge.Need
	handle  handler
	// judgesBody lets a body that breaks the contract reach the handler, which finds how in
	// c.violations. It is for where GitHub's real schema is not the published one.
	judgesBody bool
	// checksAccess leaves the check of accepts to the handler, where it is not about the path's repository.
	checksAccess bool
}

// finder returns the thing that the path names, or the refusal.
type finder[T any] func(c *call) (T, error)

// on makes a handler of one that works on the thing that the path names.
func on[T any](find finder[T], handle func(*call, T) error) handler {
	return func(c *call) error {
		found, err := find(c)
		if err != nil {
			return err
		}
		return handle(c, found)
	}
}

// Stand-ins for a need, where an operation takes one kind of credential.
const (
	anyone   forge.Need = ""
	appJWT   forge.Need = "App JWT"
	userOnly forge.Need = "user token"
)

// table holds operations by their id.
type table map[string]*operation

func (t table) add(id string, accepts forge.Need, handle handler) *operation {
	t[id] = &operation{accepts: accepts, handle: handle}
	return t[id]
}

var operations = sync.OnceValue(func() table {
	t := table{}
	for _, add := range []func(table){
		appOperations, repoOperations, issueOperations, commentOperations, labelOperations, reactionOperations,
		accountOperations, collaboratorOperations, protectionOperations, milestoneOperations, timelineOperations,
		statusOperations, checkOperations, releaseOperations, searchOperations, dispatchOperations, metaOperations,
		gitOperations, hookOperations, teamOperations,
	} {
		add(t)
	}
	return t
})

// Modelled returns the id of each modelled operation, with what it asks of a credential: nothing,
// "App JWT", "user token", or an App's permissions.
func Modelled() map[string]forge.Need {
	accepts := map[string]forge.Need{}
	for id, op := range operations() {
		accepts[id] = op.accepts
	}
	return accepts
}
