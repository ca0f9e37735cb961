#include <dlfcn.h>

#include "stream/command.h"

void *
fx_library(const char *soname, const char *purpose)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		fx_die("%s needs the library %s", purpose, dlerror());
	return library;
}

void *
fx_symbol(void *library, const char *name)
{
	void *symbol = dlsym(library, name);

	if (!symbol)
		fx_die("%s", dlerror());
	return symbol;
}
