package key_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/locksim/locksim/internal/engine/key"
)

func TestStepsAnswerAsAMapDoes(t *testing.T) {
	type step struct{ from, in int32 }
	var steps key.Steps[int32, int32, int]
	want, random := map[step]int{}, rand.New(rand.NewPCG(1, 1))
	for n := range 5000 {
		from := random.Int32N(200)
		s := step{from, random.Int32N(1 + from%12)} // some states meet more inputs than are listed
		out, known := steps.Get(s.from, s.in)
		if wanted, added := want[s]; out != wanted || known != added {
			t.Fatalf("%v gives %d, %v, want %d, %v", s, out, known, wanted, added)
		}
		if !known {
			steps.Add(s.from, s.in, n)
			want[s] = n
		}
	}
}

func TestTableNumbersEachKeyOnce(t *testing.T) {
	var table key.Table[int32, int]
	for range 2 {
		for n := range 1000 {
			if id := table.Add(key.Builder(strconv.Itoa(n)), func() int { return n }); int(id) != n || table.Rows[id] != n {
				t.Fatalf("key %d has the number %d", n, id)
			}
		}
	}
}
