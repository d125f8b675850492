package place

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"sds/internal/fault"
)

// folder is an absolute path. Only the server's user may read what is written there.
type folder string

func (f folder) String() string          { return string(f) }
func (f folder) Sub(name string) Place   { return folder(f.path(name)) }
func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// final marks a failure that waiting would not mend, as a file system's are.
func final(err error) error {
	if err == nil {
		return nil
	}
	return fault.Invalid.Errorf("the folder cannot be used: %w", err)
}

func (f folder) List(context.Context) (entries []Entry, _ error) {
	found, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, one := range found {
		info, err := os.Stat(f.path(one.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, final(err)
		}
		entries = append(entries, Entry{one.Name(), info.Size(), one.IsDir()})
	}
	return entries, final(err)
}

func (f folder) Open(_ context.Context, name string) (File, int64, error) {
	info, err := os.Stat(f.path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0, errMissing(f, name)
	case err != nil:
		return nil, 0, final(err)
	case !info.Mode().IsRegular(): // opening a pipe would block
		return nil, 0, fault.Invalid.Errorf("%s in %s is not a regular file", name, f)
	}
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil, 0, final(err)
	}
	return file, info.Size(), nil
}

func (f folder) Read(ctx context.Context, name string, limit int64) ([]byte, error) {
	file, size, err := f.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := checkSize(f, name, size, limit); err != nil {
		return nil, err
	}
	content := make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(file, 0, size), content)
	return content, final(err)
}

func (f folder) Write(_ context.Context, name string, content []byte) error {
	return final(f.write(name, content, os.Rename))
}

func (f folder) WriteNew(_ context.Context, name string, content []byte) error {
	err := f.write(name, content, func(from, to string) error {
		err := os.Link(from, to)
		if _, missing := os.Lstat(to); err != nil && errors.Is(missing, fs.ErrNotExist) { // it has no hard links
			return os.Rename(from, to)
		}
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return errExists(f, name)
	}
	return final(err)
}

func (f folder) write(name string, content []byte, publish func(from, to string) error) error {
	if err := makeDurably(string(f)); err != nil {
		return err
	}
	file, err := os.CreateTemp(string(f), name+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := publish(file.Name(), f.path(name)); err != nil {
		return err
	}
	return syncFolder(string(f))
}

func makeDurably(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDurably(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (f folder) Remove(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return final(err)
	}
	if info, err := os.Lstat(string(f)); err == nil && info.IsDir() {
		_ = os.Remove(string(f)) // it fails unless the folder is empty
	}
	return nil
}
