// Package simpg simulates PostgreSQL 15. It speaks the wire protocol, so pgx, pgxpool and lib/pq run on it unmodified.
// It is a separate module, and needs no cgo.
//
// Set a scenario's Database to [Postgres], and give your code p.SQL(), [Pool], or a client of your own made from [DSN].
//
// The rest of this page lists what is simulated. The manual's docs/servers.md lists the differences from a real server
// that can change a verdict.
//
// # Supported SQL
//
//   - Isolation: snapshots, the recheck after a wait at READ COMMITTED, error 40001 at REPEATABLE READ and
//     SERIALIZABLE, read-only transactions and savepoints.
//   - Locks: row locks in four strengths with NOWAIT and SKIP LOCKED, table locks in eight modes, every advisory lock
//     function, and error 40P01 after deadlock_timeout.
//   - Queries: SELECT with inner and left joins, subqueries, WITH (including one that writes), UNION, VALUES, ORDER BY
//     and LIMIT. The aggregates are count, min, max, sum, bool_or and bool_and. A function may stand alone in FROM.
//   - Writes: INSERT, ON CONFLICT, UPDATE … FROM, DELETE … USING and RETURNING, including "xmax = 0" after an INSERT.
//   - Constraints: unique, partial and expression indexes, NOT NULL, CHECK and foreign keys. There are also serials,
//     identities, and sequences with CACHE 1.
//   - DDL: CREATE, ALTER and DROP of tables, indexes, sequences, schemas and enums, and TRUNCATE, also inside
//     transactions.
//   - Types: bool, integers, numeric, float8, texts, bytea, uuid, date, timestamp, timestamptz, interval, oid, regclass
//     and enums. An array, or ARRAY(SELECT …), may be used in ANY or ALL.
//   - Expressions: arithmetic, comparisons of values and rows, LIKE, IN, BETWEEN, CASE, COALESCE, NULLIF, GREATEST,
//     LEAST and casts.
//   - Time: now, CURRENT_TIMESTAMP, statement_timestamp, clock_timestamp, make_interval, to_timestamp, date_trunc up to
//     days, extract(epoch …) and pg_sleep.
//   - Other functions: hashtext, hashtextextended, md5, lower, upper, length, char_length, substr, left, trim, concat,
//     abs, floor, ceil, round, power with a whole exponent, nextval, setval, currval in the transaction that drew the
//     value, gen_random_uuid, to_regclass, pg_backend_pid, current_database, current_schema, current_setting and
//     set_config.
//   - Settings: lock_timeout, statement_timeout, deadlock_timeout, idle_in_transaction_session_timeout,
//     idle_session_timeout, search_path and the default isolation level.
//   - Catalogs: the names in pg_tables, pg_namespace, pg_database and information_schema's tables, columns and
//     schemata, and the advisory rows of pg_locks.
//   - Protocol: simple and extended queries, batches, text and binary values, and cancel requests.
//
// Anything else ends the check with an error that shows the statement and your line, even if your code ignores errors.
// That includes foreign keys that cascade, a call with a side effect in a condition on a join or a UNION, and three
// such calls in one WHERE.
//
// The refusal fault fails a statement and leaves its connection open. A transaction's first write gets 25006
// (read-only), and a later one 53100 (disk full). A call that takes a lock gets 53200, and any other query of a table
// 57014 (cancelled).
//
// # Schemas
//
// The schema may come from pg_dump, with or without data, or be the files of goose, sql-migrate, dbmate or
// golang-migrate joined together. Their "down" halves are left out. A mistake is reported with its statement and line.
// ALTER DATABASE … SET applies to every session, and ALTER ROLE … SET to those of that user.
//
// A feature that is not simulated still loads, and is an error only for the statements that it affects:
//
//   - Functions, extensions, grants and policies load, but you cannot call such a function.
//   - You cannot use a view or a partitioned table, or read a generated column.
//   - You cannot make a write to which a trigger, a rule, or a deferrable or exclusion constraint applies.
//   - A column of another type, such as jsonb, citext or an array, keeps values as they were written. You cannot
//     compare them.
//   - If a CHECK or unique index needs any of those, you cannot insert, or change its columns.
//   - You cannot use a table that any other statement, such as DO, may have written, altered or created.
//
// A table may start with 200,000 rows, and those that no statement writes cost the search nothing. A WHERE with an
// equality finds its rows at once, and any other reads them all. For a table of more than 100 rows, a story's picture
// shows only those that changed. A schedule may change 2,000 rows of a table, a session may hold 2,000 locks, and an
// expression may be 500 levels deep.
//
// # Where other sessions can run
//
// A statement, a batch or a text of several statements is not atomic. The search lets other sessions run at these
// places, though no time passes and no fault strikes there:
//
//   - After the snapshot of a statement that writes or locks, if it reads more than the rows that it locks.
//   - Before a statement takes its second lock, so that two statements can deadlock.
//   - Between two statements of one request.
//   - Before the commit that ends a request.
//   - After CREATE has found its name free. The loser of two CREATE … IF NOT EXISTS always gets 23505, where a real
//     server may also say that the name exists.
//
// A plain INSERT, ON CONFLICT, UPDATE, DELETE or SELECT … FOR UPDATE of one row is a single step unless it waits.
// Nothing comes between a nextval and the write of its own statement, unless that waits.
//
// # Choices that the search tries
//
// The planner can run one query in several ways. Where a lock could notice, the search tries each, and the story says
// which it took. With "planner" in Search.Skip, a query runs only in the way that it reads.
//
//   - After a wait, NOT EXISTS, EXISTS or IN may be checked only against the rows that were joined before the wait, so
//     NOT EXISTS stays true. A condition on the row's own columns is safe, and so is NOT IN.
//   - A subquery with LIMIT and FOR UPDATE, in IN or FROM, may run again for each row. It runs once after = or = ANY
//     (ARRAY(…)), or in a WITH.
//   - A call that takes a lock may run before the other conditions or before ORDER BY, or be moved into a subquery. Use
//     CASE, or sort in a MATERIALIZED WITH and make the call outside it.
//   - A subquery or WITH that takes a lock may not run if no row needs it, and two may run in either order.
//   - Without ORDER BY, a LIMIT, a write or a FOR UPDATE may take rows in the order of an index.
//
// These depend on timing, and are always tried:
//
//   - Any of several waiters may get a row.
//   - A serializable transaction may or may not fail for a conflict that only some plans would see.
//   - Parsing a query locks its tables, and at REPEATABLE READ takes the snapshot. So a statement that is prepared
//     before LOCK TABLE reads from before the lock. So may a pgx batch that begins with LOCK TABLE, since a new
//     connection prepares all of it first.
//   - pg_advisory_lock may fail with a timeout or a cancel and still hold the lock, if it becomes free in that instant.
//     To see this in a check, make Work as long as the timeout.
//
// # Smaller differences from a real server
//
//   - A plain SELECT without ORDER BY returns rows in the order in which they were last written.
//   - There is one database, and PgConn.PID() is not pg_backend_pid().
//   - A disconnect does not touch an idle connection that has no lock, transaction or setting, and a ping on one always
//     succeeds.
//   - When the context of a transaction from p.SQL() ends, its running statement is interrupted. With a client of your
//     own, give the statement that context too.
//
// The drivers' own retries are real. When a connection closes without an error message, lib/pq has database/sql send
// the statement again, and so does pgx v5.9 for a simple query. A statement may therefore run twice.
//
// # Comparison with a real server
//
// This module's tests start a private PostgreSQL. Scripted sessions and single statements must give the same answers,
// waits, error codes and types on both servers. Seeded random transactions run on two connections at every isolation
// level, under varied statistics and planner settings, and some are held between their snapshot and their first row.
// Every real answer, wait and lock must be one that the simulator allows. Dumps from pg_dump must load with their rows,
// sequences and constraints. To run them at full size, or to measure speed:
//
//	LOCKSIM_RELEASE=1 go test -C sim/simpg ./...
//	go test -C sim/simpg -bench . -run '^$' ./internal/postgres
package simpg
