// Package events shows rules that speak of time and of faults, on go-redis/redis_rate and on asynq's
// unique tasks, and how far a check of asynq's server gets. The checks are in its tests. It is a module of
// its own because asynq has many dependencies.
package events
