// Package services checks code that makes its own clients from an address, with libraries that hold
// mutexes and range over maps. Nothing in it is rewired for the check. Run it with locksim test.
package services
