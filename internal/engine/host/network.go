package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Code under test is run thousands of times, so it must not reach the real world. An unchanged Go has
// no hook for every socket. It has the three in this file. The watchdog and trace.go see the other
// sockets once they have been used.

// realSocket is the error that ends a check.
func realSocket(what, where string) error {
	advice := "A client with a real address cannot be checked: get clients from p, or give them p.Dial. " +
		"For a call to an outside service, such as a payment, use p.Call in the test"
	if !Patched() {
		advice += ". With " + PatchedCommand + ", a client that dials for itself reaches the simulated server"
	}
	return fmt.Errorf("the code under test uses %s%s. %s", what, At(where), advice)
}

// refuse ends the check, for a goroutine of the running bubble that is about to use the network.
func (h *Host) refuse(what string) error {
	where := CallerSource()
	if where == "" { // it is a client's own goroutine
		where = sourcesOf(busyBubble())
	}
	err := realSocket(what, where)
	h.Fail(err)
	return err
}

// guardDials returns a context with which no dial succeeds. The hook cannot return an error, so it ends its goroutine.
func (h *Host) guardDials(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{ConnectStart: func(_, address string) {
		_ = h.refuse("the network to dial " + address) // there is nobody to give it to
		runtime.Goexit()
	}})
}

// borrowTransport stops the requests that go through http.DefaultTransport. It changes the transport in
// place, since clients hold on to it. Proxy is asked for every request, before any idle connection is used.
func (h *Host) borrowTransport() (giveBack func()) {
	transport, ok := http.DefaultTransport.(*http.Transport)
	if !ok || Patched() { // the test has put a stub there, or the request comes to a dial
		return func() {}
	}
	proxy := transport.Proxy
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		if b := callersBubble(); b != nil {
			return nil, b.h.refuse("the network to send an HTTP request to " + request.URL.Host)
		}
		if proxy == nil {
			return nil, nil
		}
		return proxy(request)
	}
	return func() { transport.Proxy = proxy }
}

// warmResolver makes package net create its global channels outside any bubble. One made inside
// would be a fatal error in the next. The name is answered from the hosts file.
var warmResolver = sync.OnceFunc(func() {
	offline := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errNoNameServer }}
	_, _ = offline.LookupHost(context.Background(), "localhost")
})

var errNoNameServer = errors.New("a simulated process has no name server")

// borrowResolver keeps the code under test from asking real name servers.
func (h *Host) borrowResolver() (giveBack func()) {
	warmResolver()
	original := net.DefaultResolver
	dial := original.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		b := callersBubble()
		if b == nil {
			return dial(ctx, network, address)
		}
		b.h.noticeLookup()
		return nil, errNoNameServer
	}}
	return func() { net.DefaultResolver = original }
}

// noticeLookup ends the check, unless it is a client library that asks and it is not about to dial: some
// look their address up even when they have been given a dialer. Finding out who asks takes a goroutine
// dump, so after the first few lookups only a sample is looked at. All of them fail either way.
func (h *Host) noticeLookup() {
	const first, sample = 32, 101
	if n := h.lookups.Add(1); n > first && n%sample != 0 {
		return
	}
	all := busyBubble()
	for _, g := range all {
		frames := g.frames()
		asker := slices.IndexFunc(frames, func(f frame) bool { return !f.isRuntime() && !strings.HasPrefix(f.function, "net.") })
		inLookup := g.calls("net.(*Resolver).Lookup") || g.calls("net.(*Resolver).lookupIPAddr(")
		if inLookup && asker >= 0 && (g.calls("net.(*Resolver).internetAddrList") || !frames[asker].isPlumbing()) {
			h.Fail(realSocket("the network to look up a host name", whereWaiting(g, all)))
		}
	}
}
