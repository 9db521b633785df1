package camera

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/kinetrace/kinetrace/stream/camera/relay"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Kind tells sources apart.
type Kind int

// The kinds of source. All but files are live.
const (
	File Kind = iota
	Device
	URL
)

// Source is where pictures come from.
type Source struct {
	// Name is the camera's name in messages.
	Name string
	Kind Kind
	// Address is a path, a camera's number or a URL, which may hold a password.
	Address string
}

var (
	urlScheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`)
	// mistypedURL matches what may hold a password, and so must not be named as a missing file.
	mistypedURL = regexp.MustCompile(`(?is):.*@|://|^\s*(rtsp|http|rtmp)s?[:/]`)
	urlLogin    = regexp.MustCompile(`^([a-z]+://)[^/?#]*@`)
	deviceName  = regexp.MustCompile(`^(?:/dev/video)?([0-9]{1,3})$`)
)

// ParseAddress tells what kind of source an address is, and leaves it unnamed.
func ParseAddress(address string) (Source, error) {
	if scheme := urlScheme.FindStringSubmatch(address); scheme != nil {
		_, err := relay.Parse(address)
		if err != nil {
			return Source{}, err
		}
		return Source{Kind: URL, Address: strings.ToLower(scheme[1]) + address[len(scheme[1]):]}, nil
	}
	if info, err := os.Stat(address); err == nil && info.Mode().IsRegular() {
		return Source{Kind: File, Address: address}, nil
	}
	// The stable names under /dev/v4l are links, and are missing while unplugged.
	target, _ := filepath.EvalSymlinks(address)
	if deviceName.MatchString(address) || deviceName.MatchString(target) || strings.HasPrefix(address, "/dev/v4l/") {
		return Source{Kind: Device, Address: address}, nil
	}
	if mistypedURL.MatchString(address) {
		return Source{}, errors.New("it is neither a file nor a URL: a URL begins with " + relay.Schemes + ", and then ://")
	}
	return Source{Kind: File, Address: address}, nil
}

// WithLogin returns a URL source with a login, in which any character may appear.
func (s Source) WithLogin(user, password string) (Source, error) {
	if s.Kind != URL || urlLogin.MatchString(s.Address) {
		return s, errors.New("user and password need a URL that has no login of its own")
	}
	if user == "" {
		return s, errors.New("a password needs a user")
	}
	return ParseAddress(strings.Replace(s.Address, "://", "://"+EscapeLogin(user)+":"+EscapeLogin(password)+"@", 1))
}

// Secure reports whether the source is reached through TLS.
func (s Source) Secure() bool {
	address, err := relay.Parse(s.Address)
	return s.Kind == URL && err == nil && address.Secure()
}

// EscapeLogin percent-encodes a user or a password for a URL.
func EscapeLogin(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// ParseSources reads the sources of a command line, each with an optional
// "name=" in front. A source without one is left for [Name].
func ParseSources(args []string) ([]Source, error) {
	var sources []Source
	for i, arg := range args {
		name, address, named := strings.Cut(arg, "=")
		// An = in a URL's password or query does not end a name.
		inURL := mistypedURL.MatchString(name) || mistypedURL.MatchString(arg) && !mistypedURL.MatchString(address)
		if _, err := os.Stat(arg); err == nil || !named || inURL {
			name, address, named = "", arg, false
		}
		s, err := ParseAddress(address)
		if s.Name = name; err == nil && named {
			err = message.CheckName(name)
		}
		if err != nil {
			return nil, fmt.Errorf("source %d: %w", i+1, err)
		}
		sources = append(sources, s)
	}
	return sources, nil
}

// Name names the cameras that have no name: a file by its stem, and a
// live source camera1, camera2 and so on, by its place among the live ones.
// A name that is taken gets -2, -3 and so on, and those sources are returned.
func Name(cameras []Camera) (renamed []Source, err error) {
	taken := map[string]int{} // for each name, the last number that was appended to it
	for _, s := range cameras {
		if s.Name != "" && taken[s.Name] > 0 {
			return nil, fmt.Errorf("two sources are named %q", s.Name)
		}
		taken[s.Name] = 1
	}
	live := 0
	for i := range cameras {
		s := &cameras[i].Source
		stem := filepath.Base(s.Address)
		if s.Kind != File {
			live++
			stem = "camera" + strconv.Itoa(live)
		}
		if s.Name != "" {
			continue
		}
		stem = cmp.Or(strings.TrimSuffix(stem, filepath.Ext(stem)), stem)
		for s.Name = stem; taken[s.Name] > 0; s.Name = stem + "-" + strconv.Itoa(taken[stem]) {
			taken[stem]++
		}
		if err := message.CheckName(s.Name); err != nil {
			return nil, err
		}
		if taken[s.Name] = 1; s.Name != stem {
			renamed = append(renamed, *s)
		}
	}
	return renamed, nil
}

// CheckFile reports a source that is a file, and is not there.
func (s Source) CheckFile() error {
	if s.Kind != File {
		return nil
	}
	_, err := os.Stat(s.Address)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s: no such file", s.Address)
	}
	return err
}
