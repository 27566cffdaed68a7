package redisd

import "testing"

func (w *world) wantLagging(stalled, behind bool) {
	w.t.Helper()
	if r := w.server.(*state).replication; r.stalled != stalled || r.behind != behind {
		w.t.Fatalf("stalled and behind are %v, %v, want %v, %v", r.stalled, r.behind, stalled, behind)
	}
}

func TestFailoverKeepsWhatWaitConfirmed(t *testing.T) {
	w := newWorld(t)
	w.play(`
		A SET kept a EX 30
		A WAIT 2 100 => A 2
		stall
		B SET kept b NX`)
	w.wantLagging(true, false)
	w.play(`
		B SET lost b
		B WAIT 1 100 =>
		A WAIT 1 100 => A 1
		elapse 100ms => B+ 0
		B WAIT 0 100 => B+ 0
		B MULTI; WAIT 1 0; EXEC => B+ [0]
		B EVAL ` + "`return redis.call('wait',1,0)`" + ` 0 => B+ 0
		jump 1s
		B WAIT 1 0   =>
		C WATCH kept`)
	w.wantLagging(true, true)
	w.play(`
		promote      => B connection reset | C connection reset
		A GET lost   => A nil
		A PTTL kept  => A 28900
		B WAIT 1 100 => B 1
		B SET lost b
		B WAIT 1 100 => B 1`)
	w.wantLagging(false, false)
}

func TestReplicaKeyExpires(t *testing.T) {
	newWorld(t).play(`
		A SET k a EX 1
		stall
		A EXPIRE k 30
		elapse 2s
		promote
		A GET k => A nil`)
}

func TestCatchUpEndsAWait(t *testing.T) {
	w := newWorld(t)
	w.play(`
		stall
		A SET k a
		A WAIT 1 0 =>
		catchup    => A 1`)
	w.wantLagging(false, false)
	w.play("A GET k => A a")
}

func TestServedPopIsTheWaitersWrite(t *testing.T) {
	newWorld(t).play(`
		B BLPOP q 0
		stall
		A RPUSH q a => A+ 1 | B+ [q, a]
		B WAIT 1 0  =>`)
}
