// Package patch makes the standard library that locksim test builds with. It edits copies of a few of Go's
// source files, for go build's -overlay flag, so that they call the hooks of package host. Every edit keeps
// the lines where they were, so stack traces and debuggers still match Go's own files.
package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// ErrMisfit means that a release of Go has changed the code that an edit is for.
var ErrMisfit = errors.New("an edit to the standard library does not fit")

// Files returns the text of each file that is changed or added, by its path in src, which is GOROOT/src.
func Files(src fs.FS) (map[string]string, error) {
	files := additions()
	for _, e := range edits {
		if err := e.apply(src, files); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (e edit) apply(src fs.FS, files map[string]string) error {
	for name := range strings.FieldsSeq(e.files) {
		text, edited := files[name]
		if !edited {
			original, err := fs.ReadFile(src, name)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			text = string(original)
		}
		if strings.Count(text, e.old) == 1 {
			files[name] = strings.Replace(text, e.old, strings.ReplaceAll(e.with, "@", e.old), 1)
			return nil
		}
	}
	return fmt.Errorf("%w: %q is not in %s exactly once", ErrMisfit, strings.TrimSpace(e.old), e.files)
}
