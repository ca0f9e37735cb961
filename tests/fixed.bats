# Fixed-width records, read and written.
load common

layout() {
	printf '%s\n' 'format fixed' "$@" >l
}

@test "widths cut and trim fields, and keep leading zeros" {
	printf '007 Oak   1.10\n12  Pine\n' >a
	succeeds 'fxread -w id:4,name:6,n:4 a' 'id\tname\tn\n007\tOak\t1.10\n12\tPine\t\n'
}

@test "widths may be unnamed, gaps, or open at the end" {
	printf 'ab--cdefgh\n' >a
	succeeds 'fxread -w 2,-:2,rest: a' 'c1\trest\nab\tcdefgh\n'
	fails 2 'fxread -w a:x a' 'expected a width'
	fails 2 'fxread -w a:1,a:1 a' 'already has a field "a"'
}

@test "positions count characters" {
	printf 'Café042\n' >a
	succeeds 'fxread -w a:4,b:3 a' 'a\tb\nCafé\t042\n'
}

@test "under bytes, positions count bytes and never split a character" {
	layout bytes row ' a 1-5' ' b 6-8'
	succeeds "printf 'Café042\n' | fxread -l l" 'a\tb\nCafé\t042\n'
	fails 1 "printf 'Caffé042\n' | fxread -l l" ':1: a: its bytes cut through a character'
}

@test "bytes are those of the file's own encoding" {
	layout bytes 'encoding shift_jis' row ' city 1-6' ' n 7-9'
	printf '東京  042\n' | iconv -t shift_jis >a
	succeeds 'fxread -l l a' 'city\tn\n東京\t042\n'
	succeeds 'fxread -l l a | fxwrite -l l | cmp - a' ''
	fails 2 'fxread -l l --encoding utf-16 a' 'cannot count bytes in utf-16'
}

@test "fields wider than a word are trimmed at both ends" {
	printf '%70s%130s%100s|\n' a b '' >a
	succeeds 'fxread -w wide:300,end:1 a' "wide\tend\na$(printf %130s b)\t|\n"
}

@test "tabs, backslashes and NUL in a record stay data" {
	printf 'a\tb\\N\0x\n' >a
	succeeds 'fxread -w a:3,b:2,c:2 a' 'a\tb\tc\na\\tb\t\\\\N\t\\x00x\n'
}

@test "a BOM, any line end and a DOS end-of-file byte are not data" {
	local text
	for text in '\xEF\xBB\xBFab\r\ncd\r\n\x1a' 'ab\rcd\r' 'ab\n\ncd'; do
		printf '%b' "$text" >a
		succeeds 'fxread -w a:1,b:1 a' 'a\tb\na\tb\nc\td\n'
	done
}

@test "a stray carriage return does not make two records of one" {
	fails 1 "printf 'abcd\ne\rgh\n' | fxread -w a:2,b:2" ':2: the line holds a carriage return'
}

@test "text that is not UTF-8 is refused with its line and the cure" {
	fails 1 "printf 'ab\nc\xe9\n' | fxread -w a:2" ':2:' 'is not UTF-8' --encoding
}

@test "with a record-length, line ends are optional" {
	local text
	layout 'record-length 3' row ' a 1' ' b 2-'
	for text in 'aébcde' 'aéb\ncde\n' 'aéb\r\ncde' 'aébcde\n' 'aéb\rcde\r' '\xEF\xBB\xBFaébcde\x1a'; do
		printf '%b' "$text" >a
		succeeds 'fxread -l l a' 'a\tb\na\téb\nc\tde\n'
	done
}

@test "records without line ends are whole across blocks" {
	layout 'record-length 7' row ' a 1' ' n 2-7 int'
	seq -f 'é%06.0f' 60000 | tr -d '\n' >a
	succeeds 'fxread -l l -c n a | tail -n +2 | cmp - <(seq -f %06.0f 60000)' ''
}

@test "a record of the wrong length is refused" {
	layout 'record-length 4' row ' a 1-4'
	fails 1 "printf 'abcd\nabc\nabcd\n' | fxread -l l" ':2: the record has 3 characters, not the record-length of 4'
	fails 1 "printf 'abcd\nabcde\n' | fxread -l l" ':2: the record has 5 characters'
	fails 1 "printf abcdabcdab | fxread -l l" ':3: the record has 2 characters'
}

@test "EBCDIC with implied decimals and overpunched signs is read, and written back" {
	layout 'encoding cp037' 'record-length 9' row ' name 1-3' ' amount 4-9 implied 2'
	printf 'OAK012345ELM00120}FIR00001J' | iconv -t cp037 >a
	succeeds 'fxread -l l a' 'name\tamount\nOAK\t123.45\nELM\t-12.00\nFIR\t-0.11\n'
	succeeds 'fxread -l l a | fxwrite -l l --eol none | cmp - a' ''
}

