package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2"
)

// A file is the magic, the version as 4 bytes big-endian, the bundle as CBOR,
// and the SHA-256 of all before it. Every version keeps that frame.
const (
	magic = "kinetrace bundle\n"
	// Version is the format that this release writes, and the newest that it reads.
	Version = 1
	// MaxBytes is the size of the largest bundle.
	MaxBytes = 256 << 20

	headerBytes = len(magic) + 4
	idBytes     = 6
)

// The errors of [Decode] wrap one of these.
var (
	ErrNotBundle = errors.New("not a Kinetrace bundle")
	ErrDamaged   = errors.New("the bundle is damaged")
	ErrNewer     = errors.New("the bundle is from a newer Kinetrace")
)

// The modes' options are constant and valid, so their errors are nil.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortCoreDeterministic}.EncMode()
	decoding, _ = cbor.DecOptions{MaxArrayElements: MaxBytes / 5}.DecMode()
)

// Encode returns the file of a bundle that passes its check, and sets its ID.
func (b *Bundle) Encode() ([]byte, error) {
	data, id, err := b.File()
	if err == nil {
		b.ID = id
	}
	return data, err
}

// File is Encode for a bundle that others are using: it returns the id, and changes nothing.
func (b *Bundle) File() (data []byte, id string, err error) {
	if err := b.Check(); err != nil {
		return nil, "", fmt.Errorf("the bundle is unusable: %w", err)
	}
	body, err := encoding.Marshal(b)
	if err != nil {
		return nil, "", err
	}
	data = append(binary.BigEndian.AppendUint32([]byte(magic), Version), body...)
	if len(data)+sha256.Size > MaxBytes {
		return nil, "", fmt.Errorf("the bundle would be over the limit of %d MB: use fewer words or components", MaxBytes>>20)
	}
	sum := sha256.Sum256(data)
	return append(data, sum[:]...), hex.EncodeToString(sum[:idBytes]), nil
}

// Decode returns the checked bundle in a file's bytes.
func Decode(data []byte) (*Bundle, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, ErrNotBundle
	}
	end := len(data) - sha256.Size
	if end < headerBytes {
		return nil, fmt.Errorf("%w: it is cut short", ErrDamaged)
	}
	sum := sha256.Sum256(data[:end])
	if !bytes.Equal(sum[:], data[end:]) {
		return nil, fmt.Errorf("%w: its checksum is wrong; copy it or train again", ErrDamaged)
	}
	if version := binary.BigEndian.Uint32(data[len(magic):]); version > Version {
		return nil, fmt.Errorf("%w: it has format %d, and this release reads up to %d; upgrade, or train again", ErrNewer, version, Version)
	}
	b := &Bundle{ID: hex.EncodeToString(sum[:idBytes])}
	if err := b.decodeBody(data[headerBytes:end]); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err := b.Check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return b, nil
}

// Load reads a bundle. Its errors name the file.
func Load(path string) (*Bundle, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the bundle: %w", err)
	}
	defer f.Close()
	var data bytes.Buffer
	// The start alone refuses most files that are something else.
	if _, err = data.ReadFrom(io.LimitReader(f, int64(len(magic)))); err == nil && data.String() == magic {
		err = readRest(&data, f)
	}
	switch {
	case errors.Is(err, errTooLarge):
		return nil, fmt.Errorf("%s: %w", path, err)
	case err != nil:
		return nil, fmt.Errorf("cannot read the bundle: %w", err)
	case data.Len() == 0:
		return nil, fmt.Errorf("%s: %w: the file is empty", path, ErrNotBundle)
	}
	b, err := Decode(data.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

var errTooLarge = fmt.Errorf("a bundle may have at most %d MB", MaxBytes>>20)

// readRest appends what is left of a file. Only a pipe is read before it is found too large.
func readRest(data *bytes.Buffer, f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() > MaxBytes {
		return errTooLarge
	}
	data.Grow(int(info.Size()) + bytes.MinRead)
	if _, err = data.ReadFrom(io.LimitReader(f, MaxBytes)); data.Len() > MaxBytes {
		return errTooLarge
	}
	return err
}

// Save writes a bundle. The path holds the old file or the new one, whole,
// whatever happens.
func (b *Bundle) Save(path string) error {
	data, err := b.Encode()
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, data, 0o644); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
