# fxwrite's delimited formats and options.

load common

# writes STREAM OUTPUT [OPTION...]
writes() {
	printf '%b' "$1" >in.fx
	succeeds "fxwrite ${*:3} <in.fx" "$2"
}

@test "only what needs quotes gets them" {
	writes 'a\tb\n007\t=1+1\nx,y\t6"\nl\\nm\tt\\tu\\\\\n\\N\t é \n' \
		'a,b\n007,=1+1\n"x,y","6"""\n"l\nm",t\tu\\\n, é \n'
}

@test "what fxread would read differently is quoted" {
	writes 'a\tb\tc\n\t\\N\t\n' 'a,b,c\n"",,\n'
	writes 'a\n\nx;y\n\\N\n' 'a\n""\n"x;y"\n""\n'
	writes 'price, EUR\t b\n1\t2\n' '"price, EUR";" b"\n1;2\n' -d "';'"
	writes 'sku\tqty\nQTY\tsku\n' 'sku,qty\n"QTY",sku\n'
	succeeds 'fxwrite <in.fx | fxread' 'sku\tqty\nQTY\tsku\n'
}

@test "separators, line ends and quoting" {
	writes 'a\tb\n1;\t2,\n3\t4\n' 'a;b\r\n"1;";2,\r\n3;4\r\n' -d "';'" --eol crlf
	writes 'a\tb\n1|\t2\n' 'a||b\r"1|"||2\r' -d "'||'" --eol cr
	writes 'a\tb\n1\\t\t2,\n' 'a\tb\n"1\t"\t2,\n' -t tsv
	writes 'a\tb\n1\t\\N\n\t"\n' '"1",\n"",""""\n' --quote-all --no-header
	writes 'a\tb\nx\ty\n\\n\tn\n' 'anb\nxny\n"\n"n"n"\n' -d n
}

@test "--null keeps NULL apart from its spelling" {
	writes 'a\tb\tc\n\\N\tNA\t\n' 'a,b,c\nNA,"NA",\n' --null NA
	succeeds 'fxwrite --null NA <in.fx | fxread --null NA' 'a\tb\tc\n\\N\tNA\t\n'
}

@test "excel-csv makes formulas text and leaves numbers alone" {
	writes '=a\tb\n=1+1\t-5.0\n @x\t-1+2\nx;=y\t+7\n' \
		"\xef\xbb\xbf'=a,b\r\n'=1+1,-5.0\r\n' @x,'-1+2\r\n\"x;=y\",+7\r\n" -t excel-csv
}

@test "-c and -x" {
	writes 'a\tb\tc\n1\t2\t3\n' 'c,a\n3,1\n' -c C,a
	writes 'a\tb,c\td\n1\t2\t3\n' 'a,d\n1,3\n' -x "'[b,c]'"
	fails 2 'fxwrite -c a -x d <in.fx' 'not both'
}

@test "the extension of -o chooses the format" {
	printf 'a\tb\n1\t\\N\n' >in.fx
	for name in t.csv t.TSV t.txt t.fx t.jsonl.gz; do
		succeeds "fxwrite -o $name <in.fx" ''
	done
	succeeds 'cat t.csv t.TSV t.txt t.fx; zcat t.jsonl.gz' \
		'a,b\n1,\na\tb\n1\t\na,b\n1,\na\tb\n1\t\\N\n{"a":"1","b":null}\n'
	fails 2 'fxwrite -o t.csv.xz <in.fx' 'only .gz'
	fails 2 'fxwrite -o t.parquet <in.fx' 'cannot make such a file'
	fails 2 'fxwrite -o sftp://partner/t.csv <in.fx' fxship
	succeeds 'fxwrite -o t.tab <in.fx; fxread t.tab' 'a\tb\n1\t\n'
}

@test "an option that the format would ignore is refused" {
	fails 2 'fxwrite -t json -d , </dev/null' '-d does not apply to json'
	fails 2 'fxwrite --list </dev/null' '--list needs -o'
	fails 2 'fxwrite out.csv </dev/null' 'named with -o'
}

@test "a template deals records to files in order, and --list tells of them" {
	printf 'k\tn\nb\t1\na\t2\nb\t3\n' >in.fx
	succeeds "fxwrite -x k -o 'out/{k}.csv' --list <in.fx" 'path\trows\tsize\nout/b.csv\t2\t6\nout/a.csv\t1\t4\n'
	file_is out/b.csv 'n\n1\n3\n'
	succeeds "printf 'a\tb\n1\t23\n12\t3\n' | fxwrite -o '{a}{b}.csv'; cat 123.csv" 'a,b\n1,23\n12,3\n'
}

@test "a template keeps order when records outgrow what may wait in memory" {
	awk 'BEGIN { print "k\tn\tpad"; for (n = 0; n < 300000; n++) printf "%d\t%d\t%70s\n", n < 9000 ? 7 : n % 500, n, "x" }' >in.fx
	succeeds "fxwrite -o 'out/{k}.fx' <in.fx" ''
	cmp out/7.fx <(awk 'NR == 1 || $1 == 7' in.fx)
	[[ $(cat out/*.fx | wc -l) == 300500 ]]
}

@test "a header alone is written, but no input changes nothing" {
	writes 'a\tb\n' 'a,b\n'
	echo old >out.csv
	try 'echo | fxwrite -c a -o out.csv --list'
	status_is 0
	stdout_is '\n'
	stderr_is 'fxwrite: there was no input, so nothing was written\n'
	file_is out.csv 'old\n'
}

@test "a file may be rewritten from itself, and survives a ragged input" {
	printf 'a;b\n1;2\n' >t.csv
	succeeds 'fxread t.csv | fxwrite -o t.csv' ''
	fails 1 "printf 'a,b\n3,4\n5\n' | fxread | fxwrite -o t.csv" 'standard input:3:'
	file_is t.csv 'a,b\n1,2\n'
}

@test "a full disk is an error" {
	printf 'a,b\n1,2\n' >t.csv
	fails 1 'fxread t.csv | fxwrite >/dev/full' 'fxwrite: standard output: No space left on device'
	fails 1 'fxread t.csv >/dev/full' 'fxread: standard output: No space left on device'
	fails 1 'fxread t.csv >&-' 'Bad file descriptor'
}
