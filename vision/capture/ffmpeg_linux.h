#include <stdint.h>

// The first fields of an AVFrame, which are the same in FFmpeg 3 to 8.
struct frame {
	uint8_t *data[8];
	int linesize[8];
	uint8_t **extended_data;
	int width, height, nb_samples, format;
};

// What FFmpeg did on this thread since take_seen was last called.
struct seen {
	struct frame *frame; // that was decoded last
	int complaints;      // errors that it would have logged
	char refusal[64];    // why an input could not be opened
};

struct seen take_seen(void);
const char *pixel_format_name(int format);
