package clips

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

// syncInterval is how often a spool is synced, and so the most of it that a power cut can lose.
const syncInterval = time.Second

// Spool is a file of images that wait to be encoded: a sequence of CBOR arrays, so
// it can be read up to wherever a crash cut it. It is not safe for concurrent use.
type Spool struct {
	Path string
	// Bytes is the size of the images that were written.
	Bytes int64

	file   *os.File
	synced time.Time
}

type spooledImage struct {
	_        struct{} `cbor:",toarray"`
	Offset   float64
	Captured int64 // in Unix nanoseconds
	JPEG     []byte
	Sum      uint32 // the CRC-32 of the JPEG
}

// Append adds an image. After an error, such as a full disk, only that image is lost.
func (s *Spool) Append(image *preview.Image) error {
	if s.file == nil {
		if err := s.create(); err != nil {
			return err
		}
	}
	data, err := cbor.Marshal(spooledImage{Offset: image.Offset, Captured: image.Captured.UnixNano(), JPEG: image.JPEG, Sum: crc32.ChecksumIEEE(image.JPEG)})
	if err != nil {
		return err
	}
	if _, err := s.file.WriteAt(data, s.Bytes); err != nil {
		return errors.Join(err, s.file.Truncate(s.Bytes))
	}
	if s.Bytes += int64(len(data)); time.Since(s.synced) < syncInterval {
		return nil
	}
	s.synced = time.Now()
	return s.file.Sync()
}

func (s *Spool) create() (err error) {
	dir := filepath.Dir(s.Path)
	if err := statefile.MakeFolder(dir); err != nil {
		return err
	}
	if s.file, err = os.OpenFile(s.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		statefile.SyncFolder(dir)
	}
	return err
}

// Close syncs the file, or removes it if it took no image.
func (s *Spool) Close() error {
	if s.file == nil {
		return nil
	}
	if s.Bytes == 0 {
		return errors.Join(s.file.Close(), os.Remove(s.Path))
	}
	return errors.Join(s.file.Sync(), s.file.Close())
}

// Unspool reads a spool's images, and skips a damaged picture. A truncated last image counts as the end.
// An error ends the sequence, and is of the kinds that [statefile.Open] returns.
func Unspool(path string) iter.Seq2[*preview.Image, error] {
	return func(yield func(*preview.Image, error) bool) {
		f, _, err := statefile.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		for decoder := cbor.NewDecoder(f); err == nil; {
			var s spooledImage
			err = decoder.Decode(&s)
			sound := err == nil && len(s.JPEG) > 0 && crc32.ChecksumIEEE(s.JPEG) == s.Sum
			if sound && !yield(&preview.Image{JPEG: s.JPEG, Offset: s.Offset, Captured: time.Unix(0, s.Captured)}, nil) {
				return
			}
		}
		switch {
		case errors.As(err, new(*fs.PathError)):
			yield(nil, err)
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			yield(nil, statefile.Damaged(path, err.Error()))
		}
	}
}
