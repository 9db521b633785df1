package relay

import (
	"bufio"
	"bytes"
	"image"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

// noisyJPEG has many a 0xFF in its data.
func noisyJPEG(seed uint8) []byte {
	picture := image.NewGray(image.Rect(0, 0, 48, 32))
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(picture.Pix)
	var b bytes.Buffer
	_ = jpeg.Encode(&b, picture, &jpeg.Options{Quality: 95})
	return b.Bytes()
}

// withThumbnail puts a whole picture into a segment of another, as Exif does.
func withThumbnail(picture, thumbnail []byte) []byte {
	return slices.Concat(picture[:2], []byte{0xFF, 0xE1, byte((len(thumbnail) + 2) >> 8), byte(len(thumbnail) + 2)}, thumbnail, picture[2:])
}

func TestPicturesAreFoundWhateverLiesBetweenThem(t *testing.T) {
	between := []string{"", "\r\n", "\r\n--x\r\nContent-Type: image/jpg\r\nContent-Length: 5\r\n\r\n", "\xff\xff\xd9\x00", string(noisyJPEG(0)[:2]) + "\xff\x00"}
	rapid.Check(t, func(t *rapid.T) {
		var body []byte
		var want [][]byte
		for _, seed := range rapid.SliceOfN(rapid.Uint8(), 1, 4).Draw(t, "seeds") {
			picture := noisyJPEG(seed)
			if seed%2 == 1 {
				picture = withThumbnail(picture, noisyJPEG(0))
			}
			body, want = slices.Concat(body, []byte(rapid.SampledFrom(between).Draw(t, "between")), picture), append(want, picture)
		}
		source := bytes.NewReader(body)
		r := bufio.NewReaderSize(iotest.OneByteReader(source), 16)
		for i, picture := range want {
			got, err := readJPEG(r, nil)
			if err != nil || !bytes.Equal(got, picture) || r.Buffered() > 0 {
				t.Fatalf("picture %d has %d bytes of %d, after waiting for %d more: %v", i, len(got), len(picture), r.Buffered(), err)
			}
		}
	})
}

func TestAPictureWithoutItsEndMarkerEndsAtTheNext(t *testing.T) {
	a, b := noisyJPEG(1), noisyJPEG(2)
	r := bufio.NewReader(bytes.NewReader(slices.Concat(a[:len(a)-2], b[:len(b)-2])))
	for i, want := range [][]byte{a, b} {
		if got, err := readJPEG(r, nil); err != nil || !bytes.Equal(got, want) {
			t.Errorf("picture %d has %d bytes of %d: %v", i, len(got), len(want), err)
		}
	}
}

func TestChallengesAreReadAsCamerasWriteThem(t *testing.T) {
	for _, text := range []string{
		`Digest realm="a, \"b\"", nonce="n.1_+/="`, `Digest realm="a, \"b\"", nonce=n.1_+/=,`, `DIGEST Realm = "a, \"b\"" nonce="n.1_+/=" stale=FALSE`,
		`NTLM, Digest realm="a, \"b\"",	nonce="n.1_+/=", Basic realm="other"`, `Digest realm="x", algorithm=MD4, Digest realm="a, \"b\"", nonce="n.1_+/="`,
	} {
		got, basic := parseChallenges(text)
		if len(got) != 1 || got[0].Realm != `a, "b"` || got[0].Nonce != "n.1_+/=" || basic != strings.Contains(text, "Basic") {
			t.Errorf("%s gives %v, and Basic %t", text, got, basic)
		}
	}
}

func FuzzHTTP(f *testing.F) {
	f.Add("3;a=b\r\nabc\n1\nd\r\n0\r\n\r\n")
	f.Add(`Digest realm="a", nonce=b, qop="auth, auth-int", Basic`)
	f.Fuzz(func(t *testing.T, text string) {
		if decoded, _ := io.ReadAll(&chunks{reader: bufio.NewReader(strings.NewReader(text))}); len(decoded) > len(text) {
			t.Errorf("the chunks give %q", decoded)
		}
		a, _ := Parse("http://me:s3cr3t@camera/")
		l := login{address: a}
		if l.challenged(a.URL, []string{text}, false) == nil {
			if answer := l.authorization(a.URL, "GET", "/"); answer == "" || strings.ContainsAny(answer, "\r\n") {
				t.Errorf("the answer is %q", answer)
			}
		}
	})
}

func TestAnEndlessPictureIsRefused(t *testing.T) {
	zeros := bytes.NewReader(make([]byte, mostJPEGBytes+1<<16))
	if _, err := readJPEG(bufio.NewReader(io.MultiReader(bytes.NewReader(noisyJPEG(0)[:900]), zeros)), nil); err == nil || !strings.Contains(err.Error(), "over 64 MB") {
		t.Errorf("the error is %v", err)
	}
}

func FuzzJPEG(f *testing.F) {
	f.Add(withThumbnail(noisyJPEG(1), noisyJPEG(2)))
	f.Fuzz(func(t *testing.T, body []byte) {
		got, err := readJPEG(bufio.NewReader(bytes.NewReader(body)), nil)
		if err == nil && (!bytes.Contains(body, got[:len(got)-2]) || !bytes.HasPrefix(got, jpegStart) || !bytes.HasSuffix(got, []byte{markerLead, endOfImage})) {
			t.Errorf("it gives %x", got)
		}
	})
}

func TestRepeatedSnapshotsDoNotHideACamerasRate(t *testing.T) {
	const seconds = 20
	for name, c := range map[string]struct {
		picture     func(second float64) int
		least, most int
	}{
		"renewed at 25 fps":       {func(s float64) int { return int(25 * s) }, 15, 15},
		"at 5 fps":                {func(s float64) int { return int(5 * s) }, 5, 5},
		"once a second":           {func(s float64) int { return int(s) }, 1, 2},
		"every 3 s":               {func(s float64) int { return int(s / 3) }, 0, 2},
		"quickly, and then still": {func(s float64) int { return int(25 * min(s, 5)) }, 15, 15},
	} {
		var r repeats
		sent, began := 0, time.Now()
		for i := range seconds * DefaultRate {
			at := (float64(i) + 0.5) / DefaultRate
			if r.wanted([]byte{byte(c.picture(at))}, began.Add(time.Duration(at*float64(time.Second)))) && at >= seconds/2 {
				sent++
			}
		}
		if rate := sent / (seconds / 2); rate < c.least || rate > c.most {
			t.Errorf("%s: %d pictures a second are sent", name, rate)
		}
	}
}

const interleaved = "$\x00\x00\x02ab$\x01\x00\x00\r\nRTSP/1.0 200 OK\r\ncseq :\r\n 2\nContent-Length: 3\r\n\r\nsdp\x00junk$\x00\x00\x01$"

func TestMessagesAndPacketsAreToldApartHoweverTheyArrive(t *testing.T) {
	for _, source := range []io.Reader{strings.NewReader(interleaved), iotest.OneByteReader(strings.NewReader(interleaved))} {
		var got []byte
		for r := newRTSPReader(source); ; {
			m, packets, err := r.next()
			if err != nil {
				break
			}
			if got = append(got, packets...); m != nil {
				m.set("CSeq", "7")
				got = append(got, m.bytes()...)
			}
		}
		if want := "$\x00\x00\x02ab$\x01\x00\x00RTSP/1.0 200 OK\r\nCSeq: 7\r\nContent-Length: 3\r\n\r\nsdp$\x00\x00\x01$"; string(got) != want {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}

func FuzzRTSP(f *testing.F) {
	f.Add(interleaved)
	f.Fuzz(func(t *testing.T, stream string) {
		for r := newRTSPReader(strings.NewReader(stream)); ; {
			m, packets, err := r.next()
			if err != nil {
				return
			}
			if m == nil && !strings.Contains(stream, string(packets)) {
				t.Fatalf("it makes up the packets %q", packets)
			} else if m != nil {
				if again, err := readRTSP(bufio.NewReaderSize(bytes.NewReader(m.bytes()), 1<<17)); err != nil || !bytes.Equal(again.bytes(), m.bytes()) {
					t.Fatalf("%q is read again with %v", m.bytes(), err)
				}
			}
		}
	})
}
