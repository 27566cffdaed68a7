package redisd

import (
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
)

var errNoScript = errorReply("NOSCRIPT No matching script. Please use EVAL.")

// scriptCache is what one state of a server knows of scripts. The zero value knows none.
type scriptCache struct {
	digests []string // sorted
	all     bool     // it knows every script; see Preload
}

func (c scriptCache) encode(e *key.Builder) {
	e.Bools(c.all)
	e.Strings(c.digests)
}

// scriptSources holds the scripts that any process has sent in any schedule, so that states need only their digests.
type scriptSources struct {
	mu       sync.Mutex
	byDigest map[string]string
	digests  map[string]string // by source
}

// add returns the script's digest, and whether it is new.
func (s *scriptSources) add(source string) (digest string, isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	digest, known := s.digests[source]
	if !known {
		sum := sha1.Sum([]byte(source))
		digest = hex.EncodeToString(sum[:])
		s.digests[source], s.byDigest[digest] = digest, source
	}
	return digest, !known
}

func (s *scriptSources) find(digest string) (source string, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source, known = s.byDigest[strings.ToLower(digest)]
	return source, known
}

// cachedScript returns a script's source, if this server has it.
func (s *state) cachedScript(digest string) (string, bool) {
	if !s.cache.all && !slices.Contains(s.cache.digests, strings.ToLower(digest)) {
		return "", false
	}
	return s.host.sources.find(digest)
}

// cacheScript returns the script's digest, or the error of one that does not compile.
func (x *step) cacheScript(source string) wire.Value {
	if reply := x.host.scripts().Compile(source); failed(reply) {
		return reply
	}
	digest, _ := x.host.sources.add(source)
	if !x.cache.all {
		x.cache.digests = with(x.cache.digests, digest, strings.Compare)
	}
	return bulkReply(digest)
}

func (x *step) forgetScripts() { x.cache = scriptCache{} }

// script is SCRIPT LOAD, EXISTS or FLUSH.
func (x *step) script(args wire.Command) wire.Value {
	switch verb := strings.ToUpper(args[1]); {
	case verb == "LOAD" && len(args) == 3:
		return x.cacheScript(args[2])
	case verb == "EXISTS" && len(args) > 2:
		reply := arrayReply()
		for _, digest := range args[2:] {
			_, cached := x.cachedScript(digest)
			reply.Items = append(reply.Items, boolReply(cached))
		}
		return reply
	case verb == "FLUSH" && (len(args) == 2 || len(args) == 3 && slices.Contains([]string{"SYNC", "ASYNC"}, strings.ToUpper(args[2]))):
		x.forgetScripts()
		return okReply
	}
	return x.refuse("SCRIPT " + quote(args[1]))
}
