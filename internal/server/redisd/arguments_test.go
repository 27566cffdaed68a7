package redisd

import (
	"slices"
	"testing"
)

func TestArgumentsWhoseOrderDoesNotMatterAreSorted(t *testing.T) {
	for sent, want := range map[string]string{
		"HSET z c 1 a 3 b 2":      "HSET z a 3 b 2 c 1",
		"HSET z b 2 a 0 b 1":      "HSET z a 0 b 2 b 1",
		"MSET b 1 a 2":            "MSET a 2 b 1",
		"ZADD z nx CH 1 b 2 a":    "ZADD z nx CH 2 a 1 b",
		"SADD z b a":              "SADD z a b",
		"DEL b a":                 "DEL a b",
		"HSET z b 1 a":            "HSET z b 1 a",
		"HSET":                    "HSET",
		"MGET b a":                "MGET b a",
		"RPUSH z b a":             "RPUSH z b a",
		"EVAL `return 1` 2 b a c": "EVAL `return 1` 2 b a c",
	} {
		cmd := parse(sent)[0]
		if sortArguments(cmd); !slices.Equal(cmd, parse(want)[0]) {
			t.Errorf("%s became %q, want %s", sent, cmd, want)
		}
	}
}
