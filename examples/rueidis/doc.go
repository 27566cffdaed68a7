// Package rueidis checks code that uses rueidis or valkey-go with their default options, which are RESP3 and client-side
// caching. It also checks rueidislock, which needs locksim test.
package rueidis
