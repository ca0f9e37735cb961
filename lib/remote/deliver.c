#include "remote/deliver.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "file/gzip.h"
#include "file/output.h"

/* An archive passes through here as it is written and as it is delivered, and must be the same. */
typedef struct {
	Sink sink;
	Sink *to;
	uint32_t crc;
} Checksum;

typedef struct {
	Parcels *parcels;
	Shipping shipping;
} Delivery;

static const bool never = false;

char *
fx_shown_target(const Parcel *parcel, Server *server)
{
	return server ? fx_url((Place){ server, parcel->target })
	              : fx_string(fx_text(parcel->target));
}

static int
compare_targets(const void *left, const void *right)
{
	const Parcel *a = *(Parcel *const *)left, *b = *(Parcel *const *)right;
	int order = strcmp(a->target, b->target);

	return order ? order : (a > b) - (a < b);
}

void
fx_check_targets_differ(const Parcels *all, Server *server, const char *archive)
{
	const Parcel **sorted = fx_alloc(all->count, sizeof *sorted);

	for (size_t i = 0; i < all->count; i++)
		sorted[i] = &all->at[i];
	qsort(sorted, all->count, sizeof *sorted, compare_targets);
	for (size_t i = 1; i < all->count; i++) {
		const Parcel *a = sorted[i - 1], *b = sorted[i];

		if (strcmp(a->target, b->target) != 0)
			continue;
		if (archive)
			fx_die("%s and %s would both be %s in %s", a->path, b->path, a->target,
			    archive);
		fx_die("%s and %s would both go to %s; end --to with /, or put a {column} in it",
		    a->path, b->path, fx_shown_target(a, server));
	}
	free(sorted);
}

static bool
is_replaced_by(const Parcels *all, size_t i, const Output *out)
{
	const struct stat *old = fx_output_replaces(out);

	return old && !all->remote[i].place.server && fx_same_version(old, &all->at[i].claim.seen);
}

static void
write_checked(Sink *sink, Text text)
{
	Checksum *sum = (Checksum *)sink;

	sum->crc = crc32_gzip_refl(sum->crc, (const uint8_t *)text.ptr, text.len);
	sum->to->write(sum->to, text);
}

Bundle
fx_bundle(Parcels *all, const char *path, Archive *(*open)(Sink *, const char *name))
{
	Output *out = fx_output_open(path);
	Checksum sum = { { write_checked }, fx_output_sink(out), 0 };
	Archive *archive = open(&sum.sink, path);

	for (size_t i = 0; i < all->count; i++) {
		const Parcel *parcel = &all->at[i];
		ArchiveMember member = { parcel->target, (int64_t)parcel->size, parcel->modified,
			parcel->mode };

		if (is_replaced_by(all, i, out))
			fx_die("%s: it is the archive itself; leave it out", parcel->path);
		fx_copy_parcel(all, i, archive->add(archive, member), &never);
	}
	archive->finish(archive);
	fx_outputs_commit();
	return (Bundle){ fx_output_size(out), sum.crc };
}

static void
fill(void *context, size_t i, Sink *to, const bool *futile)
{
	const Delivery *delivery = context;
	const Shipping *shipping = &delivery->shipping;
	Checksum sent = { { write_checked }, to, 0 };
	Sink *sink = shipping->gzip ? fx_gzip_open(to) : shipping->bundle ? &sent.sink : to;

	fx_copy_parcel(delivery->parcels, i, sink, futile);
	if (shipping->gzip)
		fx_gzip_finish(sink);
	if (shipping->bundle && !*futile && sent.crc != shipping->bundle->crc)
		fx_die("%s: another run has replaced it; give each its own archive",
		    delivery->parcels->at[i].path);
}

[[noreturn]] static void
refuse_onto_itself(const Parcel *parcel)
{
	fx_die("%s: it is its own destination", parcel->path);
}

static void
deliver_locally(Delivery *delivery)
{
	Parcels *all = delivery->parcels;
	struct stat st;

	if (stat(all->at->target, &st) == 0 && S_ISDIR(st.st_mode))
		fx_die("%s: it is a folder; end it with / to deliver into it", all->at->target);
	for (size_t i = 0; i < all->count; i++) {
		Parcel *parcel = &all->at[i];
		Output *out = fx_output_create(parcel->target, parcel->mode);

		if (is_replaced_by(all, i, out))
			refuse_onto_itself(parcel);
		fill(delivery, i, fx_output_sink(out), &never);
		parcel->delivered = fx_output_size(out);
	}
	fx_outputs_commit();
}

/* To ask whether two are one file costs round trips, so it is done only if that could save it. */
static void
deliver_to_server(Delivery *delivery)
{
	Parcels *all = delivery->parcels;
	Shipping shipping = delivery->shipping;
	Upload *uploads = fx_alloc(all->count, sizeof *uploads);

	for (size_t i = 0; i < all->count; i++) {
		Place source = all->remote[i].place,
		      target = { shipping.server, all->at[i].target };

		if (source.server && (shipping.sources_go || shipping.in_place) &&
		    fx_remote_same_file(source, target))
			refuse_onto_itself(&all->at[i]);
		uploads[i] = (Upload){ target, .mode = all->at[i].mode };
	}
	fx_upload(uploads, all->count,
	    (UploadPlan){ fill, delivery, shipping.in_place, shipping.sources_go });
	for (size_t i = 0; i < all->count; i++)
		all->at[i].delivered = uploads[i].size;
	free(uploads);
}

void
fx_deliver(Parcels *all, Shipping shipping)
{
	Delivery delivery = { all, shipping };

	if (shipping.server)
		deliver_to_server(&delivery);
	else
		deliver_locally(&delivery);
}
