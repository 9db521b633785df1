package camera

import (
	"slices"
	"strings"
	"testing"
)

func named(args ...string) ([]Source, error) {
	sources, err := ParseSources(args)
	cameras := make([]Camera, len(sources))
	for i, s := range sources {
		cameras[i].Source = s
	}
	if err == nil {
		_, err = Name(cameras)
	}
	for i, c := range cameras {
		sources[i] = c.Source
	}
	return sources, err
}

func TestSourcesAreNamedAndNeverByTheirURL(t *testing.T) {
	got, err := named("a/hall.mp4", "b/hall.mp4", "hall-2=c.mp4", "RTSP://me:x=y@host/a?b=c", "door=http://host/?a=b", "0", "/dev/v4l/by-id/usb")
	want := []Source{
		{"hall", File, "a/hall.mp4"}, {"hall-3", File, "b/hall.mp4"}, {"hall-2", File, "c.mp4"},
		{"camera1", URL, "rtsp://me:x=y@host/a?b=c"}, {"door", URL, "http://host/?a=b"}, {"camera3", Device, "0"}, {"camera4", Device, "/dev/v4l/by-id/usb"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}

func TestABadURLIsRefusedAndNotQuoted(t *testing.T) {
	for _, arg := range []string{"rtsp:/me:s3cr3t@host", "me:s3cr3t@host/a", "me:a=s3cr3t@host/a", "rtsp://me:s3cr3t/x@host", "ftp://me:s3cr3t@host", " rtsp://host/?key=s3cr3t", "rtsp://"} {
		if _, err := named(arg); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%q gave %v", arg, err)
		}
	}
}

func FuzzSources(f *testing.F) {
	f.Add("door=rtsp://me:pass@host/a", "hall.mp4")
	f.Add("a/.mp4", "b/.mp4")
	f.Fuzz(func(t *testing.T, a, b string) {
		if s, err := named(a, b); err == nil && (s[0].Name == s[1].Name || s[0].Name == "" || s[1].Name == "") {
			t.Errorf("the names are %q and %q", s[0].Name, s[1].Name)
		}
	})
}
