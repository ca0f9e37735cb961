#!/usr/bin/env bats
# One long record through each reader of layouts and the fixed-width writer: the right answer, and
# no second copy.

load common

# lines COUNT TEXT: three lines, of which the second ends in COUNT times TEXT.
lines() {
	printf 'D 1,000 x\nD 2,000 '
	yes "$2" | head -n "$1" | tr -d '\n'
	printf '\nD 3.50  y\n'
}

layouts() {
	printf 'row\n n 3-7 money\n big 9- required assert length(big) > 0\n' >typed
	printf 'format csv\nseparator ;\nrow\n n money\n big required\n' >table
	printf 'format report\nrow /^D/\n n 3-7 money\n big 9-\nignore rest\n' >report
	printf 'format report\nend report /^T/\n sum 3-\nrow /^D/\n n 3-7 money\n big 9-\n' >held
}

# holds_at_most MIB COMMAND...: it succeeds within that much memory.
holds_at_most() {
	command time -f %M -o peak "${@:2}" >/dev/null
	(($(<peak) <= $1 * 1024)) || { echo "${*:2} held $(<peak) KiB" && return 1; }
}

# bats test_tags=plain
@test "a line of 60 MB is held once, with or without escapes" {
	layouts
	limit=$((32 + 57))
	lines 5000000 'abcd efghijk' >in
	holds_at_most $limit fxread -w -:2,n:6,big: in
	holds_at_most $limit fxwrite -t fixed -w n:6,big: < <(fxread -w -:2,n:6,big: in)

	lines 5000000 'é\bcd efghi' >in
	holds_at_most $limit fxread -w -:2,n:6,big: in
	holds_at_most $limit fxread -w -:2,n:6,big: -c big,n --with line in
	holds_at_most $limit fxread -l typed in
	holds_at_most $limit fxread -l table <(echo 'n;big' && sed 's/^D \(.....\) /\1;/' in)
	holds_at_most $limit fxread -l report in
	holds_at_most $limit fxread -l held <(cat in && echo T 9)
	holds_at_most $limit fxwrite -w n:6,big: --encoding latin1 < <(fxread -w -:2,n:6,big: in)
}

@test "a long line with escapes is cut, checked and written like any other" {
	layouts
	lines 1000000 $'é\\b\tcd efg' >in
	sed 's/\\/&&/g; s/\t/\\t/g; s/^D \(.....\) /\1\t/; s/ \t/\t/; 1i n\tbig' in >plain
	tr -d , <plain >converted
	fxread -w -:2,n:6,big: in | cmp - plain
	fxread -w -:2,n:6,big: --with line in | cut -f 1,2 | cmp - plain
	fxread -l typed in | cmp - converted
	fxread -l report in | cmp - converted
	echo T 9 | cat in - | fxread -l held | cut -f 2,3 | cmp - converted
	fxwrite -d ';' <plain | fxread -l table | cmp - converted
	fxwrite -w n:6,big: <plain | cmp - <(cut -b 3- in)
	fails 1 'fxwrite -w n:6,big:9 <plain' 'takes 10000000 positions'
}

@test "a long line that is rejected is kept as it came" {
	lines 1000000 $'é\\b\tcd efg' >in
	printf 'row\n n 3-7 money assert n != 2000\n big 9- required\n' >l
	succeeds 'fxread -l l --rejects bad -c n in 2>/dev/null' 'n\n1000\n3.50\n'
	fxread -c record bad | fxwrite -w record: | cmp - <(sed -n 2p in)
}

@test "overlapping fields cannot make a record longer than any may be" {
	printf 'row\n a 1-\n b 2-\n c 3-\n' >l
	lines 100000 abcdefghij >in
	fails 1 'FX_MAX_RECORD=2000000 fxread -l l in' 'its fields overlap'
}
