package gitstore

import "sync"

// memoBudget bounds the bytes that one memo keeps.
const memoBudget = 128 << 20

// memo keeps what git computed from an object id and a second id or a path, which can never go stale.
// Callers that ask at the same time share one computation.
type memo[V any] struct {
	mu      sync.Mutex
	results map[[2]string]func() (V, error)
	bytes   int
}

func (m *memo[V]) get(a, b string, compute func() (value V, size int, err error)) (V, error) {
	key := [2]string{a, b}
	m.mu.Lock()
	result, ok := m.results[key]
	if !ok {
		if m.results == nil || m.bytes > memoBudget {
			m.results, m.bytes = map[[2]string]func() (V, error){}, 0
		}
		result = sync.OnceValues(func() (V, error) {
			value, size, err := compute()
			m.mu.Lock()
			defer m.mu.Unlock()
			m.bytes += size
			if err != nil {
				delete(m.results, key)
			}
			return value, err
		})
		m.results[key] = result
	}
	m.mu.Unlock()
	return result()
}
