package outbox

import (
	"errors"
	"os"
)

const (
	// spareBytes covers the pages that bbolt copies to commit any change.
	spareBytes = 512 << 10
	// endBytes is two pages for each open event's end, ample for the longest names.
	endBytes = 8 << 10
	// growBytes is how much further than needed the file grows at a time.
	growBytes = 256 << 10
)

// room keeps written, and so allocated, space at the end of the file. A full
// disk then shows itself when a start or update asks for more, while there is
// still space to end every open event and to remove what has been sent.
type room struct {
	path       string
	fileBytes  int64 // as last seen
	openEvents int
}

// keep makes sure that the file has room for usedBytes, the ends of the open
// events and one more event.
func (r *room) keep(usedBytes int64) error {
	need := usedBytes + spareBytes + int64(r.openEvents+1)*endBytes
	if need <= r.fileBytes {
		return nil
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(r.grow(file, need), file.Close())
}

func (r *room) grow(file *os.File, need int64) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	if size < need {
		n, err := file.Write(make([]byte, need+growBytes-size))
		if size += int64(n); size < need {
			return err
		}
		if err := file.Sync(); err != nil {
			return err
		}
	}
	r.fileBytes = size
	return nil
}
