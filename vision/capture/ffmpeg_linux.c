// The taps that ffmpeg_linux.go describes.

#define _GNU_SOURCE
#include <dlfcn.h>

#include <libavutil/avstring.h>
#include <libavutil/display.h>
#include <libavutil/opt.h>

#include "ffmpeg_linux.h"

// FFmpeg's own definitions of the functions that are tapped.
static struct {
	__typeof__(avformat_open_input) *open_input;
	__typeof__(avformat_find_stream_info) *find_stream_info;
	__typeof__(av_read_frame) *read_frame;
	__typeof__(avcodec_open2) *open_codec;
	__typeof__(avcodec_receive_frame) *receive_frame;
} ffmpeg;

__attribute__((constructor)) static void find_ffmpeg(void) {
	ffmpeg.open_input = dlsym(RTLD_NEXT, "avformat_open_input");
	ffmpeg.find_stream_info = dlsym(RTLD_NEXT, "avformat_find_stream_info");
	ffmpeg.read_frame = dlsym(RTLD_NEXT, "av_read_frame");
	ffmpeg.open_codec = dlsym(RTLD_NEXT, "avcodec_open2");
	ffmpeg.receive_frame = dlsym(RTLD_NEXT, "avcodec_receive_frame");
}

static int64_t max_pixels = INT_MAX;

// A decoder has one thread, so all that happens in a call happens on the caller's.
static __thread struct seen seen;

struct seen take_seen(void) {
	struct seen taken = seen;
	seen = (struct seen){0};
	return taken;
}

static void count_complaint(void *context, int level, const char *format, va_list args) {
	const int without_tint = 0xff;
	seen.complaints += (level & without_tint) <= AV_LOG_ERROR;
}

void set_up(int64_t pixel_limit) {
	max_pixels = pixel_limit;
	av_log_set_callback(count_complaint);
}

int avformat_open_input(AVFormatContext **input, const char *url, const AVInputFormat *format, AVDictionary **options) {
	return seen.refusal = ffmpeg.open_input(input, url, format, options);
}

static bool has_format(const AVFormatContext *input, const char *names) { return av_match_list(input->iformat->name, names, ',') > 0; }

// first_video returns the first stream of pictures that is not cover art, or NULL.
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

// display_matrix returns a stream's matrix, or NULL. It may give an upright one to a stream that has none.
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
	struct stream d = {.found = true, .width = s->codecpar->width, .height = s->codecpar->height, .aspect = s->sample_aspect_ratio};
	// For a run of still pictures, FFmpeg makes timestamps up at 25 a second.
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
		// Matroska's reader complains of a truncation itself. Any other length
		// may be that of the sound, or a guess.
		d.binding = !has_format(input, "matroska") && input->nb_streams == 1 && !(input->iformat->flags & AVFMT_TS_DISCONT) &&
		            input->duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
	}
	return d;
}

// await_video takes the place of probing for a live stream, where that would last
// for tens of pictures. It reads only until a stream of pictures is known. If that
// takes one of its packets, the packet is kept in opaque for av_read_frame.
static int await_video(AVFormatContext *input) {
	AVStream *video = first_video(input);
	if (video && video->codecpar->codec_id != AV_CODEC_ID_NONE) {
		return 0;
	}
	AVPacket *packet = av_packet_alloc();
	int status = packet ? 0 : AVERROR(ENOMEM);
	while (status >= 0 || status == AVERROR(EAGAIN)) {
		status = ffmpeg.read_frame(input, packet);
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
	// Probing decodes pictures, which tell nothing that these headers do not.
	AVStream *video = first_video(input);
	bool known = video && video->codecpar->width > 0 && (too_large(video) || has_format(input, "mov,matroska,yuv4mpegpipe"));
	bool live = !av_strstart(input->url, "file:", NULL);
	int status = live ? await_video(input) : known ? 0 : ffmpeg.find_stream_info(input, options);
	seen.frame = NULL; // probing has freed its own
	if (status < 0) {
		return seen.refusal = status;
	}
	if (!(video = first_video(input))) {
		return seen.refusal = AVERROR_STREAM_NOT_FOUND;
	}
	seen.stream = describe(input, video);
	// OpenCV decodes the first stream of any pictures, and no more of them than the header counts.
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

// OpenCV takes a long run of other streams' packets for the end, and any error
// for a packet that shuts the decoder. It gets neither.
int av_read_frame(AVFormatContext *input, AVPacket *packet) {
	const int most_bad_packets = 1000;
	if (input->opaque) {
		av_packet_move_ref(packet, input->opaque);
		av_packet_free((AVPacket **)&input->opaque);
		seen.packets++;
		return 0;
	}
	for (int bad = 0; bad < most_bad_packets;) {
		int status = ffmpeg.read_frame(input, packet);
		if (status >= 0 && input->streams[packet->stream_index]->discard == AVDISCARD_ALL) {
			av_packet_unref(packet);
			continue;
		}
		if (status >= 0 || status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
			seen.packets += status >= 0;
			return status;
		}
		seen.complaints++;
		bad = status == AVERROR_INVALIDDATA ? bad + 1 : most_bad_packets;
	}
	return AVERROR_EOF;
}

int avcodec_open2(AVCodecContext *context, const AVCodec *codec, AVDictionary **options) {
	context->thread_count = 1;
	// Decoders pad their rows, and count the padding.
	context->max_pixels = FFMIN(max_pixels + max_pixels / 16, INT_MAX);
	// On some processors this stage of x264 makes the same pictures give other bytes each time.
	if (av_codec_is_encoder(codec)) {
		av_opt_set(context, "mbtree", "0", AV_OPT_SEARCH_CHILDREN);
	} else {
		context->framerate = (AVRational){0, 1}; // FFmpeg's guess must not pass for the codec's word
	}
	return ffmpeg.open_codec(context, codec, options);
}

int avcodec_receive_frame(AVCodecContext *context, AVFrame *frame) {
	int status = ffmpeg.receive_frame(context, frame);
	seen.frame = status >= 0 ? frame : NULL;
	seen.rate = context->framerate;
	// Before a key frame, H.264's decoder gives nothing, and the others give grey.
	seen.whole = status >= 0 && (context->codec_id == AV_CODEC_ID_H264 || frame->pict_type == AV_PICTURE_TYPE_I || frame->pict_type == AV_PICTURE_TYPE_NONE);
	seen.complaints += status >= 0 && frame->decode_error_flags;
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
