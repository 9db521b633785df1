package broker

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"github.com/minio/highwayhash"
	"github.com/nats-io/nats-server/v2/server"
)

// This file checks the server's files before the server opens them. The server itself would ignore
// a stream whose settings are damaged, and would truncate a block of messages at the first damaged
// one, which can lose thousands.

// damage describes a file or folder that must be repaired before the server opens it.
type damage struct {
	path string
	what string
	// saved holds the intact messages of a block. It is nil for any other file.
	saved []byte
	// torn is true for a block whose only fault is an incomplete last message, as while it is being
	// written.
	torn bool
}

// CheckStore reports damage to the files in a StoreDir. It writes nothing, so a server may be using them.
func CheckStore(dir string) error {
	for d := range damages(dir) {
		if !d.torn && exists(d.path) {
			return fmt.Errorf("%s is damaged (%s): a run sets it aside, and keeps what can be read", d.path, d.what)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// repair moves damaged files to a folder beside the store, and writes their intact messages back.
func repair(dir string, log *slog.Logger) error {
	folder := filepath.Join(dir, server.JetStreamStoreDir)
	aside := folder + ".damaged-" + time.Now().UTC().Format("20060102T150405.000")
	for d := range damages(dir) {
		if d.torn { // the server cuts the rest off, and there is nothing in it to save
			log.Warn("a file of the embedded NATS server ends within a message: it was cut, or a write failed", "file", d.path, "damage", d.what)
			continue
		}
		to := aside + strings.TrimPrefix(d.path, folder)
		if err := d.setAside(to); err != nil {
			return err
		}
		log.Error("a file of the embedded NATS server was damaged, and is set aside", "file", d.path, "damage", d.what, "set_aside", to)
	}
	return nil
}

func (d damage) setAside(to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if d.saved == nil {
		if err := os.Rename(d.path, to); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return nil
	}
	pending, err := renameio.NewPendingFile(d.path, renameio.WithTempDir(filepath.Dir(d.path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.Write(d.saved); err != nil {
		return err
	}
	// Without its index, the server reads the blocks afresh.
	if err := errors.Join(os.RemoveAll(filepath.Join(filepath.Dir(d.path), "index.db")), os.Rename(d.path, to)); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

func damages(dir string) iter.Seq[damage] {
	return func(yield func(damage) bool) {
		folder := filepath.Join(dir, server.JetStreamStoreDir)
		streams := filepath.Join(folder, server.DEFAULT_GLOBAL_ACCOUNT, "streams")
		names, err := os.ReadDir(streams)
		if errors.Is(err, syscall.ENOTDIR) {
			yield(damage{path: folder, what: "a file is in the place of a folder"})
		}
		for _, name := range names {
			if !strings.HasPrefix(name.Name(), ".") && !streamDamages(filepath.Join(streams, name.Name()), yield) {
				return
			}
		}
	}
}

func streamDamages(dir string, yield func(damage) bool) (more bool) {
	name := filepath.Base(dir)
	blocks, err := os.ReadDir(filepath.Join(dir, "msgs"))
	if errors.Is(err, syscall.ENOTDIR) {
		return yield(damage{path: dir, what: "a file is in the place of a folder, so the stream's messages are lost"})
	}
	// A stream that is created again takes over the messages in its folder.
	settings, sum := filepath.Join(dir, server.JetStreamMetaFile), filepath.Join(dir, server.JetStreamMetaFileSum)
	if text, err := os.ReadFile(settings); exists(settings) && !errors.Is(err, os.ErrPermission) {
		if want, _ := os.ReadFile(sum); hex.EncodeToString(checksum(hashFor(name), text)) != string(want) {
			const what = "the stream's settings are unreadable, but no message is lost with them"
			if !yield(damage{path: settings, what: what}) || !yield(damage{path: sum, what: what}) {
				return false
			}
		}
	}
	for _, block := range blocks {
		number, isBlock := strings.CutSuffix(block.Name(), ".blk")
		if !isBlock {
			continue
		}
		path := filepath.Join(dir, "msgs", block.Name())
		data, err := os.ReadFile(path)
		if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
			continue
		}
		d := blockDamage(data, hashFor(name+"-"+number))
		if d.path = path; err != nil {
			d.what, d.torn, d.saved = err.Error(), false, append([]byte{}, d.saved...)
		}
		if d.what != "" && !yield(d) {
			return false
		}
	}
	return true
}

// hashFor returns the hash function that the server uses for the file of that name.
func hashFor(name string) hash.Hash64 {
	key := sha256.Sum256([]byte(name))
	h, _ := highwayhash.New64(key[:]) // the key has the right length
	return h
}

func checksum(h hash.Hash64, parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// A record is its length (4), sequence (8), time (8), subject's length (2),
// subject, headers' length (4) if it has headers, headers, body and checksum.
const (
	recordHeaderBytes = 22
	recordSumBytes    = 8
	hasHeaders        = 1 << 31 // in the length
)

// recordLength returns the length of the intact record at the start of data. If there is none, it
// returns 0, and short tells whether the record is only incomplete.
func recordLength(data []byte, h hash.Hash64) (length int, short bool) {
	if len(data) < recordHeaderBytes {
		return 0, true
	}
	field := binary.LittleEndian.Uint32(data)
	length = int(field &^ hasHeaders)
	subjectEnd := recordHeaderBytes + int(binary.LittleEndian.Uint16(data[20:]))
	rest := subjectEnd
	if field&hasHeaders != 0 {
		rest += 4
	}
	if length < rest+recordSumBytes || length > 2*server.MAX_PAYLOAD_SIZE {
		return 0, false
	}
	if length > len(data) {
		return 0, true
	}
	if end := length - recordSumBytes; !bytes.Equal(checksum(h, data[4:20], data[recordHeaderBytes:subjectEnd], data[rest:end]), data[end:length]) {
		return 0, false
	}
	return length, false
}

// blockDamage moves a block's intact records to the front of data, and describes what was lost.
func blockDamage(data []byte, h hash.Hash64) (d damage) {
	d.saved = data[:0]
	var messages, lostBytes int
	for at := 0; at < len(data); {
		length, short := recordLength(data[at:], h)
		if length == 0 {
			d.torn = d.torn || short && lostBytes == 0
			at, lostBytes = at+1, lostBytes+1
			continue
		}
		d.saved, d.torn = append(d.saved, data[at:at+length]...), false
		at, messages = at+length, messages+1
	}
	if lostBytes > 0 {
		d.what = fmt.Sprintf("%d bytes of messages are lost, and %d messages are intact", lostBytes, messages)
	}
	return d
}
