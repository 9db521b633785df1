// The taps that ffmpeg_linux.go describes.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stddef.h>

#include "ffmpeg_linux.h"

// FFmpeg's own definition of a function. It is looked up at each call, which
// costs nothing beside decoding a picture.
#define FFMPEG(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(RTLD_NEXT, #name))

enum { AV_LOG_ERROR = 16 };

// A decoder has one thread, so all that happens in a call happens on the caller's.
static __thread struct seen seen;

struct seen take_seen(void) {
	struct seen taken = seen;
	seen = (struct seen){0};
	return taken;
}

static void count_complaint(void *context, int level, const char *format, va_list args) {
	seen.complaints += level <= AV_LOG_ERROR;
}

int avformat_open_input(void *context, const char *url, const void *format, void *options) {
	FFMPEG(void, av_log_set_callback, void *)(count_complaint);
	int status = FFMPEG(int, avformat_open_input, void *, const char *, const void *, void *)(context, url, format, options);
	if (status < 0) {
		FFMPEG(int, av_strerror, int, char *, size_t)(status, seen.refusal, sizeof seen.refusal);
	}
	return status;
}

int avcodec_open2(void *context, const void *codec, void *options) {
	FFMPEG(int, av_opt_set_int, void *, const char *, int64_t, int)(context, "threads", 1, 0);
	return FFMPEG(int, avcodec_open2, void *, const void *, void *)(context, codec, options);
}

int avcodec_receive_frame(void *context, struct frame *frame) {
	int status = FFMPEG(int, avcodec_receive_frame, void *, void *)(context, frame);
	seen.frame = status == 0 ? frame : NULL;
	return status;
}

const char *pixel_format_name(int format) { return FFMPEG(const char *, av_get_pix_fmt_name, int)(format); }
