package s3lease

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// ErrHeld means that somebody else has the lease.
var ErrHeld = errors.New("the lease is held")

// free is the body of a lease that has been released. That of a held lease is its owner's random name.
const free = "free"

// Lease is one object in a bucket. It expires by the server's clock, so the clients' clocks need not agree.
type Lease struct {
	Client      *s3.Client
	Bucket, Key string
	TTL         time.Duration

	etag *string // of this owner's write
}

// Acquire tries once. It replaces a free or expired lease only if that is still the one that it has read.
func (l *Lease) Acquire(ctx context.Context) error {
	seen, err := l.readAvailable(ctx)
	if err != nil {
		return err
	}
	return l.write(ctx, rand.Text(), seen)
}

// AcquireByDeleting has a bug. It deletes a free or expired lease, and then creates its own. But by the
// time of the delete, somebody else may have taken the lease.
func (l *Lease) AcquireByDeleting(ctx context.Context) error {
	seen, err := l.readAvailable(ctx)
	if seen != nil {
		_, err = l.Client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &l.Bucket, Key: &l.Key})
	}
	if err != nil {
		return err
	}
	return l.write(ctx, rand.Text(), nil)
}

// Release frees the lease, unless somebody else has taken it over.
func (l *Lease) Release(ctx context.Context) error { return l.write(ctx, free, l.etag) }

// readAvailable returns the ETag of a free or expired lease, nil if there is no object, or ErrHeld.
func (l *Lease) readAvailable(ctx context.Context) (*string, error) {
	object, err := l.Client.GetObject(ctx, &s3.GetObjectInput{Bucket: &l.Bucket, Key: &l.Key})
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer object.Body.Close()
	owner, err := io.ReadAll(object.Body)
	if err != nil {
		return nil, err
	}
	// Both times are in whole seconds, so only a difference of more than the TTL shows that it has passed.
	now, _ := middleware.GetServerTime(object.ResultMetadata)
	if string(owner) != free && now.Sub(aws.ToTime(object.LastModified)) <= l.TTL {
		return nil, ErrHeld
	}
	return object.ETag, nil
}

// write replaces the object that has this ETag. If that is nil, it creates the object unless there is one.
func (l *Lease) write(ctx context.Context, body string, replaces *string) error {
	input := &s3.PutObjectInput{Bucket: &l.Bucket, Key: &l.Key, Body: strings.NewReader(body), IfMatch: replaces}
	if replaces == nil {
		input.IfNoneMatch = aws.String("*")
	}
	output, err := l.Client.PutObject(ctx, input)
	if err == nil {
		l.etag = output.ETag
	}
	return err
}
