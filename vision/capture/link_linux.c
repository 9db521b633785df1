// Finds the FFmpeg functions that the hooks forward to, and checks that the
// library has the struct layouts that this program was compiled for.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "hooks_linux.h"

static struct ffmpeg ffmpeg;

// The address that a hook on this thread was called from.
static __thread const void *caller;

// scope_of returns a dlsym handle for the shared library that holds an address,
// and for its dependencies. The program itself has no such handle, and gets RTLD_NEXT.
static void *scope_of(const void *address) {
	Dl_info library, program;
	if (!dladdr(address, &library) || !dladdr(&ffmpeg, &program) || library.dli_fbase == program.dli_fbase) {
		return RTLD_NEXT;
	}
	void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	return handle ? handle : RTLD_NEXT;
}

#define PROBLEM(...) (void)(ffmpeg.problem[0] || snprintf(ffmpeg.problem, sizeof ffmpeg.problem, __VA_ARGS__))

// find returns one of FFmpeg's functions, or NULL. If the scope lacks it, the
// hooks stay off, but calls are still forwarded if any loaded library has it.
static void *find(void *scope, const char *name, const char *symbol_version) {
	void *function = dlsym(scope, name);
	if (!function) {
		PROBLEM("%s was not found in the FFmpeg that OpenCV uses", name);
		function = dlvsym(RTLD_NEXT, name, symbol_version);
	}
	return function;
}

// check_version compares a library with its headers. Within one major version,
// FFmpeg only adds fields at the ends of structs, so a later minor version is safe.
static void check_version(const char *library, unsigned running, unsigned headers) {
	if (AV_VERSION_MAJOR(running) != AV_VERSION_MAJOR(headers) || AV_VERSION_MINOR(running) < AV_VERSION_MINOR(headers)) {
		PROBLEM("lib%s is version %u.%u, but the program was built for %u.%u", library,
		        AV_VERSION_MAJOR(running), AV_VERSION_MINOR(running), AV_VERSION_MAJOR(headers), AV_VERSION_MINOR(headers));
	}
}

// CHECK checks both the copy of a library that OpenCV calls and the one that this program calls.
#define CHECK(scope, library, headers) do { \
	unsigned (*version)(void) = dlsym(scope, #library "_version"); \
	check_version(#library, version ? version() : headers, headers); \
	check_version(#library, library##_version(), headers); \
} while (0)

static void link_once(void) {
	const char *format = "LIBAVFORMAT_" AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR), *codec = "LIBAVCODEC_" AV_STRINGIFY(LIBAVCODEC_VERSION_MAJOR);
	// Two FFmpegs may be loaded: OpenCV's, and the one that pkg-config found.
	// Forwarding OpenCV's structs to the wrong one would crash even with the hooks off.
	void *scope = scope_of(caller);
	CHECK(scope, avformat, LIBAVFORMAT_VERSION_INT);
	CHECK(scope, avcodec, LIBAVCODEC_VERSION_INT);
	CHECK(scope, avutil, LIBAVUTIL_VERSION_INT);
	CHECK(scope, swscale, LIBSWSCALE_VERSION_INT);
	ffmpeg.open_input = find(scope, "avformat_open_input", format);
	ffmpeg.find_stream_info = find(scope, "avformat_find_stream_info", format);
	ffmpeg.read_frame = find(scope, "av_read_frame", format);
	ffmpeg.open_codec = find(scope, "avcodec_open2", codec);
	ffmpeg.receive_frame = find(scope, "avcodec_receive_frame", codec);
	// The log callback that this program sets would not apply to a second copy.
	if (dlsym(scope, "av_log_set_callback") != dlsym(RTLD_NEXT, "av_log_set_callback")) {
		PROBLEM("OpenCV uses another copy of FFmpeg than the program does");
	}
}

const struct ffmpeg *link_ffmpeg(const void *called_from) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	caller = called_from;
	pthread_once(&once, link_once);
	return &ffmpeg;
}

const char *link_problem(void) { return ffmpeg.problem; }
