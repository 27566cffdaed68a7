package store

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/locksim/locksim/internal/engine/wire"
)

// A command begins with its verb, by which a saved schedule names it. Its second word is one of these.
const (
	byCall  = "call"  // the arguments follow
	byHTTP  = "http"  // the host, the path with its query, the body, and then each header's name and value
	byState = "state" // nothing follows
)

var firstWord = regexp.MustCompile(`[A-Za-z_]+`)

func callCommand(args []string) wire.Command {
	verb := "CALL"
	if len(args) > 0 && firstWord.MatchString(args[0]) {
		verb = strings.ToUpper(firstWord.FindString(args[0]))
	}
	return append(wire.Command{verb, byCall}, args...)
}

// The reply to a Call is an Array of its results, with this text. With an error it is an Error with that text, and the error's
// number in the errorTable goes before the results. The reply to an HTTP request is a Status with the code as its
// text; its items are the body, and then each header's name and value.
const callResults = "results"

func listOf(kind wire.Kind, text string, items ...string) wire.Value {
	v := wire.Value{Kind: kind, Text: text, Items: make([]wire.Value, len(items))}
	for i, item := range items {
		v.Items[i] = wire.Value{Kind: wire.Bulk, Text: item}
	}
	return v
}

func textsOf(items []wire.Value) (texts []string) {
	for _, item := range items {
		texts = append(texts, item.Text)
	}
	return texts
}

// errUnavailable is the answer to a Call that the server refuses.
var errUnavailable = errors.New("the server is unavailable")

// errorTable keeps the errors that Handle has returned, so that errors.Is and errors.As work for its caller.
type errorTable struct {
	mu     sync.Mutex
	all    []error
	byText map[string][]int
}

// number is the same for errors that no caller could tell apart. If the handler has returned one and the same
// error twice, as with a package-level variable, then no other error is like it.
func (t *errorTable) number(err error, text string, unique bool) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.IndexFunc(t.byText[text], func(i int) bool {
		return unique && identical(t.all[i], err) || !unique && reflect.DeepEqual(t.all[i], err)
	})
	if at < 0 {
		if t.byText == nil {
			t.byText = map[string][]int{}
		}
		at = len(t.byText[text])
		t.byText[text], t.all = append(t.byText[text], len(t.all)), append(t.all, err)
	}
	return strconv.Itoa(t.byText[text][at])
}

func identical(a, b error) bool { return a != nil && reflect.ValueOf(a).Comparable() && a == b } //nolint:errorlint // it is identity that is in question

// find returns an error by its number. Its text differs only if it names a random value that locksim could not seed,
// which the caller must read as the one that it sent.
func (t *errorTable) find(number, text string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	at, _ := strconv.Atoi(number)
	if slices.Contains(t.byText[text], at) {
		return t.all[at]
	}
	return reworded{t.all[at], text}
}

type reworded struct {
	cause error
	text  string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }
