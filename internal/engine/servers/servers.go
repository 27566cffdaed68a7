// Package servers numbers the states of simulated servers and remembers what each input does to
// them, so that a server runs a command only the first time that it meets it in a state.
package servers

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// ID is the number of a state in a Cache.
type ID int32

// State is a state of a server, with the answers that the search needs at every step.
type State struct {
	Server   wire.Server
	Service  string // the name of its kind
	Timer    time.Duration
	Brief    bool // as any of its sessions is, or it is a wire.Aging that ages
	Sessions []Session
	Offers   []Offer // its own actions
	kinds    uint8   // a bit for each kind of those
	bytes    int     // of its key
	entries  []wire.Entry
}

// Session is one for which a server keeps something.
type Session struct {
	ID      message.SessionID
	Waiting bool
}

// Offer is a wire.Action without its code.
type Offer struct {
	Pass        string
	Kind        wire.ActionKind
	Fault       fault.Kind
	BeforeWrite bool
}

func offersOf(actions []wire.Action) []Offer {
	offers := make([]Offer, len(actions))
	for i, a := range actions {
		offers[i] = Offer{a.Pass, a.Kind, a.Fault, a.BeforeWrite}
	}
	return offers
}

// Has reports whether the state offers an action of this kind.
func (s *State) Has(kind wire.ActionKind) bool { return s.kinds&(1<<kind) != 0 }

// Session reports whether the server keeps something for a session, and whether that waits for a reply.
func (s *State) Session(id message.SessionID) (known, waiting bool) {
	for _, open := range s.Sessions {
		if open.ID == id {
			return true, open.Waiting
		}
	}
	return false, false
}

// Count is the number of records that have this name, or if the name is "", an expiry.
func (s *State) Count(name string) (n int) {
	if s.entries == nil {
		s.entries = append([]wire.Entry{}, s.Server.Entries()...)
	}
	for _, e := range s.entries {
		if e.Name == name || name == "" && e.TTL > 0 {
			n++
		}
	}
	return n
}

// Cache is not safe for concurrent use.
type Cache struct {
	messages *message.Table
	epoch    time.Time
	states   key.Table[ID, State]
	moves    key.Steps[ID, timedInput, *Move]
	offers   key.Steps[ID, message.SendID, []Offer]
	expiries expiries
	applied  int
	key      key.Builder
}

// New returns an empty Cache, for servers whose clocks read epoch when a schedule begins.
func New(messages *message.Table, epoch time.Time) *Cache {
	return &Cache{messages: messages, epoch: epoch}
}

// State returns the state with this number. The pointer is good until another is added.
func (c *Cache) State(id ID) *State { return &c.states.Rows[id] }

// Add returns the number of a state of the named service.
func (c *Cache) Add(service string, server wire.Server) ID {
	c.key = c.key[:0]
	c.key.String(service)
	c.key = append(c.key, server.Key()...)
	return c.states.Add(c.key, func() State {
		s := State{Server: server, bytes: len(c.key), Service: service, Timer: server.Timer(), Offers: offersOf(server.Actions())}
		for _, offer := range s.Offers {
			s.kinds |= 1 << offer.Kind
		}
		if aging, ok := server.(wire.Aging); ok {
			s.Brief = aging.Ages()
		}
		for _, open := range server.Sessions() {
			s.Sessions = append(s.Sessions, Session{c.messages.AddSession(open.Session), open.Waiting})
			s.Brief = s.Brief || open.Brief
		}
		return s
	})
}

// OffersFor lists what a state may do with a request other than run it.
func (c *Cache) OffersFor(state ID, send message.SendID) []Offer {
	offers, known := c.offers.Get(state, send)
	if !known {
		offers = slices.Clip(offersOf(c.State(state).Server.ActionsFor(c.messages.Send(send).Request)))
		c.offers.Add(state, send, offers)
	}
	return offers
}

// Applied counts the inputs and actions that servers have really been given.
func (c *Cache) Applied() int { return c.applied }

// Held estimates how many bytes the cache takes.
func (c *Cache) Held() int { return c.states.Held + c.moves.Held() + c.offers.Held() }
