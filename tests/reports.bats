# Printed reports: pages, groups, wrapped text and totals.
load common

example=$FX_ROOT/scripts/examples/printed-reports

layout() {
	printf '%s\n' 'format report' "$@" >l
}

# reads TEXT OUTPUT: the layout l makes this CSV of that report.
reads() {
	printf '%b' "$1" >a
	succeeds 'fxread -l l a | fxwrite' "$2"
}

refuses() {
	printf '%b' "$1" >a
	fails 1 'fxread -l l a' "${@:2}"
}

totals() {
	layout 'group g /^G/' ' g 3' 'row /^ / in g' ' n 2-4 int' "$@"
}

@test "a value that one group lacks is not filled from the one before" {
	layout 'group dept /^DEPT/' ' dept 6-' 'group mgr /^ MGR/ in dept' ' mgr 6-' \
		'row /^  ITEM/ in dept' ' item 8-'
	printf 'DEPT A\n MGR Oak\n  ITEM 1\nDEPT B\n  ITEM 2\n' >a
	succeeds 'fxread -l l a' 'dept\tmgr\titem\nA\tOak\t1\nB\t\\N\t2\n'
}

@test "a deleted detail line fails the run at its total, even with --rejects" {
	grep -v 'Wood glue' "$example/in/south.txt" >a
	echo old >out.csv
	fails 1 "fxread -l $example/orders.layout --rejects r a | fxwrite -o out.csv" \
		'a:11: assert total == sum(amount) failed: total is "424.50", sum(amount) is "400.00"'
	file_is out.csv 'old\n'
}

@test "a shifted column is refused" {
	sed '/Paper cups/s/500/ 500/' "$example/in/south.txt" >a
	fails 1 "fxread -l $example/orders.layout a" 'a:6: qty: position 36 cuts through "500"'
}

@test "a sign or a thousand just outside its field is not dropped" {
	layout row ' n 3-8 money'
	refuses ' -100.00\n' 'position 3 cuts through "-100.00"'
	refuses '1,100.00\n' 'position 3 cuts through'
	refuses '  100.00-\n' 'position 8 cuts through'
}

@test "a short value that has moved right out of its field is refused" {
	layout row ' a 1-3' ' n 5-6' ' b 8-9'
	refuses 'Oak   7\n' 'n is empty, but "7" stands just beside it'
	reads 'Oak   *\n' 'a,n,b\nOak,,\n'
}

@test "blocks are told apart exactly as their regexes say" {
	layout 'row a /^ab?c/' 'row b /^x{0}y\d$/' 'row c /^\w\.[^0-9]/' 'row d /^q|z$/' 'row e /^m(?#)*n+ /' \
		'row f /^ \S/' 'row g /^..........................!/' row ' line 1-'
	printf '%s\n' ac y1 y12 é.x a.1 a. az 'nn x' ' é' "$(printf %27s !)" "$(printf %28s !)" >a
	succeeds 'fxread -l l --with block -c _block a | paste -s' '_block\ta\tb\trow\tc\trow\trow\td\te\tf\tg\trow\n'
}

@test "rules and labels part words" {
	layout row ' a 4-5' ' b 7-8'
	reads 'No:12|ab|\nx │34│cd│\n' 'a,b\n12,ab\n34,cd\n'
	refuses '08:46 ab\n' 'cuts through "08:46"'
}

@test "a line that no block claims is a bad record, unless the rest is ignored" {
	layout 'row /^R/' ' n 3'
	refuses 'R 1\n\nnote\n' 'a:3: no block claims this line'
	echo 'ignore rest' >>l
	reads 'R 1\n\nnote\n' 'n\n1\n'
}

@test "a missing end fails the run, even with --rejects" {
	totals 'end g /^T/' ' t 3-'
	printf 'G a\n 1\nG b\n 2\nT 2\n' >a
	fails 1 'fxread -l l --rejects r a' 'a:3: the g of line 1 has had no `end g`'
	refuses 'G a\n 1\n' 'a: the g of line 1' 'cut short'
}

@test "the fields of nested ends copy up, in the layout's order of columns" {
	layout 'end report /^ALL/' ' all 5- int' ' assert all == sum(t) and all == sum(n)' \
		'group g /^G/' ' g 3' 'end g /^T/' ' t 3- int' 'row /^ /' ' n 2-'
	reads ' 0\nG a\n 1\n 2\nT 3\nG b\nT 0\nG c\n 4\nT 4\nALL 7\n' \
		'all,g,t,n\n7,,,0\n7,a,3,1\n7,a,3,2\n7,c,4,4\n'
}

