#!/usr/bin/env bats
# Workbooks, in and out. openpyxl is the other party, or else they are put together from XML.

load common

# Makes in.xlsx with Python statements, in which `book` is the workbook and `sheet` its first sheet.
made() {
	/usr/bin/python3 -c "
import datetime as dt, openpyxl
book = openpyxl.Workbook()
sheet = book.active
$1
book.save('in.xlsx')"
}

# Runs Python statements on the `sheet` of out.xlsx.
inspect() {
	/usr/bin/python3 -W error -c "
import openpyxl
sheet = openpyxl.load_workbook('out.xlsx').active
$1"
}

# assembled ROWS [STRINGS] [FORMAT]...: makes in.xlsx, in which style 1 has the first FORMAT.
assembled() {
	local link='<Relationship Id="%s" Type="http://x/%s" Target="%s"/>' id formats='' styles='<xf/>'
	for ((id = 3; id <= $#; id++)); do
		formats+="<numFmt numFmtId=\"20$id\" formatCode=\"${!id}\"/>"
		styles+="<xf numFmtId=\"20$id\"/>"
	done
	mkdir -p parts/_rels parts/xl/_rels
	# shellcheck disable=SC2059
	printf "<r>$link</r>" a officeDocument /xl/workbook.xml >parts/_rels/.rels
	# shellcheck disable=SC2059
	printf "<r>$link$link$link</r>" a worksheet one.xml b sharedStrings ../xl/text.xml c styles looks.xml \
		>parts/xl/_rels/workbook.xml.rels
	echo '<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>' >parts/xl/workbook.xml
	echo "<worksheet><sheetData>$1</sheetData></worksheet>" >parts/xl/one.xml
	echo "<sst>$2</sst>" >parts/xl/text.xml
	echo "<styleSheet><numFmts>$formats</numFmts><cellXfs>$styles</cellXfs></styleSheet>" >parts/xl/looks.xml
	pack
}

pack() {
	rm -f in.xlsx
	(cd parts && zip -q1 ../in.xlsx xl/one.xml xl/*.xml xl/_rels/* _rels/.rels)
}

# shown FORMAT STORED=EXPECTED...
shown() {
	local pair rows='' expected='c1\n'
	for pair in "${@:2}"; do
		rows+="<row><c s=\"1\"><v>${pair%=*}</v></c></row>"
		expected+="${pair#*=}\n"
	done
	assembled "$rows" '' "$1"
	succeeds 'fxread --no-header in.xlsx' "$expected"
}

@test "text stays text, and amounts are numbers that show as they were spelled" {
	printf 'v\n007\n=1+1\n89440000000000000017\n1.10\n-30\n123456789012\n1E5\n-0\n2024-01-31\n' |
		fxwrite -o out.xlsx
	inspect 'for c in sheet["A"][1:]: print(c.data_type, c.value, c.number_format)' >cells
	file_is cells 's 007 General\ns =1+1 General\ns 89440000000000000017 General\nn 1.1 0.00
n -30 General\nn 123456789012 0\ns 1E5 General\ns -0 General\ns 2024-01-31 General\n'
}

@test "the header is bold and frozen, on the sheet that --sheet names" {
	printf '2024\n1\n' | fxwrite --sheet 'R&D "x"' -o out.xlsx
	inspect 'print(sheet.title, sheet.freeze_panes, sheet["A1"].font.b, sheet["A2"].font.b,
		repr(sheet["A1"].value))' >seen
	file_is seen "R&D \"x\" A2 True False '2024'\n"
	fails 2 "printf 'a\n' | fxwrite --sheet a/b -o bad.xlsx" '--sheet "a/b"'
}

@test "fxread and openpyxl read back what was written, blank rows too" {
	printf 'a\tb\n <&>\\n\\r\\t\t0.000000000000001\n\t\né😀\t999999999999999\n1.\t0.10\n' >in.fx
	fxwrite -o out.xlsx <in.fx
	fxread out.xlsx | cmp - in.fx
	inspect 'print([c.value or "" for c in sheet["A"]])' >seen
	file_is seen "['a', ' <&>\\\\n\\\\r\\\\t', '', 'é😀', '1.']\n"
	printf 'a\n\x01\\x00_x0041_\xef\xbf\xbf\n \n\n' >in.fx
	fxwrite -o out.xlsx <in.fx
	fxread <out.xlsx | cmp - in.fx
	unzip -p out.xlsx xl/worksheets/sheet1.xml | xmllint --noout -
}

@test "--numbers makes numbers of other spellings, but drops no digit" {
	printf 'n\n007\n+1.50\n1E5\n' | fxwrite --numbers n -o out.xlsx
	succeeds 'fxread out.xlsx' 'n\n7\n1.50\n100000\n'
	fails 1 "printf 'n\n89440000000000000017\n' | fxwrite --numbers n -o big.xlsx" 'limit of 15 digits'
}

@test "past Excel's limits comes a refusal, and no file" {
	fails 1 '{ echo n; seq 1048576; } | fxwrite -o out.xlsx' 'limit of 1048576'
	fails 1 'seq 16385 | paste -s | fxwrite -o out.xlsx' 'limit of 16384'
	fails 1 "printf 'a\n%032766d😀\n' 0 | fxwrite -o out.xlsx" 'a: 32768 characters' 'limit of 32767'
	[[ ! -e out.xlsx ]]
	succeeds 'seq -f c%g 16384 | paste -s | fxwrite -t xlsx | fxread | cut -f 16384' 'c16384\n'
}

@test "a path template makes a workbook for each key" {
	{ printf 'k\tn\n' && seq 20000 | awk '{ print $1 % 3 "\t" $1 }'; } | fxwrite -o 'out/{k}.xlsx'
	succeeds 'fxread out/*.xlsx | cut -f1 | uniq -c | xargs' '1 k 6666 0 6667 1 6667 2\n'
}

@test "dates, times, durations and booleans are read in either epoch" {
	row='[dt.date(2024, 2, 29), dt.datetime(1999, 12, 31, 23, 59, 59, 123000), dt.time(6, 5),
		dt.timedelta(hours=37.5), True, False]'
	for setting in pass 'book.epoch = dt.datetime(1904, 1, 1)' 'book.iso_dates = True'; do
		made "$setting; sheet.append($row)"
		succeeds 'fxread --no-header in.xlsx | tail -n 1' \
			'2024-02-29\t1999-12-31 23:59:59.123\t06:05:00\t37:30:00\tTRUE\tFALSE\n'
	done
}

@test "a cell's format is not lost" {
	shown 00000 58=00058 -58=-00058 1234567=1234567 1.5=00001.5
	shown 0.00 1.1=1.10 3=3.00 0=0.00 0.125=0.125
	shown '[h]:mm' 1.5625=37:30:00 -0.0625=-01:30:00
	shown 'h:mm AM/PM' 0.99999999999=24:00:00 '45000.5=2023-03-15 12:00:00'
}

@test "the edges of Excel's calendar" {
	shown 'dd/mm/yyyy' 1=1900-01-01 59=1900-02-28 60=1900-02-29 61=1900-03-01 2958465=9999-12-31 \
		2958466=2958466 -1=-1 '45000.25=2023-03-15 06:00:00' 45000.9999999999=2023-03-16
}

@test "letters in quotes, brackets or after a backslash do not make a date" {
	shown '[Red]0&quot; days&quot;\h_m;dd' 45000=45000
	shown '[$-409]mmm' 45000=2023-03-15
}

@test "numbers have 15 significant digits and no exponent, within reason" {
	shown General 41800000.009999998=41800000.01 0.30000000000000004=0.3 9.9999999999999995E-8=0.0000001 \
		1.5E+20=150000000000000000000 -0=0 1E+300=1E+300 12345678901234567=12345678901234567
}

@test "a formula gives its stored value, and is a bad record without one" {
	assembled '<row><c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v></v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>'
	succeeds 'fxread --no-header in.xlsx' 'c1\tc2\tc3\n2\t\t#DIV/0!\n'
	made 'for row in ["a", "b"], [1, 2], [3, "=A3*2"]: sheet.append(row)'
	fails 1 'fxread in.xlsx' 'in.xlsx:3: B3: the formula has no stored value'
	succeeds 'fxread --footer 1 in.xlsx' 'a\tb\n1\t2\n'
	try 'fxread --rejects bad.csv in.xlsx'
	stdout_is 'a\tb\n1\t2\n'
	succeeds 'fxread -c line bad.csv' 'line\n3\n'
}

@test "rich text is joined, without aids to pronunciation, and escapes are undone" {
	assembled '<x:row><x:c t="s"><x:v>1</x:v></x:c><x:c t="s"><x:v>0</x:v></x:c></x:row>' \
		'<si><r><t>a </t></r><r><t>b</t></r><rPh><t>no</t></rPh></si><si><t>_x000D__xD83D__xDE00__x005F_x0041_</t></si>'
	succeeds 'fxread --no-header in.xlsx' 'c1\tc2\n\\r😀_x0041_\ta b\n'
}

@test "several filled sheets need --sheet, and empty ones do not count" {
	made 'book.create_sheet("Data").append(["a"])'
	succeeds 'fxread in.xlsx' 'a\n'
	made 'sheet.append(["a"]); book.create_sheet("Data").append(["b"])'
	fails 1 'fxread in.xlsx' '--sheet among "Sheet", "Data"'
	succeeds 'fxread --sheet data in.xlsx' 'b\n'
	succeeds 'fxread --sheet 1 in.xlsx' 'a\n'
	fails 1 'fxread --sheet x in.xlsx' 'no sheet "x" among "Sheet", "Data"'
}

@test "titles, empty rows and margins are passed over, and stray cells are kept" {
	made '
sheet["A1"] = "Stock"
for at, value in dict(D3=" sku ", E3="qty", D4="K1", E4=4, E6=9, F6="late", D7=" ", D8="Total", E8=13).items():
	sheet[at] = value'
	try 'fxread --with line --until ^Total in.xlsx'
	stdout_is 'sku\tqty\tc3\t_line\nK1\t4\t\t4\n\t9\tlate\t6\n'
	stderr_has 'passed over 1 title line'
	succeeds 'fxread --skip 2 --footer 3 --names a,b in.xlsx' 'a\tb\nK1\t4\n'
	succeeds 'fxread --skip 5 --no-header --null late in.xlsx' 'c1\tc2\tc3\n\t9\t\\N\nTotal\t13\t\n'
}

@test "in a sheet of one column an inner blank row is an empty value" {
	made 'sheet["A1"], sheet["A2"], sheet["A4"] = "bin", "A7", "B2"'
	succeeds 'fxread in.xlsx' 'bin\nA7\n\nB2\n'
}

@test "a second header is a bad record" {
	made 'for row in ["sku", "qty"], ["K1", 4], [], ["sku", "qty"]: sheet.append(row)'
	fails 1 'fxread in.xlsx' 'in.xlsx:4:' 'repeats the header'
}

@test "a damaged workbook, or a file that is none, is refused" {
	assembled '<row><c t="s"><v>3</v></c></row>'
	fails 1 'fxread in.xlsx' 'row 1 is missing'
	assembled '<row r="2"/><row r="1"/>'
	fails 1 'fxread in.xlsx' 'out of order'
	assembled '<row><c r="XFE1"/></row>'
	fails 1 'fxread in.xlsx' 'past column XFD'
	echo '<!DOCTYPE w [<!ENTITY e SYSTEM "x">]><w/>' >parts/xl/one.xml && pack
	fails 1 'fxread in.xlsx' 'it has a DTD'
	head -c -30 in.xlsx >cut.xlsx
	fails 1 'fxread cut.xlsx' 'cut short'
	printf 'a,b\n' >text.xlsx
	fails 1 'fxread text.xlsx' 'no xlsx workbook'
}

# bats test_tags=threads
@test "threads give the rows and strings that one thread gives" {
	assembled "$(seq 40000 | awk '{ print "<row r=\"" 2 * $1 "\"><c t=\"s\"><v>" $1 - 1 "</v></c><c><v>" $1 "</v></c></row>" }')" \
		"$(seq -f '<si><t>text number %g of many</t></si>' 40000)"
	seq 40000 | awk 'BEGIN { print "c1\tc2\t_line" } { print "text number " $1 " of many\t" $1 "\t" 2 * $1 }' >expected
	for threads in 1 3; do
		FX_THREADS=$threads fxread --no-header --with line in.xlsx | cmp - expected
	done
}
