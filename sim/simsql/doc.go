// Package simsql simulates MySQL 8.4 and MariaDB 10.11, with InnoDB tables, in strict mode and UTC.
//
// Set a scenario's Database to [MySQL] or [MariaDB]. Then p.SQL() is the real github.com/go-sql-driver/mysql, with
// parseTime=true. A client of your own reaches the server through p.Dial, at port 3306 of any host.
//
// Each statement, COMMIT, ROLLBACK and Ping is one step of a schedule. Connecting, BeginTx and Prepare are not steps,
// but they can fail. A SELECT that fails while it scans, or whose reply is cut short, gives its error to Rows.Err.
//
// The rest of this page lists what is simulated. The manual's docs/servers.md lists the differences from a real server
// that can change a verdict.
//
// # Supported SQL
//
//   - Schema: CREATE, DROP, RENAME and TRUNCATE of tables, CREATE and DROP INDEX, ALTER TABLE of columns, keys and
//     AUTO_INCREMENT, and statements that write the starting rows. A process may also run CREATE TABLE.
//   - Keys: PRIMARY KEY, UNIQUE and KEY, on one column or several. A table may have none.
//   - Columns: integers, BOOL, CHAR, VARCHAR, TEXT, BINARY, VARBINARY, BLOB, ENUM, DATETIME(n) and TIMESTAMP(n), with
//     NOT NULL, UNSIGNED, DEFAULT, ON UPDATE, AUTO_INCREMENT, and the _ci and _bin collations.
//   - SELECT: one table or none, WHERE, ORDER BY, LIMIT, COUNT, MIN, MAX, SUM, FOR UPDATE, FOR SHARE, LOCK IN SHARE
//     MODE, NOWAIT, SKIP LOCKED, SELECT EXISTS (SELECT …) and DO.
//   - Writes: INSERT of one row or several, IGNORE, ON DUPLICATE KEY UPDATE, REPLACE, and UPDATE and DELETE with ORDER
//     BY and LIMIT.
//   - Transactions: the four isolation levels and READ ONLY, through BeginTx or as text, and SET
//     innodb_lock_wait_timeout.
//   - Operators: comparisons, <=>, AND, OR, NOT, IS, IN, BETWEEN, CASE, + - * / % and DIV.
//   - Functions: IF, IFNULL, NULLIF, COALESCE, GREATEST, LEAST, CONCAT, ABS, FLOOR, CEIL, ROUND, MOD, CAST to an
//     integer, VALUES and LAST_INSERT_ID.
//   - Sessions: GET_LOCK, RELEASE_LOCK, RELEASE_ALL_LOCKS, IS_USED_LOCK, IS_FREE_LOCK, CONNECTION_ID, VERSION and
//     DATABASE.
//   - Catalog: SHOW TABLES, and the names and types in information_schema's schemata, tables, columns and statistics.
//   - Time: NOW, CURRENT_TIMESTAMP, UTC_TIMESTAMP, UNIX_TIMESTAMP, FROM_UNIXTIME, INTERVAL, DATE_ADD, DATE_SUB,
//     TIMESTAMPADD and TIMESTAMPDIFF, in units from MICROSECOND to WEEK.
//   - Errors: 1062 (duplicate), 1205 (lock wait timeout), 1213 and 3058 (deadlock), 1048, 1050, 1059, 1264, 1364, 1406,
//     1412, 1568, 1792, 3057, 3572 and 4163.
//
// NOW() is the time at which the statement began, even if it then waited. IS_FREE_LOCK and IS_USED_LOCK in a WHERE also
// answer for that time. Assignments run from left to right. An UPDATE counts the rows that it changed, and not those
// that it matched.
//
// An expression has the type that MySQL gives it. For example, COALESCE(MAX(at), '1970-01-01') is text, which does not
// scan into a time.Time, and UNIX_TIMESTAMP(?) has a fraction, so it does not scan into an int64. A text column and a
// number compare in floating point. A result's column is described as BIGINT, DATETIME or VARCHAR, according to its
// values, and names no table.
//
// The refusal fault answers a write, a FOR UPDATE or a COMMIT of changes with error 1290 (read-only), which undoes that
// COMMIT's changes. It answers any statement that reads or writes with error 1317 (interrupted), as does a failed call
// inside a transaction. A ROLLBACK is never refused.
//
// # Unsupported SQL
//
// Anything else ends the check with an error that shows the statement, even if your code ignores errors. So do syntax
// errors, and unknown tables or columns. These are the likely cases:
//
//   - Joins, subqueries, INSERT … SELECT, UNION, GROUP BY, DISTINCT, LIKE and variables.
//   - LOCK TABLES, savepoints, autocommit = 0, named arguments, and several statements in one call.
//   - GET_LOCK or a release in a statement that has a table or inside NULLIF, and LAST_INSERT_ID(x) in a WHERE. The
//     real server decides how often those run.
//   - DDL outside the schema, except CREATE TABLE, and calls of stored routines.
//   - Comparing non-ASCII text without a binary collation, and integers beyond 63 bits.
//   - LAST_INSERT_ID() on a connection that has not set it. Use Result.LastInsertId instead.
//
// # Schemas
//
// The schema may come from mysqldump or mariadb-dump, or be migration files joined together. The "down" halves of
// goose, sql-migrate and dbmate files are left out. A mistake is reported with its line. A feature that is not
// simulated is an error only for the statements that it affects:
//
//   - You cannot name a generated column, or one of another type such as DECIMAL, DATE or JSON, even with *.
//   - You cannot rely on a DEFAULT that is not simulated, such as UUID().
//   - If a key is descending, or is on a prefix, an expression, an ENUM or an unsupported column, you cannot search or
//     sort by its first column unless WHERE gives the primary key. If it is unique, you cannot insert, or update its
//     columns.
//   - If a table has a CHECK, you cannot insert, or update its columns.
//   - You cannot give the columns of a FOREIGN KEY a value. In the table that it refers to, you cannot delete, or
//     update that key.
//   - You cannot fire a trigger.
//   - You cannot use a view, a partitioned table, or a table in another engine or a second database.
//   - You cannot use a table that an event, a CALL or an unsupported statement could have changed.
//
// The simulated database is the one in which the schema creates its first table. If the schema does not name it,
// DATABASE() is "app", and statements may put any one name before their tables.
//
// A table may start with 200,000 rows, and those that your code never touches cost the search nothing. A transaction
// may lock or write 2,000 rows. An expression may have 1,000 levels or chained terms, though a list after IN may be
// longer.
//
// # Locking
//
//   - A plain SELECT takes no locks, except shared ones in a SERIALIZABLE transaction. REPEATABLE READ, the default,
//     keeps the snapshot of its first read. READ COMMITTED takes a new one for each statement.
//   - Writes and locking reads act on the latest committed row, and hold their locks until the transaction ends.
//   - From REPEATABLE READ up, a search locks every record that it reads, matching or not, and the gap below each.
//     Finding a primary key locks only the record, and missing one locks only the gap. Gap locks do not block each
//     other, but they block other transactions' inserts.
//   - Below REPEATABLE READ, a search locks no gaps, and unlocks rows that do not match. An UPDATE that scans skips a
//     locked row whose committed version does not match.
//   - An INSERT that meets its key takes a shared lock on that record, or an exclusive one for an upsert. It therefore
//     waits for an uncommitted insert of the same key.
//   - Waiters are served in order. A wait fails with 1205 after 50 s, which undoes the statement. A deadlock fails with
//     1213, which undoes the victim's whole transaction.
//   - A named lock belongs to its session until it is released as often as it was taken. Names ignore case. Timeouts
//     are whole seconds, and a negative one never ends. A GET_LOCK that would deadlock fails with 3058, which undoes
//     nothing.
//
// # When a connection ends
//
// Its transaction is rolled back, and its named locks are freed.
//
//   - If the client gives up or crashes while a statement waits for a row, the server does not notice. The statement
//     keeps its place and its locks, and outside a transaction it commits when its turn comes. If it waits for a named
//     lock, the server notices within a second.
//   - If the server drops an idle pooled connection, the pool makes a new one, and no call fails. If it drops a
//     sql.Conn or a transaction, the next call fails.
//   - A second statement while Rows are unread fails with "busy buffer" or "bad connection", and the connection is
//     lost.
//   - When the context of an idle transaction ends, database/sql rolls it back. The connection keeps its named locks.
//   - When a transaction's context ends during a statement that has another context, p.SQL() closes the connection. In
//     production the driver waits for the statement.
//
// # Choices that the search tries
//
// Where a real server may go several ways, the search tries each, and a story shows which it took.
//
//   - Any transaction in a deadlock may be the victim, and any of several freed waiters may go first.
//   - The optimizer may use any usable index or a scan, with or without a sort. MySQL may also read all of a covering
//     index in place of a range. A table of more than 500 rows is not scanned if an index narrows it to a tenth. A
//     WHERE on the whole primary key alone leaves no choice. With "planner" in Search.Skip, only the plan that reads
//     least is tried.
//   - Any of the rows that tie at a LIMIT may be taken.
//   - A lock that the server takes only sometimes, such as on the record just past a range in READ COMMITTED, may block
//     or not.
//   - Deleted records that are not yet purged may divide gaps and carry locks, or not.
//   - On MySQL, after an UPDATE that leaves a row as it was, the transaction may see that row or keep to its snapshot.
//
// # How MariaDB differs
//
//   - A range also locks the record after it, and a unique key that is found also locks the gap below it. NOWAIT fails
//     with 1205 in place of 3572.
//   - The default collation ignores trailing spaces, and orders punctuation as ASCII does.
//   - There is no FOR SHARE, and no alias for an inserted row.
//   - UNIX_TIMESTAMP(?) of a whole second is an integer, "? + INTERVAL" is text, and text compares exactly with an
//     integer.
//   - A time that is finer than its column is cut, where MySQL rounds it.
//   - The message for a duplicate key says 'PRIMARY' in place of 't.PRIMARY'.
//   - Named locks keep their case, and their timeouts may have fractions. A negative timeout or an empty name gives
//     NULL. A deadlock is error 1213, and may fail any session in it.
//   - A BEGIN inside a transaction does not inherit READ ONLY or the isolation level.
//
// # Comparison with real servers
//
// This package's tests start a private MySQL (from $LOCKSIM_MYSQLD, or mysqld on PATH) and a private MariaDB. They
// compare single statements, driver options, dumps and migrations. They also run seeded random pairs of transactions
// under varied optimizer settings, and random uses of named locks: 300 of each with LOCKSIM_RELEASE=1. Every real
// result, wait and deadlock must be one that the simulator allows. The files testdata/*.tsv hold recorded runs of the
// elections on MariaDB, in every order of statements, which must match too.
//
// About one new seed in several thousand has shown a rare rule of locking, so there may be more such rules. To try more
// seeds, or to measure speed:
//
//	go test ./sim/simsql -run RealServers//random -sql.seed 40000 -sql.seeds 2000
//	go test ./sim/simsql -run '^$' -bench 'Statement|Rows'
package simsql
