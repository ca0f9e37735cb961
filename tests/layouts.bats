# The layout language, typed columns, --describe and --explain.
load common

products() {
	cat >l <<-'END'
		format csv # the supplier's list
		row
		  sku           required match /^[A-Z]\d+#?$/
		  [List price]  money
		  shipped       date %d/%m/%Y
		  assert [List price] >= 0
	END
}

# wrong LAYOUT TEXT...: it is a usage error, with these texts in its message.
wrong() {
	printf '%b' "$1" >l
	fails 2 'echo a | fxread -l l' "${@:2}"
}

# The draft for a file, without its comments, is this; and it reads the file.
drafts() {
	succeeds "fxread --describe $1 >l && sed 's/ *# .*//; s/  */ /g' l" "$2"
	try "fxread -l l $1"
	status_is 0
}

@test "types rewrite listed columns, found by name, and the others pass through" {
	products
	printf 'note,SHIPPED,sku,List price\n007,31/01/2024,A1,"$1,200.50"\n"a\\b",,B2#,0\n' >a.csv
	succeeds 'fxread -l l a.csv' 'note\tSHIPPED\tsku\tList price\n007\t2024-01-31\tA1\t1200.50\na\\\\b\t\tB2#\t0\n'
}

@test "each check rejects with the file, physical line, reason and original text" {
	products
	printf '%s\n' 'sku,List price,shipped' '"A1' '",1,' ',1,' 'A2,(3.00),' 'A3,1,17/05/2022' 'A4,1,soon' >a.csv
	try 'fxread -l l --rejects r a.csv'
	status_is 0
	stdout_is 'sku\tList price\tshipped\nA3\t1\t2022-05-17\n'
	succeeds 'fxread -c path,line,record r' \
		'path\tline\trecord\na.csv\t2\t"A1\\n",1,\na.csv\t4\t,1,\na.csv\t5\tA2,(3.00),\na.csv\t7\tA4,1,soon\n'
	fails 1 'fxread -c reason r >&2; false' 'does not match /^[A-Z]' 'sku is required' \
		'assert [List price] >= 0 failed: List price is "-3.00"' 'shipped: "soon"'
}

@test "match sees a value as it is passed on, so a column's blanks count until they are trimmed" {
	printf 'row\n a match /^A1$/\n' >l
	fails 1 "printf 'a\n A1 \n' | fxread -l l" 'a: " A1 " does not match /^A1$/; --trim'
	succeeds "printf 'a\n A1 \n' | fxread -l l --trim" 'a\nA1\n'
	succeeds "printf 'a\n A1 \n' | fxread -l <(echo trim; cat l)" 'a\nA1\n'
	printf 'row\n a 1-4 match /^A1$/\n' >l
	succeeds "printf ' A1 \n' | fxread -l l" 'a\nA1\n'
}

@test "the first bad record stops the run, whichever column is at fault" {
	printf 'row\n a int\n b int\n' >l
	fails 1 "printf 'a,b\n1,x\ny,2\n' | fxread -l l" ':2: b: "x"'
}

@test "int and number check without rewriting, and compare by value" {
	printf 'row\n a int\n b number assert a == b\n' >l
	succeeds "printf 'a,b\n007,7.0\n1,\n' | fxread -l l" 'a\tb\n007\t7.0\n1\t\n'
	fails 1 "printf 'a,b\n1.5,1.5\n' | fxread -l l" 'not a whole number'
}

@test "an assertion sees unlisted columns and variables, and a hidden field is dropped" {
	printf 'row\n a money hide\n assert a < $most and b != "#"\n' >l
	succeeds "printf 'a,b\n\$1,x\n' | fxread -l l -v most=2" 'b\nx\n'
	fails 1 "printf 'a,b\n\$1,#\n' | fxread -l l -v most=2" 'b is "#"'
}

@test "layouts check XML and JSON too" {
	printf 'format xml\nrow item\n n money,\n' >l
	succeeds "echo '<r><item><n>1.234,50</n></item></r>' | fxread -l l" 'n\n1234.50\n'
	printf 'row\n n int\n' >l
	printf '{"n":1}\n{"n":"x"}\n' >a.jsonl
	fails 1 'fxread -l l a.jsonl' 'a.jsonl:2: n: "x"'
}

@test "a layout gives fxread's options, and the command line wins" {
	printf 'format csv\r\nskip 1\r\nseparator "#"\r\nuntil /^END/\r\nrow\r\n\tb int\r\n' >l
	succeeds "printf 'x#y\na#b\n1#2\nEND\n' | fxread -l l" 'a\tb\n1\t2\n'
	succeeds "printf 'a;b\n1;2\n' | fxread -l l --skip 0 -d ';'" 'a\tb\n1\t2\n'
}

@test "a listed column that the file lacks is an error that offers the nearest" {
	printf 'row\n amnt money\n' >l
	fails 1 "printf 'id,amount\n' | fxread -l l" 'no column "amnt", which l:2 lists; did you mean "amount"?'
}

