package gotest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// Run is go test with these arguments, on this program's own input and output. It returns the exit status.
func Run(args []string) (status int, err error) {
	dir, args := takeFlag(args, "C")
	usersOverlay, args := takeFlag(args, "overlay")
	b, err := Prepare(dir, usersOverlay)
	if err != nil {
		return 0, err
	}
	if b.isFirst(args) {
		fmt.Fprintln(os.Stderr, "locksim: building a patched standard library, and everything that imports it. That can take a few minutes, once; Go then caches it.")
	}
	cmd := b.command("test", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			if received == syscall.SIGTERM { // a terminal sends the others to go test as well
				_ = cmd.Process.Signal(received) // it may have ended already
			}
		}
	}()
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	return 0, err
}

func (b *Build) command(verb string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.Go, slices.Concat([]string{verb, "-overlay=" + b.Overlay}, args)...)
	cmd.Dir = b.dir
	cmd.Env = append(cmd.Environ(), b.Env...)
	return cmd
}

// isFirst asks Go whether its cache lacks the patched runtime, as the usual flags among args would build it.
func (b *Build) isFirst(args []string) bool {
	flags := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return arg != "-race" && arg != "-trimpath" && !strings.HasPrefix(arg, "-gcflags=")
	})
	stale, err := b.command("list", append(flags, "-f={{.Stale}}", "runtime")...).Output()
	return err == nil && strings.TrimSpace(string(stale)) == "true" // go test will report any error
}

// takeFlag removes a flag of the go command that has a value, in each of its spellings. It returns the last value.
func takeFlag(args []string, name string) (value string, rest []string) {
	for i := 0; i < len(args); i++ {
		flag, attached, hasValue := strings.Cut(args[i], "=")
		switch {
		case flag == "-args" || flag == "--args" || flag == "--": // the others are the test binary's
			return value, append(rest, args[i:]...)
		case flag != "-"+name && flag != "--"+name, !hasValue && i == len(args)-1:
			rest = append(rest, args[i])
		case hasValue:
			value = attached
		default:
			i++
			value = args[i]
		}
	}
	return value, rest
}
