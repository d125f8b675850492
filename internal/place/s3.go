package place

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"sds/internal/fault"
)

// S3 says how to reach the service behind s3:// addresses. No other host or source of credentials is ever tried.
type S3 struct {
	// Endpoint is a URL without a path.
	Endpoint string
	// Region is us-east-1 if it is empty.
	Region string
	// Auth is the access key's id, a colon and its secret.
	Auth string
}

// client returns nil for the zero S3. Its errors quote no setting, since any may hold a secret by mistake.
func (s S3) client() (*minio.Client, error) {
	u, err := url.Parse(s.Endpoint)
	id, secret, _ := strings.Cut(s.Auth, ":")
	switch {
	case s == S3{}:
		return nil, nil
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery != "":
		return nil, errors.New("the S3 endpoint must be a URL with only a host, such as https://s3.example.com")
	case id == "" || secret == "" || strings.ContainsAny(s.Auth, "\r\n"):
		return nil, errors.New("the S3 credentials must be one line, KEY_ID:SECRET")
	}
	client, err := minio.New(u.Host, &minio.Options{
		Creds: credentials.NewStaticV4(id, secret, ""), Secure: u.Scheme == "https", Region: cmp.Or(s.Region, "us-east-1"), MaxRetries: 3,
	})
	if err != nil {
		return nil, fmt.Errorf("the S3 endpoint: %w", err)
	}
	return client, nil
}

type bucket struct {
	client *minio.Client
	name   string
	// prefix is empty, or ends with a slash.
	prefix string
}

func openBucket(client *minio.Client, address string) (Place, error) {
	name, prefix, _ := strings.Cut(strings.TrimRight(address[len(s3Scheme):], "/")+"/", "/")
	switch {
	case client == nil:
		return nil, fault.Unsupported.Errorf("%s cannot be reached without the settings s3.endpoint and s3.auth_file", address)
	case s3utils.CheckValidBucketName(name) != nil:
		return nil, fault.Invalid.Errorf("%q does not start with the name of a bucket", address)
	case prefix != "" && path.Clean("/"+prefix)+"/" != "/"+prefix || s3utils.CheckValidObjectNamePrefix(prefix) != nil:
		return nil, fault.Invalid.Errorf("%q must be UTF-8, and have no name that is empty or only one or two dots", address)
	}
	return bucket{client, name, prefix}, nil
}

func (b bucket) String() string { return strings.TrimSuffix(s3Scheme+b.name+"/"+b.prefix, "/") }

func (b bucket) Sub(name string) Place { return bucket{b.client, b.name, b.prefix + name + "/"} }

func (b bucket) explain(name string, err error) error {
	answer := minio.ToErrorResponse(err)
	switch status := answer.StatusCode; {
	case err == nil:
		return nil
	case answer.Code == minio.NoSuchKey:
		return errMissing(b, name)
	case status == http.StatusPreconditionFailed:
		return errExists(b, name)
	case status >= 300 && status < 500 && status != http.StatusRequestTimeout && status != http.StatusConflict && status != http.StatusTooManyRequests && answer.Code != "RequestTimeout":
		return fault.Invalid.Errorf("S3 refuses %s: %.100s: %.300s", b, answer.Code, err.Error())
	}
	return fault.Unavailable.Errorf("%w for %s: %.300s", ErrUnavailable, b, err.Error())
}

func (b bucket) List(ctx context.Context) (entries []Entry, _ error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return nil, b.explain("", object.Err)
		}
		if name, isPlace := strings.CutSuffix(strings.TrimPrefix(object.Key, b.prefix), "/"); name != "" {
			entries = append(entries, Entry{name, object.Size, isPlace})
		}
	}
	return entries, b.explain("", ctx.Err()) // the listing ends silently with its context
}

func (b bucket) Read(ctx context.Context, name string, limit int64) ([]byte, error) {
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	if err != nil {
		return nil, b.explain(name, err)
	}
	defer body.Close()
	if err := checkSize(b, name, info.Size, limit); err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, max(info.Size, 0)+bytes.MinRead))
	size, err := content.ReadFrom(io.LimitReader(body, limit+1))
	return content.Bytes(), cmp.Or(b.explain(name, err), checkSize(b, name, size, limit))
}

func (b bucket) Open(ctx context.Context, name string) (File, int64, error) {
	object, err := b.client.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	if err != nil {
		return nil, 0, b.explain(name, err)
	}
	info, err := object.Stat()
	if err != nil {
		return nil, 0, errors.Join(b.explain(name, err), object.Close())
	}
	return object, info.Size, nil
}

func (b bucket) Write(ctx context.Context, name string, content []byte) error {
	return b.put(ctx, name, content, minio.PutObjectOptions{})
}

// WriteNew looks first, because some services ignore the condition.
func (b bucket) WriteNew(ctx context.Context, name string, content []byte) error {
	_, err := b.client.StatObject(ctx, b.name, b.prefix+name, minio.StatObjectOptions{})
	if err = b.explain(name, err); !errors.Is(err, fault.NotFound) {
		return cmp.Or(err, errExists(b, name))
	}
	var o minio.PutObjectOptions
	o.SetMatchETagExcept("*")
	if err = b.put(ctx, name, content, o); errors.Is(err, errNoConditions) {
		return b.Write(ctx, name, content)
	}
	return err
}

var errNoConditions = fault.Invalid.Errorf("the S3 service does not implement the request")

func (b bucket) put(ctx context.Context, name string, content []byte, o minio.PutObjectOptions) error {
	o.SendContentMd5, o.DisableMultipart = true, true
	_, err := b.client.PutObject(ctx, b.name, b.prefix+name, bytes.NewReader(content), int64(len(content)), o)
	if minio.ToErrorResponse(err).StatusCode == http.StatusNotImplemented {
		return errNoConditions
	}
	return b.explain(name, err)
}

func (b bucket) Remove(ctx context.Context, name string) error {
	if err := b.explain(name, b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{})); !errors.Is(err, fault.NotFound) {
		return err
	}
	return nil
}
