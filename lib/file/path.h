/* Paths as text. Nothing here touches a disk. */
#ifndef FX_PATH_H
#define FX_PATH_H

#include "stream/stream.h"

/* Of in/day.1.csv: in, day.1.csv, day.1 and csv. With no folder, dir is "."; .env is all stem. */
typedef struct {
	Text dir, name, stem, ext;
} PathParts;

PathParts fx_path_parts(Text path);
Text fx_without_compression(Text path);            /* day.csv for day.csv.gz, .zst, .xz or .bz2 */
bool fx_has_suffix(Text path, const char *suffix); /* ignoring case */

Text fx_path_value(const Batch *, size_t row, size_t col); /* an error unless it can be a path */

char *fx_join_path(const char *dir, const char *name);
char *fx_numbered_name(const char *name, unsigned n); /* day.csv.gz for 1, then day_2.csv.gz... */

bool fx_glob_matches(const char *glob, const char *name); /* as UTF-8, ignoring case */
bool fx_is_hidden_or_temporary(const char *name);         /* .x, ~$x, x~, x.tmp, x.part... */

#endif
