package postgres

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// harmless statements change nothing that a simulated superuser's statements depend on. A function
// that is only defined does nothing, and a call of it is refused.
var harmless = []string{
	"CommentStmt", "GrantStmt", "GrantRoleStmt", "AlterOwnerStmt", "AlterDefaultPrivilegesStmt", "CreateRoleStmt",
	"CreateExtensionStmt", "CreateFunctionStmt", "CreateStatsStmt", "CompositeTypeStmt", "VacuumStmt",
	"CreatedbStmt", "CreatePublicationStmt", "AlterPublicationStmt", "CreatePolicyStmt", "DefineStmt", "RefreshMatViewStmt",
	"AlterPolicyStmt", "AlterFunctionStmt", "AlterStatsStmt", "AlterRoleStmt", "AlterDatabaseStmt", "SecLabelStmt", "ReindexStmt",
}

// utility compiles a statement that is not a query.
func utility(s syntax.Statement) *plan {
	tagged := func(do func(*run) string) *plan {
		return &plan{utility: func(r *run) wire.Value { return encodeResult(do(r), nil, nil) }}
	}
	switch kind := s.Kind(); {
	case kind == "TransactionStmt":
		return tagged(func(r *run) string { return r.control(s.Node) })
	case kind == "VariableSetStmt":
		return tagged(func(r *run) string { return r.setStatement(s.Node) })
	case kind == "VariableShowStmt":
		columns := []Column{{s.Text("name"), datum.Text}}
		return &plan{Description: Description{Columns: columns}, utility: func(r *run) wire.Value {
			return encodeResult("SHOW", columns, [][]datum.Value{{r.show(s.Text("name"), false)}})
		}}
	case kind == "LockStmt":
		return tagged(func(r *run) string { return r.lockTables(s.Node) })
	case kind == "DiscardStmt" && s.Text("target") == "DISCARD_ALL":
		return tagged(func(r *run) string {
			if r.me.tx.explicit {
				panic(pgerr.New("25001", "DISCARD ALL cannot run inside a transaction block"))
			}
			r.me.settings = nil
			r.unlockAll()
			return "DISCARD ALL"
		})
	case slices.Contains(harmless, kind):
		return tagged(func(*run) string { return strings.ToUpper(firstWord.FindString(syntax.OneLine(s.SQL))) })
	case definers[kind] != nil:
		return tagged(func(r *run) string { return r.define(s) })
	}
	words := strings.Fields(strings.ToUpper(syntax.OneLine(s.SQL)))
	if slices.Contains([]string{"CREATE", "ALTER", "DROP"}, words[0]) {
		words[0] += " " + words[1]
	}
	panic(pgerr.Refusal(words[0]))
}

func (r *run) lockTables(n *syntax.Node) string {
	if !r.loading && !r.me.request.isImplicitBlock() {
		r.mustBeInBlock("LOCK TABLE")
	}
	for _, name := range n.List("relations") {
		r.lockTable(r.names().table(name).name, lockMode(n.Int("mode")), !n.Has("nowait"))
	}
	return "LOCK TABLE"
}
