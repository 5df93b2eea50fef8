package rest

import (
	"sync"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// maxCached is the most bytes of answers that are kept.
const maxCached = 8 << 20

// answerCache keeps the answers to reads until the state changes, since clients poll.
type answerCache struct {
	mu      sync.RWMutex
	version uint64
	size    int
	replies map[answerKey]reply
}

// answerKey is all that an answer depends on, beside the state.
type answerKey struct {
	token                         *forge.Token
	api, path, query, accept, ver string
}

func (c *call) cacheKey() answerKey {
	r := c.request
	return answerKey{c.Caller.Token, c.Site.API, r.URL.EscapedPath(), r.URL.RawQuery, r.Header.Get("Accept"), apiVersion(r)}
}

func (a *answerCache) get(key answerKey, version uint64, into *reply) (ok bool) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	if a.version == version {
		*into, ok = a.replies[key]
	}
	return ok
}

// put keeps an answer that was made from the given version of the state, or a later one.
func (a *answerCache) put(key answerKey, version uint64, r reply) {
	a.mu.Lock()
	defer a.mu.Unlock()
	size := len(r.body) + len(key.path) + len(key.query) + 256
	if version < a.version || size > maxCached {
		return
	}
	if version > a.version || a.size+size > maxCached || a.replies == nil {
		a.version, a.size, a.replies = version, 0, map[answerKey]reply{}
	}
	a.replies[key] = r
	a.size += size
}
