#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "stream/internal.h"
#include "stream/stream.h"

enum {
	MAX_OPTIONS = 64,
	DEFAULT_MAX_RECORD = 64 << 20,
	LARGEST_MAX_RECORD = 512 << 20, /* so that offsets fit 32 bits after escaping */
};

static const Option reject_options[] = {
	{ FX_OPT_REJECTS, "rejects", "FILE", "append bad records to FILE, and go on" },
	{ FX_OPT_MAX_REJECTS, "max-rejects", "N", "fail past N of them" },
	{},
};
static const Option common_options[] = {
	{ FX_OPT_HELP, "help", nullptr, "show this" },
	{ FX_OPT_VERSION, "version", nullptr, "show the version" },
	{},
};

static const Option *options[MAX_OPTIONS];
static size_t noptions;
static struct option longs[MAX_OPTIONS + 1];
static char shorts[3 * MAX_OPTIONS + 2] = ":";

static bool
has_letter(const Option *option)
{
	return option->key < FX_OPT_HELP;
}

static void
add_options(const Option *table)
{
	char *end = strchr(shorts, '\0');

	for (const Option *option = table; option && option->key; option++) {
		int colons = !option->arg          ? no_argument
		             : *option->arg == '[' ? optional_argument
		                                   : required_argument;

		if (noptions == MAX_OPTIONS)
			abort();
		longs[noptions] = (struct option){ option->name, colons, nullptr, option->key };
		options[noptions++] = option;
		if (has_letter(option)) {
			*end++ = (char)option->key;
			end = mempcpy(end, "::", (size_t)colons);
		}
	}
}

static void
append_spelling(Buffer *buf, const Option *option)
{
	if (has_letter(option))
		fx_appendf(buf, "  -%c, --%s", option->key, option->name);
	else
		fx_appendf(buf, "      --%s", option->name);
	if (option->arg)
		fx_appendf(buf, "%s%s", *option->arg == '[' ? "" : " ", option->arg);
}

static void
append_help(Buffer *buf, const Command *command)
{
	size_t width = 0, start;

	fx_appendf(buf, "usage: %s %s\n%s\n", command->name, command->usage, command->summary);
	for (size_t i = 0; i < noptions; i++, buf->len = start) {
		start = buf->len;
		append_spelling(buf, options[i]);
		width = fx_max(width, buf->len - start);
	}
	for (size_t i = 0; i < noptions; i++) {
		start = buf->len;
		append_spelling(buf, options[i]);
		fx_appendf(buf, "%*s  %s\n", (int)(start + width - buf->len), "", options[i]->help);
	}
	fx_appendf(buf, "\n%s", command->examples);
}

[[noreturn]] static void
refuse_option(int key, const char *word)
{
	const char *name = fx_command()->name;

	for (size_t i = 0; i < noptions; i++)
		if (options[i]->key == optopt && key == ':')
			fx_usage("%s needs %s", word, options[i]->arg);
		else if (options[i]->key == optopt)
			fx_usage("--%s takes no value", options[i]->name);
	if (optopt)
		fx_usage("unknown option -%c; see %s --help", optopt, name);

	Nearest nearest = { .wanted = { word + 2, strcspn(word + 2, "=") } };
	for (size_t i = 0; i < noptions; i++)
		fx_consider(&nearest, fx_text(options[i]->name));
	if (nearest.best.ptr)
		fx_usage("unknown option %s; did you mean --%s?", word, nearest.best.ptr);
	fx_usage("unknown option %s; see %s --help", word, name);
}

/* The last value would win, and so an earlier -x or --begins would be dropped without a word. */
static void
refuse_second_value(int key)
{
	static const char *values[MAX_OPTIONS]; /* by address, so that argv may be parsed again */

	for (size_t i = 0; i < noptions && key != 'v' && key != fx_command()->repeatable; i++) {
		const Option *option = options[i];

		if (option->key != key || !option->arg)
			continue;

		const char *value = optarg ? optarg : "";
		const char *hint =
		    strstr(option->arg, "COLS") ? ", with commas between the columns" : "";
		if (values[i] && values[i] != value && has_letter(option))
			fx_usage("give -%c once%s", key, hint);
		if (values[i] && values[i] != value)
			fx_usage("give --%s once%s", option->name, hint);
		values[i] = value;
	}
}

