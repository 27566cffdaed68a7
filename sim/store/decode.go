package store

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// decoder reads only what an encoder wrote, so its numbers always parse.
type decoder struct {
	*codec
	shared   []reflect.Value // the pointers and maps so far
	times    []time.Time     // those still to come
	reversed bool
}

// decode sets a zero value to that of a snapshot. With reversed, it fills each map from its last key to its first.
func (c *codec) decode(from *snapshot, into reflect.Value, reversed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	d := decoder{codec: c, times: from.times, reversed: reversed}
	d.set(into, from.value)
}

func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func (d *decoder) set(v reflect.Value, from wire.Value) {
	switch kind := v.Kind(); {
	case from.Kind == wire.Nil, !v.CanSet() && kind != reflect.Struct: // a field named _
	case from.Kind == wire.Integer:
		v.Set(d.shared[integer(from.Text)])
	case from.Kind == wire.Status:
		v.Set(reflect.ValueOf(d.times[0]))
		d.times = d.times[1:]
	case from.Kind == wire.Bulk:
		d.setFromText(v, from.Text)
	case kind == reflect.Struct:
		for i, item := range from.Items {
			d.set(v.Field(i), item)
		}
	case kind == reflect.Slice, kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(from.Items), len(from.Items)))
		}
		for i, item := range from.Items {
			d.set(v.Index(i), item)
		}
	case kind == reflect.Interface:
		v.Set(d.make(d.types[integer(from.Text)], from.Items[0]))
	case kind == reflect.Pointer:
		pointer := reflect.New(v.Type().Elem())
		v.Set(pointer)
		d.shared = append(d.shared, pointer)
		d.set(pointer.Elem(), from.Items[0])
	default:
		v.Set(d.makeMap(v.Type(), from.Items))
	}
}

func (d *decoder) make(t reflect.Type, from wire.Value) reflect.Value {
	v := reflect.New(t).Elem()
	d.set(v, from)
	return v
}

func (d *decoder) makeMap(t reflect.Type, items []wire.Value) reflect.Value {
	m := reflect.MakeMap(t)
	d.shared = append(d.shared, m)
	entries := make([][2]reflect.Value, 0, len(items)/2)
	for pair := range slices.Chunk(items, 2) {
		entries = append(entries, [2]reflect.Value{d.make(t.Key(), pair[0]), d.make(t.Elem(), pair[1])})
	}
	if d.reversed {
		slices.Reverse(entries)
	}
	for _, entry := range entries {
		m.SetMapIndex(entry[0], entry[1])
	}
	return m
}

func (d *decoder) setFromText(v reflect.Value, text string) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		v.SetString(text)
	case kind == reflect.Slice:
		v.SetBytes([]byte(text))
	case kind == reflect.Bool:
		v.SetBool(text == "true")
	case v.CanInt():
		v.SetInt(integer(text))
	case v.CanUint():
		n, _ := strconv.ParseUint(text, 10, 64)
		v.SetUint(n)
	case v.CanFloat():
		n, _ := strconv.ParseFloat(text, 64)
		v.SetFloat(n)
	default:
		parts := strings.Fields(text)
		v.Set(reflect.ValueOf(time.Unix(integer(parts[0]), integer(parts[1])).In(d.zones[integer(parts[2])])))
	}
}
