// Package syncmap is a typed map with its own lock, for keeping what is under way by its id.
package syncmap

import (
	"maps"
	"slices"
	"sync"
)

// A Map is safe for concurrent use. The zero value is empty, and has no limit.
type Map[K comparable, V any] struct {
	// Limit, if set, is the most values that it holds. It must not change once the map is in use.
	Limit int

	mu     sync.Mutex
	values map[K]V
}

// Add reports false, and adds nothing, if the key is taken or the map is full.
func (m *Map[K, V]) Add(key K, value V) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.values[key]; taken || m.Limit > 0 && len(m.values) >= m.Limit {
		return false
	}
	if m.values == nil {
		m.values = map[K]V{}
	}
	m.values[key] = value
	return true
}

// Get returns the zero value for a key that is not there.
func (m *Map[K, V]) Get(key K) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key]
}

// Take removes a value, so that of several callers only one finds it.
func (m *Map[K, V]) Take(key K) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, found = m.values[key]
	delete(m.values, key)
	return value, found
}

// Values returns a copy of the values, in no order.
func (m *Map[K, V]) Values() []V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.values))
}
