#!/usr/bin/env bats
# JSON and JSON lines, in and out.

load common

# reads FORMAT TEXT OPTIONS STREAM
reads() {
	printf '%s' "$2" >"in.$1"
	succeeds "fxread $3 in.$1" "$4"
}

# refuses FORMAT TEXT OPTIONS MESSAGE...
refuses() {
	printf '%s' "$2" >"in.$1"
	fails 1 "fxread $3 in.$1" "${@:4}"
}

# Enough records to be cut into many pieces, with strings that look like the places to cut.
many_records() {
	jq -nc 'range(30000) | {id: ., text: "},{\"id\":\(.)}\n", parts: [{id: 1}, {id: 2}]}
		+ (if . % 7000 == 6999 then {"late\(.)": true} else {} end)
		| if .id % 3 == 1 then {text, parts} + . else . end'
}

@test "JSON lines have an object for each record, with strings, and null for NULL" {
	printf 'id\tnote\n007\t\\N\n1.10\t\n' >in.fx
	succeeds 'fxwrite -t jsonl <in.fx' '{"id":"007","note":null}\n{"id":"1.10","note":""}\n'
	succeeds 'fxwrite -t jsonl --null NA --eol crlf <in.fx' \
		'{"id":"007","note":"NA"}\r\n{"id":"1.10","note":""}\r\n'
}

@test "JSON is one array, even of no records" {
	succeeds "printf 'a\n1\n2\n' | fxwrite -t json" '[\n{"a":"1"},\n{"a":"2"}\n]\n'
	succeeds "printf 'a\n' | fxwrite -t json" '[]\n'
}

@test "jq and fxread both read back every kind of character" {
	printf 'a"b\tc\\\\\n"q"\\\\\\t\\n\\r\t\x01\x7f\\x00 é😀\n\\N\t\\\\N\n' >in.fx
	for format in json jsonl; do
		fxwrite -o out.$format <in.fx
		fxread out.$format | cmp - in.fx
	done
	succeeds "jq -ac '.[]' out.json" \
		'{"a\\"b":"\\"q\\"\\\\\\t\\n\\r","c\\\\":"\\u0001\\u007f\\u0000 \\u00e9\\ud83d\\ude00"}\n{"a\\"b":null,"c\\\\":"\\\\N"}\n'
}

@test "--numbers writes numbers of any length as JSON spells them, and refuses other text" {
	printf 'n\n1.10\n+007\n -.5 \n5.\n1E5\n\n89440000000000000017\n' >in.fx
	succeeds 'fxwrite -t jsonl --numbers n <in.fx | cut -c6- | tr -d "}" | xargs' \
		'1.10 7 -0.5 5 1E5 null 89440000000000000017\n'
	fails 1 "printf 'n\n1\n1,200\n' | fxwrite --numbers n -o out.json" 'record 2' 'n: "1,200"'
	[[ ! -e out.json ]]
}

@test "numbers are read as spelled" {
	reads json '[{"a":1.10,"b":89440000000000000017,"c":-0,"d":1E+400,"e":true}]' '' \
		'a\tb\tc\td\te\n1.10\t89440000000000000017\t-0\t1E+400\ttrue\n'
}

@test "objects and arrays are flattened, and what is absent is NULL" {
	reads json '[{"a":{"b":1},"t":["x","y"]},{"t":[],"l":[{"s":1},{"s":2}],"a":null,"e":""}]' '' \
		'a.b\tt\tt_2\tl.s\tl_2.s\te\n1\tx\ty\t\\N\t\\N\t\\N\n\\N\t\\N\t\\N\t1\t2\t\n'
}

@test "repeated keys, and names that flatten alike, keep all their values" {
	reads jsonl '{"a":1,"a":2,"b.c":3,"b":{"c":4},"":5}' '' 'a\ta_2\tb.c\tb.c_2\tc5\n1\t2\t3\t4\t5\n'
}

@test "arrays of arrays and of plain values are records too" {
	reads json '[[1,2],[3]]' '' 'c1\tc2\n1\t2\n3\t\\N\n'
	reads jsonl '[1,2]' '' 'c1\tc2\n1\t2\n'
	reads json '{"ids":[7,null]}' '' 'ids\n7\n\\N\n'
	reads json '[{},{}]' '' 'value\n\\N\n\\N\n'
}

@test "a lone object is one record, and objects in a row are one each" {
	reads json '{"a":1,"tags":["x","y"]}' '' 'a\ttags\ttags_2\n1\tx\ty\n'
	reads json '{"a":1,"l":[{"b":2}]} {"a":3}' '' 'a\tl.b\n1\t2\n3\t\\N\n'
}

@test "an empty array is no input" {
	reads json '[]' '' '\n'
	reads json '{"count":0,"items":[]}' '--row items' '\n'
	refuses json '{"count":0,"items":[]}' '' '--row items'
}

@test "the plain members of ancestors copy down, wherever they stand" {
	reads json '[{"id":1,"lines":[{"id":"a"},{"id":"b"}],"total":9},{"lines":[{"id":"c"}]}]' \
		'--row lines' 'root.id\ttotal\tid\n1\t9\ta\n1\t9\tb\n\\N\t\\N\tc\n'
	jq -nc '{items: [range(40000) | {n: .}], late: "x"}' >big.json
	succeeds 'fxread big.json | cut -f1 | uniq -c | xargs' '1 late 40000 x\n'
}

