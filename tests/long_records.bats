#!/usr/bin/env bats
# Long records of delimited text, in and out: the right answer, and no second copy.
# shellcheck disable=SC2016,SC2034

load common

# table COUNT TEXT [QUOTE]: records 2 and 3 hold COUNT times TEXT, in which | stands for LF.
table() {
	printf 'id,big,n\n1,x,2\n'
	for id in 2 3; do
		printf '%s,%s' $id "${3-}"
		repeat "$1" "$2" | tr '|' '\n'
		printf '%s,7\n' "${3-}"
	done
	printf '4,y,5\n'
}

# bats test_tags=plain
@test "records of 60 MB are held once by fxread" {
	input=in.csv limit=$((32 + 57))
	table 5000000 'abcd efghijk' >in.csv
	for options in '' '-c big,id' --trim '--with line' --union '-f lines' '--footer 1' \
		'--no-header --skip 2'; do
		# shellcheck disable=SC2086
		holds_at_most $limit fxread $options
	done
	table 5000000 'a,""é |\.' '"' >in.csv
	holds_at_most $limit fxread
	holds_at_most $limit fxread --null x
}

# bats test_tags=plain
@test "records of 60 MB are held once by fxwrite" {
	limit=$((32 + 57))
	table 5000000 'a,""é |\.' '"' | fxread >in.fx
	for options in '' '-t excel-csv' '-t fx' '-c big,id' '-o out.csv.gz' '-o {id}.csv'; do
		# shellcheck disable=SC2086
		holds_at_most $limit fxwrite $options
	done
	table 5000000 'abcd efghijk' | fxread >in.fx
	holds_at_most $limit fxwrite --encoding utf-16
}

@test "a long record comes back the same by every way through" {
	table 900000 'a,""é |\.' '"' >in.csv
	for options in '' --union '--null z' '--footer 0' '--matches .'; do
		# shellcheck disable=SC2086
		fxread $options in.csv | fxwrite | cmp - in.csv
	done
	fxread -c n,big,id in.csv | fxwrite -c id,big,n | cmp - in.csv
	fxread --union -c n,big,id --with line in.csv | fxwrite -c id,big,n | cmp - in.csv
	fxread in.csv | fxwrite --quote-all --eol crlf --encoding utf-16 | fxread --encoding utf-16 |
		fxwrite | cmp - in.csv
	succeeds 'fxread --with line -c id in.csv' 'id\t_line\n1\t2\n2\t3\n3\t900004\n4\t1800005\n'
}

@test "a long record is trimmed, mended or rejected like any other, and may come first" {
	table 900000 'abcd efghij' >in.csv
	sed 's/^[23],/& /; s/,7$/\t,7/' in.csv | fxread --trim | fxwrite | cmp - in.csv
	sed '2,$s/$/,/' in.csv | fxread | fxwrite | cmp - in.csv
	sed '3s/$/,,/' in.csv | fxread --lenient 2>/dev/null | fxwrite | cmp - in.csv
	tail -n +3 in.csv | fxread --no-header | fxwrite --no-header | cmp - <(tail -n +3 in.csv)
	sed '3s/$/,"x"/' in.csv >ragged.csv
	succeeds 'fxread -c id --rejects bad.csv ragged.csv 2>/dev/null' 'id\n1\n3\n4\n'
	fxread -c record bad.csv | tail -n +2 | cmp - <(sed -n 3p ragged.csv)
}

@test "a byte that is not UTF-8 is found wherever it lies in a long field" {
	for before in 100 4085 4086 4087 20000 299999; do
		{ printf 'id,big\n1,' && repeat $before a && printf '\xC3' && repeat $((300000 - before)) a; } >in.csv
		fails 1 'fxread in.csv' 'in.csv:2: big:' 'is not UTF-8'
	done
}

@test "a long record that must be copied waits in TMPDIR, and one that need not does not" {
	table 900000 'abcd efghij' >in.csv
	TMPDIR=nowhere fxread in.csv | fxwrite | cmp - in.csv
	fails 1 'TMPDIR=nowhere fxread --trim in.csv | fxwrite -o out.csv' 'nowhere (TMPDIR)'
	[[ ! -e out.csv ]]
}

@test "a formula is guarded however long it is" {
	{ echo a && repeat 200000 ' ' && echo '=1' && printf - && repeat 200000 1 && echo +A1; } >in.fx
	succeeds "fxwrite -t excel-csv <in.fx | tail -n +2 | cut -c 1-2" "' \n'-\n"
}
