package store

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// record is a wire.Entry with all its times.
type record struct {
	name, value string
	times       []time.Time
}

func (s *state[S]) Entries() []wire.Entry {
	if s.data.records == nil {
		s.data.records = s.records()
	}
	entries := make([]wire.Entry, len(s.data.records))
	for i, r := range s.data.records {
		entries[i] = wire.Entry{Name: r.name, Value: r.value, TTL: s.data.untilDeadline(r.times)}
	}
	return entries
}

// records has one for each field of the state that is set, and for a map or a slice, one for each of its elements.
func (s *state[S]) records() (records []record) {
	var data S
	root := reflect.ValueOf(&data).Elem()
	s.server.codec.decode(s.data.snapshot, root, false)
	add := func(name string, v reflect.Value) {
		p := printer{absolute: s.data.absolute}
		value := p.print(v, 0)
		records = append(records, record{name, value, p.times})
	}
	addAll := func(name string, v reflect.Value) {
		switch {
		case v.Kind() == reflect.Map:
			for _, k := range sortedKeys(v) {
				add(name+"["+k.text+"]", v.MapIndex(k.value))
			}
		case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
			for i := range v.Len() {
				add(fmt.Sprintf("%s[%d]", name, i), v.Index(i))
			}
		case !v.IsZero():
			add(name, v)
		}
	}
	if root = reflect.Indirect(root); root.Kind() == reflect.Struct && root.Type() != timeType {
		for field, v := range root.Fields() {
			addAll(field.Name, v)
		}
	} else if root.IsValid() {
		addAll("state", root)
	}
	return records
}

// printer writes a value for a person to read, and notes the times in it.
type printer struct {
	absolute bool // if not, a time says nothing by itself, and the entry's TTL tells how far off it is
	times    []time.Time
}

// maxPrintedDepth also ends a cycle of pointers.
const maxPrintedDepth = 6

func (p *printer) print(v reflect.Value, depth int) string {
	var parts []string
	switch kind := v.Kind(); {
	case !v.IsValid():
		return "nil"
	case depth > maxPrintedDepth:
		return "…"
	case kind == reflect.Pointer, kind == reflect.Interface:
		return p.print(v.Elem(), depth+1)
	case kind == reflect.String:
		return quote(v.String())
	case v.Type() == timeType:
		t, _ := reflect.TypeAssert[time.Time](v)
		if p.times = append(p.times, t); !p.absolute {
			return "(time)"
		}
		return t.UTC().Format(time.RFC3339Nano)
	case kind == reflect.Struct:
		for field, part := range v.Fields() {
			if !part.IsZero() {
				parts = append(parts, field.Name+": "+p.print(part, depth+1))
			}
		}
	case kind == reflect.Map:
		for _, k := range sortedKeys(v) {
			parts = append(parts, k.text+": "+p.print(v.MapIndex(k.value), depth+1))
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return quote(string(v.Bytes()))
	case kind == reflect.Slice, kind == reflect.Array:
		for _, part := range v.Seq2() {
			parts = append(parts, p.print(part, depth+1))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return fmt.Sprint(v)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

type mapKey struct {
	value reflect.Value
	text  string
}

func sortedKeys(m reflect.Value) (keys []mapKey) {
	for k := range m.Seq() {
		keys = append(keys, mapKey{k, (&printer{absolute: true}).print(k, 0)})
	}
	slices.SortFunc(keys, func(a, b mapKey) int { return strings.Compare(a.text, b.text) })
	return keys
}
