package simsql_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// shapes are the tables of the random transactions. All have the columns id, k and v.
var shapes = []string{
	"(id INT PRIMARY KEY, k INT, v INT)",
	"(id INT PRIMARY KEY, k INT, v INT)",
	"(id INT PRIMARY KEY, k INT, v INT, UNIQUE KEY (k))",
	"(id INT PRIMARY KEY, k INT, v INT, KEY (k))",
	"(id INT AUTO_INCREMENT PRIMARY KEY, k INT, v INT, UNIQUE KEY (k))",
	"(id INT, k INT, v INT, PRIMARY KEY (k, id))",
	"(id INT, k INT, v INT)",
	"(id INT, k INT, v INT, UNIQUE KEY (id))",
}

// generator draws from few values, so that the two connections often want the same rows.
type generator struct {
	*rand.Rand
	shape string
	extra *rand.Rand // for what leaves a seed's other draws as they are
}

func newGenerator(seed uint64) generator {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), extra: rand.New(rand.NewPCG(seed, 1))}
	g.shape = g.pick(shapes...)
	return g
}

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// numbers replaces each # with a key.
func (g generator) numbers(template string) string {
	for strings.Contains(template, "#") {
		template = strings.Replace(template, "#", fmt.Sprint(1+g.IntN(6)), 1)
	}
	return template
}

func (g generator) schema() string {
	schema := "CREATE TABLE t " + g.shape + ";"
	ids, ks := g.Perm(6), g.Perm(6)
	for i := range g.IntN(5) {
		schema += fmt.Sprintf(" INSERT INTO t VALUES (%d, %d, %d);", 1+ids[i], 1+ks[i], g.IntN(2))
	}
	return schema
}

func (g generator) isolation() string {
	return "SET SESSION TRANSACTION ISOLATION LEVEL " +
		g.pick("READ UNCOMMITTED", "READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "REPEATABLE READ", "REPEATABLE READ", "SERIALIZABLE")
}

func (g generator) where() string {
	return g.pick("", " WHERE id = #", " WHERE id = #", " WHERE id = #", " WHERE k = #", " WHERE k = #", " WHERE v = 0",
		" WHERE id = # AND v = 0", " WHERE id = # AND k = #", " WHERE k = # AND v = 1", " WHERE id > #", " WHERE id >= #",
		" WHERE id < #", " WHERE id <= #", " WHERE k < #", " WHERE k >= #", " WHERE id BETWEEN # AND #",
		" WHERE id IN (#, #)", " WHERE id <> #", " WHERE k = # AND id < #")
}

func (g generator) limit() string {
	return g.pick("", "", "", "", "", " ORDER BY id LIMIT 1", " ORDER BY id DESC LIMIT 1", " ORDER BY k, id LIMIT 1", " LIMIT 1")
}

func (g generator) tuple() string {
	if strings.Contains(g.shape, "AUTO_INCREMENT") {
		return "(NULL, #, 0)"
	}
	return "(#, #, 0)"
}

func (g generator) statement() string {
	var s string
	switch n := g.IntN(20); {
	case n < 2:
		s = g.pick("COMMIT", "COMMIT", "ROLLBACK", "BEGIN")
	case n < 4:
		s = "SELECT * FROM t" + g.where() + g.limit()
	case n < 8:
		s = "SELECT " + g.pick("*", "*", "id") + " FROM t" + g.where() + g.limit() +
			g.pick(" FOR UPDATE", " FOR UPDATE", " FOR UPDATE", " LOCK IN SHARE MODE", " LOCK IN SHARE MODE", " FOR UPDATE NOWAIT", " FOR UPDATE SKIP LOCKED")
	case n < 9:
		s = "SELECT " + g.pick("COUNT(*)", "MAX(id)", "MIN(k)") + " FROM t" +
			g.pick("", " WHERE id = #", " WHERE k = #", " WHERE v = 0", " WHERE id > #", " WHERE k < #") + g.pick("", " FOR UPDATE")
	case n < 14:
		s = g.pick("INSERT INTO t VALUES %s", "INSERT INTO t VALUES %s", "INSERT INTO t VALUES %s, %[1]s", "INSERT IGNORE INTO t VALUES %s",
			"INSERT INTO t VALUES %s ON DUPLICATE KEY UPDATE v = 1", "INSERT INTO t VALUES %s ON DUPLICATE KEY UPDATE k = VALUES(k)")
		if s = fmt.Sprintf(s, g.tuple()); !strings.Contains(g.shape, "UNIQUE") && g.IntN(8) == 0 {
			s = "REPLACE INTO t VALUES (#, #, 0)"
		}
	case n < 18:
		s = "UPDATE t SET " + g.pick("v = v + 1", "v = v + 1", "v = 1", "v = 0", "k = #", "id = #") + g.where() + g.limit()
	default:
		s = "DELETE FROM t" + g.where() + g.limit()
	}
	return g.numbers(s)
}

// planner returns statements that make a real server choose other plans. The simulator is not told of them.
func (g generator) planner() (statistics string, setting string) {
	// The first two make a table seem large, and its keys more or less selective than they are.
	const seemsLarge = "UPDATE mysql.innodb_table_stats SET n_rows = 100000, clustered_index_size = 1000 WHERE database_name = DATABASE() AND table_name = 't';" +
		"UPDATE mysql.innodb_index_stats SET stat_value = %d WHERE database_name = DATABASE() AND table_name = 't' AND stat_name LIKE 'n_diff%%'; FLUSH TABLE t"
	all := []string{fmt.Sprintf(seemsLarge, 100000), fmt.Sprintf(seemsLarge, 1), "ANALYZE TABLE t", "DO 0", "DO 0"}
	settings := []string{"max_seeks_for_key = 1", "eq_range_index_dive_limit = 1", "optimizer_switch = 'index_condition_pushdown=off'", "", "", ""}
	return all[g.extra.IntN(len(all))], "SET optimizer_switch = DEFAULT, eq_range_index_dive_limit = DEFAULT, max_seeks_for_key = DEFAULT" +
		strings.TrimSuffix(", "+settings[g.extra.IntN(len(settings))], ", ")
}

// withNamedLock sometimes makes a statement's rows depend on a named lock, or takes or releases that lock first.
func (g generator) withNamedLock(query string) []string {
	switch n := g.extra.IntN(12); {
	case n == 0:
		return []string{"DO GET_LOCK('g', 0)", query}
	case n == 1:
		return []string{"DO RELEASE_ALL_LOCKS()", query}
	case n < 4 && !strings.HasPrefix(query, "SELECT M"): // a MIN or MAX that no row can meet is refused
		return []string{strings.Replace(query, " WHERE ", " WHERE IS_FREE_LOCK('g') AND ", 1)}
	default:
		return []string{query}
	}
}

var operand = regexp.MustCompile(`([=<>] )(\d+)`)

// prepared sometimes moves a statement's numbers into arguments, so that the driver prepares it.
func (g generator) prepared(query string) (_ string, args []any) {
	if g.extra.IntN(3) > 0 {
		return query, nil
	}
	for _, match := range operand.FindAllStringSubmatch(query, -1) {
		n, _ := strconv.Atoi(match[2]) // it is digits
		args = append(args, n)
	}
	return operand.ReplaceAllString(query, "$1?"), args
}
