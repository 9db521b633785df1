package outbox_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

// folderWith returns a folder with an outbox.db.
func folderWith(t *testing.T, data []byte) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "outbox.db"), data, 0o600))
	return dir
}

// sample is the file of an outbox that has sent some messages, so that its free pages hold them.
type sample struct {
	data    []byte
	waiting []*message.Message
	unended *message.Message // all of whose messages were sent
}

func newSample(t *testing.T) sample {
	dir := t.TempDir()
	box, unended := open(t, dir), natstest.Event("yard", 1)[:2]
	all := slices.Clone(unended)
	for range 30 {
		all = append(all, natstest.Event("door", 2)...)
	}
	for _, m := range all {
		must(t, add(box, m))
	}
	box.Remove(front(box, 42), outbox.Checkpoint{Sequence: 42})
	must(t, box.Close())
	data, err := os.ReadFile(filepath.Join(dir, "outbox.db"))
	must(t, err)
	return sample{data[:used(data)+2*os.Getpagesize()], all[42:], unended[1]}
}

// used is the length of the file without its reserve.
func used(data []byte) int {
	return (len(bytes.TrimRight(data, "\x00"))/os.Getpagesize() + 1) * os.Getpagesize()
}

// salvage opens a damaged file, and returns the messages that it has lost.
// Nothing may be changed or brought back, and any loss must be logged.
func (s sample) salvage(t *testing.T, damaged []byte) (lost int, box *outbox.Outbox) {
	t.Helper()
	var log natstest.Log
	dir := folderWith(t, damaged)
	checked := outbox.Check(dir)
	box, err := outbox.Open(dir, 1<<20, log.Logger())
	must(t, err)
	defer func() { must(t, box.Close()) }()
	rest := s.waiting
	for _, entry := range front(box, 1000) {
		i := slices.IndexFunc(rest, func(m *message.Message) bool { return m.Key() == entry.Key })
		if i < 0 {
			t.Fatalf("%s was not waiting", entry.Body)
		}
		if body, _ := rest[i].MarshalJSON(); !bytes.Equal(body, entry.Body) {
			t.Fatalf("%s has become %s", body, entry.Body)
		}
		rest = rest[i+1:]
	}
	lost = len(s.waiting) - box.Status().Messages
	aside, _ := filepath.Glob(filepath.Join(dir, "outbox.db.damaged-*"))
	if noticed := strings.Contains(log.String(), "was damaged"); lost > 0 && !noticed || noticed != (checked != nil) || noticed != (len(aside) == 1) {
		t.Fatalf("%d messages are lost, %v is set aside, Check says %v, and the log:\n%s", lost, aside, checked, &log)
	} else if noticed {
		if kept, _ := os.ReadFile(aside[0]); !bytes.Equal(kept, damaged) {
			t.Error("what was set aside is not the damaged file")
		}
	}
	must(t, add(box, natstest.Event("next", 0)[0]))
	must(t, box.Status().Unwritable)
	must(t, outbox.Check(dir))
	return lost, box
}

func TestACutOrZeroedFileGivesWhatIsLeftOfIt(t *testing.T) {
	t.Parallel()
	s, page := newSample(t), os.Getpagesize()
	perPage := page / 250
	for at := 0; at < used(s.data); at += page {
		zeroed := slices.Clone(s.data)
		clear(zeroed[at : at+page])
		if lost, _ := s.salvage(t, zeroed); lost > perPage {
			t.Errorf("zeroing page %d lost %d messages", at/page, lost)
		}
		// Check only ends. The text of any other message may be in the file as an open event's
		// record, and not in the queue.
		box := open(t, folderWith(t, s.data[:at]))
		for _, m := range s.waiting {
			body, _ := m.MarshalJSON()
			if kept := slices.ContainsFunc(front(box, 1000), func(e outbox.Entry) bool { return e.Key == m.Key() }); !kept && bytes.Contains(s.data[:at], body) && m.Type == message.End {
				t.Errorf("a cut at page %d lost %s, which was before it", at/page, m.Key())
			}
		}
		if _, behind := box.Checkpoint().Behind["door"]; behind != (len(natstest.Where(queued(t, box), func(m *message.Message) bool { return m.Camera == "door" })) > 0) {
			t.Errorf("after a cut at page %d, the messages would not be looked for in the stream", at/page)
		}
	}
	if lost, _ := s.salvage(t, bytes.Repeat([]byte("junk"), 8<<10)); lost != len(s.waiting) {
		t.Errorf("junk lost %d messages", lost)
	}
}

func TestOneDamagedByteCostsOneMessage(t *testing.T) {
	t.Parallel()
	s, random := newSample(t), rand.New(rand.NewPCG(1, 2))
	var losses int
	for trial := range 150 {
		damaged, at := slices.Clone(s.data), random.IntN(used(s.data))
		if trial%2 == 0 { // the headers of pages and of their first elements
			at = at/os.Getpagesize()*os.Getpagesize() + random.IntN(80)
		}
		damaged[at] ^= 1 << random.IntN(8)
		lost, box := s.salvage(t, damaged)
		if losses += lost; lost > 1 || box.Status().SetAside < lost {
			t.Errorf("byte %d cost %d messages, of which %d are counted", at, lost, box.Status().SetAside)
		}
	}
	if losses == 0 {
		t.Error("no trial hit a message")
	}
}