@test "the raw filters choose records before their fields are checked" {
	layout row ' account 1-4' ' n 5-6 int'
	printf 'head\n701401\n4000xx\n701402\nEND\n701403\n' >a
	succeeds 'fxread -l l --begins 7014 --until ^END --with line a' \
		'account\tn\t_line\n7014\t01\t2\n7014\t02\t4\n'
	succeeds 'fxread -l l --matches "7.*[13]$" --skip 2 a' 'account\tn\n7014\t03\n'
	succeeds 'fxread -l l --footer 4 --skip 1 a' 'account\tn\n7014\t01\n'
}

@test "every record is written, filtered or rejected, and rejects come in order" {
	layout row ' k 1' ' n 2-3 int required'
	printf 'a01\nb02\naxx\na\xff\xff\na\na05\n' >a
	try 'fxread -l l --begins a --rejects r a'
	status_is 0
	stdout_is 'k\tn\na\t01\na\t05\n'
	stderr_has '3 records rejected'
	succeeds 'cut -d, -f1,2 r' 'path,line\na,3\na,4\na,5\n'
	succeeds 'sed -n 2p r' 'a,3,"n: ""xx"" is not a number",axx\n'
}

@test "--null applies before types" {
	layout 'null N/A' row ' n 1-3 int'
	succeeds "printf 'N/A\n  1\n' | fxread -l l" 'n\n\\N\n1\n'
}

@test "a bank file's batches and trailer are checked against its entries" {
	layout 'group batch /^5/' ' batch 2-3' 'row entry /^6/ in batch' ' cents 2-5 int' \
		'end batch /^8/' ' sum 2-5 int hide' ' assert sum == sum(cents)' \
		'end report /^9/' ' batches 2 int hide' ' all 3-6 int hide' \
		' assert batches == count(batch) and all == sum(sum)'
	printf '%s\n' 501 60010 60005 80015 502 80000 920015 >a
	succeeds 'fxread -l l a' 'batch\tcents\n01\t0010\n01\t0005\n'
	succeeds 'fxread -l l --begins 60005 a' 'batch\tcents\n01\t0005\n'
	fails 1 'sed s/^92/93/ a | fxread -l l' ':7: assert' 'batches is "3"' 'count(batch) is "2"'
}

@test "writing pads text on the right and numbers on the left" {
	layout 'record-length 26' row ' name 1-5' ' n 7-9 int' ' due 10-17 date %d%m%Y' ' sum 18-24 money,'
	printf 'sum\tname\tn\tdue\n1.50\tCafé\t7\t2024-01-31\n\\N\t\t\t\n' >s
	succeeds 'fxwrite -l l <s' "Café    731012024   1,50  \n$(printf %26s '')\n"
	succeeds 'fxwrite -l l <s | fxread -l l' 'name\tn\tdue\tsum\nCafé\t7\t2024-01-31\t1.50\n\t\t\t\n'
}

@test "writing takes quick widths, a line end and a spelling of NULL" {
	printf 'a\tb\nx\t\\N\n' >s
	succeeds 'fxwrite -t fixed -w b:3,-:1,a:2 --null NA --eol crlf <s' 'NA  x \r\n'
	succeeds 'fxwrite -w 2,1 <s' 'x  \n'
	fails 2 'fxwrite -t fixed <s' 'needs either -w'
}

@test "a value that does not fit is an error, and leaves the old file" {
	echo old >out
	fails 1 "printf 'a\nok\nlong\n' | fxwrite -w a:3 -o out" 'a: "long" takes 4 positions, and its field has 3'
	file_is out 'old\n'
	fails 1 "printf 'a\nx\\\\ny\n' | fxwrite -w a:5" 'holds a line break'
}

@test "writing never drops a decimal or a century" {
	layout row ' n 1-5 implied 1' ' d 6-11 date %y%m%d'
	succeeds "printf 'n\td\n-1.20\t1999-12-31\n' | fxwrite -l l" '0001K991231\n'
	fails 1 "printf 'n\td\n1.25\t\n' | fxwrite -l l" 'more decimals than its field implies'
	fails 1 "printf 'n\td\n1\t1950-01-01\n' | fxwrite -l l" 'would be read back as another date'
}

@test "a layout whose fields overlap cannot be written" {
	layout row ' a 1-4' ' b 3-5'
	fails 2 "printf 'a\tb\n' | fxwrite -l l" 'l:4:2: "b" overlaps "a"'
}

# bats test_tags=plain
@test "an endless line is refused under a memory cap" {
	fails 1 "ulimit -v 1000000; tr '\0' x </dev/zero | fxread -w a:1" FX_MAX_RECORD
}
