// Package gotest runs go test with the patched standard library. All that it writes is in the user's cache
// directory: Go's installation and the user's module stay as they are.
package gotest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/locksim/locksim/internal/engine/host/patch"
)

// Build is what a go command needs to use the patched standard library.
type Build struct {
	Go      string   // the command
	Overlay string   // the file for its -overlay flag
	Env     []string // to add to its environment

	dir     string // in which it runs; "" for the current one
	goFlags []string
}

// toolchain is what "go env" says.
type toolchain struct{ GOROOT, GOVERSION, GOMODCACHE, GOFLAGS string }

// overlay is the format of the file for -overlay.
type overlay struct{ Replace map[string]string }

// Prepare patches the release of Go that the go command picks in dir. If the user has an overlay too, in
// that file or else in GOFLAGS, the build has both.
func Prepare(dir, usersOverlay string) (*Build, error) {
	tools, err := findToolchain(dir)
	if err != nil {
		return nil, err
	}
	files, err := patch.Files(os.DirFS(filepath.Join(tools.GOROOT, "src")))
	if errors.Is(err, patch.ErrMisfit) {
		return nil, fmt.Errorf("this release of locksim cannot patch %s. Upgrade locksim, use Go 1.26 or 1.27, or run plain go test (%w)", tools.GOVERSION, err)
	} else if err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "locksim")

	b := &Build{Go: "go", dir: dir}
	flagged, goFlags := takeFlag(strings.Fields(tools.GOFLAGS), "overlay")
	if b.goFlags = goFlags; usersOverlay == "" {
		usersOverlay = flagged
	}
	root := tools.GOROOT
	if isInside(root, tools.GOMODCACHE) {
		if root, err = b.linkToolchain(cache, root); err != nil {
			return nil, err
		}
	}
	replace, err := readOverlay(dir, usersOverlay)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(replace, func(_, with string) bool { return isInside(with, cache) }) // an earlier Build's
	for name, text := range files {
		original := filepath.Join(root, "src", filepath.FromSlash(name))
		if _, taken := replace[original]; taken {
			return nil, fmt.Errorf("%s replaces %s, which locksim has to patch", usersOverlay, original)
		}
		if replace[original], err = store(cache, []byte(text), filepath.Base(name)); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(overlay{replace})
	if err == nil {
		b.Overlay, err = store(cache, text, "overlay.json")
	}
	return b, err
}

func findToolchain(dir string) (tools toolchain, err error) {
	cmd := exec.Command("go", "env", "-json", "GOROOT", "GOVERSION", "GOMODCACHE", "GOFLAGS")
	cmd.Dir, cmd.Stderr = dir, os.Stderr // it may download a toolchain, and say so
	text, err := cmd.Output()
	if err != nil {
		return tools, fmt.Errorf("go env: %w", err)
	}
	return tools, json.Unmarshal(text, &tools)
}

func isInside(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// linkToolchain gives a toolchain that GOTOOLCHAIN fetched a second path. Go refuses an overlay for a path in the module cache.
func (b *Build) linkToolchain(cache, root string) (link string, err error) {
	link = filepath.Join(cache, contentName([]byte(root), "goroot"))
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return "", err
	}
	if err := os.Symlink(root, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	bin := filepath.Join(link, "bin")
	b.Go = filepath.Join(bin, "go")
	b.Env = []string{"GOROOT=" + link, "GOTOOLCHAIN=local", "PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH")}
	return link, nil
}

func readOverlay(dir, file string) (map[string]string, error) {
	read := overlay{map[string]string{}}
	if file == "" {
		return read.Replace, nil
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &read)
	}
	if err != nil {
		return nil, fmt.Errorf("-overlay %s: %w", file, err)
	}
	replace := map[string]string{}
	maps.Copy(replace, read.Replace) // which is nil if the file says null
	return replace, nil
}

func contentName(content []byte, suffix string) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%x-%s", sum[:8], suffix)
}

// store names a file by its content, and renames it into place, so that several commands can run at once.
func store(cache string, content []byte, suffix string) (path string, err error) {
	path = filepath.Join(cache, contentName(content, suffix))
	if stored, err := os.ReadFile(path); err == nil && bytes.Equal(stored, content) {
		return path, nil
	}
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return "", err
	}
	return path, maybe.WriteFile(path, content, 0o666)
}

// Exports returns commands for a POSIX shell, after which every go command that it starts makes this build.
func (b *Build) Exports() string {
	flag := "-overlay=" + b.Overlay
	if strings.ContainsAny(flag, " \t") {
		flag = `"` + flag + `"`
	}
	var text strings.Builder
	for _, setting := range append([]string{"GOFLAGS=" + strings.Join(append(b.goFlags, flag), " ")}, b.Env...) {
		name, value, _ := strings.Cut(setting, "=")
		fmt.Fprintf(&text, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	return text.String()
}
