package store

import (
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type node struct {
	Text  string
	Bytes []byte
	Small *int8
	Large uint64
	Ratio float32
	Flags [2]bool
	Lists map[[2]int][]string
}

func copyOf[S any](t rapid.TB, c *codec, original S) (copied S, key string) {
	if err := c.check(reflect.TypeFor[S]()); err != nil {
		t.Fatal(err)
	}
	data, err := c.encode(reflect.ValueOf(&original).Elem())
	if err != nil {
		t.Fatal(err)
	}
	c.decode(data, reflect.ValueOf(&copied).Elem(), true)
	if again, _ := c.encode(reflect.ValueOf(&copied).Elem()); !again.equal(data) {
		t.Fatalf("the copy of %#v has another key", original)
	}
	return copied, data.shape
}

// Since a copy is made from what the key spells out, states that differ then have different keys.
func TestACopyEqualsItsOriginal(t *testing.T) {
	c := newCodec()
	for seed := range 200 {
		original := rapid.Make[map[string]node]().Example(seed)
		if copied, _ := copyOf(t, c, original); !reflect.DeepEqual(copied, original) {
			t.Fatalf("%#v became %#v", original, copied)
		}
	}
	type embedded struct{ Count int }
	type outer struct {
		embedded
		_ int
	}
	document := map[string]any{"list": []any{1, "1", 1.0, int64(1), nil, []int{}, []int(nil)}, "outer": outer{embedded: embedded{3}},
		"times": []time.Time{{}, time.Unix(1, 2), time.Unix(1e12, 0).UTC(), time.Unix(1, 0).In(time.FixedZone("", 3600))}}
	if copied, _ := copyOf(t, c, document); !reflect.DeepEqual(copied, document) {
		t.Errorf("%#v became %#v", document, copied)
	}
}

func TestACopyKeepsWhatIsShared(t *testing.T) {
	type session struct{ Next *session }
	one := &session{}
	one.Next = one
	c := newCodec()
	copied, shared := copyOf(t, c, map[string]*session{"a": one, "b": one})
	if copied["a"] == one || copied["a"] != copied["b"] || copied["a"].Next != copied["a"] {
		t.Errorf("the copy is %v", copied)
	}
	if _, apart := copyOf(t, c, map[string]*session{"a": one, "b": {Next: one}}); apart == shared {
		t.Error("two sessions have the key of one")
	}
}
