package clips

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
)

// Check reports an MP4 file that is missing, cut or overwritten, going by its outer
// boxes. It decodes nothing. An error in the content wraps [statefile.ErrDamaged].
func Check(path string) error {
	f, size, err := statefile.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	whole, err := wholeMP4(f, size)
	if err == nil && !whole {
		return statefile.Damaged(path, "it is not a whole MP4 file")
	}
	return err
}

// wholeMP4 reports whether boxes fill a file exactly, and the index is among them. ISO/IEC 14496-12 §4.2.
func wholeMP4(r io.ReaderAt, size int64) (bool, error) {
	indexed := false
	for at := int64(0); at < size; {
		var header [16]byte
		if _, err := r.ReadAt(header[:], at); err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		length := int64(binary.BigEndian.Uint32(header[:]))
		if length == 1 {
			length = int64(binary.BigEndian.Uint64(header[8:]))
		}
		if length < 8 || length > size-at {
			return false, nil
		}
		at, indexed = at+length, indexed || string(header[4:8]) == "moov"
	}
	return indexed, nil
}

// CheckPoster is [Check] for a JPEG file, going by its first and last markers.
func CheckPoster(path string) error {
	data, err := statefile.Read(path)
	if err == nil && (!bytes.HasPrefix(data, []byte{0xff, 0xd8}) || !bytes.HasSuffix(data, []byte{0xff, 0xd9})) {
		return statefile.Damaged(path, "it is not a whole JPEG file")
	}
	return err
}
