package kube

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Service is the API server, as a scenario lists it.
type Service struct{}

// Name implements wire.Service.
func (Service) Name() string { return "kube" }

// Start implements wire.Service.
func (Service) Start(time.Time) (wire.Server, error) { return &server{}, nil }

// server keeps nothing for a connection, and has no timers: a lease runs out only in its clients' eyes.
type server struct {
	revision int     // counts the writes; the last one's resource version
	leases   []lease // by id
}

func (s *server) Key() string {
	var b key.Builder
	b.Int(s.revision)
	for _, l := range s.leases {
		b.Strings(l.words())
	}
	return string(b)
}

func (*server) Timer() time.Duration          { return 0 }
func (*server) Sessions() []wire.SessionState { return nil }
func (*server) Verb(r wire.Request) string    { return r.Commands[0][0] }

// Actions has none. What the API server has acknowledged, a majority of etcd has on disk, and no lease hangs on its clock.
func (*server) Actions() []wire.Action { return nil }

// ActionsFor offers to refuse any request, as an API server does that is starting, stopping or cut off from etcd.
func (s *server) ActionsFor(r wire.Request) []wire.Action {
	return []wire.Action{wire.Refusal(s, r, failure{reason: unavailable, message: "the server is currently unable to handle the request"}.reply())}
}

func (s *server) Apply(in wire.Input) (wire.Outcome, error) {
	switch in.Op {
	case wire.Close, wire.Kill, wire.Elapse:
		return wire.Outcome{Next: s}, nil
	case wire.Run:
	default:
		return wire.Outcome{}, fmt.Errorf("the simulated Kubernetes API server takes no input of kind %d", in.Op)
	}
	cmd := in.Request.Commands[0]
	next, value := s.run(cmd[0], leaseOf(cmd[1:]), in.Now)
	return wire.Outcome{
		Next:      next,
		Replies:   []wire.Reply{{Session: in.Request.Session, Values: []wire.Value{value}}},
		ReadClock: value.Text == replyCreated,
		Wrote:     next != s,
	}, nil
}

func (s *server) run(verb string, l lease, now time.Time) (*server, wire.Value) {
	switch verb {
	case verbGet:
		if at, found := s.find(l); found {
			return s, s.leases[at].reply(replyFound)
		}
		return s, missing(l.name)
	case verbList:
		return s, s.list(l)
	case verbCreate:
		return s.create(l, now)
	case verbUpdate:
		return s.update(l, now)
	case verbDelete:
		return s.delete(l)
	}
	return s, failure{reason: l.fields[0].name, message: l.fields[0].value}.reply()
}

func (s *server) find(l lease) (at int, found bool) {
	return slices.BinarySearchFunc(s.leases, l.id(), func(l lease, id string) int { return strings.Compare(l.id(), id) })
}

func (s *server) list(query lease) wire.Value {
	v := texts(wire.Array, replyListed, []string{strconv.Itoa(s.revision)})
	for _, l := range s.leases {
		if (query.namespace == "" || query.namespace == l.namespace) && selects(query.fields, l) {
			v.Items = append(v.Items, l.reply(replyFound))
		}
	}
	return v
}

// The order of the checks in the functions below is the real server's: it decides which error a request
// with two flaws gets.

func (s *server) create(l lease, now time.Time) (*server, wire.Value) {
	if causes := validate(l); len(causes) > 0 {
		return s, rejected(asKind, l.name, causes)
	}
	if version, err := parseVersion(l.version); err == nil && version != 0 {
		return s, failure{reason: unknown, message: "resourceVersion should not be set on objects to be created"}.reply()
	}
	if _, found := s.find(l); found {
		return s, taken(l.name)
	}
	return s.insert(l, now)
}

func (s *server) insert(l lease, now time.Time) (*server, wire.Value) {
	l.version = strconv.Itoa(s.revision + 1)
	l.uid = fmt.Sprintf("00000000-0000-4000-8000-%012d", s.revision+1)
	l.created = now.UTC().Format(time.RFC3339)
	l = l.stored()
	at, _ := s.find(l)
	return &server{s.revision + 1, slices.Insert(slices.Clone(s.leases), at, l)}, l.reply(replyCreated)
}

func (s *server) update(l lease, now time.Time) (*server, wire.Value) {
	var old lease
	at, found := s.find(l)
	if found {
		old = s.leases[at]
	}
	if l.uid != "" && l.uid != old.uid {
		return s, conflicting(asResource, l.name, fmt.Sprintf("StorageError: invalid object, Code: 4, Key: /registry/leases/%s, ResourceVersion: 0, "+
			"AdditionalErrorMsg: Precondition failed: UID in precondition: %s, UID in object meta: %s", l.id(), l.uid, old.uid))
	}
	version, err := parseVersion(l.version)
	switch {
	case err != nil:
		return s, failure{reason: unknown, message: err.Error()}.reply()
	case !found: // unlike most objects, a lease is created by an update
	case version == 0:
		return s, rejected(asResource, l.name, []cause{invalidValue("metadata.resourceVersion", "0", "must be specified for an update")})
	case strconv.FormatUint(version, 10) != old.version:
		return s, conflicting(asResource, l.name, "the object has been modified; please apply your changes to the latest version and try again")
	}
	switch causes := validate(l); {
	case len(causes) > 0:
		return s, rejected(asKind, l.name, causes)
	case !found:
		return s.insert(l, now)
	case slices.Equal(l.fields, old.fields): // it is not written, and so keeps its version
		return s, old.reply(replyUpdated)
	}
	l.uid, l.created, l.version = old.uid, old.created, strconv.Itoa(s.revision+1)
	l = l.stored()
	next := &server{s.revision + 1, slices.Clone(s.leases)}
	next.leases[at] = l
	return next, l.reply(replyUpdated)
}

func (s *server) delete(l lease) (*server, wire.Value) {
	at, found := s.find(l)
	if !found {
		return s, missing(l.name)
	}
	old := s.leases[at]
	if uid, ok := l.field(ifUID); ok && uid != old.uid {
		return s, conflicting(asKind, l.name, fmt.Sprintf(
			"the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated", uid, old.uid))
	}
	if version, ok := l.field(ifVersion); ok && version != old.version {
		return s, conflicting(asKind, l.name, fmt.Sprintf(
			"the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified", version, old.version))
	}
	return &server{s.revision + 1, slices.Delete(slices.Clone(s.leases), at, at+1)}, old.reply(replyDeleted)
}

// parseVersion gives 0 for none.
func parseVersion(text string) (uint64, error) {
	if text == "" {
		return 0, nil
	}
	return strconv.ParseUint(text, 10, 64)
}
