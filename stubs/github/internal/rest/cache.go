package rest

import (
	"sync"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// maxCached is the most bytes of answers that are kept.
const maxCached = 8 << 20

// answerCache keeps the answers to reads until the state or the time changes, since clients poll.
type answerCache struct {
	mu      sync.RWMutex
	moment  moment
	size    int
	replies map[answerKey]reply
}

// moment is a version of the state, and a second of the rig's time.
type moment struct {
	version uint64
	second  int64
}

// answerKey is all that an answer depends on, beside the moment.
type answerKey struct {
	token                         *forge.Token
	api, path, query, accept, ver string
}

func (c *call) cacheKey() answerKey {
	r := c.request
	return answerKey{c.Caller.Token, c.Site.API, r.URL.EscapedPath(), r.URL.RawQuery, r.Header.Get("Accept"), apiVersion(r)}
}

func (a *answerCache) get(key answerKey, now moment, into *reply) (ok bool) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	if a.moment == now {
		*into, ok = a.replies[key]
	}
	return ok
}

// put keeps an answer that was made at a moment, or after it.
func (a *answerCache) put(key answerKey, at moment, r reply) {
	a.mu.Lock()
	defer a.mu.Unlock()
	size := len(r.body) + len(key.path) + len(key.query) + 256
	if at.version < a.moment.version || size > maxCached {
		return
	}
	if at != a.moment || a.size+size > maxCached || a.replies == nil {
		a.moment, a.size, a.replies = at, 0, map[answerKey]reply{}
	}
	a.replies[key] = r
	a.size += size
}