func TestADamagedRecordTakesNoOtherWithIt(t *testing.T) {
	t.Parallel()
	s := newSample(t)
	end := s.waiting[3]
	for name, c := range map[string]struct {
		old, new       string
		lost, recovers int
	}{
		"valid JSON":    {s.waiting[1].ID + `","seq":1,"since":0`, s.waiting[1].ID + `","seq":1,"since":7`, 1, 1},
		"an end":        {end.Key() + ` {`, end.Key() + ` [`, 1, 2},
		"an open event": {s.unended.Key() + ` {`, s.unended.Key() + ` [`, 0, 0},
		"the mark":      {`"sequence":42`, `"sequence":92`, 0, 1},
	} {
		damaged := bytes.ReplaceAll(s.data, []byte(c.old), []byte(c.new))
		lost, _ := s.salvage(t, damaged)
		box := open(t, folderWith(t, damaged))
		ends, err := box.Recover()
		if lost != c.lost || len(ends) != c.recovers || err != nil || box.Checkpoint().Sequence > 42 || len(box.Checkpoint().Behind) == 0 {
			t.Errorf("%s: lost %d, recovered %d (%v), and the mark is %+v", name, lost, len(ends), err, box.Checkpoint())
		}
	}
}

// stored returns the outbox.db in an archive of an earlier format. The archives are never
// regenerated.
func stored(t testing.TB, archive string) []byte {
	files, err := zip.OpenReader(archive)
	must(t, err)
	defer files.Close()
	data, err := fs.ReadFile(files, "state/outbox.db")
	must(t, err)
	return data
}

const withoutChecksums, withChecksums = "../../../cmd/recognizer/testdata/stored1.zip", "testdata/stored2.zip"

func TestStoredFilesOpenWholeAndTheirDamageIsFound(t *testing.T) {
	t.Parallel()
	for _, archive := range []string{withoutChecksums, withChecksums} {
		data := stored(t, archive)
		s := sample{data: data, waiting: queued(t, open(t, folderWith(t, data)))}
		must(t, outbox.Check(folderWith(t, data)))
		if len(s.waiting) < 2 {
			t.Fatalf("%s has %d messages", archive, len(s.waiting))
		}
		head := s.waiting[0].Key() + ` {"schema":1,"type"`
		for _, damage := range []string{strings.Replace(head, "{", "x", 1), strings.Replace(head, "type", "typo", 1)} {
			if lost, _ := s.salvage(t, bytes.ReplaceAll(data, []byte(head), []byte(damage))); lost != 1 {
				t.Errorf("in %s, %s cost %d messages", archive, damage, lost)
			}
		}
	}
}

func TestDamageUnderARunningOutboxLosesNothing(t *testing.T) {
	t.Parallel()
	zero := func(from, to int) func(*os.File) error {
		return func(f *os.File) error {
			_, err := f.WriteAt(make([]byte, (to-from)*os.Getpagesize()), int64(from*os.Getpagesize()))
			return err
		}
	}
	damages := []func(*os.File) error{
		func(f *os.File) error { return f.Truncate(16 << 10) },
		func(f *os.File) error { return f.Truncate(0) },
		func(f *os.File) error { return os.Remove(f.Name()) },
		zero(0, 100), zero(2, 100),
	}
	s := newSample(t)
	for page := range used(s.data) / os.Getpagesize() {
		damages = append(damages, zero(page, page+1))
	}
	for _, damage := range damages {
		dir := folderWith(t, s.data)
		box := open(t, dir)
		file, err := os.OpenFile(filepath.Join(dir, "outbox.db"), os.O_WRONLY, 0)
		must(t, err)
		must(t, damage(file))
		must(t, file.Close())
		more := natstest.Event("door", 1)
		for _, m := range more {
			must(t, add(box, m))
		}
		box.Remove(front(box, 5), outbox.Checkpoint{})
		must(t, box.Close())
		must(t, outbox.Check(dir))
		natstest.Same(t, queued(t, open(t, dir)), slices.Concat(s.waiting[5:], more))
	}
}

func FuzzAFileOpensWhateverIsWrittenOverIt(f *testing.F) {
	files := [][]byte{stored(f, withoutChecksums), stored(f, withChecksums)}
	f.Add(uint8(0), uint8(2), uint16(10), []byte{0xff, 0xff})
	f.Add(uint8(1), uint8(3), uint16(24), []byte{3})
	f.Fuzz(func(t *testing.T, file, page uint8, offset uint16, patch []byte) {
		data := files[int(file)%len(files)]
		data = slices.Clone(data[:used(data)])
		copy(data[(int(page)*os.Getpagesize()+int(offset))%len(data):], patch)
		dir := folderWith(t, data)
		box, err := outbox.Open(dir, 1<<20, slog.New(slog.DiscardHandler))
		must(t, err)
		_, err = box.Recover()
		must(t, err)
		must(t, box.Close())
		must(t, outbox.Check(dir))
	})
}
