// Package statefile writes the web page's files in the state folder so that they
// outlast a power cut, and moves damaged ones out of the way without deleting them.
package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// ErrDamaged marks an error in a file's content, as opposed to a failure to read it.
var ErrDamaged = errors.New("it is damaged")

// Damaged returns an error that names a file, and wraps [ErrDamaged].
func Damaged(path, how string) error { return fmt.Errorf("%s: %w: %s", path, ErrDamaged, how) }

// Missing reports whether an error says that there is no such file, or no such folder for it.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Open opens a file to read, and returns its size. An empty file is damaged, and so is a folder.
func Open(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, Damaged(path, "it is not a file")
	case info.Size() == 0:
		return nil, 0, Damaged(path, "it is empty")
	}
	f, err := os.Open(path)
	return f, info.Size(), err
}

// Read returns a file's content. Its errors are those of [Open].
func Read(path string) ([]byte, error) {
	f, _, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// ReadJSON reads a file with one object. With [ErrDamaged], it returns the fields that come before the damage.
func ReadJSON[Object any](path string) (object Object, err error) {
	data, err := Read(path)
	if err != nil {
		return object, err
	}
	if err = json.Unmarshal(data, &object); err == nil {
		return object, nil
	}
	decoder, whole := json.NewDecoder(bytes.NewReader(data)), int64(0)
	if first, _ := decoder.Token(); first == json.Delim('{') {
		for decoder.More() {
			// A number that ends the data may have been cut.
			if _, err := decoder.Token(); err != nil || decoder.Decode(new(json.RawMessage)) != nil || decoder.InputOffset() == int64(len(data)) {
				break
			}
			whole = decoder.InputOffset()
		}
	}
	_ = json.Unmarshal(append(data[:whole], '}'), &object) // it fills what it can
	return object, Damaged(path, err.Error())
}

// SetAside renames a file or folder to NAME.damaged, or NAME.damaged-2 and so on, and returns the new path.
func SetAside(path string) (string, error) {
	aside := path + ".damaged"
	for n := 2; ; n++ {
		if _, err := os.Lstat(aside); err != nil {
			return aside, os.Rename(path, aside)
		}
		aside = fmt.Sprintf("%s.damaged-%d", path, n)
	}
}

// Discard sets a damaged file aside, and logs what was lost with it.
func Discard(log *slog.Logger, path, lost string, damage error) {
	aside, err := SetAside(path)
	if err != nil {
		aside = path
	}
	log.Error("a damaged file is set aside", "lost", lost, "kept_as", aside, "error", errors.Join(damage, err))
}

// OpenFolder makes a folder, and sets aside a file that is in its place. If the disk
// is full, the first write in the folder makes it.
func OpenFolder(log *slog.Logger, dir string) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		Discard(log, dir, "all that the folder held", Damaged(dir, "it is not a folder"))
	}
	_ = MakeFolder(dir)
}

// MakeFolder makes a folder and its parents, for their owner alone.
func MakeFolder(dir string) error { return os.MkdirAll(dir, 0o700) }

// Write leaves the old file or the new one, whole and at mode 0600, whatever happens.
// It makes the folder if that is missing. Until it is done, the file's name begins with a dot.
func Write(path string, content io.Reader) error {
	info, err := os.Lstat(path)
	return write(path, content, err == nil && info.IsDir())
}

// Replace is [Write] for a damaged file, which it sets aside once the new one is on disk.
func Replace(path string, content io.Reader) error { return write(path, content, true) }

func write(path string, content io.Reader, setAside bool) error {
	dir := filepath.Dir(path)
	if err := MakeFolder(dir); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return named(path, err)
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := io.Copy(pending, content); err != nil {
		return named(path, err)
	}
	if setAside {
		if _, err := SetAside(path); err != nil && !Missing(err) {
			return err
		}
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return named(path, err)
	}
	SyncFolder(dir)
	return nil
}

// named returns an error that names the file's final path, and not its temporary one.
func named(path string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// SyncFolder makes a folder's new names outlast a power cut, where the file system can.
func SyncFolder(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // the names are in place whatever this says
		_ = d.Close()
	}
}
