package kube

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/keytest"
)

// direct is a transport with no process and no faults.
type direct struct {
	state wire.Server
	last  wire.Outcome
	row   string // the last request and its reply, as a story has them
}

func (d *direct) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	cmd, err := commandOf(req, body)
	if err != nil {
		return nil, err
	}
	r := wire.Request{Commands: []wire.Command{cmd}}
	if d.last, err = d.state.Apply(wire.Input{Op: wire.Run, Request: r, Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}); err != nil {
		return nil, err
	}
	d.state = d.last.Next
	d.row = d.state.Describe(r) + " -> " + d.state.DescribeReply(d.last.Replies[0])
	return respond(req, d.last.Replies[0].Values[0]), nil
}

const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases"

func TestStepsAndTheirWords(t *testing.T) {
	object := func(version, spec string) string {
		return `{"metadata":{"name":"x","resourceVersion":"` + version + `"},"spec":{` + spec + `}}`
	}
	const a, b = `"holderIdentity":"A","leaseDurationSeconds":15`, `"holderIdentity":"B\n"`
	d := &direct{state: &server{}}
	for _, step := range []struct {
		request
		code  int
		row   string
		wrote bool
	}{
		{request{"GET", leases + "/x", ""}, 404, "get lease x -> not found", false},
		{request{"POST", leases, object("", a)}, 201, "create lease x: holder A for 15s -> created v1", true},
		{request{"POST", leases, object("", b)}, 409, `create lease x: holder "B\n" -> already exists`, false},
		{request{"GET", leases + "/x?timeout=5s", ""}, 200, "get lease x -> holder A for 15s, v1", false},
		{request{"PUT", leases + "/x", object("1", a)}, 200, "update lease x v1: holder A for 15s -> updated v1", false},
		{request{"PUT", leases + "/x", object("1", "")}, 200, "update lease x v1: no holder -> updated v2", true},
		{request{"PUT", leases + "/x", object("1", a)}, 409, "update lease x v1: holder A for 15s -> conflict", false},
		{request{"PUT", leases + "/x", object("", a)}, 422, "update lease x: holder A for 15s -> invalid: metadata.resourceVersion: 0: must be specified for an update", false},
		{request{"PUT", leases + "/x", object("2", `"leaseDurationSeconds":0`)}, 422, "update lease x v2: no holder -> invalid: spec.leaseDurationSeconds: 0: must be greater than 0", false},
		{request{"PUT", leases + "/y", object("2", a)}, 400, "send a malformed request -> error: the name of the object (x) does not match the name on the URL (y)", false},
		{request{"PUT", strings.Replace(leases, "default", "apps", 1) + "/x", object("", a)}, 201, "update lease apps/x: holder A for 15s -> created v3", true},
		{request{"GET", leases + "?labelSelector=app%3Dx,!old", ""}, 200, "list leases in default app=x !old -> none", false},
		{request{"GET", "/apis/coordination.k8s.io/v1/leases", ""}, 200, "list leases in all namespaces -> x: holder A for 15s, v3; x: no holder, v2", false},
		{request{"DELETE", leases + "/x", `{"preconditions":{"resourceVersion":"1"}}`}, 409, "delete lease x v1 -> conflict", false},
		{request{"DELETE", leases + "/x", ""}, 200, "delete lease x -> deleted", true},
	} {
		before := d.state
		key := before.Key()
		if code, _ := (&side{transport: d}).send(t, step.request); code != step.code || d.row != step.row {
			t.Errorf("got %d %s\nwant %d %s", code, d.row, step.code, step.row)
		}
		if changed := d.state.Key() != key; changed != step.wrote || d.last.Wrote != step.wrote {
			t.Errorf("%s: the key changed: %v, Wrote: %v, want %v", step.row, changed, d.last.Wrote, step.wrote)
		}
		if d.last.ReadClock != (step.code == http.StatusCreated) {
			t.Errorf("%s: ReadClock is %v, but only a new lease has the server's time in it", step.row, d.last.ReadClock)
		}
		if before.Key() != key {
			t.Errorf("%s changed the state before it", step.row)
		}
	}
}

