load common

# orders KEY 'VALUE...' 'SORTED...': one column, k, whose values are parted by |.
orders() {
	printf 'k\n%b\n' "${2//|/\\n}" >in.fx
	succeeds "fxsort '$1' <in.fx" "k\n${3//|/\\n}\n"
}

# refuses KEY 'VALUE...' TEXT...
refuses() {
	printf 'k\n%b\n' "${2//|/\\n}" >in.fx
	fails 1 "fxsort '$1' <in.fx" "${@:3}"
	stdout_is 'k\n\\!'
}

@test "numbers order by value, and keep their spelling" {
	orders k '1E5|0042|1.10|-3| 7 |+.5|1.1|-0|0.0' '-3|-0|0.0|+.5|1.10|1.1| 7 |0042|1E5'
}

@test "numbers of any length are told apart" {
	orders k '89440000000000000018|89440000000000000017' '89440000000000000017|89440000000000000018'
	local long=1234567890123456789012345678901234567890123456789
	orders k "1e999|${long}1|${long}0|1e-999|-1e999" "-1e999|1e-999|${long}0|${long}1|1e999"
}

@test "text orders by the bytes of its values, not of their escapes" {
	orders k 'é|b|a b|a\\tb|B|a|a\\x00|a\\\\z' 'B|a|a\\x00|a\\tb|a b|a\\\\z|b|é'
}

@test "empty and NULL come last in both directions, in their order" {
	orders k '\\N|2||10|\\N' '2|10|\\N||\\N'
	orders k:desc '\\N|2||10' '10|2|\\N|'
	orders k:text:desc '|a|ab|\\N' 'ab|a||\\N'
}

@test "dates order by their format, which may hold colons and commas" {
	orders k:date=%d/%m/%Y '30/11/2021|01/01/2022|31/12/1969' '31/12/1969|30/11/2021|01/01/2022'
	orders 'k:date=%b %d, %Y %H:%M:desc' 'Jan 02, 2024 09:00|Feb 01, 2023 10:00|Jan 02, 2024 09:30' \
		'Jan 02, 2024 09:30|Jan 02, 2024 09:00|Feb 01, 2023 10:00'
}

@test "a date key without a format reads ISO, with offsets and fractions" {
	orders k:date '2024-01-01T09:00:00.5Z|2024-01-01T09:00:00Z|2024-01-01T10:00:00+02:00' \
		'2024-01-01T10:00:00+02:00|2024-01-01T09:00:00Z|2024-01-01T09:00:00.5Z'
}

@test "a mix of numbers and text is refused, with the cure" {
	refuses k '10|9|n/a' 'record 3' 'k: "n/a" is not a number, but "10" was' ':text'
	refuses k 'A1|B2|7' 'record 3' '"7" is a number, but "A1" was not' ':text'
	orders k:text '10|9|n/a' '10|9|n/a'
}

@test "a mix is found however late it comes, also after a spill" {
	{ echo k && seq -f K%g 50000 && echo 12; } >in.fx
	fails 1 'fxsort -S 64K k <in.fx' 'record 50001' '"12" is a number'
	stdout_is 'k\n\\!'
}

@test "dates and amounts that would order wrongly as text are refused" {
	refuses k '31/01/2024' 'looks like a date' ':date=%d/%m/%Y'
	refuses k '2024-01-31|5 Jan 2024' 'record 2' 'looks like a date'
	refuses k '5|1,234.50' 'looks like an amount' 'money()'
	refuses k 'soon|(30.00)' 'looks like an amount'
	refuses k 'K 30|USD 30' 'record 2' 'looks like an amount'
	refuses k 'R 30|R$ 30' 'record 2' 'looks like an amount'
	refuses k 'soon|Wednesday, 25 September 2024 at noon' 'record 2' 'looks like a date'
	refuses k 'soon|Sep 25, 2024' 'record 2' 'looks like a date'
}

@test "times, months and percentages that would order wrongly as text are refused" {
	refuses k '10:15|11:00|9:30' 'record 3' 'looks like a time'
	refuses k '37:30:00|100:00:00' 'looks like a time'
	refuses k '11:00 PM' 'looks like a time'
	refuses k '02/2024' 'looks like a date'
	refuses k '9%|10%' 'looks like a percentage'
	orders k '10:15|09:30' '09:30|10:15'
	orders k:date=%H:%M '10:15|9:30' '9:30|10:15'
	orders k:date=%m/%Y '02/2024|10/2023' '10/2023|02/2024'
}

@test "ISO dates order as text only if they are spelled alike" {
	local day=2024-01-01
	refuses k "$day|$day| $day" 'record 3' 'not spelled like' ':date'
	refuses k "$day|${day}T05:00|$day 09:00" 'record 3' 'not spelled like'
	refuses k "${day}T05:00+01:00|${day}T05:00+01:00|${day}T05:00+02:00" 'record 3' 'not spelled like'
	refuses k "${day}T05:00:00Z|${day}T05:00:00.5Z" 'not spelled like'
	orders k "$day 09:00:01|$day|$day 09:00" "$day|$day 09:00|$day 09:00:01"
	orders k "${day}T09:00+01:00|${day}T05:00+01:00" "${day}T05:00+01:00|${day}T09:00+01:00"
}

@test "without a type, a value of only spaces counts as empty" {
	orders k:desc ' |9|  |10' '10|9| |  '
	orders k 'b|c| |a' 'a|b|c| '
}

@test "a value that is not of the stated type is refused" {
	refuses k:num '1|1.2.3' 'k: "1.2.3" is not a number'
	refuses k:num '1|-' 'k: "-" is not a number'
	refuses k:date=%d/%m/%Y '17/05/2022|soon' 'record 2' '"soon"'
}

@test "keys may be a list, and a name may hold colons or commas" {
	printf 'a\tb\ta:b\tc,d\n1\t2\t9\t1\n1\t1\t8\t3\n0\t3\t7\t2\n' >in.fx
	succeeds 'fxsort A,b:desc <in.fx | cut -f2' 'b\n3\n2\n1\n'
	succeeds 'fxsort a:b:num:desc <in.fx | cut -f2' 'b\n2\n1\n3\n'
	succeeds 'fxsort c,d <in.fx | cut -f2' 'b\n2\n3\n1\n'
	succeeds "fxsort '[c,d]:desc,a' <in.fx | cut -f2" 'b\n1\n3\n2\n'
}

@test "a bad key is refused before any record is read" {
	printf 'amount\n1\n' >in.fx
	fails 1 'fxsort amnt:num <in.fx' 'no column "amnt"; did you mean "amount"?'
	fails 2 'fxsort amount:number <in.fx' 'cannot order by ":number"'
	fails 2 'fxsort amount:date=%Q <in.fx' 'the format "%Q"'
	fails 2 'fxsort :desc <in.fx' 'names no column'
	fails 2 'fxsort <in.fx' 'name a column'
	fails 2 'fxsort -S lots amount <in.fx' '-S needs a size'
}

@test "no rows keep their header, and no input stays no input" {
	succeeds "printf 'a\tb\n' | fxsort b" 'a\tb\n'
	succeeds 'echo | fxsort any:num' '\n'
}

@test "nothing is written if the input fails" {
	fails 1 "printf 'a\n2\n1\n\\\\!' | fxsort a"
	stdout_is 'a\n\\!'
}

@test "records larger than the budget are sorted" {
	for key in 3 1 2; do printf '%s\t%0300000d\n' $key 0; done >rows
	succeeds "cat <(printf 'k\tv\n') rows | fxsort -S 1K k | tail -n +2 | cmp - <(sort rows)" ''
}
