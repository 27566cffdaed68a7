package process

import (
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"

	"github.com/locksim/locksim/internal/engine/host"
)

// randomStream is the randomness of one job of one process.
type randomStream struct {
	seed, salt   uint64
	process, job int
	draw         int
	bytes        *rand.ChaCha8 // for crypto/rand
	numbers      *rand.Rand    // for math/rand/v2
	inputs       uint64
	drawn        bool // from numbers, since the process last heard anything

	extreme      *Extreme // nil unless this job has such draws
	drawsInInput int      // from numbers
	drawingTurns int      // inputs in which it has drawn, counted only if extreme is set
}

func (p *Process) newRandomStream(job int) randomStream {
	v := p.setup.Variant
	if worker := job % len(p.workers); v.Mirror && len(p.workers) > 1 && worker < 2 {
		job += 1 - 2*worker
	}
	stream := randomStream{seed: p.setup.Seed, salt: p.setup.Salt, process: p.identity(), job: job}
	if extreme, ok := ExtremeOf(v.Draw); !ok {
		stream.seed, stream.draw = stream.seed+uint64(v.Draw)<<40, v.Draw
	} else if p.index < p.setup.Processes && extreme.appliesTo(stream.process, job) {
		stream.extreme = &extreme
	}
	if v.Alike && p.index < p.setup.Processes {
		stream.process, stream.job = 0, 0
	}
	return stream
}

func (r *randomStream) read(b []byte) (int, error) {
	if r.bytes == nil {
		var key [32]byte
		binary.LittleEndian.PutUint64(key[0:], r.seed)
		binary.LittleEndian.PutUint64(key[8:], uint64(r.process))
		binary.LittleEndian.PutUint64(key[16:], uint64(r.job))
		binary.LittleEndian.PutUint64(key[24:], r.salt)
		r.bytes = rand.NewChaCha8(key)
	}
	return r.bytes.Read(b)
}

// uint64 gives the first value of a job, and the first after each answer, from the band of the variant.
func (r *randomStream) uint64() uint64 {
	if r.numbers == nil {
		r.numbers = rand.New(rand.NewPCG(r.seed, ^(uint64(r.process)<<56 ^ uint64(r.job)<<32)))
	}
	if r.drawsInInput++; r.isExtreme() && r.extreme.Place == r.drawsInInput-1 {
		return r.extreme.uint64()
	}
	if !r.banded() || r.drawn {
		return r.numbers.Uint64()
	}
	r.drawn = true
	// Float64 goes by the low 53 bits of a value, and IntN and N by the high ones.
	const low = 53
	within := func(bits int) uint64 {
		from, to := band(r.draw)
		first, end := uint64(from*float64(uint64(1)<<bits))+1, uint64(to*float64(uint64(1)<<bits))
		return first + r.numbers.Uint64N(end-first)
	}
	return within(64-low)<<low | within(low)
}

// mathRand is what is known of the code's use of the one generator of math/rand. Seeding that for every
// input is slow, so it starts only once someone has drawn from it, and a replay leaves it out where
// nothing was drawn the first time.
type mathRand struct {
	used   bool
	usedV2 atomic.Bool
	banded map[uint64]int64 // seeds whose first value lies in the band of their variant
}

// UsesMathRand reports whether any process has drawn from the global generator of math/rand, or
// under locksim test from that of math/rand/v2.
func (rt *Runtime) UsesMathRand() bool { return rt.mathRand.used || rt.mathRand.usedV2.Load() }

// stream is that of the job that was begun last.
func (p *Process) stream() *randomStream { return &p.workers[p.job%len(p.workers)].random }

func (p *Process) seedMathRand(in *Input) {
	if !p.rt.mathRand.used || in.Kind == FailLocalCall { // the input after it must draw what it drew without it
		return
	}
	r, global := p.stream(), &p.rt.host.MathRand
	if r.inputs++; in.Undrawn {
		return
	}
	if r.isExtreme() {
		global.Set(r.extreme.position())
		return
	}
	seeds := rand.NewPCG(r.seed, uint64(r.process)<<56^uint64(r.job)<<32^r.inputs)
	first := seeds.Uint64()
	if !r.banded() {
		global.Set(host.Position{Seed: int64(first)})
		return
	}
	seed, known := p.rt.mathRand.banded[first]
	if !known {
		for seed = int64(first); !inBand(r.draw, float64(global.ValueAt(host.Position{Seed: seed}))/(1<<63)); {
			seed = int64(seeds.Uint64())
		}
		p.rt.mathRand.banded[first] = seed
	}
	global.Set(host.Position{Seed: seed})
}

// noteDraws is called after each input, and reports whether it is known to have taken nothing from math/rand.
func (p *Process) noteDraws(in *Input, last bool) (undrawn bool) {
	r := p.stream()
	used := p.rt.mathRand.used && in.Kind != FailLocalCall
	drawn := used && !in.Undrawn && (last || r.extreme != nil) && p.rt.host.MathRand.Drawn()
	if r.extreme != nil && (drawn || r.drawsInInput > 0) {
		r.drawingTurns++
	}
	for i := range p.workers {
		p.workers[i].random.drawsInInput = 0
	}
	return used && !drawn && last && in.Kind != Begin && in.Kind != BeginLate // a job that begins seeds again, which hides earlier draws
}

// FirstMixedDraw and the draws after it keep to no band, and give a job other values for each time at
// which it begins. Sleeps from one band are all alike, so their sums can step over a moment that matters.
const FirstMixedDraw = 100

func (r *randomStream) banded() bool { return r.draw != 0 && r.draw < FirstMixedDraw }

// band is the part of the range from 0 to 1 that a variant draws from: at the bottom, at a third, at
// two thirds, or at the top.
func band(draw int) (from, to float64) {
	const width = 1.0 / 32
	from = float64(draw%4) / 3 * (1 - width)
	return from, from + width
}

func inBand(draw int, value float64) bool {
	from, to := band(draw)
	return from <= value && value < to
}