func TestKeyCoversTheState(t *testing.T) {
	s := &server{1, []lease{{"n", "x", "u", "1", "t", []field{{holder, "A"}}, nil}}}
	keytest.Covers(t, s, s.Key, "leases.items")
}

func TestWhatIsNotSimulatedSaysWhatToDo(t *testing.T) {
	const protobuf = "application/vnd.kubernetes.protobuf"
	for _, c := range []struct {
		request
		header http.Header
		want   string
	}{
		{request{"GET", "/api/v1/namespaces/default/configmaps/x", ""}, nil, "Elect with a resourcelock.LeaseLock"},
		{request{"GET", "/apis/coordination.k8s.io/v1beta1/namespaces/default/leasecandidates/x", ""}, nil, "only the Leases of coordination.k8s.io/v1"},
		{request{"GET", leases + "/x/status", ""}, nil, "only the Leases"},
		{request{"POST", "/api/v1/namespaces/default/events", "{}"}, nil, "Leave the lock's EventRecorder nil"},
		{request{"GET", "/api", ""}, nil, "discovery"},
		{request{"GET", "/apis/coordination.k8s.io/v1", ""}, nil, "discovery"},
		{request{"GET", leases + "?allowWatchBookmarks=true&resourceVersion=5&watch=true", ""}, nil, "Poll with Get or List"},
		{request{"GET", "/apis/coordination.k8s.io/v1/watch/leases", ""}, nil, "Poll with Get or List"},
		{request{"GET", leases + "/x?resourceVersion=0", ""}, nil, "stale cache"},
		{request{"GET", leases + "?limit=500&resourceVersion=0", ""}, nil, "use no informer"},
		{request{"GET", leases + "?labelSelector=a+in+(b)", ""}, nil, "Use only key=value"},
		{request{"GET", "/apis/coordination.k8s.io/v1/leases/x", ""}, nil, `no cluster has a namespace ""`},
		{request{"GET", strings.Replace(leases, "default", "Prod", 1), ""}, nil, `no cluster has a namespace "Prod"`},
		{request{"PATCH", leases + "/x", "{}"}, nil, "Get the lease, change it, and Update it"},
		{request{"DELETE", leases, ""}, nil, "Delete of one lease"},
		{request{"DELETE", leases + "/x", `{"propagationPolicy":"Foreground"}`}, nil, "propagationPolicy"},
		{request{"DELETE", leases + "/x", `{"dryRun":["All"]}`}, nil, "dryRun"},
		{request{"POST", leases + "?dryRun=All", "{}"}, nil, "dryRun"},
		{request{"POST", leases, `{"metadata":{"generateName":"x"}}`}, nil, "Give the lease a Name"},
		{request{"POST", leases, `{"metadata":{"name":"x","finalizers":["f"]}}`}, nil, "finalizers"},
		{request{"POST", leases, `{"metadata":{"name":"x"},"spec":{"preferredHolder":"B"}}`}, nil, "not Coordinated"},
		{request{"POST", leases, "k8s\x00"}, http.Header{"Content-Type": {protobuf}}, `ContentType to "application/json"`},
		{request{"GET", leases + "/x", ""}, http.Header{"Accept": {protobuf}}, "AcceptContentTypes"},
		{request{"GET", leases + "/x", ""}, http.Header{"Accept": {"application/json;as=Table;g=meta.k8s.io;v=v1"}}, "as=Table"},
	} {
		req, err := http.NewRequestWithContext(t.Context(), c.method, c.path, nil)
		if err != nil {
			t.Fatal(err)
		}
		req.Header = c.header
		if _, err := commandOf(req, []byte(c.body)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, want an error with %q", c.request, err, c.want)
		}
	}
}
