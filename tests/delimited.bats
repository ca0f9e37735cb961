# Reading delimited text with no options, as people save it and as it gets damaged.

load common

CLEAN='sku\tqty\nK1\t4\nK2\t9\n'

# reads BYTES STREAM [OPTION...]: from a file and from a pipe, and without a word.
reads() {
	printf '%b' "$1" >in.csv
	succeeds "fxread ${*:3} in.csv" "$2" && succeeds "cat in.csv | fxread ${*:3}" "$2"
}

# refuses BYTES TEXT...
refuses() {
	printf '%b' "$1" >in.csv
	fails 1 'fxread in.csv' "${@:2}" && [[ $(tail -c 2 .stdout) == '\!' ]]
}

@test "each common separator is found" {
	for separator in ',' ';' '\t' '|'; do
		reads "sku${separator}qty\nK1${separator}4\nK2${separator}9\n" "$CLEAN"
	done
}

@test "any line ends will do, and the last may be missing" {
	reads 'sku,qty\r\nK1,4\r\nK2,9\r\n' "$CLEAN"
	reads 'sku,qty\rK1,4\rK2,9\r' "$CLEAN"
	reads 'sku,qty\r\r\nK1,4\nK2,9' "$CLEAN"
	reads 'sku,qty\nK1,4\nK2,9\n\x1a' "$CLEAN"
}

@test "a BOM does not stick to the first name" {
	reads '\xef\xbb\xbf"sku",qty\nK1,4\nK2,9\n' "$CLEAN"
}

@test "a sep= line names the separator" {
	reads 'sep=:\nsku:qty\nK1:4\nK2:9\n' "$CLEAN"
	reads '\xef\xbb\xbf"sep=;"\r\nsku;qty\r\nK1;4\r\nK2;9\r\n' "$CLEAN"
}

@test "decimal commas do not make the comma a separator" {
	reads 'sku;price\nK1;1,50\nK2;2,75\n' 'sku\tprice\nK1\t1,50\nK2\t2,75\n'
	reads 'sku;"price, EUR"\nK1;1,50\n' 'sku\tprice, EUR\nK1\t1,50\n'
	reads 'sku;price, EUR\nK1;1,50\nK2;2\n' 'sku\tprice, EUR\nK1\t1,50\nK2\t2\n'
}

@test "two separators that fit equally are not guessed between" {
	refuses 'sku;price, EUR\nK1;1,50\n' 'in.csv:1: the separator could be "," or ";"' -d
	reads 'sku;price, EUR\nK1;1,50\n' 'sku\tprice, EUR\nK1\t1,50\n' -d "';'"
}

@test "a space after every separator is padding, and any other is data" {
	reads 'sku, qty\nK1, 4\nK2, "9"\n' "$CLEAN"
	reads 'sku, qty\nK1, 4\nK2,"9"\n' "$CLEAN"
	reads 'sku, qty\nK1,4\nK2, 9\n' 'sku\tqty\nK1\t4\nK2\t 9\n'
	reads 'sku,qty\nK1, 4\n' 'sku\tqty\nK1\t 4\n'
}

@test "separators that trail every record make no column" {
	reads 'sku,qty,\nK1,4,\nK2,9,\n' "$CLEAN"
	reads 'sku,qty\nK1,4,\nK2,9,\n' "$CLEAN"
	reads 'sku,qty,\nK1,4\nK2,9\n' "$CLEAN"
	reads 'sku,qty,,,\nK1,4,,,\nK2,9,,,\n' "$CLEAN"
}

@test "a late value after a trailing separator is not lost" {
	{ echo 'sku,qty,' && seq -f 'K%g,4,' 200 && echo 'K0,9,late'; } >in.csv
	fails 1 'fxread in.csv' 'in.csv:202: "late"' --names
	succeeds 'fxread --names sku,qty,note in.csv | tail -n 1' 'K0\t9\tlate\n'
}

@test "names are trimmed, and blank or repeated ones are made unique" {
	reads ' sku ,name,,name\n1,2,3,4\n' 'sku\tname\tc3\tname_2\n1\t2\t3\t4\n'
	reads 'sku\xc2\xa0, qty\nK1,4\nK2,9\n' "$CLEAN"
	reads ',qty\n0,4\n1,9\n' 'c1\tqty\n0\t4\n1\t9\n'
}

@test "empty rows are passed over, unless a quote says that one is a record" {
	reads '\n,\nsku,qty\n\nK1,4\n,\n  \n,,,\nK2,9\n\n' "$CLEAN"
	reads 'sku,qty\n"",\n' 'sku\tqty\n\t\n'
	reads '"",,\n' 'c1\tc2\tc3\n\t\t\n' --no-header
	reads ',\n\n' '\n' --no-header --lenient
}

@test "in one column an inner blank line is an empty value" {
	reads 'bin\nA7\n\nB2\n\n\n' 'bin\nA7\n\nB2\n'
	reads 'bin\r\r\nA7\r\r\n\r\r\nB2\r\r\n' 'bin\nA7\n\nB2\n'
	{ echo bin && head -c 300000 /dev/zero | tr '\0' '\n' && echo B2; } >in.csv
	succeeds 'fxread --with line in.csv | sed -n "2p;200000p;\$p"' '\t2\n\t200000\nB2\t300002\n'
}

