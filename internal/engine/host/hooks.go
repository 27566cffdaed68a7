package host

// locksimHooks is how a patched standard library reaches the process that a goroutine belongs to.
//
// This file is compiled twice: here, and as a part of package runtime, where locksim test puts a copy.
// So it imports nothing, and a change to the struct needs a new number in the name of locksimAttach2.
type locksimHooks struct {
	Uint64     func() uint64
	Hostname   func() string
	Getpid     func() int
	Dial       func(network, address string) (conn any, err error) // conn is a net.Conn
	RealSocket func() error
	Panic      func(cause any)
	PoolGet    func(pool any) any
	PoolPut    func(pool, value any)
	MapWrite   func(m any, key string) // is about to be made to a map that the process has not made
	Select     func(ready int) int     // picks one of several ready cases; if it returns -1, Go does

	MapRandom  uint64 // every random number that a map asks for
	WakeFirst  bool   // as in Order
	MutexWaits uint32 // counts the times that a goroutine began to wait for a mutex
}