@test "an error in a layout names its line and column, and what was expected" {
	wrong 'format fixd\n' 'l:1:8: expected fixed, report'
	wrong 'format fixed\nrwo\n' 'l:2:1: expected a block' 'did you mean row?'
	wrong ' a 1-2\n' 'l:1:2: expected a block, such as row, above'
	wrong 'format fixed\nrow\n é 5-2\n' 'l:3:6: expected a last position from 5'
	wrong 'format fixed\nrow\n a 1-2 mony\n' 'l:3:8: expected a type' '"mony"'
	wrong 'format fixed\nrow\n a\n' 'l:3:2: expected a position'
	wrong 'format fixed\nrow\n a 1 date %Q\n' 'l:3:11:'
	wrong 'format fixed\nrow\n a 1 implied\n' 'l:3:13: expected the number of implied decimals'
	wrong 'format report\nrow /a\n' 'l:2:5: expected a / to close'
	wrong 'format report\nrow /(/\n' 'l:2:5: bad regular expression'
	wrong 'format report\nrow\n a /x/\n' 'l:3:4: expected a regex with one capture'
	wrong 'format report\ngroup g\n' 'l:2:8: expected a /regex/'
	wrong 'format report\nrow lines 1\n a +1 1\n' 'l:3:2: expected at most +0'
	wrong 'skip x\n' 'l:1:6: expected a number'
	wrong 'row /a/\n a 1-2\n' 'l:1:1: expected `format fixed`'
	wrong 'format csv\nrow\n a 1-2\n' 'l:3:2: expected one plain row'
}

@test "names that cannot work are refused before any line is read" {
	wrong 'format report\ngroup order /a/\nrow in ordr\n a 1\n' 'l:3:8:' 'did you mean "order"?'
	wrong 'format report\ngroup a /a/ in b\ngroup b /b/ in a\n' 'nest in a circle'
	wrong 'format report\ngroup g /a/\n n 1\nrow\n n 2\n' 'l:5:2:' '"g" already has a field "n"'
	wrong 'format report\nrow\n amount 1\n assert amnt > 0\n' 'l:4:9:' amount
	wrong 'format report\nrow /a/\n n 1\nend report /b/\n assert n > 0\n' 'l:5:9:' 'in an aggregate'
	wrong 'format report\ngroup g /a/\n n 1\n' 'expected a row'
}

@test "an endless layout is refused" {
	fails 2 'echo a | fxread -l /dev/zero' 'at most 4 MiB'
}

@test "--describe types columns by every record, and leaves codes as text" {
	{
		echo 'id;zip;List price;when;late'
		seq -f '%.0f;01234;$1,000.00;31/01/2024;1' 20000
		echo '0;99999;5;01/02/2024;1.5'
	} >a.csv
	drafts a.csv 'format csv\nseparator ;\nrow\n id int\n zip text\n [List price] money\n when date %d/%m/%Y\n late number\n'
}

@test "--describe does not guess between two readings" {
	printf 'd,n\n01/02/2024,"1,234"\n' >a.csv
	drafts a.csv 'format csv\nseparator ,\nrow\n d text\n n text\n'
	grep -qF '`date %d/%m/%Y` or `date %m/%d/%Y`' l
}

@test "--describe writes down titles, options and awkward names" {
	printf 'Title\nassert\ta]b #\tn\nx\ty\t\xe9\n' >a.txt
	try 'fxread --describe --encoding latin1 --null "" <a.txt >l'
	status_is 0
	succeeds 'fxread -l l a.txt' 'assert\ta]b #\tn\nx\ty\té\n'
}

@test "--describe finds the columns of fixed-width text, and names them from its heading" {
	printf '%s\n' 'ID   Full name       DUE' '---  ---------  --------' \
		'1    Oak Tools  1,200.50' '22   Elm            4.00' '333  Pine, Ash     14.00' >a.txt
	drafts a.txt 'format fixed\nskip 2\nrow\n ID 1-5 int\n [Full name] 6-14 text\n DUE 15-24 money\n'
}

@test "--describe finds fields that touch, and records without line ends" {
	printf '%03d%-7s%5d' 1 Oak 12 2 Pine 345 3 Hazel 6 4 Elm 78 5 Birch 9 6 Yew 10 >a.dat
	drafts a.dat 'format fixed\nrecord-length 15\nrow\n c1 1-3 text\n c2 4-8 text\n c3 9-15 int\n'
}

@test "--explain marks each line's block and fields, and goes on past faults" {
	printf 'format report\ngroup g /^G/\n g 3-4\nrow item /^ / in g\n n /(\\S+)/ int\n' >l
	printf 'G ab\nnote\n  x\n  12\n' >a
	succeeds "fxread -l l --explain a | tail -n +2 | cut -c -42" '     1 g      |G ab
              |  []
              | g="ab"
     2 ?      |note
       !      | no block claims this line
     3 item   |  x
              |  ^
              | n="x"
       !      | n: "x" is not a number
     4 item   |  12
              |  []
              | n="12"
a: 1 record, 2 faults\n'
}

@test "--explain shows typed columns, and their faults" {
	printf 'row\n n money\n' >l
	succeeds "printf 'n,m\n\$1,a\nx,b\n' | fxread -l l --explain | grep -c -e 'n=\"1\" m=\"a\"' -e '! *| n: \"x\"'" '2\n'
}

@test "--explain is in colour on a terminal, and the file's own controls never reach it" {
	printf 'ab\033]0;x\a\n' >a
	script -qec 'fxread -w a:2,b: --explain a' /dev/null >shown </dev/null
	grep -qF $'\033[30;46mab' shown
	run -1 grep -qF $'\033]' shown
}

@test "amounts that happen to be whole are not drafted as int" {
	printf 'sku,price\nK1,5.00\nK2,115.00\n' >in.csv
	fxread --describe in.csv | grep -E 'price +number'
}