@test "a late separator does not cost one column its early rows" {
	reads 'remark\nfine\nlate;damaged\n' 'remark\nfine\nlate;damaged\n'
	refuses 'name\nBob\nSmith, J\nDoe, A\n' 'in.csv:3:' '--skip 2' '-d tab'
	refuses 'amount\n1,50\n2,30\n' 'in.csv:2:' '-d tab'
	refuses 'remark\nfine\nlate,damaged\n' 'in.csv:3: expected 1 field, found 2' '-d tab'
}

@test "titles above the header are passed over with a notice" {
	for titles in 'Stock\nMarch\n\n' 'Stock;\n;March\n;\n' 'Stock, by bin\n"March"\n\n'; do
		printf '%bsku;qty\nK1;4\nK2;9\n' "$titles" >in.csv
		try 'fxread in.csv'
		status_is 0
		stdout_is "$CLEAN"
		stderr_is 'fxread: in.csv: passed over 2 title lines; the header is line 4\n'
	done
}

@test "a first line that is no header is refused with the --skip that works" {
	refuses 'Stock,March,,,\nsku,qty,a,b,c\nK1,4,1,2,3\n' 'in.csv:1: this line names only 2 of 5' '--skip 1'
	refuses 'Stock, March\nsku,qty,bin\nK1,4,A\nK2,9,B\n' 'in.csv:2:' '--skip 1'
	refuses 'Item,,Stock,\nsku,name,qty,bin\nK1,Oak,4,A\n' 'names only 2 of 4' '--skip 1'
	refuses 'Stock, by bin\nArea:;North\nBy:;Oak\n;Q1;Q2;Q3\nK1;4;1;2\nK2;9;1;2\nK3;9;1;2\nK4;9;1;2\n' '--skip 3'
	refuses 'a,b,,,,\n1,2,3,4,5,\n1,,,,,\nsku,qty,c,d,e,f\nK1,4,1,2,3,4\n' '--skip 3'
	refuses '\n \n' 'there is no header'
}

@test "nothing is a comment, and a quote inside a field is text" {
	reads 'a,b,c\n1,2,"x\ry"\n' 'a\tb\tc\n1\t2\tx\\ry\n'
	reads 'colour,n\n#ff8800,3\n' 'colour\tn\n#ff8800\t3\n'
	reads 'id,size\n1,6" pipe\n2,8" by 9"\n' 'id\tsize\n1\t6" pipe\n2\t8" by 9"\n'
}

@test "values arrive as they left" {
	reads 'a,b,c,d\n007,1.10,89440000000000000017, x \n\\N,"\t","a\r\nb",\x00\n' \
		'a\tb\tc\td\n007\t1.10\t89440000000000000017\t x \n\\\\N\t\\t\ta\\r\\nb\t\\x00\n'
}

@test "a sample does not decide for the whole file" {
	{ echo id,item && seq -f '%g,plain' 5000 && echo '2,"7"" nail, zinc"'; } >in.csv
	succeeds 'fxread in.csv | tail -n 1' '2\t7" nail, zinc\n'
}

@test "a ragged row is refused at its physical line" {
	refuses 'sku,qty\nK1,4\nSUBTOTAL\nK2,9\n' 'fxread: in.csv:3: expected 2 fields, found 1'
	refuses 'sku,qty\nK1,4,5\nK2,9\nK3,1\n' 'in.csv:2: expected 2 fields, found 3'
	refuses 'sku,note\nK1,"a\r\nb\nc"\nK2\n' 'in.csv:5:'
	refuses 'sku,note\rK1,"a\rb"\rK2\r' 'in.csv:4:'
	refuses 'a,b,c,d\n1,2\n3,4\n5,6,7,8\n' 'in.csv:2:'
}

@test "stray quotes do not merge rows" {
	refuses 'id,size\n1,"6 in\n2,8 in\n3,9" pipe\n' 'in.csv:2: size opens a quote' --lenient
	refuses 'id,size\n1,2\n2,"8 in\n3,9\n' 'in.csv:3: size opens a quote that is never closed'
	printf 'id,size\n1,"6 in\n2,9"\n' >in.csv
	try 'fxread in.csv'
	stderr_has 'in.csv:2: quotes make one record of this line and the next'
	printf 'id,name,qty\n1"Oak, Ann",4\n' >in.csv
	try 'fxread in.csv'
	stderr_has 'in.csv:2: quotes inside fields were taken as text'
}

@test "text that is not UTF-8 is refused with its place and the cure" {
	refuses 'id,name\n1,ok\n2,caf\xe9\n' 'in.csv:3: name: "caf\xe9" is not UTF-8' --encoding
	refuses '\xff\xfea\x00,\x00b\x00\n\x00' 'in.csv:1:' '--encoding utf-16'
}

