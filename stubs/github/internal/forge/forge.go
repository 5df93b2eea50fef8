// Package forge holds the GitHub stub's state and every rule about it. REST, GraphQL and git's
// transport are three ways into the same operations, so nothing here knows of HTTP.
//
// # Locking
//
// One lock guards all state. Whoever serves a request takes it once, with Read or Write, around
// the operations and the rendering of their results; operations never lock. Exported fields are
// for reading, and only operations change them. What changes during a Read, such as a cache,
// needs a lock of its own, and a call of Touch if a client could see the difference.
//
// # Permissions
//
// An operation takes the Caller first, and checks that the caller may do it before anything else.
// It validates all of its input before it changes anything, and emits an Event for each change.
package forge

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/forgerig/forgerig/stubs"
)

// Forge is the state of one GitHub.
type Forge struct {
	gitState

	// Accounts, Apps, Installations and Repos are in order of creation.
	Accounts      []*Account
	Apps          []*App
	Installations []*Installation
	Repos         []*Repo
	Hooks         []*Hook
	// History holds every change, those that built the world too.
	History []Event
	// Invitations holds those that are still open.
	Invitations []*Invitation

	config      stubs.Config
	mu          sync.RWMutex
	version     atomic.Uint64
	subscribers []func(Event)
	lastID      map[string]int64
	nodes       map[string]any
	created     []any // every object that got a node id, in order
	dispatches  []any
	accounts    map[string]*Account // by login in lower case
	repos       map[string]*Repo    // by full name in lower case, earlier names included
	tokens      sync.Map            // from value to *Token
	quotas      quotas
}

// New returns a forge that holds the world.
func New(config stubs.Config) (*Forge, error) {
	if config.Now == nil {
		config.Now = time.Now
	}
	f := &Forge{
		config:   config,
		lastID:   map[string]int64{},
		nodes:    map[string]any{},
		accounts: map[string]*Account{},
		repos:    map[string]*Repo{},
	}
	f.Subscribe(func(event Event) { f.History = append(f.History, event) })
	if err := f.openGit(); err != nil {
		return nil, err
	}
	if err := f.seed(&config.World.GitHub); err != nil {
		return nil, err
	}
	return f, nil
}

// Read runs fn while no state changes.
func (f *Forge) Read(fn func() error) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return fn()
}

// Write runs fn alone.
func (f *Forge) Write(fn func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Touch()
	defer f.runAutoMerges()
	return fn()
}

// Version changes whenever the state may have, so an answer can be reused while it stays the same.
func (f *Forge) Version() uint64 { return f.version.Load() }

// Touch records that the next reader will see something else, although nothing was written.
func (f *Forge) Touch() { f.version.Add(1) }

// Now is the rig's time, in UTC and whole seconds as GitHub shows it.
func (f *Forge) Now() time.Time { return f.config.Now().UTC().Truncate(time.Second) }
