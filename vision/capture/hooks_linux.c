// The hooks that hooks_linux.go describes.

#include <libavutil/avstring.h>
#include <libavutil/display.h>
#include <libavutil/opt.h>

#include "hooks_linux.h"

static bool enabled;
static int64_t max_pixels;

// Each decoder has one thread, so all the work of a call happens on the caller's thread.
static __thread struct seen seen;

// BEGIN starts each hook. It declares ffmpeg, the library to forward to. Unless the
// hooks are enabled and that library matches the headers, it forwards the call
// and returns, so that no struct is read.
#define BEGIN(hook, function, ...) \
	const struct ffmpeg *ffmpeg = link_ffmpeg(__builtin_return_address(0)); \
	if (!enabled || ffmpeg->problem[0]) { \
		return ffmpeg->function ? ffmpeg->function(__VA_ARGS__) : AVERROR(ENOSYS); \
	} \
	seen.called[hook] = true

struct seen take_seen(void) {
	struct seen taken = seen;
	seen = (struct seen){0};
	return taken;
}

static void count_error(void *context, int level, const char *format, va_list args) {
	const int level_without_colour = 0xff;
	seen.errors += (level & level_without_colour) <= AV_LOG_ERROR;
}

void count_log_errors(void) {
	av_log_set_level(AV_LOG_ERROR);
	av_log_set_callback(count_error);
}

void enable_hooks(int64_t pixel_limit) {
	max_pixels = pixel_limit;
	enabled = true;
}

void disable_hooks(void) { enabled = false; }

int avformat_open_input(AVFormatContext **input, const char *url, const AVInputFormat *format, AVDictionary **options) {
	BEGIN(OPEN_INPUT, open_input, input, url, format, options);
	return seen.open_error = ffmpeg->open_input(input, url, format, options);
}

static bool has_format(const AVFormatContext *input, const char *names) { return av_match_list(input->iformat->name, names, ',') > 0; }

// first_video returns the first video stream that is not cover art, or NULL.
static AVStream *first_video(const AVFormatContext *input) {
	for (unsigned i = 0; i < input->nb_streams; i++) {
		AVStream *s = input->streams[i];
		if (s->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !(s->disposition & AV_DISPOSITION_ATTACHED_PIC)) {
			return s;
		}
	}
	return NULL;
}

static bool too_large(const AVStream *s) { return (int64_t)s->codecpar->width * s->codecpar->height > max_pixels; }