@test "a second header is refused, however it is spelled" {
	for header in sku,qty '"sku","qty"' SKU,QTY qty,sku '\xef\xbb\xbfsku,qty'; do
		refuses "sku,qty\nK1,4\n$header\nK2,9\n" 'in.csv:3:' 'fxread A B'
	done
	refuses 'a,b\n1,2\nb,a\n3,4\n' 'in.csv:3:' 'fxread A B'
	reads 'a,b\nA,B\n' 'a\tb\nA\tB\n'
}

@test "a second table is refused" {
	refuses 'sku,qty\nK1,4\n\nbin,count\nA7,2\n' 'in.csv:4: a second table' --until
	refuses 'sku,qty\nK1,4\n\nbin,count,size\nA7,2,3\n' 'in.csv:4:'
}

@test "every single damage to a separator or a quote is noticed or harmless" {
	local text=$'id,name,qty\n1,"Oak, Ann",4\n2,Elm,9\n3,"Ash ""B""",7\n4,"Yew\nCo",1\n' at damaged
	for ((at = 12; at < ${#text}; at++)); do
		for damaged in "${text:0:at},${text:at}" "${text:0:at}\"${text:at}" "${text:0:at}${text:at+1}"; do
			[[ ${#damaged} -gt ${#text} || ${text:at:1} == [,\"] ]] || continue
			printf %s "$damaged" >in.csv
			if fxread in.csv >out 2>said && [[ ! -s said ]]; then
				[[ $(cut -f 1,3 out | tr -d '",' | tr '\t\n' '  ') == 'id qty 1 4 2 9 3 7 4 1 ' ]] || { cat in.csv && false; }
			fi
		done
	done
}

@test "dialect options" {
	reads 'a||b\n1|x||"2||3"\n' 'a\tb\n1|x\t2||3\n' -d "'||'"
	reads "a,b\n'1,''2',\"3\n" "a\tb\n1,'2\t\"3\n" --quote "\"'\""
	reads 'a,b\n"1,2\n' 'a\tb\n"1\t2\n' --quote "''"
	reads 'a,b\n"1\\"2",3\\,4\\x\n' 'a\tb\n1"2\t3,4\\\\x\n' --escape "'\\'"
	fails 2 "fxread -d '\"' in.csv" 'a separator cannot hold'
}

@test "--no-header and --names" {
	reads 'K1,4\nK2,9\n' 'c1\tc2\nK1\t4\nK2\t9\n' --no-header
	reads 'K1,4\nK2,9\n' "$CLEAN" --no-header --names sku,qty
	reads 'item,count\nK1,4\nK2,9\n' "$CLEAN" --names sku,qty
	fails 1 "printf 'K1,4\nK2,9\n' | fxread --names sku,qty" 'this may be a record' --no-header
	fails 1 'fxread --names a,b,c in.csv' '3 names for 2 columns'
}

@test "--skip, --footer and --until drop lines that need not be sound" {
	reads 'a "b\n"c,d,e\nsku,qty\nK1,4\nK2,9\n"Total\r\n2 rows\r\n\r\n' "$CLEAN" --skip 2 --footer 2
	reads 'sku,qty\nK1,4\nK2,9\n"Total",13,x\n"\xff\n' "$CLEAN" --until ^Total
	{ echo n && seq 100000; } >in.csv
	succeeds 'cat in.csv | fxread --footer 60000 | tail -n 1' '40000\n'
}

@test "--trim and --null" {
	reads 'sku , qty\n  K1 ,  "4"  \nK2\t,9\n' "$CLEAN" --trim
	reads 'a,b,c\nNA,"NA",\n' 'a\tb\tc\n\\N\tNA\t\\N\n' --null NA --null "''"
}

@test "--lenient mends rows and quotes, loses nothing, and counts" {
	printf 'id,size\n1\n2,a,b\n3,c,,\n4,"6 in\n5,8 in\n6,9" pipe\n' >in.csv
	try 'fxread --lenient in.csv'
	status_is 0
	stdout_is 'id\tsize\n1\t\\N\n2\ta,b\n3\tc\n4\t"6 in\n5\t8 in\n6\t9" pipe\n'
	stderr_is 'fxread: in.csv: mended 4 records\n'
}

@test "raw filters keep whole records that start so, and the header" {
	local file='id,note\n7014,a\n"7014",b\n1,"x\n7014,y,z"\n17014,c\n  2,d\nragged\n'
	reads "$file" 'id\tnote\n7014\ta\n7014\tb\n' --begins 7014
	reads "$file" 'id\tnote\n  2\td\n' --matches "'\\s\\s+'"
	reads "$file" 'id\tnote\n1\tx\\n7014,y,z\n' --matches "'1,'"
	reads "$file" 'id\tnote\n' --begins none
	reads 'H20240101\n7014,a\n7015,b,c\n7014,d\n' 'c1\tc2\n7014\ta\n7014\td\n' --no-header --begins 7014
}

@test "-f lines gives each line as it stands" {
	reads 'a,"b\r\n\n\tc' 'line\na,"b\n\n\\tc\n' -f lines
	reads 'a\nb\nab\n' 'text\t_line\na\t1\nab\t3\n' -f lines --begins a --names text --with line
}
