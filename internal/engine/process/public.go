package process

// Handle is all that sim.Process holds. Its methods are not exported, so users see none of them, and
// the two functions below are the only way between the two types.
type Handle struct{ p *Process }

func (h *Handle) handle() *Handle { return h }

type hasHandle interface{ handle() *Handle }

// Of returns the process behind a *sim.Process.
func Of(public hasHandle) *Process { return public.handle().p }

// Public returns the process as users see it, and the same pointer every time. T is sim.Process.
func Public[T any, P interface {
	*T
	hasHandle
}](p *Process) P {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.public == nil {
		p.public = P(new(T))
		p.public.handle().p = p
	}
	return p.public.(P)
}