@test "the only array of objects is chosen, with a notice if that leaves values out" {
	printf '{"meta":{"page":1},"data":{"items":[{"a":1}]}}' >in.json
	try 'fxread in.json'
	status_is 0
	stdout_is 'a\n1\n'
	stderr_has 'reading --row data/items'
	succeeds 'fxread --row data.items in.json' 'a\n1\n'
	succeeds 'fxread --row / in.json' 'meta.page\tdata.items.a\n1\t1\n'
}

@test "two arrays of objects need --row, however late the second comes" {
	refuses json '{"a":[{"x":1}],"b":[{"y":2}]}' '' '--row a or --row b'
	jq -nc '{a: [range(40000) | {x: .}], b: [{y: 2}]}' >big.json
	fails 1 'fxread big.json' '--row a or --row b'
}

@test "a mistyped --row is refused" {
	refuses json '{"items":[{"a":1}]}' '--row itmes' 'did you mean "items"'
}

@test "bad JSON is refused at its line" {
	refuses json $'[\n{"a":1},\n{"a":}\n]' '' 'in.json:3: bad JSON near "{"a":}"'
	refuses json $'[{"a":1},\n{"a":2}' '' 'in.json:2: the JSON is cut short'
	refuses json '{"a":1} "unfinished' '' 'cut short'
	refuses json ' ' '' 'no JSON'
}

@test "text that is not Unicode is refused, not mended" {
	refuses json '[{"a":"\ud83d!"}]' '' 'half of a character'
	refuses jsonl '{"a":"\ude00"}' '' 'half of a character'
	refuses json $'[\n{"a":"caf\xe9"}]' '' 'in.json:2:' '--encoding'
	refuses json $'["\xc0\xaf"]' '' 'not UTF-8'
	reads json $'[{"a":"caf\xe9"}]' '--encoding latin1' 'a\ncafé\n'
	reads jsonl '{"a":"\\ud83d \ud83d\ude00"}' '' 'a\n\\\\ud83d 😀\n'
}

@test "a BOM, CRLF, blank lines and a DOS end-of-file byte are not data" {
	reads jsonl $'\xef\xbb\xbf{"a":1}\r\n\r\n{"a":2}\r\n\x1a' '' 'a\n1\n2\n'
	reads json $'\xef\xbb\xbf[{"a":1}]\r\n\x1a' '' 'a\n1\n'
}

@test "a bad line is a bad record, and leaves no column behind" {
	refuses jsonl $'{"a":1}\n{"junk":2,\n{"a":3}{"a":4}\n{"a":5}' '' 'in.jsonl:2:' '-f json'
	try 'fxread --rejects bad.csv --with line in.jsonl'
	status_is 0
	stdout_is 'a\t_line\n1\t1\n5\t4\n'
	succeeds 'fxread -c line,record bad.csv' 'line\trecord\n2\t{"junk":2,\n3\t{"a":3}{"a":4}\n'
}

@test "a record that a layout rejects is kept as it was written" {
	printf 'format json\nrow\n  n int\n' >n.layout
	printf '[{"n": 1},\n {"n": "x"}]' >in.json
	fxread -l n.layout --rejects bad.csv in.json >/dev/null
	succeeds 'fxread -c line,record bad.csv' 'line\trecord\n2\t{"n": "x"}\n'
}

# bats test_tags=threads
@test "threads give the records, columns and lines that one thread gives" {
	many_records >in.jsonl
	jq -s . in.jsonl >pretty.json
	jq -sc '{items: .}' in.jsonl >packed.json
	for file in in.jsonl pretty.json packed.json; do
		FX_THREADS=1 fxread --with line $file >one.fx
		FX_THREADS=3 fxread --with line $file | cmp - one.fx
		[[ $(wc -l <one.fx) == 30001 ]]
	done
	FX_THREADS=1 fxread --row parts in.jsonl >one.fx
	FX_THREADS=3 fxread --row parts in.jsonl | cmp - one.fx
	sed -i '25000s/^/x/' in.jsonl
	fails 1 'FX_THREADS=3 fxread in.jsonl' 'in.jsonl:25000: bad JSON'
	sed -i '300000s/$/ x/' pretty.json
	fails 1 'FX_THREADS=3 fxread pretty.json' 'pretty.json:300000: bad JSON'
}

@test "nesting, columns and records past their limits are refused" {
	fails 1 "yes '[' | fxread -f json" 'limit of 256'
	fails 1 "yes '{\"a\":' | fxread -f json" 'limit of 256'
	fails 1 "{ printf '[{\"a\":['; yes 1,; } | fxread -f json" 'limit of 65536'
	export FX_MAX_RECORD=1M
	fails 1 "{ printf '[{\"a\":\"'; yes , | tr -d '\n'; } | fxread -f json" FX_MAX_RECORD
	fails 1 "{ printf '{\"a\":\"'; yes | tr -d '\n'; } | fxread -f jsonl" FX_MAX_RECORD
}

# bats test_tags=plain
@test "memory does not grow with the number of records" {
	succeeds "yes '{\"a\":\"$(printf %0200d 0)\"}' | head -n 600000 |
		(ulimit -d 50000 && FX_THREADS=2 fxread -f jsonl) | wc -l" '600001\n'
}
