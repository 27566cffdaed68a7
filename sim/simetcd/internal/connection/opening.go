package connection

import (
	"time"

	"google.golang.org/grpc/balancer"
	"google.golang.org/grpc/balancer/roundrobin"

	"github.com/locksim/locksim/internal/engine/host"
)

// A client that dials for itself has no interceptor of ours, and gRPC opens a stream without waiting for the server.
// Its loop would take no openingTime, find that its first keep-alive is not yet overdue, and send it half a second later
// than a real one does. The client's balancer is the only code that runs while it opens a stream, so the time passes there.
func init() {
	if host.Patched() {
		balancer.Register(slowOpening{balancer.Get(roundrobin.Name)})
	}
}

type slowOpening struct{ balancer.Builder }

func (b slowOpening) Build(cc balancer.ClientConn, options balancer.BuildOptions) balancer.Balancer {
	return b.Builder.Build(slowOpeningConn{cc}, options)
}

type slowOpeningConn struct{ balancer.ClientConn }

func (c slowOpeningConn) UpdateState(state balancer.State) {
	state.Picker = slowOpeningPicker{state.Picker}
	c.ClientConn.UpdateState(state)
}

type slowOpeningPicker struct{ balancer.Picker }

func (p slowOpeningPicker) Pick(info balancer.PickInfo) (balancer.PickResult, error) {
	if info.FullMethodName == keepAliveMethod && host.InProcess() && host.Callers().Passes([]string{keepAliveLoop}) {
		time.Sleep(openingTime)
	}
	return p.Picker.Pick(info)
}
