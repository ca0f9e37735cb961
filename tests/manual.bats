load common

@test "every example in the manual and the README prints what it shows" {
	"$FX_ROOT/tests/check-examples" "$FX_ROOT"/man/* "$FX_ROOT/README.md"
}

@test "an example that prints something else is found" {
	printf '%s\n' '.Bd -literal' '$ cat a' 'x   y' '$ cat a |' 'rev' 'y ...' '$ cat a' 'x z' .Ed >page.1
	try '"$FX_ROOT/tests/check-examples" page.1'
	status_is 1
	grep -qx 'page.1:7: $ cat a' .stdout
	grep -qx 'page.1: 3 commands, 1 wrong' .stdout
}

# Each as -x or --name, one to a line.
options_in_help() {
	"$1" --help | sed -nE 's/^  ((-.),|   ) (--[a-z0-9-]+).*/\2\n\3/p' | grep . | sort -u
}

options_in_page() {
	grep '^\.It Fl' "$FX_ROOT/man/$1.1" | sed 's/\\-/-/g; s/\\&//g' | grep -oE 'Fl [a-zA-Z0-9-]+' |
		sed 's/^Fl /-/' | sort -u
}

@test "each command has a page that lists just the options of its --help" {
	local program name wrong=0
	for program in "$FX_ROOT"/cmd/*.c; do
		name=$(basename "$program" .c)
		options_in_help "$name" | grep -qx -- --version
		diff -U0 --label "$name --help" --label "$name.1" \
			<(options_in_help "$name" | grep -vx -e --help -e --version) \
			<(options_in_page "$name" | grep -vx -e --help -e --version) || wrong=1
	done
	((wrong == 0))
}

@test "each --help fits the width of a terminal" {
	for program in "$FX_BUILD"/bin/*; do
		"$program" --help | awk -v name="${program##*/}" 'length > 80 { print name ": " $0 }'
	done >long
	file_is long ''
}

@test "every page that the manual refers to by an fx name exists" {
	grep -hoE 'Xr fx[a-z-]* [0-9]' "$FX_ROOT"/man/* | sort -u | while read -r _ name section; do
		[[ -e $FX_ROOT/man/$name.$section ]] || echo "$name($section)"
	done >missing
	file_is missing ''
}
