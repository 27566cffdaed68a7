package s3lease_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/stores/s3lease"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// options retry as the SDK does by default, but after a fixed delay: its jitter comes from a source that locksim cannot seed.
func options(client *http.Client) s3.Options {
	return s3.Options{Region: "us-east-1", UsePathStyle: true, HTTPClient: client,
		Retryer: retry.NewStandard(func(o *retry.StandardOptions) {
			o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return time.Second, nil })
		}),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}
}

func scenario(acquire func(*s3lease.Lease, context.Context) error) locksim.Lock {
	server := s3lease.NewServer()
	return locksim.Lock{
		Services: []sim.Service{server}, Require: model.Unfenced(),
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			lease := &s3lease.Lease{Client: s3.New(options(server.Client(p))), Bucket: "locks", Key: resource, TTL: ttl}
			if err := acquire(lease, ctx); err != nil {
				return nil, err
			}
			return &model.Lease{Release: lease.Release}, nil
		},
	}
}

func TestLease(t *testing.T) {
	s := scenario((*s3lease.Lease).Acquire)
	if !effort.Release() {
		s.Processes, s.Faults = 2, &sim.Faults{Crashes: 1, LostReplies: 1, Total: 1}
	}
	locksim.Check(t, s)
}

func TestDeletingAnExpiredLeaseLetsTwoIn(t *testing.T) {
	s := scenario((*s3lease.Lease).AcquireByDeleting)
	s.Faults, s.Search.Skip = &sim.Faults{}, []string{"chance"}
	r := locksim.Explore(t, s)
	story := r.Story(model.LeaseExclusion)
	if t.Log(story); r.Verdict(model.LeaseExclusion) != model.Violated || !strings.Contains(story, "s3: DELETE /locks/settlement") {
		t.Errorf("want lease-exclusion violated by a DELETE:\n%s", r)
	}
}
