#include "expr/variable.h"

static struct {
	Text name, value;
} *variables;
static size_t nvariables, capacity;

void
fx_set_variable(const char *setting)
{
	const char *equals = strchr(setting, '=');
	Text text = fx_text(setting);

	if (!equals || equals == setting)
		fx_usage("-v wants NAME=VALUE, not %s", fx_show(text));
	if (fx_valid_utf8(text) != text.len)
		fx_usage("-v %s is not UTF-8", fx_show(text));
	variables = fx_grow(variables, &capacity, nvariables + 1, sizeof *variables);
	variables[nvariables].name = fx_slice(text, 0, (size_t)(equals - setting));
	variables[nvariables++].value = fx_text(equals + 1);
}

Text
fx_variable(Text name)
{
	for (size_t i = nvariables; i-- > 0;)
		if (fx_equal(variables[i].name, name))
			return variables[i].value;
	return FX_NULL;
}
