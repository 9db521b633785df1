#include <stdbool.h>

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

// What the header of an input says of the stream that is decoded.
struct stream {
	bool found;
	int width, height;
	AVRational time_base; // 0 if the format has no timestamps
	AVRational aspect;    // of a pixel; 0 if the container leaves it to the codec
	double matrix[4];     // where the display puts the steps across and down
	double seconds;       // 0 if unknown
	bool binding;         // whether pictures that end sooner show a truncation
	bool truncated;       // whether the header itself shows one
};

// What FFmpeg did on this thread since take_seen was last called.
struct seen {
	int refusal; // the error with which an input could not be opened
	struct stream stream;
	AVFrame *frame;  // OpenCV's own, if a picture was decoded into it
	AVRational rate; // that the codec gives that picture
	bool whole;      // whether that picture can be the first of a stream
	int packets;     // that were read
	int complaints;  // errors in the input
};

void set_up(int64_t pixel_limit);
struct seen take_seen(void);

// new_converter returns a converter for frames like this one, or NULL.
struct SwsContext *new_converter(const AVFrame *frame, enum AVPixelFormat to);
// convert writes a frame to out, upside down if asked.
void convert(struct SwsContext *converter, const AVFrame *frame, uint8_t *out, int stride, bool flip);
