package s3lease_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/locksim/locksim/examples/stores/internal/compare"
	"github.com/locksim/locksim/examples/stores/s3lease"
)

// MinIO stands in for S3. It lets an If-Match on a missing object pass, where S3's documents give 404, so that is not compared.
func TestObjectsAreAsInMinIO(t *testing.T) {
	const user, password = "locksim", "only-for-this-test"
	address := "127.0.0.1:" + compare.FreePort(t)
	connect := func(client *http.Client) *s3.Client {
		return s3.New(options(client), func(o *s3.Options) {
			o.BaseEndpoint = aws.String("http://" + address)
			o.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
				return aws.Credentials{AccessKeyID: user, SecretAccessKey: password}, nil
			})
		})
	}
	bucket, key := aws.String("locks"), aws.String("k")
	for name, value := range map[string]string{"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"} {
		t.Setenv(name, value)
	}
	compare.Start(t, func() error {
		_, err := connect(http.DefaultClient).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: bucket})
		return err
	}, "minio", "server", "--quiet", "--address", address, "--certs-dir", t.TempDir(), t.TempDir())

	compare.Run(t, s3lease.NewServer(), func(ctx context.Context, client *http.Client) (lines []string) {
		c := connect(client)
		get := func() (etag *string) {
			object, err := c.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: key})
			if err != nil {
				lines = append(lines, "get: "+code(err))
				return nil
			}
			defer object.Body.Close()
			body, err := io.ReadAll(object.Body)
			now, _ := middleware.GetServerTime(object.ResultMetadata)
			age := now.Sub(*object.LastModified)
			lines = append(lines, fmt.Sprintf("get: %s %s %s, its age is a few whole seconds: %v", body, *object.ETag, code(err), age >= 0 && age < time.Minute && age%time.Second == 0))
			return object.ETag
		}
		put := func(body string, ifMatch, ifNoneMatch *string) *string {
			_, err := c.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader(body), IfMatch: ifMatch, IfNoneMatch: ifNoneMatch})
			lines = append(lines, "put "+body+": "+code(err))
			return get()
		}
		get()
		first := put("a", nil, aws.String("*"))
		put("b", nil, aws.String("*"))
		put("c", first, nil)
		put("d", first, nil)
		put("a", nil, nil)
		put("e", first, nil) // the same body has brought the first ETag back
		for range 2 {
			_, err := c.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: key})
			lines = append(lines, "delete: "+code(err))
			get()
		}
		return lines
	})
}

func code(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return fmt.Sprint(err)
}
