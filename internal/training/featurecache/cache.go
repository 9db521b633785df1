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
	// cacheBytes is the size beyond which the least recently used recordings go.
	cacheBytes = 10 << 30
	// inUse is how long after its last use a recording may still be being read.
	inUse = 6 * time.Hour
	// entryVersion changes whenever the same video and settings would give
	// another recording.
	entryVersion = 1
	suffix       = ".features"
)

// Cache is a folder of recordings, named by the content of their video and by
// all else that decides them. Several programs may share it.
type Cache string

// DefaultCache is in the user's cache folder, or else among temporary files.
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

// entry returns that of a video, and makes it if it is missing or damaged.
func (c Cache) entry(ctx context.Context, video dataset.Video, content [sha256.Size]byte, f feature.Settings, progress func(share float64)) (*Entry, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%x %g %+v %d %s %s", content, video.FPS, f, entryVersion, capture.Version(), kernel.Name()))
	path := filepath.Join(string(c), fmt.Sprintf("%x%s", key[:16], suffix))
	if r, err := openEntry(path); err == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // a cache that cannot be written still serves
		return r, nil
	}
	out, err := os.CreateTemp(string(c), "partial-*"+suffix)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the cache; give another with --cache: %w", err)
	}
	defer os.Remove(out.Name()) // it is gone if all went well
	defer out.Close()
	if err := record(ctx, out, video, f, progress); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.RemoveAll(path) // the rename reports a folder that stays
	}
	if err := os.Rename(out.Name(), path); err != nil {
		return nil, err
	}
	return openEntry(path)
}

// trim deletes the oldest recordings beyond the cache's size. What it cannot
// delete is left for next time.
func (c Cache) trim() {
	entries, _ := os.ReadDir(string(c))
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(info.Name()) == suffix {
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
