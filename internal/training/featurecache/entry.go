package featurecache

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/footage"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// Entry is the cached features of one video. The trajectories stay on disk until [Entry.Read] asks
// for them, so that large data sets fit in memory.
//
// An entry's file holds all the trajectories, then the exported fields as CBOR, then a [trailer].
type Entry struct {
	Seconds float64
	// Damage says what was wrong with the video, or is "".
	Damage string
	Slices []Slice
	// Length is the length of one descriptor.
	Length int
	// Video identifies the video, and its scene. A variant's entry has no scene.
	Video footage.Video

	path string
}

// Slice is an observation without its trajectories.
type Slice struct {
	observe.Observation
	// First is the index of the slice's first trajectory in the entry, and Count is how many it
	// has.
	First, Count int
}

// trailer is the end of an entry's file. The file is never synced, so a crash may leave any part of
// it unwritten.
type trailer struct {
	TrajectoryBytes int64
	// Sum is the CRC-32 of everything before the trailer.
	Sum uint32
}

// placeBytes is the size of a stored trajectory's position, displacement and speed, which precede
// its descriptor.
const placeBytes = 5 * 4

func fields(t *feature.Trajectory) [5]*float32 {
	return [...]*float32{&t.X, &t.Y, &t.DX, &t.DY, &t.Speed}
}

// indexDecoding raises the array limit to fit the slices of any video. The options are valid, so
// there is no error.
var indexDecoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()

// openEntry verifies an entry's checksum, and loads everything except its trajectories.
func openEntry(path string) (*Entry, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var t trailer
	end, err := f.Seek(-int64(binary.Size(t)), io.SeekEnd)
	if err = errors.Join(err, binary.Read(f, binary.LittleEndian, &t)); err != nil {
		return nil, err
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.NewSectionReader(f, 0, end)); err != nil || sum.Sum32() != t.Sum {
		return nil, errors.Join(err, fmt.Errorf("the cached features in %s are damaged", path))
	}
	r := &Entry{path: path}
	return r, indexDecoding.NewDecoder(io.NewSectionReader(f, t.TrajectoryBytes, end-t.TrajectoryBytes)).Decode(r)
}

// scratch holds reusable buffers for one observation's trajectories.
type scratch struct {
	bytes        []byte
	trajectories []feature.Trajectory
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Read calls visit with the complete observation of each slice in [from, to). visit may modify the
// trajectories, but must not keep them.
func (r *Entry) Read(from, to int, visit func(index int, o *observe.Observation)) error {
	f, err := os.Open(r.path)
	if err != nil {
		return fmt.Errorf("cannot read the cached features: %w", err)
	}
	defer f.Close()
	s, size := scratches.Get().(*scratch), placeBytes+r.Length
	defer scratches.Put(s)
	for index := from; index < to; index++ {
		slice := r.Slices[index]
		s.bytes = slices.Grow(s.bytes[:0], slice.Count*size)[:slice.Count*size]
		if _, err := f.ReadAt(s.bytes, int64(slice.First*size)); err != nil {
			return fmt.Errorf("cannot read the cached features in %s: %w", r.path, err)
		}
		s.trajectories = s.trajectories[:0]
		for b := range slices.Chunk(s.bytes, size) {
			s.trajectories = append(s.trajectories, feature.Trajectory{Descriptor: b[placeBytes:]})
			for k, field := range fields(&s.trajectories[len(s.trajectories)-1]) {
				*field = math.Float32frombits(binary.LittleEndian.Uint32(b[4*k:]))
			}
		}
		slice.Trajectories = s.trajectories
		visit(index, &slice.Observation)
	}
	return nil
}
