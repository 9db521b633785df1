// Package camera owns the sources of a recognizer. It feeds each one's pictures
// through the stages of package stream, and reports its status.
package camera

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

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
	urlScheme  = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`)
	deviceName = regexp.MustCompile(`^(?:/dev/video)?([0-9]{1,3})$`)
)

// ParseAddress tells what kind of source an address is, and leaves it unnamed.
func ParseAddress(address string) (Source, error) {
	if scheme := urlScheme.FindStringSubmatch(address); scheme != nil {
		switch lower := strings.ToLower(scheme[1]); lower {
		case "rtsp", "rtsps", "http", "https":
			return Source{Kind: URL, Address: lower + address[len(lower):]}, nil
		}
		return Source{}, fmt.Errorf("cannot read %s:// sources: use rtsp, rtsps, http or https", scheme[1])
	}
	if info, err := os.Stat(address); err == nil && info.Mode().IsRegular() {
		return Source{Kind: File, Address: address}, nil
	}
	// The stable names under /dev/v4l are links.
	target, _ := filepath.EvalSymlinks(address)
	if deviceName.MatchString(address) || deviceName.MatchString(target) {
		return Source{Kind: Device, Address: address}, nil
	}
	return Source{Kind: File, Address: address}, nil
}

// ParseSources reads the sources of a command line, each with an optional
// "name=" in front. A file is otherwise named by its stem, and a live source
// camera1, camera2 and so on.
func ParseSources(args []string) ([]Source, error) {
	var sources []Source
	taken, live := map[string]bool{}, 0
	for i, arg := range args {
		name, address, named := strings.Cut(arg, "=")
		if _, err := os.Stat(arg); err == nil || !named || urlScheme.MatchString(arg) {
			name, address, named = "", arg, false
		}
		s, err := ParseAddress(address)
		if s.Kind != File {
			live++
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("source %d: %w", i+1, err)
		case named:
			s.Name = name
		case s.Kind == File:
			s.Name = strings.TrimSuffix(filepath.Base(address), filepath.Ext(address))
		default:
			s.Name = "camera" + strconv.Itoa(live)
		}
		if err := message.CheckName(s.Name); err != nil {
			return nil, fmt.Errorf("source %d: %w", i+1, err)
		}
		if taken[s.Name] {
			return nil, fmt.Errorf("two sources are named %q: put name= in front of one", s.Name)
		}
		taken[s.Name], sources = true, append(sources, s)
	}
	return sources, nil
}
