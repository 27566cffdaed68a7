package innodb

import "fmt"

// These limits turn what would look like a hang into a quick refusal. The documentation of simsql states them.
const (
	// maxLoadedRows is for the rows that a schema puts in one table.
	maxLoadedRows = 200_000
	// maxTouchedRows is for the rows that one transaction locks or writes, each of which is part of every state.
	maxTouchedRows = 2_000
	// maxDepth is for the nesting of an expression, in which a chain such as a + b + c counts once for each term.
	maxDepth = 1_000
	// maxNodes is for the work of compiling a statement, which some nested forms double at each level.
	maxNodes = 2_000_000
	// maxWays is for the work of one input, which ties in a sort could make factorial.
	maxWays = 1024
)

var (
	errManyLoaded  = pastLimit("the schema gives a table more than %d rows", maxLoadedRows)
	errManyTouched = pastLimit("a transaction locks or writes more than %d rows", maxTouchedRows)
	errDeep        = pastLimit("an expression is nested more than %d levels deep, or is a chain of that many terms", maxDepth)
	errLarge       = pastLimit("a statement has more than %d parts when it is written out", maxNodes)
	errManyWays    = pastLimit("a statement can go more than %d ways", maxWays)
)

func pastLimit(format string, limit int) error {
	return unsimulatedError(fmt.Sprintf(format, limit) + ", which is the simulator's limit")
}

// checkTouched refuses a statement whose transaction has grown past maxTouchedRows. A row may have
// a lock in two indexes.
func (x *execution) checkTouched() error {
	if max(len(x.tx.locks)/2, len(x.tx.gaps), len(x.tx.changes), len(x.found), len(x.plan.spans)) > maxTouchedRows {
		return errManyTouched
	}
	return nil
}
