package host

import (
	cryptorand "crypto/rand"
	"io"
	mathrand "math/rand"
	"math/rand/v2"
	"os"
)

// Random serves the running process from its own stream, and everyone else from crypto/rand. It is for
// a library that keeps its own copy of crypto/rand's Reader.
var Random io.Reader = randomReader{cryptorand.Reader}

type randomReader struct{ others io.Reader }

func (r randomReader) Read(b []byte) (int, error) {
	if bubble := callersBubble(); bubble != nil {
		return bubble.guest.ReadRandom(b)
	}
	return r.others.Read(b)
}

func borrowCryptoRand() (giveBack func()) {
	original := cryptorand.Reader
	cryptorand.Reader = randomReader{original}
	return func() { cryptorand.Reader = original }
}

// Position is a place in one of the sequences of math/rand: after a seed, and so many values.
type Position struct {
	Seed int64
	Skip int
}

// MathRand controls the global generator of math/rand, which all processes share. Go does not say who
// draws from it, so a twin generator shows whether anyone has.
type MathRand struct {
	twin   *mathrand.Rand
	values map[Position]int64
	last   Position // that was set
}

func (m *MathRand) borrow() (giveBack func()) {
	const variable = "GODEBUG"
	old, wasSet := os.LookupEnv(variable)
	_ = os.Setenv(variable, old+",randseednop=0") // fails only for a malformed name
	*m = MathRand{twin: mathrand.New(mathrand.NewSource(1)), values: map[Position]int64{}}
	m.Set(Position{Seed: 1})
	return func() {
		m.Set(Position{Seed: rand.Int64()})
		if wasSet {
			_ = os.Setenv(variable, old)
		} else {
			_ = os.Unsetenv(variable)
		}
	}
}

// EverDrawn reports whether anyone has drawn a value. It is cheap, but holds only until Set or ValueAt is called.
func (m *MathRand) EverDrawn() bool { return mathrand.Int63() != m.twin.Int63() }

// Set takes about 10 µs.
func (m *MathRand) Set(to Position) {
	m.last = to
	mathrand.Seed(to.Seed) // the code under test uses the global generator
	for range to.Skip {
		mathrand.Int63()
	}
}

// Drawn reports whether anything has been drawn since Set. It draws a value to find out.
func (m *MathRand) Drawn() bool { return mathrand.Int63() != m.ValueAt(m.last) }

// ValueAt is what Int63 returns at a position.
func (m *MathRand) ValueAt(at Position) int64 {
	value, known := m.values[at]
	if !known {
		m.twin.Seed(at.Seed)
		for range at.Skip + 1 {
			value = m.twin.Int63()
		}
		m.values[at] = value
	}
	return value
}
