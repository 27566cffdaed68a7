package kube

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/locksim/locksim/internal/engine/wire"
)

func (s *server) Entries() []wire.Entry {
	entries := make([]wire.Entry, len(s.leases))
	for i, l := range s.leases {
		// Whatever else it holds changes only together with its version.
		entries[i] = wire.Entry{ID: l.uid, Name: l.title(), Value: l.summary()}
	}
	return entries
}

func (*server) Describe(r wire.Request) string {
	verb, l := r.Commands[0][0], leaseOf(r.Commands[0][1:])
	text := strings.ToLower(verb) + " " + l.title()
	switch verb {
	case verbList:
		text = "list leases in " + cmp.Or(l.namespace, "all namespaces")
		for _, term := range l.fields {
			if term.value == "!" {
				text += " !" + term.name
			} else {
				text += " " + term.name + term.value
			}
		}
	case verbCreate:
		text += ": " + l.claim()
	case verbUpdate:
		text += atVersion(l.version) + ": " + l.claim()
	case verbDelete:
		version, _ := l.field(ifVersion)
		text += atVersion(version)
	case verbMalformed:
		text = "send a malformed request"
	}
	return text
}

func (*server) DescribeReply(r wire.Reply) string {
	v := r.Values[0]
	if v.Kind == wire.Error {
		return failureOf(v).summary()
	}
	switch v.Text {
	case replyListed:
		var items []string
		for _, item := range v.Items[1:] {
			l := leaseOf(wordsOf(item))
			items = append(items, l.name+": "+l.summary())
		}
		return cmp.Or(strings.Join(items, "; "), "none")
	case replyFound:
		return leaseOf(wordsOf(v)).summary()
	case replyDeleted:
		return v.Text
	}
	return v.Text + atVersion(leaseOf(wordsOf(v)).version)
}

func (f failure) summary() string {
	switch f.reason {
	case notFound:
		return "not found"
	case alreadyExists:
		return "already exists"
	case unavailable:
		return "503 service unavailable"
	case conflict:
		return "conflict"
	case invalid:
		return fmt.Sprintf("invalid: %s: %s", f.causes[0].Field, strings.TrimPrefix(f.causes[0].Message, "Invalid value: "))
	}
	return "error: " + f.message
}

func (l lease) title() string { return "lease " + plain(strings.TrimPrefix(l.id(), "default/")) }

func (l lease) summary() string { return l.claim() + "," + atVersion(l.version) }

func (l lease) claim() string {
	name, _ := l.field(holder)
	if name == "" {
		return "no holder"
	}
	if seconds, ok := l.field(duration); ok {
		return "holder " + plain(name) + " for " + seconds + "s"
	}
	return "holder " + plain(name)
}

func atVersion(version string) string {
	if version == "" {
		return ""
	}
	return " v" + plain(version)
}

// plain quotes a text that would otherwise break a story's line.
func plain(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
