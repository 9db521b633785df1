package relay

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAURLGivesItsHostAndLogin(t *testing.T) {
	for address, want := range map[string][4]string{
		"RTSP://admin:p@ss@Cam.local/a?b=c":          {"cam.local:554", "admin", "p@ss", "rtsp://Cam.local/a?b=c"},
		"rtsps://a%3Ab:1%2f%23%3F 100%@[::1]/s":      {"[::1]:322", "a:b", "1/#? 100%", "rtsps://[::1]/s"},
		"https://a:b+c:d@h:8443":                     {"h:8443", "a", "b+c:d", "https://h:8443"},
		"http://host/video?user=me@example.org":      {"host:80", "", "", "http://host/video?user=me@example.org"},
		"rtsp://10.0.0.7:554/user=a&password=p@ss&c": {"10.0.0.7:554", "", "", "rtsp://10.0.0.7:554/user=a&password=p@ss&c"},
		"rtmp://a:b%21@host/live/key":                {"host:1935", "a", "b!", "rtmp://host/live/key"},
	} {
		a, err := Parse(address)
		if err != nil {
			t.Errorf("%s: %v", address, err)
		} else if got := [4]string{hostPort(a.URL), a.User, a.Password, a.Plain}; got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}

func TestAURLThatCouldMisleadIsRefused(t *testing.T) {
	for address, want := range map[string]string{
		"rtsp://admin:1234#s3cr3t@host/":                  "percent-encode",
		"rtsp://admin:1234/s3cr3t@host/":                  "percent-encode",
		"http://admin:1234?s3cr3t=@host":                  "percent-encode",
		"rtsp://admin:p@ss/s3cr3t@host/":                  "percent-encode",
		"rtsp://127.0.0.1:1234?a=s3cr3t@127.0.0.1:554/":   "percent-encode",
		"rtsp://office/admin:s3cr3t@host/":                "percent-encode",
		"rtmp://a:s3cr3t%2F@host/live":                    "no space, /",
		"rtmp://a:" + strings.Repeat("s3cr3t", 9) + "@h/": "at most 49",
		"ftp://a:s3cr3t@host/":                            "cannot read ftp://",
	} {
		if _, err := Parse(address); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s gives %v, want %q", address, err, want)
		}
	}
}

func TestAnUnencodedPasswordLeadsToTheRightHostOrToNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		user := rapid.SampledFrom([]string{"admin", "john.doe", "me@example.org", "127.0.0.1"}).Draw(t, "user")
		password := rapid.StringOf(rapid.SampledFrom([]rune("12ab:/?#@=&%. "))).Draw(t, "password")
		host := rapid.SampledFrom([]string{"camera.local", "10.0.0.7:554", "[::1]"}).Draw(t, "host")
		if a, err := Parse("rtsp://" + user + ":" + password + "@" + host + "/stream"); err == nil && a.Plain != "rtsp://"+host+"/stream" {
			t.Fatalf("it leads to %s", a.Plain)
		}
	})
}

func TestALoginBelongsToItsHostPortAndScheme(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"http://cam/a", "http://CAM:80/b"}: true, {"http://cam/a", "https://cam/"}: true, {"http://cam/a", "http://cam:81/a"}: false,
		{"http://cam/a", "http://sub.cam/a"}: false, {"https://cam:80/a", "http://cam/a"}: false, {"http://cam/a", "https://other/a"}: false,
	} {
		a, _ := Parse(pair[0])
		if to, _ := url.Parse(pair[1]); a.owns(to) != want {
			t.Errorf("%s may get the login of %s: %t", pair[1], pair[0], !want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("rtsp://admin:12%2334@host:554/a?b=c")
	f.Add("http://10.0.0.7:80/?password=p@ss")
	f.Fuzz(func(t *testing.T, address string) {
		if a, err := Parse(address); err == nil && (a.URL.User != nil || a.URL.Hostname() == "" || strings.ContainsAny(a.Plain, "\r\n")) {
			t.Errorf("it gives %+v", a)
		}
	})
}
