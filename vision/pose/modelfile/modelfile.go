// Package modelfile finds, verifies and downloads the pose network's file. It never
// returns or stores a file whose SHA-256 is not [feature.PoseNetwork].
package modelfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/kinetrace/kinetrace/feature"
)

const (
	// Name is the file's name.
	Name = "movenet_single_pose_lightning_ptq.tflite"
	// Bytes is the file's size.
	Bytes = 2894840
	// FolderVariable is the environment variable that names the only folder to look in.
	FolderVariable = "KINETRACE_MODELS"
	// systemFolder is where the Debian package and the container image have the file.
	systemFolder = "/usr/share/kinetrace/models"
)

// The errors of a file that cannot be used.
var (
	ErrMissing = errors.New("it is missing")
	ErrWrong   = errors.New("is not the pose network")
)

// file is a file's expected content, and the folders that may hold it.
type file struct {
	bytes    int64
	checksum string
	// own is looked in first, and takes downloads. Either folder may be empty, for none.
	own, system string
}

// network reads the environment.
func network() file {
	f := file{bytes: Bytes, checksum: feature.PoseNetwork, own: os.Getenv(FolderVariable)}
	if f.own != "" {
		return f
	}
	f.system = systemFolder
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		f.own = filepath.Join(data, "kinetrace", "models")
	} else if home, err := os.UserHomeDir(); err == nil {
		f.own = filepath.Join(home, ".local", "share", "kinetrace", "models")
	}
	return f
}

// Read returns the file's path and content. It downloads nothing. Its errors include
// [ErrMissing] and [ErrWrong], and name the file, its checksum and where to put it.
func Read() (path string, content []byte, err error) {
	f := network()
	if path, content, err = f.read(); err != nil {
		return "", nil, f.explain(err)
	}
	return path, content, nil
}

// Save stores a copy of the file that came by another way than a download.
func Save(content []byte) error {
	f := network()
	if err := f.verify("the copy", content); err != nil {
		return err
	}
	return f.save(content)
}

// read returns the first good copy, or else what is wrong with the first bad one.
func (f file) read() (string, []byte, error) {
	problem := ErrMissing
	for _, folder := range []string{f.own, f.system} {
		if folder == "" {
			continue
		}
		path := filepath.Join(folder, Name)
		content, err := f.readAt(path)
		if err == nil {
			return path, content, nil
		}
		if errors.Is(problem, ErrMissing) && !errors.Is(err, fs.ErrNotExist) {
			problem = err
		}
	}
	return "", nil, problem
}

func (f file) readAt(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > f.bytes {
		return nil, fmt.Errorf("%s %w: it is not a file of %d bytes", path, ErrWrong, f.bytes)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return content, f.verify(path, content)
}

func (f file) verify(what string, content []byte) error {
	if int64(len(content)) < f.bytes {
		return fmt.Errorf("%s %w: it has only %d of %d bytes", what, ErrWrong, len(content), f.bytes)
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(content)); sum != f.checksum {
		return fmt.Errorf("%s %w: its SHA-256 is %s", what, ErrWrong, sum)
	}
	return nil
}

// save replaces the file in one step, so other processes may read or save it at the same time.
func (f file) save(content []byte) error {
	if f.own == "" {
		return errors.New("there is no home folder to keep it in: set " + FolderVariable)
	}
	err := os.MkdirAll(f.own, 0o755)
	if err == nil {
		err = renameio.WriteFile(filepath.Join(f.own, Name), content, 0o644, renameio.WithTempDir(f.own))
	}
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", f.own, err)
	}
	return nil
}

// explain adds to a problem all that a user needs to mend it by hand.
func (f file) explain(problem error) error {
	folder := f.own
	if folder == "" {
		folder = f.system
	}
	return fmt.Errorf("the pose network cannot be used: %w. Put %s, with SHA-256 %s, in %s; 'recognizer models fetch' takes it from %s",
		problem, Name, f.checksum, folder, pinnedAddress)
}
