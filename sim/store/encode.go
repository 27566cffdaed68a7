package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
)

// maxDepth stops the walk through a slice that holds itself.
const maxDepth = 10_000

// address tells one variable or map from all others.
type address struct {
	at uintptr
	of reflect.Type
}

type encoder struct {
	*codec
	times     []time.Time
	unordered bool
	shared    map[address]int  // the pointers and maps so far, numbered
	inner     map[address]bool // the fields and elements so far that a pointer could lead to
	depth     int
	inKey     bool
	inline    bool // every time is a Bulk
	err       error
}

func (c *codec) encode(v reflect.Value) (*snapshot, error) { return c.walk(v, false) }

// selfContained returns a value from which the whole snapshot can be decoded, its times too.
func (c *codec) selfContained(data *snapshot, t reflect.Type) (wire.Value, error) {
	v := reflect.New(t).Elem()
	c.decode(data, v, false)
	whole, err := c.walk(v, true)
	return whole.value, err
}

func (c *codec) walk(v reflect.Value, inline bool) (*snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := encoder{codec: c, inline: inline, shared: map[address]int{}, inner: map[address]bool{}}
	value := e.part(v)
	for target := range e.inner {
		if _, ok := e.shared[target]; ok {
			e.err = errors.New("the state cannot be copied: it holds a pointer to one of its own fields or elements. Keep a key or an index instead")
		}
	}
	var b key.Builder
	value.AddTo(&b)
	return &snapshot{value: value, shape: string(b), times: e.times, unordered: e.unordered}, e.err
}

// part encodes what lies inside another value.
func (e *encoder) part(v reflect.Value) wire.Value {
	if v.CanAddr() && e.pointees[v.Type()] && v.Type().Size() > 0 {
		e.inner[address{v.Addr().Pointer(), reflect.PointerTo(v.Type())}] = true
	}
	return e.whole(v)
}

func (e *encoder) whole(v reflect.Value) wire.Value {
	if e.depth++; e.depth > maxDepth {
		e.err = errors.New("the state cannot be copied: it is nested more than 10,000 levels deep, or a slice holds itself")
	}
	defer func() { e.depth-- }()
	switch kind := v.Kind(); {
	case e.err != nil:
		return wire.Value{}
	case kind == reflect.String:
		return text(v.String())
	case kind == reflect.Bool:
		return text(strconv.FormatBool(v.Bool()))
	case v.CanInt():
		return text(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		return text(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return text(strconv.FormatFloat(v.Float(), 'g', -1, 64))
	case v.Type() == timeType:
		t, _ := reflect.TypeAssert[time.Time](v)
		return e.time(t)
	case kind == reflect.Struct:
		return e.list(v.NumField(), v.Field)
	case kind == reflect.Array:
		return e.list(v.Len(), v.Index)
	case v.IsNil():
		return wire.Value{Kind: wire.Nil}
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return text(string(v.Bytes()))
	case kind == reflect.Slice:
		return e.list(v.Len(), v.Index)
	case kind == reflect.Interface:
		var number int
		number, e.err = e.typeNumber(v.Elem().Type())
		return wire.Value{Kind: wire.Array, Text: strconv.Itoa(number), Items: []wire.Value{e.whole(v.Elem())}}
	}
	return e.reference(v)
}

func text(s string) wire.Value { return wire.Value{Kind: wire.Bulk, Text: s} }

func (e *encoder) list(n int, item func(int) reflect.Value) wire.Value {
	list := wire.Value{Kind: wire.Array, Items: make([]wire.Value, n)}
	for i := range n {
		list.Items[i] = e.part(item(i))
	}
	return list
}

func (e *encoder) time(t time.Time) wire.Value {
	if t != t.Round(0) { // only a reading of the real clock has the monotonic part that Round takes off
		e.err = errors.New("the state holds a time from time.Now, which is not deterministic: use store.Now")
	}
	if t.IsZero() || e.inKey || e.inline {
		return text(fmt.Sprint(t.Unix(), t.Nanosecond(), e.zoneNumber(t)))
	}
	e.times = append(e.times, t)
	return wire.Value{Kind: wire.Status, Text: strconv.Itoa(e.zoneNumber(t))}
}

// reference encodes a pointer or a map. Two places that share one still do in the copy.
func (e *encoder) reference(v reflect.Value) wire.Value {
	if e.inKey {
		e.err = errors.New("the state cannot be copied or compared: the key of a map holds a pointer")
	}
	target := address{v.Pointer(), v.Type()}
	if number, ok := e.shared[target]; ok {
		return wire.Value{Kind: wire.Integer, Text: strconv.Itoa(number)}
	}
	e.shared[target] = len(e.shared)
	if v.Kind() == reflect.Pointer {
		return wire.Value{Kind: wire.Array, Items: []wire.Value{e.whole(v.Elem())}}
	}
	type entry struct {
		key   wire.Value
		order key.Builder
		value reflect.Value
	}
	entries := make([]entry, 0, v.Len())
	e.inKey, e.unordered = true, e.unordered || v.Len() > 1
	for k, value := range v.Seq2() {
		next := entry{key: e.whole(k), value: value}
		next.key.AddTo(&next.order)
		entries = append(entries, next)
	}
	e.inKey = false
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.key.Text, b.key.Text), bytes.Compare(a.order, b.order))
	})
	list := wire.Value{Kind: wire.Array, Items: make([]wire.Value, 0, 2*len(entries))}
	for _, entry := range entries {
		list.Items = append(list.Items, entry.key, e.whole(entry.value))
	}
	return list
}
