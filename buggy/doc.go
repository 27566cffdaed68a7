// Package buggy holds locks, elections, a leader loop and a job that look right and are not. They are
// here to be checked and compared with their repairs in package fixed. Do not deploy them.
//
// [Acquire] is the original lock, with which game servers guard a settlement job. It has five
// review points, each marked where it arises:
//
//	(A) Every holder stores the same value.
//	(B) A separate command sets the TTL.
//	(C) Release deletes the key whoever holds it.
//	(D) The work may outlast the TTL, and a process may stall.
//	(E) The job writes to the shared store trusting the lock alone.
//
// [AcquireAtomic], [AcquireUnique], [AcquireScripted], [AcquireFenced] and [AcquireCounter] are the
// half-fixes that a review tends to propose. Each adds to the one before, and each still loses updates.
//
// [Settle] is a job that pays twice under a sound lock, and [Leader] a loop that leads on when it cannot renew.
package buggy
