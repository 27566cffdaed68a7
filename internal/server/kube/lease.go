// Package kube simulates the Lease API of a Kubernetes API server, and gives an HTTP client a way to it.
//
// A request is JSON only up to the transport. From there on it is a list of words, each field's value
// a word of its own, so that a holder's random name can be recognised wherever it stands.
package kube

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

const (
	group      = "coordination.k8s.io"
	apiVersion = group + "/v1"
)

// The first word of a command. Saved schedules name a request by it. The words of a lease follow.
const (
	verbGet       = "GET"
	verbList      = "LIST" // its fields are the terms of its selector
	verbCreate    = "CREATE"
	verbUpdate    = "UPDATE"
	verbDelete    = "DELETE"    // its fields are its preconditions
	verbMalformed = "MALFORMED" // its one field is the reason and the message of the failure
)

// The names of a lease's fields. A label's or an annotation's key follows its prefix.
const (
	holder           = "holderIdentity"
	duration         = "leaseDurationSeconds"
	acquired         = "acquireTime"
	renewed          = "renewTime"
	transitions      = "leaseTransitions"
	owners           = "ownerReferences" // as JSON
	labelPrefix      = "label "
	annotationPrefix = "annotation "
)

// The preconditions of a DELETE.
const (
	ifUID     = "uid"
	ifVersion = "resourceVersion"
)

type field struct{ name, value string }

// lease is a Lease object, as stored or as sent. It is never changed once shared.
type lease struct {
	namespace, name       string
	uid, version, created string
	fields                []field // in a fixed order; one that the client left out is not among them

	items []wire.Value // its words, once it is stored, for all replies to share
}

func (l lease) id() string { return l.namespace + "/" + l.name }

func (l lease) field(name string) (value string, present bool) {
	if i := slices.IndexFunc(l.fields, func(f field) bool { return f.name == name }); i >= 0 {
		return l.fields[i].value, true
	}
	return "", false
}

// under lists the labels or the annotations, by their keys.
func (l lease) under(prefix string) (found []field) {
	for _, f := range l.fields {
		if name, ok := strings.CutPrefix(f.name, prefix); ok {
			found = append(found, field{name, f.value})
		}
	}
	return found
}

func (l lease) words() []string {
	words := append(make([]string, 0, 5+2*len(l.fields)), l.namespace, l.name, l.uid, l.version, l.created)
	for _, f := range l.fields {
		words = append(words, f.name, f.value)
	}
	return words
}

func leaseOf(words []string) lease {
	l := lease{namespace: words[0], name: words[1], uid: words[2], version: words[3], created: words[4]}
	for pair := range slices.Chunk(words[5:], 2) {
		l.fields = append(l.fields, field{pair[0], pair[1]})
	}
	return l
}

func (l lease) command(verb string) wire.Command { return append(wire.Command{verb}, l.words()...) }

// A reply is a wire.Value whose Text is one of these, or the reason of a failure.
const (
	replyFound   = "found"   // the items are the words of a lease
	replyCreated = "created" // likewise
	replyUpdated = "updated" // likewise
	replyDeleted = "deleted" // likewise
	replyListed  = "listed"  // the store's version, then a replyFound for each lease
)

// stored returns the lease in the form in which a server keeps it.
func (l lease) stored() lease {
	l.items = texts(wire.Array, "", l.words()).Items
	return l
}

// reply is for a lease that is stored.
func (l lease) reply(what string) wire.Value {
	return wire.Value{Kind: wire.Array, Text: what, Items: l.items}
}

func texts(kind wire.Kind, what string, words []string) wire.Value {
	v := wire.Value{Kind: kind, Text: what, Items: make([]wire.Value, len(words))}
	for i, word := range words {
		v.Items[i] = wire.Value{Kind: wire.Bulk, Text: word}
	}
	return v
}

func wordsOf(v wire.Value) []string {
	words := make([]string, len(v.Items))
	for i, item := range v.Items {
		words[i] = item.Text
	}
	return words
}
