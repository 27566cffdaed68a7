package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// noise lists the headers that only trace, count or sign a request. They would make each request unlike all others.
var noise = []string{"Traceparent", "Tracestate", "Amz-Sdk-Invocation-Id", "Amz-Sdk-Request", "X-Amz-Date", "X-Amzn-Trace-Id"}

// httpCommand reads and closes the request's body.
func httpCommand(r *http.Request, ignored []string) (wire.Command, error) {
	var body []byte
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
	}
	header := r.Header.Clone()
	for _, name := range slices.Concat(noise, ignored) {
		header.Del(name)
	}
	if strings.HasPrefix(header.Get("Authorization"), "AWS4-") {
		header.Del("Authorization")
	}
	cmd := wire.Command{cmp.Or(r.Method, http.MethodGet), byHTTP, cmp.Or(r.Host, r.URL.Host), r.URL.RequestURI(), string(body)}
	return append(cmd, flatten(header)...), nil
}

// requestOf returns the request as a real server hands it to a handler.
func requestOf(ctx context.Context, cmd wire.Command) (*http.Request, error) {
	target, err := url.ParseRequestURI(cmd[3])
	if err != nil {
		return nil, fmt.Errorf("the request's URL is not valid: %w", err)
	}
	r := &http.Request{
		Method: cmd[0], Host: cmd[2], URL: target, RequestURI: cmd[3], Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: headerOf(cmd[5:]), Body: io.NopCloser(strings.NewReader(cmd[4])), ContentLength: int64(len(cmd[4])),
	}
	return r.WithContext(ctx), nil
}

func httpReply(method string, w *httptest.ResponseRecorder) wire.Value {
	response, body := w.Result(), w.Body.String()
	defer response.Body.Close()
	if method == http.MethodHead || response.StatusCode == http.StatusNoContent || response.StatusCode == http.StatusNotModified {
		body = ""
	}
	return listOf(wire.Status, strconv.Itoa(response.StatusCode), append([]string{body}, flatten(response.Header)...)...)
}

func responseOf(reply wire.Value, r *http.Request) *http.Response {
	code, _ := strconv.Atoi(reply.Text)
	body, header := reply.Items[0].Text, headerOf(textsOf(reply.Items[1:]))
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if r.Method != http.MethodHead || err != nil {
		length = int64(len(body))
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	return &http.Response{
		Status: statusOf(reply), StatusCode: code, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: io.NopCloser(strings.NewReader(body)), ContentLength: length, Request: r,
	}
}

func statusOf(reply wire.Value) string {
	code, _ := strconv.Atoi(reply.Text)
	return strings.TrimSpace(reply.Text + " " + http.StatusText(code))
}

// flatten lists each header's name and value, in a fixed order.
func flatten(header http.Header) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			words = append(words, http.CanonicalHeaderKey(name), value)
		}
	}
	return words
}

func headerOf(words []string) http.Header {
	header := http.Header{}
	for pair := range slices.Chunk(words, 2) {
		header.Add(pair[0], pair[1])
	}
	return header
}
