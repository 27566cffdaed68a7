// Package consul checks the lock of Consul's own client, api.Lock, on a model of Consul's sessions and keys.
//
// The model follows Consul's HTTP API documents for /v1/session and /v1/kv, and its test compares it with a real
// server. It leaves out health checks, ACLs, transactions, stale reads and requests for many keys at once.
package consul

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/locksim/locksim/sim/store"
)

// State is all that the server knows.
type State struct {
	Index    uint64 // of the last change to any key
	Created  int    // how many sessions there have been
	Sessions map[string]Session
	Keys     map[string]Entry
	Delays   map[string]time.Time // until when each key cannot be acquired
}

// Session is what a client holds its locks with.
type Session struct {
	TTL       time.Duration // 0 if it never expires
	LockDelay time.Duration
	Behavior  string // what becomes of its keys when it ends: release or delete
	Expires   time.Time
}

// Entry is the value of a key, and who holds its lock.
type Entry struct {
	Value                               []byte
	Flags                               uint64
	Session                             string
	LockIndex, CreateIndex, ModifyIndex uint64
}

// Consul's defaults and limits.
const (
	minTTL, maxTTL                 = 10 * time.Second, 24 * time.Hour
	defaultLockDelay, maxLockDelay = 15 * time.Second, time.Minute
	defaultWait, maxWait           = 5 * time.Minute, 10 * time.Minute
	// A session is promised its TTL. The server ends it only after twice as long.
	ttlFactor = 2
)

// NewServer returns a Consul server for a scenario's Services.
func NewServer() *store.Server[State] {
	return store.New(store.Model[State]{
		Name:  "consul",
		Hosts: []string{"*:8500"},
		Init: func() State {
			return State{Index: 1, Sessions: map[string]Session{}, Keys: map[string]Entry{}, Delays: map[string]time.Time{}}
		},
		HTTP: (*State).serve,
	})
}

func (s *State) serve(w http.ResponseWriter, r *http.Request) {
	s.expire(store.Now(r.Context()))
	for route, handle := range map[string]func(http.ResponseWriter, *http.Request, string){
		"PUT /v1/session/create":   s.createSession,
		"PUT /v1/session/renew/":   s.renewSession,
		"PUT /v1/session/destroy/": s.destroySession,
		"GET /v1/kv/":              s.get,
		"PUT /v1/kv/":              s.put,
		"DELETE /v1/kv/":           s.delete,
	} {
		rest, ok := strings.CutPrefix(r.Method+" "+r.URL.Path, route)
		if query := r.URL.Query(); ok && !query.Has("recurse") && !query.Has("keys") && !query.Has("stale") {
			handle(w, r, rest)
			return
		}
	}
	// A panic ends the check. An error could be ignored by the client, and the verdict would then mean nothing.
	panic("the model does not have this request")
}

// expire does what the server has done by itself since the last request.
func (s *State) expire(now time.Time) {
	ids := slices.SortedFunc(maps.Keys(s.Sessions), func(a, b string) int {
		return cmp.Or(s.Sessions[a].Expires.Compare(s.Sessions[b].Expires), cmp.Compare(a, b))
	})
	for _, id := range ids {
		if session := s.Sessions[id]; session.TTL > 0 && now.After(session.Expires) {
			s.endSession(id, session.Expires)
		}
	}
	maps.DeleteFunc(s.Delays, func(_ string, until time.Time) bool { return !until.After(now) })
}

// endSession frees the session's keys. Nobody can acquire them until its lock delay has passed, which gives
// the old holder time to notice.
func (s *State) endSession(id string, at time.Time) {
	session, exists := s.Sessions[id]
	delete(s.Sessions, id)
	index := s.Index + 1
	for key, entry := range s.Keys {
		if !exists || entry.Session != id {
			continue
		}
		entry.Session, entry.ModifyIndex, s.Index = "", index, index
		if s.Keys[key] = entry; session.Behavior == api.SessionBehaviorDelete {
			delete(s.Keys, key)
		}
		if session.LockDelay > 0 {
			s.Delays[key] = at.Add(min(session.LockDelay, maxLockDelay))
		}
	}
}

