package featurecache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/vision/capture"
)

const (
	// cacheBytes is the size above which the least recently used entries are deleted.
	cacheBytes = 10 << 30
	// inUse is how long an entry is kept after its last use, because another process may still be
	// reading it.
	inUse = 6 * time.Hour
	// entryVersion must change whenever the same video and settings would give a different entry.
	entryVersion = 4
	suffix       = ".features"
)

// Cache is a folder of entries. An entry's file name is a hash of the video's content and of
// everything else that affects its features. Several processes may share the folder.
type Cache string

// DefaultCache returns a folder in the user's cache folder or, if there is none, in the temporary
// folder.
func DefaultCache() Cache {
	dir, err := os.UserCacheDir()
	if err != nil {
		return Cache(filepath.Join(os.TempDir(), fmt.Sprint("kinetrace-", os.Getuid())))
	}
	return Cache(filepath.Join(dir, "kinetrace"))
}

// contentOf returns the checksum of a file.
func contentOf(path string) ([sha256.Size]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return [sha256.Size]byte{}, err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return [sha256.Size]byte(hash.Sum(nil)), err
}

// entries returns a video's cache entry, followed by one for each transform. It creates those that
// are missing or damaged, for which it decodes the video once.
func (c Cache) entries(ctx context.Context, video dataset.Video, content [sha256.Size]byte, f feature.Settings, transforms []augment.Transform, progress Progress) ([]*Entry, error) {
	entries := make([]*Entry, 1+len(transforms))
	var recorders []*recorder
	for i, t := range append([]augment.Transform{{}}, transforms...) {
		f := f
		if i > 0 && !t.Posture {
			f = f.WithoutPosture()
		}
		key := sha256.Sum256(fmt.Appendf(nil, "%x %g %+v %+v %d %s %s %t", content, video.FPS, f, t, entryVersion, capture.Version(), kernel.Name(), capture.HooksOn()))
		path := filepath.Join(string(c), fmt.Sprintf("%x%s", key[:16], suffix))
		var err error
		if entries[i], err = openEntry(path); err == nil {
			_ = os.Chtimes(path, time.Time{}, time.Now()) // a read-only cache is still usable
			continue
		}
		r, err := newRecorder(path, f, t)
		if err != nil {
			return nil, err
		}
		defer r.close()
		copy(r.entry.Video.Content[:], content[:])
		entries[i], recorders = r.entry, append(recorders, r)
	}
	if len(recorders) == 0 {
		return entries, nil
	}
	return entries, record(ctx, video, recorders, progress)
}

// trim deletes the least recently used entries until the cache fits its size. An entry that cannot
// be deleted is left for the next run.
func (c Cache) trim() {
	entries, _ := os.ReadDir(string(c))
	var files []fs.FileInfo
	for _, file := range entries {
		if info, err := file.Info(); err == nil && filepath.Ext(info.Name()) == suffix {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total > cacheBytes && time.Since(file.ModTime()) > inUse {
			_ = os.Remove(filepath.Join(string(c), file.Name()))
		}
	}
}