// display_matrix returns a stream's matrix, or NULL. It may add an identity matrix to a stream that has none.
static const int32_t *display_matrix(AVStream *s) {
	const size_t bytes = 9 * sizeof(int32_t);
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
	AVCodecParameters *p = s->codecpar;
	const AVPacketSideData *side = av_packet_side_data_get(p->coded_side_data, p->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
	// conda-forge's OpenCV 4.12 crashes on side data without a matrix, which all MPEG-2 has.
	if (!side && (side = av_packet_side_data_new(&p->coded_side_data, &p->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX, bytes, 0))) {
		av_display_rotation_set((int32_t *)side->data, 0);
	}
	return side && side->size >= bytes ? (const int32_t *)side->data : NULL;
#else
	size_t size = 0;
	const uint8_t *data = av_stream_get_side_data(s, AV_PKT_DATA_DISPLAYMATRIX, &size);
	return size >= bytes ? (const int32_t *)data : NULL;
#endif
}

static struct stream describe(AVFormatContext *input, AVStream *s) {
	struct stream d = {.width = s->codecpar->width, .height = s->codecpar->height, .aspect = s->sample_aspect_ratio};
	// For a sequence of still images, FFmpeg makes up timestamps at 25 a second.
	if (!(input->iformat->flags & AVFMT_NOTIMESTAMPS) && !strstr(input->iformat->name, "_pipe") && !has_format(input, "mpjpeg,image2pipe")) {
		d.time_base = s->time_base;
	}
	const int32_t *m = display_matrix(s);
	if (m) {
		d.matrix[0] = m[0], d.matrix[1] = m[1], d.matrix[2] = m[3], d.matrix[3] = m[4];
	}
	d.seconds = s->duration > 0 ? s->duration * av_q2d(s->time_base) : FFMAX(input->duration, 0) / (double)AV_TIME_BASE;
	if (has_format(input, "avi")) {
		// FFmpeg shortens the duration of a file that is smaller than its header says.
		d.truncated = s->duration > 0 && s->duration < s->nb_frames;
		d.seconds = s->nb_frames * av_q2d(s->time_base);
	} else if (has_format(input, "mov")) {
		const AVIndexEntry *last = avformat_index_get_entry(s, avformat_index_get_entries_count(s) - 1);
		int64_t size = avio_size(input->pb);
		d.truncated = last && size > 0 && last->pos > size - last->size;
	} else {
		const AVDictionaryEntry *bytes = has_format(input, "flv") && input->pb ? av_dict_get(input->metadata, "filesize", NULL, 0) : NULL;
		int64_t size = bytes ? avio_size(input->pb) : 0;
		d.truncated = size > 0 && size < strtoll(bytes->value, NULL, 10);
		// Matroska's demuxer logs an error itself when a file is truncated. In other formats,
		// the length may be an estimate, or that of the audio.
		d.exact_length = !has_format(input, "matroska") && input->nb_streams == 1 && !(input->iformat->flags & AVFMT_TS_DISCONT) &&
		            input->duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
	}
	return d;
}

// await_video replaces probing for a live stream, where probing would wait for tens
// of pictures. It reads only until the video stream is known. If it has to read a
// video packet for that, it keeps the packet in input->opaque for av_read_frame.
static int await_video(const struct ffmpeg *ffmpeg, AVFormatContext *input) {
	AVStream *video = first_video(input);
	if (video && video->codecpar->codec_id != AV_CODEC_ID_NONE) {
		return 0;
	}
	AVPacket *packet = av_packet_alloc();
	int status = packet ? 0 : AVERROR(ENOMEM);
	while (status >= 0 || status == AVERROR(EAGAIN)) {
		status = ffmpeg->read_frame(input, packet);
		if (status >= 0 && input->streams[packet->stream_index] == first_video(input)) {
			input->opaque = packet;
			return 0;
		}
		av_packet_unref(packet);
	}
	av_packet_free(&packet);
	return status;
}

int avformat_find_stream_info(AVFormatContext *input, AVDictionary **options) {
	BEGIN(FIND_STREAM_INFO, find_stream_info, input, options);
	// Probing decodes pictures. Skip it for formats whose header already has all that we need.
	AVStream *video = first_video(input);
	bool known = video && video->codecpar->width > 0 && (too_large(video) || has_format(input, "mov,matroska,yuv4mpegpipe"));
	bool live = !av_strstart(input->url, "file:", NULL);
	int status = live ? await_video(ffmpeg, input) : known ? 0 : ffmpeg->find_stream_info(input, options);
	seen.frame = NULL; // any frame seen so far was the probe's, which has been freed
	if (status < 0) {
		return seen.open_error = status;
	}
	if (!(video = first_video(input))) {
		return seen.open_error = AVERROR_STREAM_NOT_FOUND;
	}
	seen.stream = describe(input, video);
	// OpenCV stops at the header's frame count, which may be wrong, and takes the first
	// video stream even if it is cover art. Hide the count and all other streams.
	video->nb_frames = 0;
	for (unsigned i = 0; i < input->nb_streams; i++) {
		AVStream *s = input->streams[i];
		if (s != video) {
			s->discard = AVDISCARD_ALL;
			if (s->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) {
				s->codecpar->codec_type = AVMEDIA_TYPE_DATA;
			}
		}
	}
	return too_large(video) ? AVERROR(EINVAL) : 0;
}

// OpenCV mistakes a long run of other streams' packets for the end of the video, and
// after a read error it sends the decoder an empty packet, which shuts the decoder
// down. So this hook skips both other streams and bad packets.
int av_read_frame(AVFormatContext *input, AVPacket *packet) {
	BEGIN(READ_FRAME, read_frame, input, packet);
	const int most_bad_packets = 1000;
	if (input->opaque) {
		av_packet_move_ref(packet, input->opaque);
		av_packet_free((AVPacket **)&input->opaque);
		seen.packets++;
		return 0;
	}
	for (int bad = 0; bad < most_bad_packets;) {
		int status = ffmpeg->read_frame(input, packet);
		if (status >= 0 && input->streams[packet->stream_index]->discard == AVDISCARD_ALL) {
			av_packet_unref(packet);
			continue;
		}
		if (status >= 0 || status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
			seen.packets += status >= 0;
			return status;
		}
		seen.errors++;
		bad = status == AVERROR_INVALIDDATA ? bad + 1 : most_bad_packets;
	}
	return AVERROR_EOF;
}

int avcodec_open2(AVCodecContext *context, const AVCodec *codec, AVDictionary **options) {
	BEGIN(OPEN_CODEC, open_codec, context, codec, options);
	context->thread_count = 1;
	// Decoders pad their rows, and count the padding against this limit, so allow for it.
	context->max_pixels = FFMIN(max_pixels + max_pixels / 16, INT_MAX);
	// On some processors, x264's macroblock tree makes its output differ from run to run.
	if (av_codec_is_encoder(codec)) {
		av_opt_set(context, "mbtree", "0", AV_OPT_SEARCH_CHILDREN);
	} else {
		context->framerate = (AVRational){0, 1}; // clear FFmpeg's guess, so that any rate here is from the bitstream
	}
	return ffmpeg->open_codec(context, codec, options);
}

int avcodec_receive_frame(AVCodecContext *context, AVFrame *frame) {
	BEGIN(RECEIVE_FRAME, receive_frame, context, frame);
	int status = ffmpeg->receive_frame(context, frame);
	seen.frame = status >= 0 ? frame : NULL;
	seen.rate = context->framerate;
	// Before the first key frame, the H.264 decoder returns no pictures, but the others return grey ones.
	seen.complete = status >= 0 && (context->codec_id == AV_CODEC_ID_H264 || frame->pict_type == AV_PICTURE_TYPE_I || frame->pict_type == AV_PICTURE_TYPE_NONE);
	seen.errors += status >= 0 && frame->decode_error_flags;
	return status;
}

struct SwsContext *new_converter(const AVFrame *f, enum AVPixelFormat to) {
	struct SwsContext *converter = sws_getContext(f->width, f->height, f->format, f->width, f->height, to, SWS_BILINEAR, NULL, NULL, NULL);
	if (converter && f->color_range == AVCOL_RANGE_JPEG) {
		const int *table = sws_getCoefficients(SWS_CS_DEFAULT), one = 1 << 16;
		sws_setColorspaceDetails(converter, table, true, table, true, 0, one, one);
	}
	return converter;
}

void convert(struct SwsContext *converter, const AVFrame *f, uint8_t *out, int stride, bool flip) {
	uint8_t *planes[4] = {flip ? out + (ptrdiff_t)(f->height - 1) * stride : out};
	int strides[4] = {flip ? -stride : stride};
	sws_scale(converter, (const uint8_t *const *)f->data, f->linesize, 0, f->height, planes, strides);
}
