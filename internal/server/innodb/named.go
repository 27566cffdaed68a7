package innodb

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// namedLock is a lock of GET_LOCK. It belongs to a session, whatever its transactions do, until it
// has been released as many times as it was taken.
type namedLock struct {
	name  string // in lower case, on MySQL
	times int64
}

// namedWait is a GET_LOCK that is waiting. Its zero value is none.
type namedWait struct {
	name    string
	site    int  // which of the statement's calls it is
	endless bool // its timeout is negative
}

// MySQL counts the characters of a name, and MariaDB its bytes.
const maxLockName, maxLockNameBytes = 64, 192

// lockName returns "" for a name with which the function gives NULL.
func (p Product) lockName(v value) (string, error) {
	name := v.String()
	switch {
	case p == MariaDB && len(name) > maxLockNameBytes:
		return "", &Error{codeLongName, "42000", fmt.Sprintf("Identifier name '%.97s...' is too long", name)}
	case p == MariaDB && v.kind == null:
		return "", nil
	case p == MariaDB:
		return name, nil
	case v.kind == null || name == "" || !utf8.ValidString(name):
		return "", &Error{codeLockName, "42000", fmt.Sprintf(
			"Incorrect user-level lock name '%s'. The name is empty, NULL, or can not be expressed in the current character-set.", name)}
	case utf8.RuneCountInString(name) > maxLockName:
		return "", &Error{codeLongLockName, "42000", fmt.Sprintf("User-level lock name '%s' should not exceed %d characters.", name, maxLockName)}
	}
	return strings.ToLower(name), nil
}

func (s *session) timesHeld(name string) int64 {
	for _, l := range s.named {
		if l.name == name {
			return l.times
		}
	}
	return 0
}

// hold changes how many times the session holds a lock.
func (w *step) hold(s *session, name string, change int64) {
	times := s.timesHeld(name) + change
	s.named = slices.DeleteFunc(slices.Clone(s.named), func(l namedLock) bool { return l.name == name })
	if times > 0 {
		s.named = append(s.named, namedLock{name, times})
		slices.SortFunc(s.named, func(a, b namedLock) int { return strings.Compare(a.name, b.name) })
	}
	w.wrote = true
}

// holder returns nil if the lock is free.
func (s *server) holder(name string) *session {
	for _, session := range s.sessions {
		if session.timesHeld(name) > 0 {
			return session
		}
	}
	return nil
}

// lockTimeout reads that of GET_LOCK, which is whole seconds on MySQL. A negative one never ends.
func (p Product) lockTimeout(seconds value) (time.Duration, error) {
	const longest = math.MaxInt32
	if p != MariaDB {
		whole, err := seconds.asSigned()
		return time.Duration(min(max(whole.n, -1), longest)) * time.Second, err
	}
	seconds, err := seconds.asNumber()
	return time.Duration(min(seconds.float(), longest) * float64(time.Second)).Round(time.Microsecond), err
}

func (x *execution) getLock(site int, name string, timeout value) (value, error) {
	product, holder := x.schema.product, x.holder(name)
	patience, err := product.lockTimeout(timeout)
	switch {
	case err != nil || product == MariaDB && (timeout.kind == null || patience < 0):
		return value{}, err
	case holder == nil || holder == x.session:
		x.hold(x.session, name, 1)
		return intValue(1), nil
	case patience == 0:
		return intValue(0), nil
	}
	// The server looks for a cycle among named locks alone. One that also goes through a row's lock
	// lasts until a wait times out.
	cycle := []*session{x.session}
	for ; holder != nil && holder.progress != nil && holder != x.session; holder = x.holder(holder.progress.wants.name) {
		cycle = append(cycle, holder)
	}
	if holder == x.session {
		if product != MariaDB {
			return value{}, errNamedDeadlock
		}
		victim := cycle[x.chooseSession(cycle, "deadlock: fails ", " GET_LOCK")]
		if victim == x.session {
			return value{}, errNamedDeadlockOnMariaDB
		}
		x.dequeue(victim)
		x.fail(victim, errNamedDeadlockOnMariaDB)
	}
	x.wants, x.patience = namedWait{name: name, site: site, endless: patience < 0}, max(patience, 0)
	return value{}, errWaiting
}

// endNamedWait gives a waiting GET_LOCK its result, with which its statement goes on.
func (w *step) endNamedWait(s *session, granted bool) {
	p := s.progress
	if granted {
		w.hold(s, p.wants.name, 1)
	}
	p.answers = plus(p.answers, answer{p.wants.site, boolValue(granted)})
	p.wants, p.patience = namedWait{}, 0
}

func (x *execution) releaseLock(name string) value {
	switch x.holder(name) {
	case nil:
		return value{}
	case x.session:
		x.hold(x.session, name, -1)
		return intValue(1)
	default:
		return intValue(0)
	}
}

func (x *execution) releaseAllLocks() value {
	var total int64
	for _, l := range x.session.named {
		total += l.times
		x.hold(x.session, l.name, -l.times)
	}
	return intValue(total)
}

func (x *execution) lockUser(name string) value {
	if holder := x.holder(name); holder != nil {
		return holder.identify()
	}
	return value{}
}
