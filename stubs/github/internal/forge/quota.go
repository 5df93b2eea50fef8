package forge

import (
	"sync"
	"time"
)

// The resources that have a rate limit of their own.
const (
	ResourceCore    = "core"
	ResourceSearch  = "search"
	ResourceGraphQL = "graphql"
)

// Quota is the state of one rate limit.
type Quota struct {
	Resource string
	Limit    int
	Used     int
	Reset    time.Time
}

// Remaining is the number of requests left before Reset.
func (q Quota) Remaining() int { return q.Limit - q.Used }

// quotas has a lock of its own, since reads spend too.
type quotas struct {
	mu      sync.Mutex
	windows map[quotaKey]*Quota
}

// quotaKey makes all tokens of an installation share one limit, so minting again does not reset it.
type quotaKey struct {
	account      *Account
	installation *Installation
	resource     string
}

// Spend charges requests to the caller's limit, and reports whether there was room. A cost of 0
// only looks, and -1 gives a request back. It needs no lock.
func (f *Forge) Spend(c *Caller, resource string, cost int) (Quota, bool) {
	f.quotas.mu.Lock()
	defer f.quotas.mu.Unlock()
	key, now := quotaKey{c.Account, c.Installation(), resource}, f.Now()
	quota := f.quotas.windows[key]
	if quota == nil || !now.Before(quota.Reset) {
		if f.quotas.windows == nil {
			f.quotas.windows = map[quotaKey]*Quota{}
		}
		limit, window := f.limit(c, resource)
		quota = &Quota{Resource: resource, Limit: limit, Reset: now.Add(window)}
		f.quotas.windows[key] = quota
	}
	if cost > quota.Remaining() {
		return *quota, false
	}
	if !f.config.World.RateLimit.Off {
		quota.Used = max(quota.Used+cost, 0)
	}
	return *quota, true
}

func (f *Forge) limit(c *Caller, resource string) (int, time.Duration) {
	switch hourly := f.config.World.RateLimit.Hourly; {
	case resource == ResourceSearch && c.Account == nil:
		return 10, time.Minute
	case resource == ResourceSearch:
		return 30, time.Minute
	case hourly > 0:
		return hourly, time.Hour
	case c.Account == nil:
		return 60, time.Hour
	}
	return 5000, time.Hour
}