func (s *State) createSession(w http.ResponseWriter, r *http.Request, _ string) {
	request := struct{ TTL, LockDelay, Behavior string }{"0s", defaultLockDelay.String(), api.SessionBehaviorRelease}
	decodeErr := json.NewDecoder(r.Body).Decode(&request)
	ttl, ttlErr := time.ParseDuration(request.TTL)
	delay, delayErr := time.ParseDuration(request.LockDelay)
	switch {
	case r.ContentLength > 0 && decodeErr != nil, delayErr != nil:
		http.Error(w, "Request decode failed", http.StatusBadRequest)
	case ttlErr != nil, ttl != 0 && (ttl < minTTL || ttl > maxTTL):
		http.Error(w, "Invalid Session TTL, must be between [10s=24h0m0s]", http.StatusInternalServerError)
	default:
		s.Created++
		id := fmt.Sprint("session-", s.Created)
		s.Sessions[id] = Session{TTL: ttl, LockDelay: delay, Behavior: request.Behavior}
		s.extend(r.Context(), id)
		reply(w, map[string]string{"ID": id})
	}
}

func (s *State) extend(ctx context.Context, id string) {
	if session := s.Sessions[id]; session.TTL > 0 {
		session.Expires = store.Now(ctx).Add(ttlFactor * session.TTL)
		s.Sessions[id] = session
	}
}

func (s *State) renewSession(w http.ResponseWriter, r *http.Request, id string) {
	session, exists := s.Sessions[id]
	if !exists {
		http.Error(w, fmt.Sprintf("Session id '%s' not found", id), http.StatusNotFound)
		return
	}
	s.extend(r.Context(), id)
	reply(w, []map[string]string{{"ID": id, "TTL": session.TTL.String()}})
}

func (s *State) destroySession(w http.ResponseWriter, r *http.Request, id string) {
	s.endSession(id, store.Now(r.Context()))
	reply(w, true)
}

// get is a blocking query if it names an index: it then waits until the key has a higher one.
func (s *State) get(w http.ResponseWriter, r *http.Request, key string) {
	entry, exists := s.Keys[key]
	index := s.Index
	if exists {
		index = entry.ModifyIndex
	}
	wait, _ := time.ParseDuration(r.URL.Query().Get("wait"))
	wait = min(cmp.Or(wait, defaultWait), maxWait)
	// The server adds up to a sixteenth at random. The model always adds the most.
	if index <= number(r, "index") && store.Wait(r.Context(), wait+wait/16) {
		return
	}
	w.Header().Set("X-Consul-Index", strconv.FormatUint(index, 10))
	if !exists {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	reply(w, []struct {
		Session string `json:",omitempty"` // first, so that a story shows it
		Key     string
		Entry
	}{{entry.Session, key, entry}})
}

func (s *State) put(w http.ResponseWriter, r *http.Request, key string) {
	old, exists := s.Keys[key]
	entry := Entry{Flags: number(r, "flags"), Session: old.Session, CreateIndex: old.CreateIndex}
	if r.ContentLength > 0 {
		entry.Value, _ = io.ReadAll(r.Body) // it is in memory
	}
	query, allowed := r.URL.Query(), true
	switch {
	case query.Has("acquire"):
		id := query.Get("acquire")
		_, delayed := s.Delays[key]
		if _, alive := s.Sessions[id]; !alive && !delayed {
			http.Error(w, fmt.Sprintf("invalid session %q", id), http.StatusInternalServerError)
			return
		}
		allowed = !delayed && (old.Session == "" || old.Session == id)
		if entry.Session, entry.LockIndex = id, old.LockIndex; old.Session == "" {
			entry.LockIndex++
		}
	case query.Has("release"):
		allowed = exists && old.Session == query.Get("release")
		entry.Session, entry.LockIndex = "", old.LockIndex
	case query.Has("cas"):
		allowed = number(r, "cas") == old.ModifyIndex
	}
	unchanged := exists && slices.Equal(entry.Value, old.Value) && entry.Flags == old.Flags && entry.Session == old.Session && entry.LockIndex == old.LockIndex
	if allowed && !unchanged {
		s.Index++
		entry.CreateIndex, entry.ModifyIndex = cmp.Or(entry.CreateIndex, s.Index), s.Index
		s.Keys[key] = entry
	}
	reply(w, allowed)
}

// delete takes no notice of a lock on the key, since Consul's locks are advisory.
func (s *State) delete(w http.ResponseWriter, r *http.Request, key string) {
	old, exists := s.Keys[key]
	allowed := !exists || !r.URL.Query().Has("cas") || number(r, "cas") == old.ModifyIndex
	if exists && allowed {
		s.Index++
		delete(s.Keys, key)
	}
	reply(w, allowed)
}

// number is 0 if the query lacks the parameter.
func number(r *http.Request, parameter string) uint64 {
	n, _ := strconv.ParseUint(r.URL.Query().Get(parameter), 10, 64)
	return n
}

func reply[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(body); err != nil {
		panic(err)
	}
}
