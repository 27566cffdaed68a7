// Package realmysql starts a private MySQL or MariaDB server for tests. It lives in a temporary
// directory, listens only on a socket there, and reads no configuration file.
package realmysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Server is a running server.
type Server struct {
	Product   Product
	socket    string
	databases int
}

const startLimit = time.Minute

// Start returns a server that stops when the test ends. It skips the test if the product is not
// installed, but fails it in CI.
func Start(t testing.TB, product Product) *Server {
	t.Helper()
	r := product.recipe(t)
	// t.TempDir is named after the test, which can make it too long for a socket's path.
	dir, err := os.MkdirTemp("", "mysql")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	options := append([]string{
		"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir,
		"--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0", "--innodb-file-per-table=0",
	}, r.shared...)
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	setup := exec.Command(r.installer, slices.Concat(options, r.install)...)
	if output, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", r.installer, err, output)
	}

	s := &Server{Product: product, socket: filepath.Join(dir, "socket")}
	log := filepath.Join(dir, "log")
	process := exec.Command(r.daemon, append(slices.Concat(options, r.serve),
		"--skip-networking", "--socket="+s.socket, "--pid-file="+filepath.Join(dir, "pid"), "--log-error="+log,
		"--default-time-zone=+00:00", "--character-set-server=utf8mb4",
	)...)
	dieWithParent(process)
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	running, exited := context.WithCancelCause(context.Background())
	go func() { exited(errors.Join(errors.New("it exited"), process.Wait())) }()
	t.Cleanup(func() {
		_ = process.Process.Kill() // its data is about to be deleted
		<-running.Done()
	})
	if err := s.await(running, t); err != nil {
		output, _ := os.ReadFile(log)
		t.Fatalf("%s did not start: %v\n%s", r.daemon, err, output)
	}
	return s
}

func (s *Server) await(running context.Context, t testing.TB) error {
	ctx, cancel := context.WithTimeout(running, startLimit)
	defer cancel()
	db := s.open(t, "root", "", "")
	defer db.Close()
	for db.PingContext(ctx) != nil {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

func (s *Server) open(t testing.TB, user, database, options string) *sql.DB {
	t.Helper()
	config, err := mysql.ParseDSN("/?parseTime=true&" + options)
	if err != nil {
		t.Fatal(err)
	}
	config.User, config.Net, config.Addr, config.DBName = user, "unix", s.socket, database
	config.Logger = new(mysql.NopLogger) // tests break connections on purpose
	connector, err := mysql.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	return sql.OpenDB(connector)
}

// MakeReadOnly turns read_only on until the test ends. That does not bind root, so it holds only for the
// handles of Unprivileged.
func (s *Server) MakeReadOnly(t testing.TB) {
	t.Helper()
	s.administer(t, "SET GLOBAL read_only = 1")
	t.Cleanup(func() { s.administer(t, "SET GLOBAL read_only = 0") })
}

// Unprivileged is Database for a user who may do nothing beyond that database.
func (s *Server) Unprivileged(t testing.TB, schema string) *sql.DB {
	t.Helper()
	name := s.create(t, schema)
	s.administer(t, fmt.Sprintf("CREATE USER %s@localhost; GRANT ALL ON %[1]s.* TO %[1]s@localhost", name))
	db := s.open(t, name, name, "")
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (s *Server) administer(t testing.TB, statements string) {
	t.Helper()
	admin := s.open(t, "root", "", "multiStatements=true")
	defer admin.Close()
	if _, err := admin.Exec(statements); err != nil {
		t.Fatalf("%.80s: %v", statements, err)
	}
}

func (s *Server) create(t testing.TB, schema string) (name string) {
	t.Helper()
	s.databases++
	name = fmt.Sprint("test", s.databases)
	s.administer(t, fmt.Sprintf("CREATE DATABASE %s; USE %[1]s; %s", name, schema))
	return name
}

// Database makes a new database from statements separated by semicolons. The handle has the
// options of a DSN, and parseTime unless they turn it off. It is closed when the test ends.
func (s *Server) Database(t testing.TB, schema, options string) *sql.DB {
	t.Helper()
	db := s.open(t, "root", s.create(t, schema), options)
	t.Cleanup(func() { _ = db.Close() })
	return db
}
