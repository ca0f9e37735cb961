#include "table/budget.h"
#include "table/sorter.h"
#include "value/key.h"
#include "value/long_record.h"

static const Command command = {
	.name = "fxsort",
	.usage = "[-S SIZE] KEY...",
	.summary = "Sort records. Those with equal keys stay in their order.\n" FX_KEY_HELP,
	.examples = "  fxread orders.csv | fxsort customer amount:desc | fxwrite\n"
	            "  fxread orders.csv | fxsort -S 64M shipped:date=%d/%m/%Y | fxwrite\n",
	.options = (const Option[]){ FX_MEMORY_OPTION, {} },
};

static void
read_records(Reader *in, Keys *keys, Sorter *sorter)
{
	for (Batch batch; fx_read(in, &batch);) {
		const Text *encoded = fx_encode_rows(keys, &batch);

		for (size_t row = 0; row < batch.nrows; row++)
			fx_sorter_put(sorter, encoded[row], fx_rows(&batch, row, row + 1));
	}
}

static void
write_records(Sorter *sorter, Writer *out)
{
	for (Item item; fx_sorter_next(sorter, &item); fx_drain(out))
		fx_write_part(out, item.data);
}

int
main(int argc, char **argv)
{
	fx_start(&command);
	for (int key; (key = fx_getopt(argc, argv)) != -1;)
		if (key == 'S')
			fx_set_budget(optarg);
	if (optind == argc)
		fx_usage("name a column to sort by");

	Reader *in = fx_stream_in();
	Keys keys = fx_keys(in->header, argv + optind, (size_t)(argc - optind));
	Writer *out = fx_stream_out(in->header);
	Sorter *sorter = fx_sorter(fx_budget());

	read_records(in, &keys, sorter);
	write_records(sorter, out);
	fx_free_sorter(sorter);
	fx_free_keys(&keys);
	in->close(in);
	return fx_finish();
}
