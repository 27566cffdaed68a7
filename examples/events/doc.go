// Package events shows rules that speak of time and of faults, on go-redis/redis_rate and on asynq's
// unique tasks. The checks are in its tests. It is a module of its own because asynq has many dependencies.
package events
