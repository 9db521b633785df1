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
	// strictDecoding refuses a key that this release does not know.
	strictDecoding, _ = cbor.DecOptions{MaxArrayElements: MaxBytes / 5, ExtraReturnErrors: cbor.ExtraDecErrorUnknownField}.DecMode()
)

// Encode checks the bundle, sets its ID and Format, and returns a copy of its file. A
// bundle that has not been changed since it was decoded keeps the file that it came
// from, and so its id, even if this release would encode it differently.
func (b *Bundle) Encode() ([]byte, error) {
	data, err := b.marshal()
	if err != nil {
		return nil, err
	}
	if b.file != nil && (bytes.Equal(data, b.file) || encodesAs(b.file, data)) {
		data = b.file
	}
	b.setFile(data)
	return bytes.Clone(data), nil
}

// encodesAs reports whether decoding a file and encoding the result gives data.
func encodesAs(file, data []byte) bool {
	b, err := Decode(file)
	if err == nil {
		file, err = b.marshal()
	}
	return err == nil && bytes.Equal(file, data)
}

// File returns the bytes from which the bundle was decoded, or to which it was last
// encoded, and their id. The caller must not modify them. File changes nothing, so it
// is safe while others use the bundle. After changing a bundle, call [Bundle.Encode].
//
// Only a bundle that has no file is encoded by this call.
func (b *Bundle) File() (data []byte, id string, err error) {
	if data = b.file; data == nil {
		if data, err = b.marshal(); err != nil {
			return nil, "", err
		}
	}
	return data, idOf(data), nil
}

// DropFile frees the bundle's copy of its file, which is about as large as the rest of
// it. It is for a process that only runs the bundle, and never passes it on.
func (b *Bundle) DropFile() { b.file = nil }

func (b *Bundle) setFile(data []byte) {
	b.file, b.ID, b.Format = data, idOf(data), int(versionOf(data))
}

func idOf(file []byte) string { return hex.EncodeToString(file[len(file)-sha256.Size:][:idBytes]) }

func versionOf(file []byte) uint32 { return binary.BigEndian.Uint32(file[len(magic):]) }

// marshal checks the bundle and encodes it.
func (b *Bundle) marshal() ([]byte, error) {
	if err := b.Check(); err != nil {
		return nil, fmt.Errorf("the bundle is unusable: %w", err)
	}
	version, stored := b.oldestFormat()
	body, err := encoding.Marshal(stored)
	if err != nil {
		return nil, err
	}
	size := headerBytes + len(body) + sha256.Size
	if size > MaxBytes {
		return nil, fmt.Errorf("the bundle would be over the limit of %d MB: use fewer words or components", MaxBytes>>20)
	}
	data := append(make([]byte, 0, size), magic...)
	data = append(binary.BigEndian.AppendUint32(data, version), body...)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...), nil
}

// Decode checks a file's bytes, and returns the bundle in them. The bundle keeps data,
// so the caller must not modify it afterwards.
func Decode(data []byte) (*Bundle, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, ErrNotBundle
	}
	end := len(data) - sha256.Size
	if end < headerBytes {
		return nil, fmt.Errorf("%w: it is cut short", ErrDamaged)
	}
	if sum := sha256.Sum256(data[:end]); !bytes.Equal(sum[:], data[end:]) {
		return nil, fmt.Errorf("%w: its checksum is wrong; copy it or train again", ErrDamaged)
	}
	version, mode := versionOf(data), strictDecoding
	if version > Version {
		return nil, fmt.Errorf("%w: it has format %d, and this release reads up to %d; upgrade, or train again", ErrNewer, version, Version)
	}
	if version <= 1 {
		mode = decoding // as in every release that reads format 1
	}
	b := new(Bundle)
	err := b.decodeBody(data[headerBytes:end], mode)
	if _, unknown := errors.AsType[*cbor.UnknownFieldError](err); unknown {
		return nil, fmt.Errorf("%w: it has a setting that this release does not know; upgrade, or train again", ErrNewer)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if version <= 1 {
		b = b.with(b.format1Thresholds())
	}
	if err := b.Check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	b.setFile(data)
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
