package shipped

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"
)

// NoticeWithin is how long a leader of this file may need to learn that its session has ended.
const NoticeWithin = askEvery + askTimeout + time.Second

const askEvery, askTimeout = 5 * time.Second, 2 * time.Second

// LeadUnlessRivalSeen has the symptom of Vault 11319. The leader holds a named lock, and keeps asking
// who has it. An error passes for "still mine", so one that has lost the database leads on beside the next.
func LeadUnlessRivalSeen(ctx context.Context, db *sql.DB, lead func(context.Context)) error {
	return leadOnSession(ctx, db, lead, func(holder sql.NullInt64, session int64) bool { return !holder.Valid || holder.Int64 == session })
}

// LeadWhileConfirmed repairs [LeadUnlessRivalSeen]: it steps down unless the answer is its own session.
func LeadWhileConfirmed(ctx context.Context, db *sql.DB, lead func(context.Context)) error {
	return leadOnSession(ctx, db, lead, func(holder sql.NullInt64, session int64) bool { return holder.Valid && holder.Int64 == session })
}

// leadOnSession waits for the lock, and leads for as long as goOn accepts the answer to who has it.
func leadOnSession(ctx context.Context, db *sql.DB, lead func(context.Context), goOn func(holder sql.NullInt64, session int64) bool) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Raw(func(any) error { return driver.ErrBadConn }) //nolint:errcheck // this error is what ends the session
	var won bool
	var session int64
	if err := conn.QueryRowContext(ctx, `SELECT GET_LOCK('active', -1), CONNECTION_ID()`).Scan(&won, &session); err != nil || !won {
		return err
	}
	term, stepDown := context.WithCancel(ctx)
	defer stepDown()
	go lead(term)
	for {
		var holder sql.NullInt64
		ask, cancel := context.WithTimeout(term, askTimeout)
		err := db.QueryRowContext(ask, `SELECT IS_USED_LOCK('active')`).Scan(&holder)
		if cancel(); !goOn(holder, session) || !sleep(term, askEvery) {
			return err
		}
	}
}
