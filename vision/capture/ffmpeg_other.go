//go:build !linux

package capture

// watch runs a call of OpenCV. What FFmpeg does in it cannot be seen on this system.
func watch(call func()) seen {
	call()
	return seen{}
}

func pixelFormatName(int) string { return "" }
