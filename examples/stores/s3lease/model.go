// Package s3lease is a lease on S3's conditional writes, through the AWS SDK, and a model of S3 on which to check it.
package s3lease

import (
	"crypto/md5"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/locksim/locksim/sim/store"
)

// State is all that the server knows.
type State struct {
	Objects map[string]Object // by bucket and key, as in /locks/settlement
}

// Object is the latest version of an object.
type Object struct {
	Body     string
	Modified time.Time
}

// An ETag is a hash of the body, so writing the same body again gives the same ETag.
func (o Object) etag() string { return fmt.Sprintf(`"%x"`, md5.Sum([]byte(o.Body))) }

// NewServer returns an S3 server for a scenario's Services. It has GetObject, PutObject and DeleteObject, for a
// client that sets UsePathStyle. Every bucket exists. It never answers 409, as S3 may when two conditional writes overlap.
func NewServer() *store.Server[State] {
	return store.New(store.Model[State]{
		Name: "s3",
		Init: func() State { return State{Objects: map[string]Object{}} },
		HTTP: (*State).serve,
	})
}

func (s *State) serve(w http.ResponseWriter, r *http.Request) {
	object, exists := s.Objects[r.URL.Path]
	now, ifMatch := store.Now(r.Context()), r.Header.Get("If-Match")
	switch {
	case !exists && (r.Method == http.MethodGet || ifMatch != ""):
		fail(w, http.StatusNotFound, "NoSuchKey")
	case ifMatch != "" && ifMatch != object.etag(), exists && r.Method == http.MethodPut && r.Header.Get("If-None-Match") == "*":
		fail(w, http.StatusPreconditionFailed, "PreconditionFailed")
	case r.Method == http.MethodGet:
		w.Header().Set("Date", now.Format(http.TimeFormat))
		w.Header().Set("Last-Modified", object.Modified.Format(http.TimeFormat))
		w.Header().Set("ETag", object.etag())
		fmt.Fprint(w, object.Body)
	case r.Method == http.MethodPut:
		body, _ := io.ReadAll(r.Body) // it is in memory
		object = Object{Body: string(body), Modified: now.Truncate(time.Second)}
		s.Objects[r.URL.Path] = object
		w.Header().Set("ETag", object.etag())
	case r.Method == http.MethodDelete:
		delete(s.Objects, r.URL.Path)
		w.WriteHeader(http.StatusNoContent)
	default:
		panic("the model does not have this request") // which ends the check
	}
}

func fail(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}
