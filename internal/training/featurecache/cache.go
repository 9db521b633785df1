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
	entryVersion = 1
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

// entry returns a video's cache entry, and creates it if it is missing or damaged.
func (c Cache) entry(ctx context.Context, video dataset.Video, content [sha256.Size]byte, f feature.Settings, progress func(share float64)) (*Entry, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%x %g %+v %d %s %s %t", content, video.FPS, f, entryVersion, capture.Version(), kernel.Name(), capture.HooksOn()))
	path := filepath.Join(string(c), fmt.Sprintf("%x%s", key[:16], suffix))
	if r, err := openEntry(path); err == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // a read-only cache is still usable
		return r, nil
	}
	// This does not use renameio, which always syncs: the entry's checksum detects an incomplete
	// write. The suffix lets trim delete a file that a crash leaves behind.
	out, err := os.CreateTemp(string(c), "partial-*"+suffix)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the cache; give another with --cache: %w", err)
	}
	defer os.Remove(out.Name()) // does nothing after a successful rename
	defer out.Close()
	if err := record(ctx, out, video, f, progress); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.RemoveAll(path) // if this fails, the rename reports it
	}
	if err := os.Rename(out.Name(), path); err != nil {
		return nil, err
	}
	return openEntry(path)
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
