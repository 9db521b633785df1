package worker

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// sockets are those on which FFmpeg receives a stream. When the decoder is too slow, data queues up in
// them, which OpenCV does not report. Timestamps cannot show it either, since a slow reader and a camera
// with a wrong clock look the same.
// A child has one stream, so its sockets are those that opening it added, the
// relay's among them.
type sockets []unix.PollFd

// openSockets returns all of this process's, or none if the system does not list them.
func openSockets() sockets {
	entries, _ := os.ReadDir("/dev/fd")
	var s sockets
	for _, entry := range entries {
		var stat unix.Stat_t
		if fd, err := strconv.Atoi(entry.Name()); err == nil && unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFSOCK {
			s = append(s, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
		}
	}
	return s
}

func (s sockets) without(others sockets) sockets {
	return slices.DeleteFunc(s, func(fd unix.PollFd) bool { return slices.Contains(others, fd) })
}

// readable reports whether data is waiting to be read. A socket that has ended has none.
func (s sockets) readable() bool {
	_, err := unix.Poll(s, 0)
	return err != nil || slices.ContainsFunc(s, func(fd unix.PollFd) bool {
		if fd.Revents&unix.POLLIN == 0 {
			return false
		}
		var first [1]byte
		n, _, _ := unix.Recvfrom(int(fd.Fd), first[:], unix.MSG_PEEK|unix.MSG_DONTWAIT)
		return n > 0
	})
}
