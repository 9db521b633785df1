package clips

import (
	"bytes"
	"testing"
)

func FuzzWholeMP4(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x0cftypisom\x00\x00\x00\x01mdat\x00\x00\x00\x00\x00\x00\x00\x12ab\x00\x00\x00\x0amoovab"))
	f.Add([]byte("\x00\x00\x00\x01mdat\xff\xff\xff\xff\xff\xff\xff\xf0"))
	f.Add(make([]byte, 64))
	f.Fuzz(func(t *testing.T, data []byte) {
		isWhole := func(data []byte) bool {
			whole, err := wholeMP4(bytes.NewReader(data), int64(len(data)))
			if err != nil {
				t.Fatal(err)
			}
			return whole
		}
		if isWhole(data) && (!bytes.Contains(data, []byte("moov")) || isWhole(data[:len(data)-1])) {
			t.Error("a file without an index, or without its last byte, passes")
		}
	})
}
