// Package bench measures how long checks take, beside Spin and a hand-written test.
//
//	go test -C examples ./bench -bench . -benchtime 1x -timeout 1h
//
// Each row runs in a program of its own, as a user's test does. Besides its time it reports its CPU
// time, its peak memory, and its time as a multiple of S, which is Spin's time from model to verdict
// at three processes. To profile one row of BenchmarkCheck:
//
//	go test -C examples ./bench -workload polling -cpuprofile cpu.out
package bench
