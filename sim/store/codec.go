package store

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
)

// codec turns a model's state into a snapshot, and back. That is how states are copied and compared.
type codec struct {
	mu       sync.Mutex
	types    []reflect.Type   // those that have been checked; a value in an interface names its type by its place here
	zones    []*time.Location // likewise for the zone of a time
	pointees map[reflect.Type]bool
}

func newCodec() *codec {
	return &codec{zones: []*time.Location{time.UTC, time.Local}, pointees: map[reflect.Type]bool{}}
}

var timeType = reflect.TypeFor[time.Time]()

// check returns an error unless every value of the type is plain data.
func (c *codec) check(t reflect.Type) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.typeNumber(t)
	return err
}

// typeNumber checks a type the first time that it is seen.
func (c *codec) typeNumber(t reflect.Type) (int, error) {
	if at := slices.Index(c.types, t); at >= 0 {
		return at, nil
	}
	if err := c.checkPart(t, t.String(), map[reflect.Type]bool{}); err != nil {
		return 0, fmt.Errorf("the state cannot be copied or compared: %w. It may hold numbers, strings, time.Time, "+
			"and slices, maps, pointers and structs of those, in exported fields. It needs no mutex", err)
	}
	c.types = append(c.types, t)
	return len(c.types) - 1, nil
}

func (c *codec) checkPart(t reflect.Type, path string, seen map[reflect.Type]bool) error {
	if seen[t] || t == timeType {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Chan:
		return fmt.Errorf("%s is a channel", path)
	case reflect.Func:
		return fmt.Errorf("%s is a function", path)
	case reflect.UnsafePointer, reflect.Uintptr, reflect.Complex64, reflect.Complex128:
		return fmt.Errorf("%s is a %s", path, t.Kind())
	case reflect.Pointer:
		c.pointees[t.Elem()] = true
		return c.checkPart(t.Elem(), path, seen)
	case reflect.Slice, reflect.Array:
		return c.checkPart(t.Elem(), path+"[i]", seen)
	case reflect.Map:
		if err := c.checkPart(t.Key(), "the key of "+path, seen); err != nil {
			return err
		}
		return c.checkPart(t.Elem(), path+"[key]", seen)
	case reflect.Struct:
		for field := range t.Fields() {
			embedded := field.Anonymous && field.Type.Kind() == reflect.Struct
			if !field.IsExported() && !embedded && field.Name != "_" {
				return fmt.Errorf("%s.%s is an unexported field", path, field.Name)
			}
			if err := c.checkPart(field.Type, path+"."+field.Name, seen); err != nil {
				return err
			}
		}
	default:
	}
	return nil
}

func (c *codec) zoneNumber(t time.Time) int {
	_, offset := t.Zone()
	at := slices.IndexFunc(c.zones, func(zone *time.Location) bool {
		_, other := t.In(zone).Zone()
		return zone.String() == t.Location().String() && other == offset
	})
	if at < 0 {
		at, c.zones = len(c.zones), append(c.zones, t.Location())
	}
	return at
}
