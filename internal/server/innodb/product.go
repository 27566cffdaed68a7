package innodb

import (
	"cmp"
	"strings"
)

// Product is the server that is simulated.
type Product uint8

// The products.
const (
	MySQL Product = iota
	MariaDB
	// Either is MySQL with MariaDB's ways among its options, for a saved schedule that names its options by
	// those numbers. A server starts as MySQL, and becomes Either when a client asks for that.
	Either
)

func (p Product) String() string {
	if p == MariaDB {
		return "MariaDB"
	}
	return "MySQL"
}

// Version is that of the real server with which the simulator is compared.
func (p Product) Version() string {
	if p == MariaDB {
		return "10.11.19-MariaDB"
	}
	return "8.4.2"
}

// actsAsMySQL is for a difference that Either leaves to the search the first time, and keeps to from then on.
func (w *step) actsAsMySQL(asMySQL, asMariaDB string) bool {
	if w.dialect == Either {
		w.dialect = Product(w.choose(asMySQL+", as in MySQL", asMariaDB+", as in MariaDB"))
	}
	return w.dialect == MySQL
}

// locks says how certain a lock is that the products do not take alike.
func (p Product) locks(onMySQL, onMariaDB certainty) certainty {
	return [...]certainty{MySQL: onMySQL, MariaDB: onMariaDB, Either: possibly}[p]
}

// collationName is that of a definition which may give a character set, a collation, both or neither.
// It is "" for the server's default.
func collationName(charset, name, inherited string) string {
	switch charset = strings.ToLower(charset); {
	case name != "" || charset == "binary":
		return cmp.Or(strings.ToLower(name), charset)
	case charset == "":
		return inherited
	case charset == "utf8mb4":
		return ""
	default:
		return charset + "_general_ci"
	}
}

func (p Product) collation(name string) (collation, error) {
	switch {
	case name == "binary" || name == "utf8mb4_0900_bin":
		return rawBytes, nil
	case p != MariaDB && (name == "" || strings.Contains(name, "_0900_") && strings.HasSuffix(name, "_ci")):
		return unicodeOrder, nil
	case strings.Contains(name, "nopad"):
	case strings.HasSuffix(name, "_bin"):
		return exactCase, nil
	case name == "" || strings.HasSuffix(name, "_ci"):
		return ignoreCase, nil
	}
	return 0, unsupported("the collation %s", name)
}

// becomeEither turns MySQL into Either.
func (w *step) becomeEither() {
	if w.schema.product != MySQL {
		return
	}
	if w.schema.either == nil {
		either := new(*w.schema)
		either.product, either.statements = Either, map[string]*statement{}
		w.schema.either = either
	}
	w.schema, w.dialect = w.schema.either, Either
}
