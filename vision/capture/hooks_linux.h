#include <stdbool.h>

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

// FFmpeg's own definitions of the hooked functions. One that was not found is NULL.
struct ffmpeg {
	__typeof__(avformat_open_input) *open_input;
	__typeof__(avformat_find_stream_info) *find_stream_info;
	__typeof__(av_read_frame) *read_frame;
	__typeof__(avcodec_open2) *open_codec;
	__typeof__(avcodec_receive_frame) *receive_frame;
	char problem[160]; // why the hooks must not read this FFmpeg's structs, or empty
};

// link_ffmpeg returns the FFmpeg that the first caller of any hook was linked with.
const struct ffmpeg *link_ffmpeg(const void *called_from);
// link_problem returns that FFmpeg's problem. It is empty until a hook has been called.
const char *link_problem(void);

// What an input's header says about the video stream that is decoded.
struct stream {
	int width, height;
	AVRational time_base; // 0 if the format has no timestamps
	AVRational aspect;    // of a pixel; 0 if the container leaves it to the codec
	double matrix[4];     // the display matrix's rotation and mirroring
	double seconds;       // the length; 0 if unknown
	bool exact_length;    // whether a video that ends before that length is truncated
	bool truncated;       // whether the header itself shows that the file is truncated
};

enum hook { OPEN_INPUT, FIND_STREAM_INFO, READ_FRAME, OPEN_CODEC, RECEIVE_FRAME, HOOKS };

// What the hooks saw on this thread since take_seen was last called.
struct seen {
	bool called[HOOKS];
	int open_error; // FFmpeg's error code, if an input could not be opened
	struct stream stream;
	AVFrame *frame;  // OpenCV's frame, if a picture was decoded into it
	AVRational rate; // the frame rate according to the codec
	bool complete;   // whether that picture was decoded without needing earlier ones
	int packets;     // how many were read
	int errors;      // how many errors FFmpeg found in the input
};

// enable_hooks and disable_hooks must be called before any video is open. A
// disabled hook only forwards its call.
void enable_hooks(int64_t pixel_limit);
void disable_hooks(void);
// count_log_errors makes FFmpeg count its error messages in struct seen, and print nothing.
void count_log_errors(void);
struct seen take_seen(void);

// new_converter returns a converter for frames like this one, or NULL.
struct SwsContext *new_converter(const AVFrame *frame, enum AVPixelFormat to);
// convert writes a frame to out, upside down if asked.
void convert(struct SwsContext *converter, const AVFrame *frame, uint8_t *out, int stride, bool flip);
