// A library to preload that makes FFmpeg look wrong, in the way that a macro chooses.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

#ifdef VERSION_OF
unsigned VERSION_OF(void) { return VERSION; }
#endif

#ifdef MISSING
void *dlsym(void *scope, const char *name) {
	void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	return strcmp(name, MISSING) ? real(scope, name) : NULL;
}
#endif
