package connection

import (
	"runtime"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/host"
)

// This file holds what is known of the client beyond its API. Each point has a test.

// foundNeverDone is false if the client has no channel that would stop a bubble's clock.
var foundNeverDone = host.DropEtcdChannel()

const (
	concurrencyPackage = "go.etcd.io/etcd/client/v3/concurrency."
	newSession         = concurrencyPackage + "NewSession"
	keepAliveLoop      = "go.etcd.io/etcd/client/v3.(*lessor).recvKeepAliveLoop"
)

// discarders never look at the revision in a response, nor hand it on. NewSession does the same with
// the responses to its keep-alives.
var discarders = []string{newSession, concurrencyPackage + "(*Session).Close", concurrencyPackage + "(*Mutex).Unlock"}

// caller names the function that called into the client, or else the client's loop that keeps leases
// alive. It is for an interceptor to call.
func caller() string {
	var pcs [24]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	for {
		frame, more := frames.Next()
		if !more || frame.Function == keepAliveLoop ||
			!slices.ContainsFunc(plumbing, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
			return frame.Function
		}
	}
}
