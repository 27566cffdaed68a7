// Package realredis gives tests a real Redis server of their own.
package realredis

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const startTimeout = 30 * time.Second

// Start runs the redis-server that is on PATH until the test ends, and returns the path of its Unix
// socket. The server is empty, listens on no port and saves nothing. Without the program, Start
// skips the test.
func Start(t testing.TB, flags ...string) string {
	t.Helper()
	program, err := exec.LookPath("redis-server")
	if err != nil {
		t.Skip("skipping the comparison with real Redis: redis-server is not on PATH")
	}
	// t.TempDir puts the test's name in the path, which can make it too long for a socket.
	dir, err := os.MkdirTemp("", "redis")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	socket := filepath.Join(dir, "socket")

	var output bytes.Buffer
	server := exec.Command(program, append([]string{"--port", "0", "--unixsocket", socket, "--dir", dir, "--save", "", "--appendonly", "no"}, flags...)...)
	server.Stdout, server.Stderr = &output, &output
	if err := server.Start(); err != nil {
		t.Fatalf("starting redis-server: %v", err)
	}
	exited := make(chan struct{})
	var exit error
	go func() {
		exit = server.Wait()
		close(exited)
	}()
	stop := func() {
		_ = server.Process.Kill() // fails only if it has exited already
		<-exited
	}
	t.Cleanup(stop)

	deadline := time.After(startTimeout)
	for {
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
			return socket
		}
		select {
		case <-exited:
			t.Fatalf("redis-server exited (%v):\n%s", exit, &output)
		case <-deadline:
			stop()
			t.Fatalf("redis-server did not listen within %v:\n%s", startTimeout, &output)
		case <-time.After(5 * time.Millisecond):
		}
	}
}
