#!/usr/bin/env bats
# One long record through the filters and the markup writers: the right answer, and no second copy.
# shellcheck disable=SC2016,SC2094

load common

# stream COUNT TEXT: three records, of which the second has COUNT times TEXT in the column big.
stream() {
	printf 'id\tbig\tn\n1\tx\\ty z\t2\n2\t'
	repeat "$1" "$2"
	printf '\t\\N\n3\tx y\t4\n'
}

AWKWARD='a\n"<é \\\x00'

# bats test_tags=plain
@test "a record of 60 MB is held once, with or without escapes" {
	for text in 'abcd efghijk' 'a\n"<é \\\t'; do
		stream 5000000 "$text" >in.fx
		limit=$((32 + 57))
		holds_at_most $limit fxmap -c big,id
		holds_at_most $limit fxmap 'n = n + 1' 'size = length(big)' 'big = trim(big)'
		holds_at_most $limit fxfilter 'contains(big, "a") or big =~ "b$"'
		holds_at_most $limit fxfilter --matches '2\t'
		holds_at_most $limit fxsplit -k big -d ' ' first rest+
		holds_at_most $limit fxsplit -k big -d ' ' --rows
		holds_at_most $limit fxsplit -k big --regex '(?s)(?<rest>.*)'
		holds_at_most $limit fxsplit --unpivot big,n
		for format in json jsonl xml table; do
			holds_at_most $limit fxwrite -t $format
		done
		holds_at_most $limit fxwrite -t xml --nest inner:big,id
		holds_at_most $limit fxmap 'big = concat(upper(sub(big, "^a", "")), "!")'
	done
}

# bats test_tags=plain
@test "records of 40 MB, two in a row, are held one at a time when read from JSON and XML" {
	stream 1000000 'abcdefghijklmnopqrstuvwxyz 0123456789 é' | sed '3p' >long.fx
	for format in json jsonl xml; do
		fxwrite -t $format <long.fx >in.fx
		holds_at_most $((32 + 38)) fxread -f $format
		fxread -f $format in.fx | cmp - long.fx
	done
}

@test "a long line of JSON keeps its fields in any order, and later lines their numbers" {
	long=$(repeat 300000 'abcdefghijklmnopqrstuvwxyz 0123')
	printf '{"a":1,"b":2,"c":3}\n{"c":"%s","a":"\\t%s"}\n' "$long" "$long" >in.jsonl
	fxread in.jsonl | cmp - <(printf 'a\tb\tc\n1\t2\t3\n\\t%s\t\\N\t%s\n' "$long" "$long")
	sed -n '2s/}$/,}/p' in.jsonl >bad.jsonl
	cat in.jsonl bad.jsonl | fxread -f jsonl --rejects bad.csv >/dev/null
	fxread -f lines bad.jsonl | tail -n +2 | cmp - <(fxread -c record bad.csv | tail -n +2)
	echo '{"a":?}' >>in.jsonl
	for format in json jsonl; do
		run ! fxread -f $format in.jsonl
		[[ $output == *'in.jsonl:3: bad JSON near '* ]]
	done
}

@test "a long default of an XML attribute is whole each time that it is used" {
	long=$(repeat 300000 'abcdefghijklmnopqrstuvwxyz 0123')
	echo "<!DOCTYPE r [<!ATTLIST a v CDATA '$long'>]><r><a/><a/></r>" >in.xml
	fxread in.xml | cmp - <(printf 'v\n%s\n%s\n' "$long" "$long")
}

@test "a long record with escapes is filtered, computed on and split like any other" {
	stream 300000 "$AWKWARD" >in.fx
	fxfilter 'length(big) > 0 and id != 9' <in.fx | cmp - in.fx
	fxfilter --matches '[13]|2\ta\n"' <in.fx | cmp - in.fx
	fxmap 'big = concat(big)' 'n = if(id > 0, n)' <in.fx | cmp - in.fx
	fxmap 'big = replace(big, "<", "<")' <in.fx | cmp - in.fx
	fxmap 'big = lower(sub(upper(big), "(<É) ", "$1 "))' <in.fx | cmp - in.fx
	fxmap 'big = trim(pad(big, 2500000, "·"), "·")' <in.fx | cmp - in.fx
	fxsplit -k big -d ' ' a b+ <in.fx | fxmap 'big = concat(a, " ", b)' -x a,b | cmp - in.fx
	succeeds "fxmap 'size = length(big)' -c size,n <in.fx" 'size\tn\n5\t2\n2400000\t\\N\n3\t4\n'
	succeeds "fxsplit -k big -d 'é ' --rows <in.fx | fxfilter --distinct | fxfilter 'id == 2'" \
		'id\tbig\tn\n2\ta\\n"<\t\\N\n2\t\\\\\\x00a\\n"<\t\\N\n2\t\\\\\\x00\t\\N\n'
}

@test "a long record that is rejected is kept as it came" {
	stream 300000 "$AWKWARD" >in.fx
	for command in "fxmap 'x = if(id == 2, big + 1)'" "fxfilter 'id != 2 or big > 1'" \
		"fxsplit -k big -d ' ' a b" "fxsplit -k big --regex '^(?<a>x)'"; do
		rm -f bad.csv
		succeeds "$command --rejects bad.csv <in.fx 2>/dev/null | fxmap -c id" 'id\n1\n3\n'
		fxread -c record bad.csv | fxwrite -t jsonl >kept
		sed -n 3p in.fx | fxread -f lines | fxmap -r line=record | fxwrite -t jsonl | cmp - kept
	done
}

@test "a long value comes back the same from JSON and XML, and is shown whole in a table" {
	stream 300000 "$AWKWARD" >in.fx
	for format in json jsonl; do
		fxwrite -t $format <in.fx | fxread -f $format | cmp - in.fx
	done
	fxwrite -t table --no-header <in.fx | tr -d ' ' | sed -n 2p |
		cmp - <(printf 2 && repeat 300000 'a\n"<é\\x00' && echo)
	stream 300000 'a\n"<é \\\r.' >in.fx
	fxwrite -t xml <in.fx | fxread -f xml | cmp - in.fx
}
