/* libarchive, opened on first use: to load it takes longer than to do a small job. */
#ifndef FX_LIBARCHIVE_H
#define FX_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#include "stream/command.h"

/* clang-format off */
#define FX_LIBARCHIVE_CALLS(X) \
	X(archive_error_string) X(archive_filter_bytes) \
	X(archive_entry_new) X(archive_entry_free) X(archive_entry_filetype) \
	X(archive_entry_hardlink) X(archive_entry_is_encrypted) X(archive_entry_mtime) \
	X(archive_entry_pathname) X(archive_entry_size) X(archive_entry_size_is_set) \
	X(archive_entry_set_mode) X(archive_entry_set_mtime) X(archive_entry_set_pathname) \
	X(archive_entry_set_size) \
	X(archive_read_new) X(archive_read_free) X(archive_read_open) X(archive_read_data) \
	X(archive_read_next_header) X(archive_read_header_position) X(archive_read_set_options) \
	X(archive_read_set_seek_callback) X(archive_read_support_filter_bzip2) \
	X(archive_read_support_filter_xz) X(archive_read_support_filter_zstd) \
	X(archive_read_support_format_empty) X(archive_read_support_format_raw) \
	X(archive_read_support_format_tar) X(archive_read_support_format_zip_seekable) \
	X(archive_write_new) X(archive_write_free) X(archive_write_open) X(archive_write_close) \
	X(archive_write_header) X(archive_write_data) X(archive_write_add_filter_by_name) \
	X(archive_write_set_bytes_per_block) X(archive_write_set_bytes_in_last_block) \
	X(archive_write_set_format_pax_restricted)
/* clang-format on */

typedef struct {
	FX_LIBARCHIVE_CALLS(FX_DECLARE_SYMBOL)
} Libarchive;

const Libarchive *fx_libarchive(void);
const char *fx_libarchive_error(struct archive *);

#endif
