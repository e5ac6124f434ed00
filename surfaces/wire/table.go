package wire

import "sync"

// A table is a map by id that is safe for concurrent use. The zero value is empty.
type table[V any] struct {
	mu   sync.Mutex
	byID map[string]V
}

// add reports false, and adds nothing, if the table has limit values already.
func (t *table[V]) add(id string, value V, limit int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.byID) >= limit {
		return false
	}
	if t.byID == nil {
		t.byID = map[string]V{}
	}
	t.byID[id] = value
	return true
}

func (t *table[V]) get(id string) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id]
}

// take removes a value, so that of several callers only one finds it.
func (t *table[V]) take(id string) (value V, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, found = t.byID[id]
	delete(t.byID, id)
	return value, found
}
