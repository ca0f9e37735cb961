#!/usr/bin/env bats
# XML, in and out.

load common

# reads TEXT OPTIONS STREAM
reads() {
	printf '%s' "$1" >in.xml
	succeeds "fxread $2 in.xml" "$3"
}

# refuses TEXT OPTIONS MESSAGE...
refuses() {
	printf '%s' "$1" >in.xml
	fails 1 "fxread $2 in.xml" "${@:3}"
}

declaration='<?xml version="1.0" encoding="UTF-8"?>\n'

@test "each record is an element, and NULL is no element" {
	succeeds "printf 'a\tb\n007\t\\\\N\n\tx\n' | fxwrite -t xml" \
		"$declaration<rows>\n  <row><a>007</a></row>\n  <row><a></a><b>x</b></row>\n</rows>\n"
	succeeds "printf 'a\n' | fxwrite -t xml --root list" "$declaration<list>\n</list>\n"
}

@test "--nest wraps columns where the first of them stood" {
	printf 'city\tid\tzip\tlat\nLeeds\t1\tLS1\t53.8\n' >in.fx
	succeeds 'fxwrite -t xml --row shop --nest address:zip,city --nest address/geo:lat <in.fx | sed -n 3p' \
		'  <shop><address><zip>LS1</zip><city>Leeds</city><geo><lat>53.8</lat></geo></address><id>1</id></shop>\n'
	fails 2 'fxwrite -t xml --nest a:id --nest b:id <in.fx' twice
	fails 2 'fxwrite -t xml --nest id <in.fx' NAME:COLS
	fails 1 'fxwrite -t xml --nest a:cty <in.fx' 'did you mean "city"'
}

@test "what a name cannot hold becomes an underscore, and names stay distinct" {
	printf 'a b\ta_b\t2024\tn:s\t<x/>\tprix €\tnaïve\n1\t2\t3\t4\t5\t6\t7\n' | fxwrite -o out.xml
	xmllint --noout out.xml
	succeeds 'fxread out.xml | head -n 1' 'a_b\ta_b_2\t_2024\tn_s\t_x__\tprix__\tnaïve\n'
}

@test "xmllint and fxread read back the values that were written" {
	printf 'a\tb\n</a>&amp;]]>"\t x\\t\\r\\n\\\\ \n \té😀\n' >in.fx
	fxwrite -o out.xml <in.fx
	fxread out.xml | cmp - in.fx
	succeeds "xmllint --xpath 'concat(//a, //b)' out.xml" '</a>&amp;]]>" x\t\r\n\\ \n'
}

@test "a character that XML cannot hold is refused, wherever it stands" {
	for bad in '\x01' '\\x00' '\xef\xbf\xbf'; do
		for before in 0 61 62 63 200; do
			printf 'note\n%*s%b%100s\n' $before '' "$bad" '' >in.fx
			fails 1 'fxwrite -o out.xml <in.fx' 'record 1' 'note:' 'XML cannot hold'
			printf 'note\n%*s%b\n' $before '' "$bad" >in.fx
			fails 1 'fxwrite -o out.xml <in.fx' 'XML cannot hold'
		done
	done
	[[ ! -e out.xml ]]
}

@test "another encoding is declared, and read back by its declaration" {
	printf 'a\n€é\n' >in.fx
	for encoding in windows-1252 UTF-16; do
		fxwrite --encoding $encoding -o out.xml <in.fx
		succeeds "xmllint --xpath 'string(//a)' out.xml" '€é\n'
		fxread out.xml | cmp - in.fx
		fxread --encoding $encoding out.xml | cmp - in.fx
	done
	refuses $'<r>\n<a>caf\xe9</a></r>' '' 'in.xml:2:' --encoding
}

@test "attributes and leaves are columns, and repeats are numbered" {
	reads '<r><i id="1"><n k="y">A</n><c>x</c><c>y</c></i><i><d><e/></d></i></r>' '' \
		'id\tn\tn.k\tc\tc_2\td.e\n1\tA\ty\tx\ty\t\\N\n\\N\t\\N\t\\N\t\\N\t\\N\t\n'
}

@test "an empty element is no column if elsewhere it has children" {
	reads '<r><i><a> </a><b>1</b></i><i><a><c>2</c></a></i><i/></r>' '' 'b\ta.c\n1\t\\N\n\\N\t2\n\\N\t\\N\n'
}

@test "ancestors' attributes copy down, and never to another's records" {
	reads '<r v="1"><o id="A"><i id="x"/><i id="y"/></o><o><i id="z"/></o></r>' '--row o/i' \
		'v\to.id\tid\n1\tA\tx\n1\tA\ty\n1\t\\N\tz\n'
}

@test "--row matches the end of a path, or all of one that starts with a slash" {
	xml='<e><C><C t="1"><C r="a"/><C r="b"/></C></C></e>'
	reads "$xml" '--row C/C/C' 't\tr\n1\ta\n1\tb\n'
	reads "$xml" '--row /e/C/C' 't\tC.r\tC_2.r\n1\ta\tb\n'
	refuses "$xml" '--row /C/C/C' 'nothing is at --row'
}

@test "prefixes are dropped unless they tell columns apart, and xsi:nil is NULL" {
	reads '<p:r xmlns:p="u" xsi:schemaLocation="s"><p:i><p:a>1</p:a><q:a>2</q:a><p:b xsi:nil="true"/></p:i></p:r>' \
		'--row i' 'p:a\tq:a\tb\n1\t2\t\\N\n'
}