@test "reports that follow one another each have their grand total" {
	layout 'row /^ /' ' n 2-' 'end report /^T/' ' t 3- int' ' assert t == sum(n)'
	reads ' 1\nT 1\n 2\nT 2\n' 'n,t\n1,1\n2,2\n'
	refuses ' 1\nT 1\n 2\n' 'the report has had no `end report`'
}

@test "an empty group's total is checked against zero" {
	totals 'end g /^T/' ' t 3- money' ' assert t == sum(n)'
	reads 'G a\nT 0.00\n' 'g,n,t\n'
	refuses 'G a\nT 0.01\n' 'sum(n) is "0"'
}

@test "text wraps across a page break and a repeated group, and keeps its own page" {
	layout 'page /^PAGE (?<page>\d)/' 'group g /^G/' ' g 3' 'row /^\d/ in g' ' n 1' ' text 3-9 wrap' \
		'end g /^T/' ' t 3 int' ' assert t == count()'
	reads 'PAGE 1\nG a\n1 one\n  two\n\n\fPAGE 2\n\nG a\n  three\n2 four\nT 2\n' \
		'page,g,n,text,t\n1,a,1,one two three,2\n2,a,2,four,2\n'
}

@test "a group repeated without a page break, or with other values, is a new one" {
	layout 'page /^P/' 'group g /^G/ keep' ' g 3'
	reads 'G a\nG a\nP\nG a\nP\nG b\n' 'g\na\na\nb\n'
}

@test "two fields wrap side by side, and text outside them is refused" {
	layout 'row /^\d/' ' n 1' ' a 3-5 wrap' ' b 7-9 wrap'
	reads '1 aa  bb\n  cc\n      dd\n2\n  ee\n' 'n,a,b\n1,aa cc,bb dd\n2,ee,\n'
	refuses '1 aa  bb\n 2 cc dd\n' 'a:2: no block claims this line, and it is not all under a wrap field'
}

@test "a record of several lines may span a page" {
	layout 'page /^P/' 'group g /^G/' ' g 3' 'row /^R/ in g' ' a 3' ' b +1 3' ' c +2 3'
	reads 'G x\nR 1\n\n  3\nR 4\n  5\n\n\nP\n\nG x\n  6\n' 'g,a,b,c\nx,1,,3\nx,4,5,6\n'
	reads 'G x\nR 1\n  2\n\nP\nR 4\n  5\n  6\n' 'g,a,b,c\nx,1,2,\nx,4,5,6\n'
	refuses 'G x\nR 1\n  2\n' 'a:2: the file ends after 2 of the 3 lines'
}

@test "a field's regex is tried on each line of its block" {
	layout 'page /^P/ lines 2' ' run /RUN (\S+)/' ' by /BY (\S+)/' row ' n 1-'
	printf 'P\nRUN 7\n1\n' >a
	succeeds 'fxread -l l a' 'run\tby\tn\n7\t\\N\t1\n'
}

@test "rows share columns by name, and --with block tells them apart" {
	layout 'row sale /^S (?<n>\d+) (?<who>\w+)/' ' n int' 'row refund /^R/' ' n 3-' 'row /^S/' ' other 1-'
	printf 'S 1 Oak\nR 2\n' >a
	succeeds 'fxread -l l --with block,line a | fxwrite' 'n,who,other,_block,_line\n1,Oak,,sale,1\n2,,,refund,2\n'
}

@test "across makes a record of each repeat that is not blank" {
	layout 'row across 3x6 from 5' ' who 1-3' ' day 5-6' ' n 8-9 int'
	reads 'Oak Mo  1       We  3\nElm Tu 12\n' '_across,who,day,n\n1,Oak,Mo,1\n3,Oak,We,3\n1,Elm,Tu,12\n'
}

@test "until closes a group, so that its rows are tried only within it" {
	layout 'group t /^WANTED/ until /^OTHER/' 'row /^\d/ in t' ' n 1' 'ignore rest'
	reads '0\nWANTED\n1\nOTHER\n2\nWANTED\n3\n' 'n\n1\n3\n'
}

