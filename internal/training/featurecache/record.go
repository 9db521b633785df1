package featurecache

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/footage"
	"github.com/kinetrace/kinetrace/stream/camera/frame"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/pose"
)

// record decodes a video once, and has each recorder write its entry.
func record(ctx context.Context, v dataset.Video, recorders []*recorder, progress Progress) error {
	video, err := Open(v.Path, v.FPS)
	if err != nil {
		return err
	}
	defer video.Close()
	err = video.Each(ctx, func(offset float64) error {
		for _, r := range recorders {
			if _, err := frame.Step(video, offset, false, r.stage); err != nil {
				return err
			}
		}
		if video.Announced() > 0 {
			progress(min(1, offset/video.Announced()))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", v.Path, err)
	}
	for _, r := range recorders {
		r.entry.Seconds, r.entry.Damage = video.Duration(), video.Damage()
		if err := r.finish(); err != nil {
			return err
		}
	}
	return nil
}

// recorder observes a video under one transform, and writes the observations as an entry.
type recorder struct {
	stage    frame.Stage
	err      func() error // of the pose network
	entry    *Entry
	scene    *footage.Sampler
	negative bool
	count    int // of the trajectories so far
	file     *os.File
	out      *bufio.Writer
	sum      hash.Hash32
}

// newRecorder begins the entry that is to have this path. The caller must close the recorder.
func newRecorder(path string, f feature.Settings, t augment.Transform) (*recorder, error) {
	finder, err := pose.For(f)
	if err != nil {
		return nil, err
	}
	r := &recorder{entry: &Entry{Length: f.DescriptorLength(), path: path}, scene: footage.NewSampler(), negative: t.Negative, sum: crc32.NewIEEE()}
	// This does not use renameio, which always syncs: the entry's checksum detects an incomplete
	// write. The suffix lets trim delete a file that a crash leaves behind.
	if r.file, err = os.CreateTemp(filepath.Dir(path), "partial-*"+suffix); err != nil {
		return nil, fmt.Errorf("cannot write to the cache; give another with --cache: %w", err)
	}
	r.out = bufio.NewWriterSize(io.MultiWriter(r.file, r.sum), 1<<18)
	observer := observe.NewObserver(f, []observe.Zone{{}}, true, finder)
	observer.KeepWhole()
	r.err = observer.Err
	r.stage = frame.Stage{Wants: observer.Wants, Push: func(p *vision.Picture, time float64) {
		r.scene.Push(p, time)
		observer.Push(p, time, r.store)
	}}
	if t != (augment.Transform{}) {
		filter := augment.NewFilter(t, f)
		r.stage.Wants = func(time float64) bool { return filter.Wants(time) && observer.Wants(time) }
		r.stage.Push = func(p *vision.Picture, time float64) { observer.Push(filter.Apply(p, time), time, r.store) }
	}
	return r, nil
}

func (r *recorder) store(o *observe.Observation) {
	s := Slice{*o, r.count, len(o.Trajectories)}
	s.Trajectories, s.Motions = nil, slices.Clone(o.Motions)
	r.entry.Slices, r.count = append(r.entry.Slices, s), r.count+s.Count
	for i := range o.Trajectories {
		if r.negative {
			vision.Invert(&o.Trajectories[i])
		}
		b := r.out.AvailableBuffer()
		for _, field := range fields(&o.Trajectories[i]) {
			b = binary.LittleEndian.AppendUint32(b, math.Float32bits(*field))
		}
		_, _ = r.out.Write(append(b, o.Trajectories[i].Descriptor...)) // Flush reports any error
	}
}

// finish completes the file, and gives it the entry's path.
func (r *recorder) finish() error {
	r.entry.Video.Scene = r.scene.Scene()
	index, err := cbor.Marshal(r.entry)
	if err = cmp.Or(r.err(), err); err != nil {
		return err
	}
	_, _ = r.out.Write(index)
	if err := r.out.Flush(); err != nil {
		return err
	}
	if err := binary.Write(r.file, binary.LittleEndian, trailer{int64(r.count * (placeBytes + r.entry.Length)), r.sum.Sum32()}); err != nil {
		return err
	}
	if info, err := os.Lstat(r.entry.path); err == nil && info.IsDir() {
		_ = os.RemoveAll(r.entry.path) // if this fails, the rename reports it
	}
	return os.Rename(r.file.Name(), r.entry.path)
}

// close deletes the file, unless it has been finished.
func (r *recorder) close() {
	_ = r.file.Close()
	_ = os.Remove(r.file.Name())
}
