package host

import (
	"io"
	"reflect"
	"slices"
	"sync"
)

// A library may keep its clients in a package-level map, by address. The second process would then find the first one's
// client there, which cannot be used outside its bubble. So the patched runtime tells of each entry that a process
// writes to a map that it has not made. If the value can be closed, the entry becomes that process's own.

// CacheEntry is a key of such a map.
type CacheEntry struct {
	// Client is what the process has stored there.
	Client io.Closer

	cache, key reflect.Value
	other      reflect.Value // what the entry holds for everyone else, or while swapped for the process; the zero Value for nothing
}

// Swap exchanges the process's value with everyone else's.
func (e *CacheEntry) Swap() {
	own := e.cache.MapIndex(e.key)
	e.cache.SetMapIndex(e.key, e.other)
	e.other = own
}

// cacheWrites are those of one process.
type cacheWrites struct {
	mu      sync.Mutex
	entries []*CacheEntry
	owned   int // the first so many have a Client
}

// note is called just before the write.
func (w *cacheWrites) note(m any, name string) {
	cache := reflect.ValueOf(m)
	if values := cache.Type().Elem(); values.Kind() != reflect.Interface && !values.Implements(reflect.TypeFor[io.Closer]()) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.ContainsFunc(w.entries, func(e *CacheEntry) bool { return e.cache.Pointer() == cache.Pointer() && e.key.String() == name }) {
		key := reflect.ValueOf(name).Convert(cache.Type().Key())
		w.entries = append(w.entries, &CacheEntry{cache: cache, key: key, other: cache.MapIndex(key)})
	}
}

// NewCacheEntries returns those that the process has filled with a client since the last call. Every other goroutine
// of the bubble must be blocked.
func (b *Bubble) NewCacheEntries() []*CacheEntry {
	w := &b.cacheWrites
	w.mu.Lock()
	defer w.mu.Unlock()
	fresh := slices.DeleteFunc(w.entries[w.owned:], func(e *CacheEntry) bool {
		if value := e.cache.MapIndex(e.key); value.IsValid() {
			e.Client, _ = reflect.TypeAssert[io.Closer](value)
		}
		return e.Client == nil
	})
	w.owned += len(fresh)
	w.entries = w.entries[:w.owned]
	return fresh
}