@test "also offers a group's line to the groups and rows within it" {
	layout 'group a /^\S/ also' ' a 1' 'group b /^..\S/ in a also' ' b 3' 'row /\d$/ in b' ' n 5'
	reads 'A x 1\n    2\n  y 3\nB z 4\n' 'a,b,n\nA,x,1\nA,x,2\nA,y,3\nB,z,4\n'
}

@test "keep and parts read a form whose lines come in any order" {
	layout 'group who /^Name:/ keep' ' name 6-' 'part /^Tel:/ in who' ' tel 5-' 'part /^City:/ in who' ' city 6-'
	reads 'Name: Oak\nCity: Leeds\nTel: 1\nName: Elm\nTel: 2\nName: Fir\n' 'name,tel,city\nOak,1,Leeds\nElm,2,\nFir,,\n'
}

@test "printer codes are dropped, and a form feed starts no physical line" {
	layout row ' a 1-4' ' b 6-'
	printf '\033E\033&l1O\033(s16.6H\017ab   1\f\033[1mB\bBold\033[0m 2\n\033W1_\bx\033W0    3\n' >a
	succeeds 'fxread -l l --with line a | fxwrite' 'a,b,_line\nab,1,1\nBold,2,1\nx,3,2\n'
}

@test "a rejected record keeps all its lines, and the rows under a bad group follow it" {
	layout 'group g /^G/' ' g 3 int' 'row /^R/ in g' ' n 3 int' ' text 5- wrap'
	printf 'G 1\nR x one\n    two\nR 1\n?\nG y\nR 2\nG 3\nR 3\n' >a
	try 'fxread -l l --rejects r a'
	status_is 0
	stdout_is 'g\tn\ttext\n1\t1\t\n3\t3\t\n'
	succeeds 'fxread -c line,record r' 'line\trecord\n2\tR x one\\n    two\n5\t?\n6\tG y\n7\tR 2\n'
	grep -q 'it belongs under line 6' r
}

@test "a rejected row still counts toward its total" {
	totals ' assert n < 5' 'end g /^T/' ' t 3- int hide' ' assert t == sum(n)'
	printf 'G a\n 1\n 7\nT 8\n' >a
	try 'fxread -l l --rejects r a'
	status_is 0
	stdout_is 'g\tn\na\t1\n'
}

@test "a row leaves as soon as it is whole" {
	layout 'row /^R/' ' n 3'
	mkfifo in out
	fxread -l l <in >out 3>&- &
	exec 7>in 8<out
	echo 'R 1' >&7
	read -r -t 20 -u 8 _ && read -r -t 20 -u 8 row
	exec 7>&-
	wait $!
	[[ $row == 1 ]]
}

@test "rows that wait for a total come back from disk whole and in order" {
	layout 'group g /^G/' ' g 3' 'row /^ / in g' ' n 2-' 'end g /^T/' ' t 3-' 'end report /^ALL/' ' all 5-'
	{ echo 'G a' && seq -f ' %.0f' 30000 && echo 'T 1' && echo 'ALL 2'; } >a
	succeeds "fxread -l l --with line a | awk -F'\t' 'NR > 1 && \$0 != \"a\t\" NR - 1 \"\t1\t2\t\" NR; END { print NR }'" '30001\n'
	fails 1 'TMPDIR=missing fxread -l l a' missing
}

# bats test_tags=plain
@test "memory stays small when a grand total holds every row back" {
	layout 'row /^ /' ' text 2-' 'end report /^T/' ' t 3- int' ' assert t == count()'
	succeeds "{ yes ' $(printf %0100d 0)' | head -n 700000; echo T 700000; } |
		(ulimit -v 65536; fxread -l l) | wc -l" '700001\n'
}

# bats test_tags=plain
@test "text that wraps for ever is refused" {
	layout 'row /^R/' ' text 3- wrap'
	fails 1 "{ echo R; yes '  more'; } | FX_MAX_RECORD=1M fxread -l l" ':1:' FX_MAX_RECORD
}

@test "a regex that runs away ends the run, even with --rejects" {
	layout 'row /^(a+)+$/' ' a 1'
	printf '%s!\n' "$(printf %060d 0 | tr 0 a)" >a
	fails 1 'fxread -l l --rejects r a' 'a:1:' 'passed its limit'
}
