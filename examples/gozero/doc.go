// Package gozero checks go-zero's RedisLock as it comes, under locksim test. It is a module of its own because
// go-zero has many dependencies.
package gozero
