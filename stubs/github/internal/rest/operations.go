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
}

// Stand-ins for a need, where an operation takes one kind of credential.
const (
	anyone   forge.Need = ""
	appJWT   forge.Need = "App JWT"
	userOnly forge.Need = "user token"
)

// table holds operations by their id.
type table map[string]operation

func (t table) add(id string, accepts forge.Need, handle handler) { t[id] = operation{accepts, handle} }

var operations = sync.OnceValue(func() table {
	t := table{}
	for _, add := range []func(table){
		gitOperations,
	} {
		add(t)
	}
	return t
})
