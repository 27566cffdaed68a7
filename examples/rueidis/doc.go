// Package rueidis checks code that uses rueidis with its default options, which are RESP3 and client-side caching.
package rueidis