@test "a record's own text, CDATA and entities are values" {
	reads '<!DOCTYPE r [<!ENTITY co "Acme">]><r><v><![CDATA[<1>]]></v><v>&co;<!-- x -->&#233;</v></r>' '' \
		'v\n<1>\nAcmeé\n'
}

@test "without --row, one record or none is understood" {
	reads '<rows><row><a>1</a></row></rows>' '' 'a\n1\n'
	reads '<config><a>1</a><b>2</b></config>' '' 'a\tb\n1\t2\n'
	reads '<rows/>' '' '\n'
	reads '<rows/>' '--row row' '\n'
	try "echo '<rows made=\"today\"/>' | fxread -f xml"
	stdout_is '\n'
	stderr_has 'it has no records'
}

@test "without --row, two kinds of record are refused" {
	refuses '<r><a x="1"/><a x="2"/><b y="1"/><b y="2"/></r>' '' '--row r/a or --row r/b'
}

@test "without --row, values outside the records bring a notice" {
	printf '<r><title>T</title><i a="1"/><i a="2"/></r>' >in.xml
	try 'fxread in.xml'
	stdout_is 'a\n1\n2\n'
	stderr_has 'reading --row r/i'
}

@test "a mistyped --row is refused" {
	refuses '<r><item>1</item></r>' '--row Item' 'did you mean "item"'
	refuses '<r><item a="1"/></r>' '--row itme' 'did you mean "item"'
}

@test "bad or cut XML is refused at its line, and gives no record" {
	refuses $'<r>\n<i>1</i>\n<i>2</j>\n</r>' '' 'in.xml:3: bad XML near "<i>2</j>": mismatched tag'
	refuses $'<r>\n<i>1</i>\n<i>2</i>' '' 'in.xml:3:' 'cut short'
	stdout_is '\\!'
}

@test "an external entity or DTD is never opened, and never passed over" {
	echo secret >other.txt
	echo '<!ENTITY e "secret">' >other.dtd
	refuses '<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]><r><i>&e;</i></r>' '' 'never opened'
	refuses '<!DOCTYPE r SYSTEM "other.dtd"><r><i>&e;</i></r>' '' 'entity "e" is not defined'
	refuses '<!DOCTYPE r SYSTEM "other.dtd"><r><i a="&e;"/></r>' '' 'entity "e" is not defined'
	refuses '<!DOCTYPE r [<!ENTITY % p SYSTEM "other.dtd">%p;]><r><i>&e;</i></r>' '' 'not defined'
	reads '<!DOCTYPE r SYSTEM "other.dtd"><r><i a="&lt;&#65;"/></r>' '' 'a\n<A\n'
}

@test "entity bombs are refused" {
	entities='<!ENTITY e0 "0123456789012345678901234567890123456789">'
	for n in {1..9}; do
		entities+="<!ENTITY e$n \"$(printf "&e$((n - 1));%.0s" {1..10})\">"
	done
	refuses "<!DOCTYPE r [$entities]><r><i>&e9;</i></r>" '--row i' 'limit of 100 times'
	chain=$(seq 50000 | awk '{ printf "<!ENTITY e%d \"&e%d;\">", $1, $1 + 1 }')
	refuses "<!DOCTYPE r [$chain]><r>&e1;</r>" '' 'more entities than the limit'
}

@test "nesting, columns and records past their limits are refused" {
	fails 1 "yes '<a>' | fxread -f xml" 'limit of 256'
	fails 1 "{ echo '<r><i>'; yes '<a/>'; } | fxread -f xml --row i" 'limit of 65536'
	export FX_MAX_RECORD=1M
	fails 1 "{ echo '<r><i>'; yes; } | fxread -f xml --row i" FX_MAX_RECORD
	fails 1 "{ echo '<r><i a=\"'; yes; } | fxread -f xml" 'input:1:' FX_MAX_RECORD
	fails 1 "{ echo '<r><!--'; yes '>'; } | fxread -f xml --row i" FX_MAX_RECORD
}

# bats test_tags=threads
@test "threads give the records, columns and lines that one thread gives" {
	seq 60000 | awk '
		BEGIN { print "<r><g n=\"0\">" }
		$1 % 25000 == 0 { print "</g><g n=\"" $1 "\"><i><late>1</late></i>" }
		$1 == 9000 { print "<!--"; for (n = 0; n < 60000; n++) print "<i><a>hidden</a></i>"; print "-->" }
		{ print "<i id=\"" $1 "\"><a>x &amp; y</a>" ($1 % 9 ? "" : "<i>inner</i>") "</i>" }
		END { print "</g></r>" }' >in.xml
	FX_THREADS=1 fxread --row g/i --with line in.xml >one.fx
	FX_THREADS=3 fxread --row g/i --with line in.xml | cmp - one.fx
	succeeds 'cut -f1 one.fx | uniq -c | xargs' '1 n 24999 0 25001 25000 10002 50000\n'
	succeeds "grep -m 1 -P '^0\\t9000\\t' one.fx | cut -f6" '69003\n'
	sed -i '110000s/$/<x>/' in.xml
	fails 1 'FX_THREADS=3 fxread --row g/i in.xml' 'in.xml:110004: bad XML'
}
