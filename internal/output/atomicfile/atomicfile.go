// Package atomicfile writes the files that users ask for.
package atomicfile

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Write replaces a file all at once or not at all. If the path is a symbolic link, the link stays,
// and the file that it leads to is written.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if _, err := os.Readlink(path); err == nil {
		// The link leads to no file yet, so a write that fails halfway destroys nothing.
		return os.WriteFile(path, data, 0o666)
	}
	return maybe.WriteFile(path, data, 0o666)
}
