package page

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/output/render"
)

// around is the number of lines shown on each side of a step's own.
const around = 2

type codeLine struct {
	Number int
	Text   string
	Own    bool // the step's
}

// Code is the lines around the quoted step's source, or nil if they cannot be vouched for.
func (l line) Code() []codeLine {
	own, err := strconv.Atoi(l.Quoted.Source[strings.LastIndex(l.Quoted.Source, ":")+1:])
	lines := compiled(l.Quoted.File)
	if err != nil || own < 1 || own > len(lines) {
		return nil
	}
	first := max(1, own-around)
	var code []codeLine
	for i, text := range outdent(lines[first-1 : min(len(lines), own+around)]) {
		code = append(code, codeLine{first + i, render.Printable(strings.ReplaceAll(text, "\t", "  ")), first+i == own})
	}
	return code
}

// compiled returns the lines of a file, unless it has changed since this program was built: its line
// numbers might then point at other code. A build with -trimpath has no paths to follow.
func compiled(path string) []string {
	self, err := os.Executable()
	if err != nil || !filepath.IsAbs(path) {
		return nil
	}
	program, err := os.Stat(self)
	if err != nil {
		return nil
	}
	if file, err := os.Stat(path); err != nil || file.ModTime().After(program.ModTime()) {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	var lines []string
	for text := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimRight(text, "\r\n"))
	}
	return lines
}

// outdent removes the tabs with which all lines but the empty ones begin.
func outdent(lines []string) []string {
	common := -1
	for _, text := range lines {
		if tabs := len(text) - len(strings.TrimLeft(text, "\t")); text != "" && (common < 0 || tabs < common) {
			common = tabs
		}
	}
	for i, text := range lines {
		if text != "" {
			lines[i] = text[common:]
		}
	}
	return lines
}
