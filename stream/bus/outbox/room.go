package outbox

import "os"

const (
	// spareBytes covers the pages that bbolt copies to commit any change.
	spareBytes = 512 << 10
	// endBytes is two pages for each open event's end, ample for the longest names.
	endBytes = 8 << 10
	// reserveBytes takes over a thousand more messages once the disk is full.
	reserveBytes = 512 << 10
	// growBytes is how much further than needed the file grows at a time.
	growBytes = 256 << 10
	// shrinkAboveBytes is how much unneeded space the file of an empty outbox may keep.
	shrinkAboveBytes = 4 << 20
)

// room keeps written, and so allocated, space at the end of the file. A full
// disk then shows itself when a start or update asks for more, while there is
// still space to end every open event and to remove what has been sent.
type room struct {
	file *os.File
	// writtenBytes is how far the file is known to have no hole. Its size does
	// not tell: bbolt extends a file without writing to it.
	writtenBytes int64
}

// needBytes is the least room for usedBytes, the ends of the open events and one more event.
func needBytes(usedBytes int64, openEvents int) int64 {
	return usedBytes + spareBytes + int64(openEvents+1)*endBytes
}

// keep makes sure of need bytes, and tries for the reserve on top. bbolt's pages end at pagesBytes.
func (r *room) keep(need, pagesBytes int64) error {
	r.writtenBytes = max(r.writtenBytes, pagesBytes)
	if need+reserveBytes <= r.writtenBytes {
		return nil
	}
	before, zeros := r.writtenBytes, make([]byte, 32<<10)
	var err error
	for err == nil && r.writtenBytes < need+reserveBytes+growBytes {
		if _, err = r.file.WriteAt(zeros, r.writtenBytes); err == nil {
			r.writtenBytes += int64(len(zeros))
		}
	}
	if r.writtenBytes > before {
		if err := r.file.Sync(); err != nil {
			r.writtenBytes = before
			return err
		}
	}
	if r.writtenBytes < need {
		return err
	}
	return nil
}
