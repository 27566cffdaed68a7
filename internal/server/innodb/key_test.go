package innodb

import (
	"reflect"
	"slices"
	"testing"

	"github.com/locksim/locksim/internal/testkit/keytest"
)

// leftOut lists, by type, the fields that a key need not cover.
var leftOut = map[string][]string{
	"server": {"key"},
	// Fixed by the script, or following from the statements that created further tables.
	"schema": {"collations", "either", "database", "day", "keepsZeroID", "tables", "statements"},
	// An index is known by its number and its table's.
	"index": {"name", "columns", "unique"},
	"table": {"name", "columns", "indexes", "serial", "keyless", "usesClock", "definition", "isListing", "listed", "unusable", "omittedKeys"},
	// They are the same in every state.
	"rows": {"loaded"},
	// The image stands for them.
	"row": {"values", "keys"},
	// Only integers, texts and NULL are kept outside rows.
	"value": {"scale", "collation", "unsigned", "hex", "cutsNanoseconds", "r"},
	// They follow from the command and the transaction. The key has the records that priorPlaced and
	// placed mark off, which TestKeyTellsWhichRecordsAreNew checks.
	"progress": {"client", "statement", "mode", "wanted", "skip", "priorPlaced"},
	"write":    {"placed"},
	// They follow from the command, or are set afresh before they are read.
	"scope": {"host", "args", "row", "inserted", "group", "readClock", "err"},
	// It is true of every statement in a state.
	"waiting": {"resumed"},
}

// populate gives every slice an element and every pointer a target of its own, and returns the paths that it left out.
func populate(v reflect.Value, path string) (exempt []string) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return populate(v.Elem(), path)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		return populate(v.Index(0), path)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if slices.Contains(leftOut[v.Type().Name()], field.Name) {
				exempt = append(exempt, path+field.Name)
			} else {
				exempt = append(exempt, populate(value, path+field.Name+".")...)
			}
		}
	}
	return exempt
}

func filledServer() (*server, []string) {
	s := new(server)
	exempt := populate(reflect.ValueOf(s).Elem(), "")
	s.sessions[0].progress.statement = &statement{usesClock: true}
	return s, exempt
}

func freshKey(s *server) string {
	s.key = ""
	return s.Key()
}

func TestKeyCoversTheState(t *testing.T) {
	s, exempt := filledServer()
	// A snapshot is read only for its rows.
	exempt = append(exempt, "sessions.tx.snapshot.nextID", "sessions.tx.snapshot.unpurged")
	keytest.Covers(t, s, func() string { return freshKey(s) }, exempt...)
}

func TestKeyTellsWhichRecordsAreNew(t *testing.T) {
	s, _ := filledServer()
	p := s.sessions[0].progress
	for name, mark := range map[string]*int{"statement": &p.priorPlaced, "write": &p.write.placed} {
		before := freshKey(s)
		if *mark++; freshKey(s) == before {
			t.Errorf("the key does not say which records the %s placed", name)
		}
	}
}
