package innodb

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// defaultDatabase is what DATABASE() gives if the schema names none.
const defaultDatabase = "app"

// database is the only one that is simulated: the one in which the schema makes its first table.
type database struct {
	named   string // by the schema, or ""
	assumed string // if the schema names none: the first name that a statement has used for it
	current string // while the schema loads: the one of its last USE, or ""
}

func (d *database) name() string { return cmp.Or(d.named, defaultDatabase) }

func (d *database) isOther(name string) bool {
	return name != "" && d.named != "" && !strings.EqualFold(name, d.named)
}

// tableName is that under which the schema keeps a table. It is qualified if the table is in another database.
func (d *database) tableName(name sqlparser.TableName) string {
	if in := cmp.Or(name.DbQualifier.String(), d.current); d.isOther(in) {
		return in + "." + name.Name.String()
	}
	return name.Name.String()
}

// check accepts the qualifier of a table. Any one name will do for a database that has none, but not
// two: they would be different tables on a real server.
func (d *database) check(name string) error {
	switch {
	case name == "" || strings.EqualFold(name, d.named):
		return nil
	case d.named != "":
		return fmt.Errorf("unknown database %s (the schema's is %s)", name, d.named)
	}
	if d.assumed = cmp.Or(d.assumed, name); !strings.EqualFold(name, d.assumed) {
		return d.refuseSecond(name)
	}
	return nil
}

func (d *database) refuseSecond(name string) error {
	return unsupported("a second database, %s beside %s,", name, cmp.Or(d.named, d.assumed))
}
