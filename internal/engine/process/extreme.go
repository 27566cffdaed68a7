package process

import (
	"math"

	"github.com/locksim/locksim/internal/engine/host"
)

// Extreme makes random draws come out at their lowest or their highest value, so that a branch such as
// "if rand.Intn(100) == 0" is taken. It is one value of Variant.Draw. All other values stay as in draw 0.
type Extreme struct {
	Highest bool
	// Wide is for Int63n and for the remainder of an Int63. Intn, Int31n and Float64 go by other bits.
	Wide bool
	// Place says which draw it is, from 0, among those that a process makes without waiting in between.
	Place int
	// Only, if not 0, keeps it to the first job of the first or the second process. Code that also makes
	// its owner value with math/rand needs that, or all processes would make the same.
	Only int
}

// ExtremePlaces is the number of values that Extreme.Place can have.
const ExtremePlaces = 4

// Extremes lists all those for the first so many places.
func Extremes(places int) (all []Extreme) {
	for place := range places {
		for _, wide := range []bool{false, true} {
			all = append(all, Extreme{Wide: wide, Place: place}, Extreme{Highest: true, Wide: wide, Place: place})
		}
	}
	return all
}

// firstExtremeDraw lies beyond every other draw. The digits after it are Only, Place and the two flags.
const firstExtremeDraw = 1000

// Draw returns the value for Variant.Draw.
func (e Extreme) Draw() int { return firstExtremeDraw + 100*e.Only + 10*e.Place + e.kind() }

func (e Extreme) kind() (kind int) {
	if e.Highest {
		kind++
	}
	if e.Wide {
		kind += 2
	}
	return kind
}

// ExtremeOf is the opposite of Extreme.Draw.
func ExtremeOf(draw int) (e Extreme, ok bool) {
	digits := draw - firstExtremeDraw
	e = Extreme{Highest: digits%2 == 1, Wide: digits%10 >= 2, Place: digits / 10 % 10, Only: digits / 100}
	return e, digits >= 0 && e.Only <= 2 && e.Place < ExtremePlaces && e.Draw() == draw
}

func (e Extreme) appliesTo(process, job int) bool {
	return e.Only == 0 || process == e.Only-1 && job == 0
}

// isExtreme leaves every third turn to chance. A delay that is always 0, or always the same in two
// processes, would make a retry loop go on for ever, which in production it does not.
func (r *randomStream) isExtreme() bool { return r.extreme != nil && r.drawingTurns%3 != 2 }

// The global generator of math/rand can only be seeded. These places in its sequences, which Go keeps the
// same in every release, were found by trying seeds. They are in the order of Extreme.kind.
var extremePositions = [...]host.Position{
	{Seed: 966055919, Skip: 3},  // Int31 is 0, and so is Intn(n) for every n
	{Seed: 1542783933, Skip: 3}, // Int31 is 2,145,000,000 - 1, so Intn(n) is n-1 for any n that divides that, and Float64 is 0.999
	{Seed: 1166487740, Skip: 3}, // Int63n(n) is 0 for any n that divides 3,000,000,000
	{Seed: 691495888, Skip: 7},  // and here it is n-1
}

func (e Extreme) position() host.Position {
	at := extremePositions[e.kind()]
	at.Skip -= e.Place
	return at
}

// uint64 is for math/rand/v2, whose IntN would throw 0 itself away and draw again.
func (e Extreme) uint64() uint64 {
	if e.Highest {
		return math.MaxUint64
	}
	return 1 << 20
}
