package outbox

import "os"

const (
	// spareBytes covers the pages that bbolt copies to commit any change.
	spareBytes = 512 << 10
	// endBytes is two pages for each open event's end, ample for the longest names.
	endBytes = 8 << 10
	// reserveBytes holds over a thousand more messages once the disk is full.
	reserveBytes = 512 << 10
	// growBytes is how much further than needed the file grows at a time.
	growBytes = 256 << 10
	// shrinkAboveBytes is how much unneeded space the file of an empty outbox may keep.
	shrinkAboveBytes = 4 << 20
)

// reserve keeps zeros written at the end of the file, so that this space is allocated. A full disk
// is then noticed when a start or update needs more space, while there is still enough to end every
// open event and to remove what has been sent.
type reserve struct {
	file *os.File
	// writtenBytes is the length up to which the file is known not to be sparse. The file's size
	// does not show this, because bbolt extends a file without writing to it.
	writtenBytes int64
}

// needBytes returns the space needed for usedBytes, the ends of the open events and one more event.
func needBytes(usedBytes int64, openEvents int) int64 {
	return usedBytes + spareBytes + int64(openEvents+1)*endBytes
}

// ensure allocates need bytes or fails, and tries to allocate reserveBytes more. bbolt's pages end
// at pagesBytes.
func (r *reserve) ensure(need, pagesBytes int64) error {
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