int
fx_getopt(int argc, char **argv)
{
	const Command *command = fx_command();

	if (noptions == 0) {
		add_options(command->options);
		add_options(command->rejects ? reject_options : nullptr);
		add_options(common_options);
	}
	for (;;) {
		int key = getopt_long(argc, argv, shorts, longs, nullptr);

		refuse_second_value(key);
		switch (key) {
		case FX_OPT_HELP:
			append_help(&fx_stdout()->buf, command);
			exit(fx_finish());
		case FX_OPT_VERSION:
			fx_appendf(&fx_stdout()->buf, "%s (fx) %s\n", command->name, FX_VERSION);
			exit(fx_finish());
		case FX_OPT_REJECTS:
			fx_rejects_to(optarg);
			break;
		case FX_OPT_MAX_REJECTS:
			fx_rejects_limit(fx_parse_count("--max-rejects", optarg));
			break;
		case '?':
		case ':':
			refuse_option(key, argv[optind - 1]);
		default:
			return key;
		}
	}
}

/* Returns what follows the digits, or NULL. */
static const char *
read_count(const char *arg, uint64_t *count)
{
	char *end;

	errno = 0;
	*count = strtoull(arg, &end, 10);
	return isdigit((unsigned char)*arg) && errno == 0 ? end : nullptr;
}

uint64_t
fx_parse_count(const char *option, const char *arg)
{
	uint64_t count;
	const char *rest = read_count(arg, &count);

	if (!rest || *rest)
		fx_usage("%s needs a whole number, not %s", option, fx_show(fx_text(arg)));
	return count;
}

size_t
fx_parse_size(const char *option, const char *arg)
{
	static const char *const units[][3] = { { "", "B", "B" }, { "K", "KB", "KiB" },
		{ "M", "MB", "MiB" }, { "G", "GB", "GiB" }, { "T", "TB", "TiB" } };
	uint64_t count;
	const char *unit = read_count(arg, &count);

	for (size_t power = 0; unit && count > 0 && power < FX_COUNT(units); power++)
		for (size_t i = 0; i < FX_COUNT(*units); i++)
			if (strcasecmp(unit, units[power][i]) == 0 &&
			    count <= (uint64_t)SIZE_MAX >> 10 * power)
				return (size_t)(count << 10 * power);
	fx_usage("%s needs a size such as 512K, 64M or 2G, not %s", option, fx_show(fx_text(arg)));
}

Text
fx_parse_separator(const char *option, const char *arg)
{
	if (strcmp(arg, "\\t") == 0 || strcasecmp(arg, "tab") == 0)
		return FX_TEXT("\t");
	if (strcasecmp(arg, "space") == 0)
		return FX_TEXT(" ");
	if (!*arg)
		fx_usage("%s needs at least one character", option);
	return fx_text(arg);
}

size_t
fx_parse_choice(const char *option, const char *arg, const char *const *choices, size_t n)
{
	Buffer legal = {};

	for (size_t i = 0; i < n; i++)
		if (strcasecmp(arg, choices[i]) == 0)
			return i;
	for (size_t i = 0; i < n; i++)
		fx_appendf(&legal, "%s%s", i == 0 ? "" : i + 1 < n ? ", " : " or ", choices[i]);
	fx_usage("%s takes %s, not %s", option, legal.ptr, fx_show(fx_text(arg)));
}

size_t
fx_max_record(void)
{
	static thread_local size_t limit;

	if (limit == 0) {
		const char *setting = getenv("FX_MAX_RECORD");

		limit = setting && *setting ? fx_parse_size("FX_MAX_RECORD", setting)
		                            : DEFAULT_MAX_RECORD;
		if (limit > LARGEST_MAX_RECORD)
			fx_usage("FX_MAX_RECORD can be at most %dM", LARGEST_MAX_RECORD >> 20);
	}
	return limit;
}
