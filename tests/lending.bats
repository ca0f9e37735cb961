#!/usr/bin/env bats
# Long fields go from a file into a pipe as the file's own pages.
# shellcheck disable=SC2016,SC2086

load common

# Long fields of one, two and three bytes to a character, and one that is calm only in parts.
table() {
	echo id,big,more
	for id in 1 2 3; do
		printf '%s,%s,%s\n' $id "$(repeat 400000 abc)" "$(repeat 100001 é東)"
		printf '%s,"%s"",%s\\",x\n' $id "$(repeat 200000 d)" "$(repeat 200000 e)"
	done
}

@test "a pipe gets the same bytes as a file, whatever is chosen and however the file was saved" {
	table >plain.csv
	sed 's/$/\r/' plain.csv >crlf.csv
	{ printf '\xEF\xBB\xBFA title\n\n' && head -c -1 plain.csv; } >saved.csv
	fxread plain.csv | fxwrite | cmp - plain.csv
	for options in '' '-c more,id,big,big' '--begins 2' '--footer 1' '--with size -c big'; do
		for file in plain.csv crlf.csv saved.csv; do
			fxread $options $file $file >copied.fx
			fxread $options $file $file | cmp - copied.fx
		done
	done
	fxread -c more,id saved.csv | fxwrite | cmp - <(fxread <plain.csv | fxwrite -c more,id)
}

@test "a long fixed-width field is trimmed on its way" {
	for id in 1 2 3; do printf '%s  %s  x\n' $id "$(repeat 600000 é)"; done >in.dat
	fxread -w id:1,big:600004,end:1 in.dat | fxwrite --no-header | cmp - <(sed 's/  /,/g' in.dat)
}

@test "a file is refused if it changes while its pages wait in the pipe" {
	for change in 'dd if=/dev/zero of=in.csv bs=1 seek=1000000 count=1 conv=notrunc' ': >in.csv'; do
		for length in 1200000 3000000; do
			{ printf 'id,big\n1,' && repeat $((length / 10)) abcdefghij && echo; } >in.csv
			touch -d yesterday in.csv
			fails 1 "fxread in.csv | { head -c 600000; sleep 0.1; $change; fxread -f lines; } >out" \
				'in.csv: the file changed while it was being read'
		done
	done
}

@test "a reader that leaves early ends the run quietly" {
	table >in.csv
	succeeds 'set -o pipefail; fxread in.csv | head -c 300000 | wc -c' '300000\n'
}
