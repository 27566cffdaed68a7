package postgres

import (
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// Catalogs remembers every catalog that any schedule has led to, and what was compiled for each.
// Its zero value is ready.
//
// A driver asks for a statement's types once for each connection, and which pooled connection a job
// gets is down to chance. So that question must not be a step, and cannot be put to the server's
// state: it is answered from the first catalog in which the statement makes sense.
type Catalogs struct {
	mu        sync.Mutex
	all       []catalog
	plans     map[planKey]*plan
	described map[statementKey]Description
	unknown   map[statementKey]bool // those that no catalog could answer
	outdated  bool
	settings  []storedSetting

	loadMu sync.Mutex
	loaded []*work // what the schema last came to, since a check starts its servers many times
}

type statementKey struct{ sql, path string }

type planKey struct {
	statementKey
	catalog [sha256.Size]byte
}

// Description is what a driver needs to know of a statement.
type Description struct {
	Parameters []datum.Type
	Columns    []Column
}

// maxRemembered bounds the memory that code with a new text for every statement can take.
const maxRemembered = 20_000

func remember[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil || len(*m) >= maxRemembered {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (c *Catalogs) plan(in catalog, path string, statement syntax.Statement) *plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := planKey{statementKey{statement.SQL, path}, in.key}
	p := c.plans[key]
	if p == nil {
		p = compile(names{in, path}, statement)
		remember(&c.plans, key, p)
	}
	return p
}

// Describe reports false if the statement fails in every known catalog. The server must then be asked why.
func (c *Catalogs) Describe(sql, path string) (Description, bool) {
	d, ok := c.describe(sql, path)
	if !ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		remember(&c.unknown, statementKey{sql, path}, true)
	}
	return d, ok
}

func (c *Catalogs) describe(sql, path string) (Description, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := statementKey{sql, path}
	d, ok := c.described[q]
	for i := 0; !ok && i < len(c.all); i++ {
		if d, ok = q.answer(c.all[i]); ok {
			remember(&c.described, q, d)
		}
	}
	return d, ok
}

func (q statementKey) answer(in catalog) (d Description, ok bool) {
	err := pgerr.Catch(func() {
		if statements := syntax.Parse(q.sql); len(statements) > 1 {
			panic(severalStatements())
		} else if len(statements) == 1 {
			d = compile(names{in, q.path}, statements[0]).Description
		}
	})
	return d, err == nil
}

func (c *Catalogs) learn(next catalog) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.all, func(old catalog) bool { return old.key == next.key }) {
		return
	}
	c.all = append(c.all, next)
	for q := range c.unknown {
		if _, ok := q.answer(next); ok {
			delete(c.unknown, q)
			c.outdated = true
		}
	}
}

// Outdated reports, once, that Describe would now answer what it could not before.
func (c *Catalogs) Outdated() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	outdated := c.outdated
	c.outdated = false
	return outdated
}
