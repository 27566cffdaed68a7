package process

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Real processes differ in their host name or their process ID, and code often makes its owner value of
// those. Under plain go test all simulated processes have the same. Two that send the very same word with
// one of them in it may take each other's lease for their own, which says nothing about the code.

type machineNames struct {
	names  map[string]string // the function that returns each
	sender map[string]int    // the first process to have sent each word that holds one
	shared string            // the function behind a word that two have sent
}

func newMachineNames() machineNames {
	m := machineNames{names: map[string]string{}, sender: map[string]int{}}
	if host.Patched() {
		return m
	}
	if name, err := os.Hostname(); err == nil && name != "" {
		short, _, _ := strings.Cut(name, ".")
		m.names[short] = "os.Hostname"
	}
	if pid := os.Getpid(); pid > 100 && pid%100 != 0 { // others are more likely a length of time or a count
		m.names[strconv.Itoa(pid)] = "os.Getpid"
	}
	return m
}

func (m *machineNames) isAmong(values []wire.Value) bool {
	return slices.ContainsFunc(values, func(v wire.Value) bool {
		for name := range m.names {
			if holdsField(v.Text, name) {
				return true
			}
		}
		return m.isAmong(v.Items)
	})
}

// noteMachineNames is told of what the process sends. It leaves out a process that may only be passing on
// another's value, and the variant in which all draw the same random values.
func (p *Process) noteMachineNames(commands []wire.Command) {
	if !p.tracing || p.index >= p.setup.Processes || p.heardMachineName || p.setup.Variant.Alike {
		return
	}
	m, process := &p.rt.machine, p.identity()
	for _, cmd := range commands {
		for _, word := range cmd {
			for name, function := range m.names {
				if !holdsField(word, name) || len(m.sender) > maxRemembered {
					continue
				}
				if first, known := m.sender[word]; !known {
					m.sender[word] = process
				} else if first != process {
					m.shared = max(m.shared, function) // the same in whichever order they are found
				}
			}
		}
	}
}

// holdsField reports whether the word has the name in it, between separators.
func holdsField(word, name string) bool {
	for from := 0; ; from++ {
		i := strings.Index(word[from:], name)
		if i < 0 {
			return false
		}
		from += i
		if end := from + len(name); (from == 0 || isSeparator(word[from-1])) && (end == len(word) || isSeparator(word[end])) {
			return true
		}
	}
}

// DoubtViolations returns why a violation may be the simulation's fault and not the code's, or "".
func (rt *Runtime) DoubtViolations() string {
	if rt.machine.shared == "" {
		return ""
	}
	return fmt.Sprintf("a schedule broke it, but in production it may hold: the code sends a value made of %s, which under go test is the same in "+
		"every process. Pass the code p.Name() in its place, or run it with %s, where each process has its own", rt.machine.shared, host.PatchedCommand)
}
