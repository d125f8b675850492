package pebble

import "github.com/cockroachdb/pebble/v2/vfs"

// thriftyFS reserves no space ahead. Pebble would take a memtable's worth for
// each log, which is tens of megabytes for every table, however small.
type thriftyFS struct{ vfs.FS }

type thriftyFile struct{ vfs.File }

func (thriftyFile) Preallocate(_, _ int64) error { return nil }

func thrifty(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return thriftyFile{file}, nil
}

func (fs thriftyFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return thrifty(fs.FS.Create(name, category))
}

func (fs thriftyFS) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return thrifty(fs.FS.ReuseForWrite(from, to, category))
}
