package servers

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/wire"
)

type expiries struct {
	byPlace map[string][]time.Duration
	noted   []bool // by send
}

// NoteExpiries is told of a request that wrote. The first time, it notes the expiries that the request set.
func (c *Cache) NoteExpiries(send message.SendID, from, to ID) {
	x := &c.expiries
	if missing := int(send) + 1 - len(x.noted); missing > 0 {
		x.noted = append(x.noted, make([]bool, missing)...)
	}
	if x.noted[send] {
		return
	}
	x.noted[send] = true
	before := c.State(from).Server.Entries()
	for i, e := range c.State(to).Server.Entries() {
		if e.TTL <= 0 || slices.ContainsFunc(before, func(old wire.Entry) bool { return old.ID == e.ID && old.Name == e.Name && old.TTL == e.TTL }) {
			continue
		}
		if x.byPlace == nil {
			x.byPlace = map[string][]time.Duration{}
		}
		place := fmt.Sprint(c.messages.Send(send).Source, " ", i)
		if at, known := slices.BinarySearch(x.byPlace[place], e.TTL); !known {
			x.byPlace[place] = slices.Insert(x.byPlace[place], at, e.TTL)
		}
	}
}

// Expiries lists the expiries that each place in the code has been seen to give a record, shortest first.
func (c *Cache) Expiries() map[string][]time.Duration { return c.expiries.byPlace }
