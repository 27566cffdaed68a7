package kube

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// The reasons for which the server turns a request down, as client-go's IsNotFound and its kin know them.
const (
	notFound      = "NotFound"
	alreadyExists = "AlreadyExists"
	conflict      = "Conflict"
	invalid       = "Invalid"
	badRequest    = "BadRequest"
	unavailable   = "ServiceUnavailable"
	unknown       = "" // an error that the server passes on as it is
)

var statusCodes = map[string]int{
	notFound:      http.StatusNotFound,
	alreadyExists: http.StatusConflict,
	conflict:      http.StatusConflict,
	invalid:       http.StatusUnprocessableEntity,
	badRequest:    http.StatusBadRequest,
	unavailable:   http.StatusServiceUnavailable,
	unknown:       http.StatusInternalServerError,
}

// failure is a Status that reports an error.
type failure struct {
	reason, message string
	kind, name      string // what it is about, if it says
	causes          []cause
}

// cause is one field that is invalid.
type cause struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Field   string `json:"field"`
}

func (f failure) reply() wire.Value {
	words := []string{f.message, f.kind, f.name}
	for _, c := range f.causes {
		words = append(words, c.Reason, c.Message, c.Field)
	}
	return texts(wire.Error, f.reason, words)
}

func failureOf(v wire.Value) failure {
	words := wordsOf(v)
	f := failure{reason: v.Text, message: words[0], kind: words[1], name: words[2]}
	for c := range slices.Chunk(words[3:], 3) {
		f.causes = append(f.causes, cause{c[0], c[1], c[2]})
	}
	return f
}

// The server calls a lease by its resource in some errors, and by its kind in others.
const (
	asResource = "leases"
	asKind     = "Lease"
)

func about(kind, name string) string { return fmt.Sprintf("%s.%s %q", kind, group, name) }

func missing(name string) wire.Value {
	return failure{reason: notFound, message: about(asResource, name) + " not found", kind: asResource, name: name}.reply()
}

func taken(name string) wire.Value {
	return failure{reason: alreadyExists, message: about(asResource, name) + " already exists", kind: asResource, name: name}.reply()
}

func conflicting(kind, name, why string) wire.Value {
	return failure{reason: conflict, message: "Operation cannot be fulfilled on " + about(kind, name) + ": " + why, kind: kind, name: name}.reply()
}

func rejected(kind, name string, causes []cause) wire.Value {
	var parts []string
	for _, c := range causes {
		if part := c.Field + ": " + c.Message; !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	list := strings.Join(parts, ", ")
	if len(parts) > 1 {
		list = "[" + list + "]"
	}
	return failure{reason: invalid, message: about(kind, name) + " is invalid: " + list, kind: kind, name: name, causes: causes}.reply()
}
