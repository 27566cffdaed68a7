// Package browser tests the HTML report in a real Chromium. It is a module of its own so
// that the browser's driver stays out of users' go.mod.
//
// The tests are skipped if it is not on PATH; with CI=true
// they fail instead. With go test -artifacts they keep their screenshots.
package browser
