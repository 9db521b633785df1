package broker

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

func FuzzWholeRecordsOutlastAnyJunkBetweenThem(f *testing.F) {
	h := hashFor("stream-1")
	record := func(sequence uint64) []byte {
		const subject, body = "actions.door.event.waving", "{}"
		header := make([]byte, recordHeaderBytes)
		binary.LittleEndian.PutUint32(header, uint32(recordHeaderBytes+len(subject+body)+recordSumBytes))
		binary.LittleEndian.PutUint64(header[4:], sequence)
		binary.LittleEndian.PutUint16(header[20:], uint16(len(subject)))
		return slices.Concat(header, []byte(subject+body), checksum(h, header[4:20], []byte(subject+body)))
	}
	f.Add([]byte{})
	f.Add(make([]byte, 100))
	f.Add(record(2)[:30])
	f.Fuzz(func(t *testing.T, junk []byte) {
		d := blockDamage(slices.Concat(record(1), junk, record(3)), h)
		if !bytes.HasPrefix(d.saved, record(1)) || !bytes.HasSuffix(d.saved, record(3)) || d.torn {
			t.Errorf("%+v", d)
		}
		if whole := len(d.saved) == 2*len(record(1))+len(junk); whole != (d.what == "") {
			t.Errorf("the damage is told as %q", d.what)
		}
	})
}
