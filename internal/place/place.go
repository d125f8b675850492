// Package place keeps whole files in a folder or under an S3 prefix, and decides which places a tenant may name.
package place

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"

	"sds/internal/fault"
	"sds/internal/meta"
)

// Place holds files. Their names have no slash. An error of kind fault.Unavailable may pass with time.
type Place interface {
	// String returns the address by which Places.Open finds it again.
	String() string
	// Sub returns the place of that name within this one.
	Sub(name string) Place
	// List returns nothing if the place does not exist.
	List(ctx context.Context) ([]Entry, error)
	// Read fails with fault.NotFound, or with fault.TooLarge past the limit.
	Read(ctx context.Context, name string, limit int64) ([]byte, error)
	// Open gives a file of any size for reading, and that size.
	Open(ctx context.Context, name string) (File, int64, error)
	// Write stores a file durably, whole or not at all. A crash may leave another, whose name starts with this one's.
	Write(ctx context.Context, name string, content []byte) error
	// WriteNew is Write that fails with fault.Exists if the file does.
	WriteNew(ctx context.Context, name string, content []byte) error
	// Remove can be repeated. A folder goes with its last file.
	Remove(ctx context.Context, name string) error
}

// File is open for reading.
type File = interface {
	io.ReaderAt
	io.Closer
}

// ErrUnavailable tells a place that is away from any other cause of fault.Unavailable.
var ErrUnavailable = errors.New("S3 is unavailable")

// Entry is a file, or a place within another.
type Entry struct {
	Name    string
	Size    int64
	IsPlace bool
}

const (
	s3Scheme        = "s3://"
	maxAddressBytes = 900 // S3 allows a key 1024
)

// IsS3 tells an s3:// address from a folder.
func IsS3(address string) bool { return strings.HasPrefix(address, s3Scheme) }

// Places are those that a server can reach. It is safe for concurrent use.
type Places struct {
	s3   *minio.Client
	home Place
}

// New opens no file and no connection. The home, if given, has a place for each organisation.
func New(home string, s3 S3) (p *Places, err error) {
	p = new(Places)
	if p.s3, err = s3.client(); err != nil || home == "" {
		return p, err
	}
	if !strings.Contains(home, "://") {
		if home, err = filepath.Abs(home); err != nil {
			return nil, err
		}
	}
	if p.home, err = p.Open(home); err != nil {
		return nil, fmt.Errorf("the backup place: %w", err)
	}
	return p, nil
}

// Open takes an absolute folder or an s3:// address.
func (p *Places) Open(address string) (Place, error) {
	switch {
	case len(address) > maxAddressBytes:
		return nil, fault.TooLarge.Errorf("the place has %d bytes; the limit is %d", len(address), maxAddressBytes)
	case IsS3(address):
		return openBucket(p.s3, address)
	case !filepath.IsAbs(address) || strings.ContainsRune(address, 0):
		return nil, fault.Invalid.Errorf("%q is neither an absolute folder nor an address such as s3://bucket/prefix", address)
	}
	return folder(filepath.Clean(address)), nil
}

// IsRelative reports whether an address can only mean a place within another.
func IsRelative(address string) bool {
	return !filepath.IsAbs(address) && !strings.Contains(address, "://")
}

// Home returns an organisation's own place.
func (p *Places) Home(org string) (Place, error) {
	if p.home == nil {
		return nil, fault.Unsupported.Errorf("the server has no place for the backups of organisations; the operator can set backup.place")
	}
	return p.home.Sub(org), meta.CheckName("organisation", org)
}

// Within returns the place that an address means within an organisation's own, and the names that lead to it.
// The address is relative to that, or starts with it. Any other is denied.
func (p *Places) Within(org, address string) (_ Place, names []string, err error) {
	found, err := p.Home(org)
	if err != nil {
		return nil, nil, err
	}
	rest, inside := strings.CutPrefix(strings.TrimRight(address, "/")+"/", found.String()+"/")
	names = strings.FieldsFunc(rest, func(r rune) bool { return r == '/' })
	if !inside && !IsRelative(address) {
		return nil, nil, fault.Denied.Errorf("%.900q is outside the place of organisation %q; give a name within that, such as orders/monday", address, org)
	}
	for _, name := range names {
		if meta.CheckName("place", strings.ReplaceAll(name, ".", "-")) != nil || name[0] == '.' {
			return nil, nil, fault.Invalid.Errorf("each name in place %.900q must be made of letters, digits, _, - and ., and not start with a dot", address)
		}
		found = found.Sub(name)
	}
	found, err = p.Open(found.String())
	return found, names, err
}

func errMissing(p Place, name string) error {
	return fault.NotFound.Errorf("%s is missing from %s", name, p)
}

func errExists(p Place, name string) error { return fault.Exists.Errorf("%s already has %s", p, name) }

func checkSize(p Place, name string, size, limit int64) error {
	if size > limit {
		return fault.TooLarge.Errorf("%s in %s has %d bytes, and can have at most %d", name, p, size, limit)
	}
	return nil
}
