package innodb

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// stateful is a function that asks about the server's sessions, or changes them.
type stateful struct {
	arity   int // the first argument, if there is one, is the name of a lock
	changes bool
	call    func(x *execution, c statefulCall) (value, error)
}

type statefulCall struct {
	site    int
	name    string
	timeout value
}

var statefuls = map[string]stateful{
	"get_lock":          {2, true, func(x *execution, c statefulCall) (value, error) { return x.getLock(c.site, c.name, c.timeout) }},
	"release_lock":      {1, true, func(x *execution, c statefulCall) (value, error) { return x.releaseLock(c.name), nil }},
	"release_all_locks": {0, true, func(x *execution, _ statefulCall) (value, error) { return x.releaseAllLocks(), nil }},
	"is_used_lock":      {1, false, func(x *execution, c statefulCall) (value, error) { return x.lockUser(c.name), nil }},
	"is_free_lock":      {1, false, func(x *execution, c statefulCall) (value, error) { return boolValue(x.holder(c.name) == nil), nil }},
	"connection_id":     {0, false, func(x *execution, _ statefulCall) (value, error) { return x.session.identify(), nil }},
	"database":          {0, false, currentDatabase},
	"schema":            {0, false, currentDatabase},
}

func changesLocks(call *sqlparser.FuncExpr) bool { return statefuls[call.Name.Lowered()].changes }

func currentDatabase(x *execution, _ statefulCall) (value, error) {
	return textValue(x.schema.database.name()), nil
}

// answer is what one call of a stateful function gave. A statement without a table is evaluated
// afresh after a wait, and CASE and IN evaluate an operand several times, but each call runs once.
type answer struct {
	site  int
	value value
}

func (c *compiler) statefulFunction(n *sqlparser.FuncExpr, f stateful, args []sqlparser.Expr) expr {
	name := strings.ToUpper(n.Name.String())
	switch {
	case len(n.Exprs) != f.arity || len(args) != f.arity:
		return c.refuse("%s with %d arguments", name, len(n.Exprs))
	case f.changes && (c.table != nil || !c.inSelectList):
		return c.refuse("%s anywhere but in the list of a SELECT or DO that reads no table", name)
	}
	isNew := !slices.Contains(c.sites, n)
	if isNew {
		c.sites = plus(c.sites, n)
	}
	// Both servers take a call in WHERE for a constant, unless it reads a column. They evaluate it before
	// they wait for a row, and keep that answer however long the wait is.
	isConstant := c.inWhere && !slices.ContainsFunc(args, func(arg sqlparser.Expr) bool {
		_, fixed := c.fixed(arg)
		return !fixed
	})
	site, once := slices.Index(c.sites, n), c.table == nil || isConstant
	operands := c.compileAll(args)
	call := func(s *scope) value {
		x := s.host
		if i := slices.IndexFunc(x.answers, func(a answer) bool { return a.site == site }); i >= 0 {
			return x.answers[i].value
		}
		with := statefulCall{site: site}
		if f.arity > 0 {
			var err error
			with.name, err = x.schema.product.lockName(operands[0](s))
			s.check(value{}, err)
		}
		if f.arity > 1 {
			with.timeout = operands[1](s)
		}
		if s.err != nil || f.arity > 0 && with.name == "" {
			return value{}
		}
		v := s.check(f.call(x, with))
		if once && s.err == nil {
			x.answers = plus(x.answers, answer{site, v})
		}
		return v
	}
	if isNew && isConstant {
		c.once = plus(c.once, call)
	}
	return call
}
