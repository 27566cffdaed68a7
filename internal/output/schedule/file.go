package schedule

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/locksim/locksim/internal/output/atomicfile"
)

// Load reads a schedule file.
func Load(path string) (*Schedule, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	s, err := Parse(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Save writes a schedule's text, all at once or not at all, and makes the directory if need be.
func Save(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(text))
}
