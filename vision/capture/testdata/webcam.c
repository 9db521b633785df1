// Preloaded, this makes /dev/zero answer as a V4L2 camera with two modes: grey
// 640x480 or 320x240, at 30 or 15 frames a second. Its pictures are black.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static struct v4l2_pix_format format = {.width = 640, .height = 480, .pixelformat = V4L2_PIX_FMT_GREY};
static unsigned rate = 30, frames, buffers;

int ioctl(int fd, unsigned long request, void *argument) {
	struct stat file;
	if (fstat(fd, &file) != 0 || !S_ISCHR(file.st_mode) || file.st_rdev != makedev(1, 5)) {
		return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(fd, request, argument);
	}
	struct v4l2_format *f = argument;
	struct v4l2_fract *period = &((struct v4l2_streamparm *)argument)->parm.capture.timeperframe;
	struct v4l2_buffer *b = argument;
	switch ((unsigned)request) {
	case VIDIOC_QUERYCAP:
		((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
		return 0;
	case VIDIOC_S_FMT:
		format.width = f->fmt.pix.width < 480 ? 320 : 640, format.height = format.width * 3 / 4;
		// fall through
	case VIDIOC_G_FMT:
		format.bytesperline = format.width, format.sizeimage = format.width * format.height;
		f->fmt.pix = format;
		return 0;
	case VIDIOC_S_PARM:
		rate = period->denominator < 23 * period->numerator ? 15 : 30;
		// fall through
	case VIDIOC_G_PARM:
		*period = (struct v4l2_fract){1, rate};
		return 0;
	case VIDIOC_REQBUFS:
		buffers = ((struct v4l2_requestbuffers *)argument)->count;
		return 0;
	case VIDIOC_DQBUF:
		b->index = ++frames % buffers, b->bytesused = format.sizeimage;
		b->timestamp = (struct timeval){frames / rate, frames % rate * 1000000 / rate};
		// fall through
	case VIDIOC_QUERYBUF:
		b->length = format.sizeimage, b->m.offset = 0;
		return 0;
	case VIDIOC_QBUF:
	case VIDIOC_STREAMON:
	case VIDIOC_STREAMOFF:
		return 0;
	}
	errno = EINVAL;
	return -1;
}
