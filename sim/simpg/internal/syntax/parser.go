package syntax

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/wasilibs/go-pgquery/parser"
)

// Compiling the parser takes seconds, and its library has no way to keep the result. So what it has parsed
// is kept instead, in a file in the user's cache directory. A test that sends no new SQL never compiles it.
// The file only saves time: if it cannot be read or written, the parser is used.

const (
	// savedFile has a line for each text: its hash, a space, and the parser's answer. The number is the grammar's version.
	savedFile = "locksim/postgres-17"
	// Past these sizes the file begins again, and an answer is not kept.
	maxFile, maxAnswer = 8 << 20, 256 << 10
)

// answer is what the parser makes of a text.
type answer struct {
	Tree  json.RawMessage `json:",omitempty"`
	Error string          `json:",omitempty"`
}

var (
	compiled, wanted atomic.Bool
	compile          = sync.OnceFunc(func() {
		_, _ = parser.ParseToJSON("")
		compiled.Store(true)
	})

	saved   = sync.OnceValue(readSaved)
	unsaved struct {
		sync.Mutex
		lines []byte
	}
)

func hashOf(sql string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(sql))) }

func savedPath() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, savedFile), err
}

func readSaved() map[string][]byte {
	answers := map[string][]byte{}
	if path, err := savedPath(); err == nil {
		data, _ := os.ReadFile(path)
		if len(data) > maxFile {
			_ = os.Remove(path)
		}
		for line := range bytes.Lines(data) {
			hash, text, _ := bytes.Cut(line, []byte(" "))
			answers[string(hash)] = text
		}
	}
	return answers
}

// Start must be called before any process runs.
func Start() {
	if saved(); wanted.Load() {
		compile()
	}
}

// Ready reports whether Parse would be quick. If not, a process must not call it, or it would seem to hang, and the next Start makes it so.
func Ready(sql string) bool {
	if compiled.Load() || json.Valid(saved()[hashOf(sql)]) {
		return true
	}
	wanted.Store(true)
	return false
}

// Save writes down what has been parsed. It must not be called by a process.
func Save() {
	unsaved.Lock()
	lines := unsaved.lines
	unsaved.lines = nil
	unsaved.Unlock()
	if lines == nil {
		return
	}
	path, err := savedPath()
	if err != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(lines) // in one piece, since other test binaries may be writing too
		_ = file.Close()
	}
}

// treeOf returns the parse tree as JSON.
func treeOf(sql string) ([]byte, error) {
	var a answer
	if json.Unmarshal(saved()[hashOf(sql)], &a) != nil {
		compile()
		if tree, err := parser.ParseToJSON(sql); err != nil {
			a = answer{Error: err.Error()}
		} else {
			a = answer{Tree: []byte(tree)}
		}
		if text, err := json.Marshal(a); err == nil && len(text) <= maxAnswer {
			unsaved.Lock()
			unsaved.lines = fmt.Appendf(unsaved.lines, "\n%s %s", hashOf(sql), text)
			unsaved.Unlock()
		}
	}
	if a.Error != "" {
		return nil, errors.New(a.Error)
	}
	return a.Tree, nil
}
