load common

# gives EXPR FIELD [A [B]]: with those fields in columns a and b, the result is that field.
gives() {
	printf 'a\tb\n%s\t%s\n' "$3" "$4" >in.fx
	EXPR=$1 succeeds 'fxmap "x = $EXPR" -c x <in.fx' "x\n${2//\\/\\\\}\n"
}

# refuses STATUS EXPR TEXT [A [B]]
refuses() {
	printf 'a\tb\n%s\t%s\n' "$4" "$5" >in.fx
	EXPR=$2 fails "$1" 'fxmap "x = $EXPR" <in.fx' "$3"
}

@test "arithmetic is exact, and keeps its decimals" {
	gives 'a + b' 0.30 0.10 0.20
	gives 'a + b' 90071992547409.94 90071992547409.93 0.01
	gives 'a * b' 3.7500 1.50 2.50
	gives '2 + a * 3 - -b % 4' 11 2 7
	gives '(2 + a) * 3' 12 2
}

@test "a quotient has 16 decimals or 16 digits, and no zeros that the dividend lacks" {
	gives 'a / b' 2.50 10.00 4
	gives 'a / b' -0.6666666666666667 -2 3
	gives 'a / b' 0.0000003333333333333333 1 3000000
	gives 'a / b' 6172839450617283945.5 12345678901234567891 2
	refuses 1 'a / b' 'a / b: the quotient has a divisor of zero' 1 0.0
}

@test "overflow is a bad record" {
	refuses 1 'a * a' 'a * a: the product has more than 38 digits' 12345678901234567890
	refuses 1 'a + 0' '"1e40" has more than 38 digits' 1e40
}

@test "round goes half away from zero, floor down and ceil up" {
	gives 'concat(round(a, 2), " ", round(b), " ", round(b, 3))' '1.01 -3 -2.500' 1.005 -2.5
	gives 'concat(floor(a), " ", ceil(a), " ", abs(a), " ", round(b, -2))' '-2 -1 1.5 1300' -1.5 1250
	gives 'round(a)' 0 -0.4
}

@test "a number may have a sign, a bare point, an exponent and spaces" {
	gives 'a + b' 5.5 '+5.' ' .5 '
	gives 'a + b' 1200.015 1.2E3 15e-3
	gives 'num(a)' 7 007
}

@test "other spellings of a number are refused, with the cure" {
	refuses 1 'a + 1' 'a: "1,200.50" is not a plain number; read it with money(x)' 1,200.50
	refuses 1 'a > 1' 'read a decimal comma with money(x, ",")' 261,96
	refuses 1 'a > 1' 'if that is a decimal comma' 1,234
	for text in NaN inf 0x10 1e . - '1 2' ١٢; do
		refuses 1 'a + 1' 'is not a number' "$text"
	done
}

@test "money reads the spellings of accounts" {
	gives 'money(a)' 1234.50 '$1,234.50'
	for text in '(30.00)' 30.00- 30.00CR '30.00 cr' '-$30.00' '$-30.00' '$ (30.00)' '(£30.00)' \
		'−30.00 EUR'; do
		gives 'money(a)' -30.00 "$text"
	done
	gives 'money(a) + money(b)' 1235567.125 '₹12,34,567' "CHF 1'000.125"
	gives 'money(a, ",") + money(b, ",")' 2234.50 '1.234,50 €' $'1\u00a0000'
}

@test "money refuses what it would have to guess" {
	refuses 1 'money(a)' 'read a decimal comma with money(x, ",")' 261,96
	refuses 1 'money(a, ",")' 'read a decimal point with money(x)' 261.96
	for text in 1.234,50 0,123 1234,567 1,23,456,789 '1,234 567' ,123 '-(5)' '(5' 5CR- '5 MIO' \
		50¢ 5% '$' '$5€'; do
		refuses 1 'money(a)' "a: \"$text\" is not" "$text"
	done
}

@test "empty and NULL make arithmetic NULL and a numeric comparison false" {
	gives 'concat(null(a + 1), null(b * 2), null(-a), null(round(b)))' truetruetruetrue '' '\N'
	gives 'a == 0 or a != 0 or b < 1 or a < b or b in (0) or b not in (0)' false '' '\N'
	gives 'concat(empty(a), null(a), empty(b), null(b))' truefalsetruetrue '' '\N'
	gives 'a == "" and b == "" and b != "x"' true '' '\N'
	refuses 2 'a == null' 'test for it with null(x) or empty(x)'
}

@test "beside a number a comparison is numeric, and beside a string it is text" {
	gives 'a == 7 and a != "7" and 10 > a and a < "1"' true 007
	gives 'a in (1, 7.0) and a not in ("7", "8") and a in (b, 7)' true 007 x
	gives 'a in ("a", "b", "c", "d", "e", "f", "g", "h", "long member")' true 'long member'
	refuses 1 'a == 7' 'a: "seven" is not a number' seven
}

@test "numbers of any length compare exactly" {
	gives 'concat(a == 89440000000000000017, b == 89440000000000000017)' truefalse \
		89440000000000000017 89440000000000000018
	gives 'a > 5 and a < b' true "1$(printf %060d 1)" "1$(printf %060d 2)"
}

@test "two columns are equal as text, and order as numbers or ISO dates" {
	gives 'a == b' false 1.0 1
	gives 'a < b' true 9 10
	gives 'a < b' true 2024-01-31T23:00+02:00 '2024-01-31 22:00:00'
	refuses 1 'a < b' 'read them with money(x), date(x, FORMAT) or text(x)' 31/01/2024 01/02/2024
	gives 'text(a) < b' false 9 10
}

@test "ordering against a date needs ISO dates on both sides" {
	gives 'a >= "2024-01-31" and not b < "2024-01-31"' true '2024-01-31 00:00:00' ''
	refuses 1 'a > "2024-01-01"' 'read it with date(x, FORMAT)' 31/01/2023
	refuses 2 'a > "31/01/2024"' 'would order as text'
	refuses 2 'a > 2024-01-31' 'put a date in quotes'
}

@test "and, or, if and coalesce find no fault in what they do not evaluate" {
	gives 'a != "n/a" and a > 5' false n/a
	gives 'a == "n/a" or a > 5' true n/a
	gives 'if(b == 0, "none", a / b)' none 1 0
	gives 'coalesce(a, 1 / 0)' 007 007
	gives 'coalesce(a, b, "last")' last '' '\N'
	gives 'if(a > 1, "big")' '\N' 1
}

@test "each row of a long batch takes its own branch" {
	{ echo n && seq 3000; } >in.fx
	awk 'NR > 1 { $0 = $0 % 3 == 0 ? "fizz" : $0 % 5 == 0 || $0 > 2990 ? $0 * 2 : NR - 1 } 1' in.fx >want
	fxmap 'n = if(n % 3 == 0, "fizz", coalesce(if(n % 5 == 0 or n > 2990, n * 2), row()))' <in.fx |
		cmp - want
}

@test "a cell that says true or false is a condition" {
	gives 'a and not b and a == true' true TRUE false
	refuses 1 'not a' 'is neither true nor false' yes
	refuses 2 'not a + 1' 'is a number, where a condition is needed'
}

@test "word counts from either end, skips runs of separators and gives NULL past the end" {
	gives 'concat(word(a, 2, "_-"), word(a, -1, "_-"), word(a, -3, "_-"))' bca _a__b-c_
	gives 'word(a, 4, "_")' '\N' a_b_c
	gives 'concat(word(a, 2, "·"), word(a, -2, "·"), word(b, 2))' '©x©xtwo' 'é·©x·z' ' one\ttwo'
	refuses 1 'word(a, 0)' 'positions count from 1' x
}

@test "text functions count characters, not bytes" {
	gives 'concat(length(a), substr(a, 4, 2), "|", substr(a, -3), "|", substr(a, 20))' '12é |€uf|' 'Café bon €uf'
	gives 'concat(pad(a, 5, "·"), pad(a, -4), pad(b, 5, "0"), pad(b, 1))' '··éééééé -0042-42' ééé -42
	gives 'concat(upper(a), lower(b))' 'THE WIDE STRASSE ÉTÉ[@`{élan z' 'the wide straße été[@`{' 'ÉLAN Z'
	gives 'concat(trim(a), "|", trim(b, "0"))' 'a b|70.5' $' \u00a0a b\\n' 0070.50
	gives 'starts(a, "Caf") and ends(a, "é") and contains(a, "af") and not contains(a, "A")' true Café
	gives 'concat(null(upper(a)), null(length(a)), null(concat(a)))' truetruefalse '\N'
}

@test "replace and sub change every match" {
	gives 'replace(a, "ab", "-")' '--a' ababa
	gives 'sub(a, "\D", "")' 5551234 '(555) 12-34'
	gives 'sub(a, "(?<last>\w+), (\w+)", "$2 ${last} $$")' 'Zoé Ray $' 'Ray, Zoé'
	gives 'sub(a, "x*", "-")' '-é-b-' éxb
	gives 'sub(a, "(.)", b)' '$1$1' xy '$1'
	refuses 2 'sub(a, "x", "$1")' 'has no capture "$1"'
}

@test "what needs escaping is escaped, whether it comes from a cell or a string" {
	gives 'concat(a, "\t", "\\N")' 'x\t\\N' x
	gives 'upper(a)' 'A\nB\\C' 'a\nb\\c'
	gives 'format_date(a, "%Y\n")' '2024\n' 2024-01-31
	gives "concat('it''s ', \"\\\"so\\\"\")" "it's \"so\""
}

@test "=~ searches Unicode text, in which \\d is only 0 to 9" {
	gives 'a =~ "^\S+$" and a =~ /^\w+$/ and a =~ "(?i)É" and a !~ "^f"' true café
	gives 'a =~ "\d" or a =~ "[\d]" or a =~ "[[:digit:]]" or a !~ "^[x\D]\D$"' false ١٢
	gives 'a =~ "^\Q\d\E\\d$" and b =~ "(*NO_JIT)^[]\d]+$"' true '\\d\\d' ']1'
	gives 'a =~ "^x$"' false 'x\n'
	refuses 2 'a =~ "("' 'bad regular expression "("'
	refuses 2 'a =~ b' 'must be a string or a variable'
}

@test "a regular expression matches a long field" {
	long=$(printf 'ab%.0s' {1..50000})
	gives 'a =~ "^(a|b)*$" and a !~ "c" and length(sub(a, "b", "")) == 50000' true "$long"
}

@test "a regular expression may list thousands of words" {
	gives "a =~ '$(seq -s '|' 10000 13000)'" true "$(printf %03000d 12999)"
}

@test "a runaway regular expression ends the run, even with --rejects" {
	printf 'a\nx\n%040d!\n' 0 >in.fx
	fails 1 "fxfilter --rejects bad.csv 'a =~ \"^(0+)+\$\"' <in.fx" 'record 2' 'limit of 3 seconds'
}

@test "date reads a format and gives ISO" {
	gives 'date(a, "%d/%m/%Y")' 2022-05-07 ' 7/5/2022'
	gives 'concat(date(a, "%d-%b-%y"), " ", date(b, "%b %d, %y"))' '1969-09-01 2068-03-02' \
		01-SEPT-69 'march  2, 68'
	gives 'concat(date(a, "%1930y%m%d"), " ", date(b, "%1930y%m%d"))' '1930-01-02 2029-01-02' 300102 290102
	gives 'date(a, "%m/%d/%Y %I:%M %p %z")' '2023-12-31 23:05:00' '1/1/2024 12:05 am +01:00'
	gives 'concat(date(a, "%H%M"), " ", date(b))' '14:01:00 2024-01-31 10:00:00.50' 1401 2024-01-31T10:00:00.50Z
	gives 'date(a, "%Y")' '\N' ''
}

@test "a date that is misspelt, impossible or ambiguous is a bad record" {
	refuses 1 'date(a, "%d/%m/%Y")' '"01/13/2024" is no real date or time in the format' 01/13/2024
	for text in soon 29/02/2023 31/04/2024 01/02/24 '01/02/2024 10:00' 2024-02-01; do
		refuses 1 'date(a, "%d/%m/%Y")' '"%d/%m/%Y"' "$text"
	done
	refuses 1 'date(a, "%Y%m%d")' 'is not a date in the format' 2024111
	refuses 1 'date(a, "%a %F")' 'is no real date' 'Mon 2024-01-31'
}

@test "a date format that leaves something to guess is refused" {
	refuses 2 'date(a, "%d/%M/%Y")' '%m is the month and %M the minute'
	refuses 2 'date(a, "%d/%m")' 'leaves out the year'
	refuses 2 'date(a, "%F %I:%M")' 'needs %I and %p together'
	refuses 2 'date(a, "dd/mm/yyyy")' 'in the manner of %d/%m/%Y'
}

@test "dates follow the calendar" {
	gives 'concat(add_days(a, 2), " ", days_between(a, b))' '2024-03-01 -59' 2024-02-28 '2023-12-31 23:59'
	gives 'format_date(a, "%A %-d %B %Y, Q%q, %G-W%V")' 'Sunday 1 January 2023, Q1, 2022-W52' 2023-01-01
	gives "days_between('$(date -u +%F)', now()) in (0, 1)" true
	refuses 1 'add_days(a, 1)' 'outside the years 1 to 9999' 9999-12-31
	refuses 1 'add_days(a, b)' '"1.5" is not a whole number' 2024-01-01 1.5
	refuses 2 'date(a) + 1' 'see add_days()'
}

@test "a variable behaves like a column, and is never code" {
	succeeds "printf 'n\n9\n10\n010\n' | fxfilter -v min=10 'n >= \$min and n != \$min'" 'n\n010\n'
	succeeds "printf 'n\n1\n' | fxmap -v 'v=\" or 1=1' 'n = \$v'" 'n\n" or 1=1\n'
	refuses 2 '$nothing' 'set it with -v NAME=VALUE'
}

@test "names match in any case, and an unknown one is refused with the nearest" {
	printf 'amount\tOrder ID\tCcy.Nm\n2\t7\tx\n' >in.fx
	succeeds "fxfilter -q 'AMOUNT == 2 AND [order id] == 7 and UPPER(Ccy.Nm) == \"X\"' <in.fx" ''
	fails 1 "fxmap 'x = amnt * 2' <in.fx" 'no column "amnt"; did you mean "amount"?'
	fails 1 "fxfilter 'Order ID == 7' <in.fx" 'did you mean [Order ID]?'
	fails 1 "fxfilter 'amount == paid' <in.fx" 'if it is text, put it in quotes'
	refuses 2 'uper(a)' 'did you mean "upper"?'
}

@test "a bad expression is refused at its place, with the cure" {
	refuses 2 '"é" == * 2' 'at character 8 of ""é" == * 2": expected a value, not "*"'
	refuses 2 'a +' 'at the end of "a +": expected a value'
	refuses 2 'a = 1' 'write == to compare'
	refuses 2 'a > 1 && b' 'write and for &&'
	refuses 2 '1 < a < 5' 'join two comparisons with and'
	refuses 2 'a + " " + b' 'join text with concat()'
	refuses 2 '"Order ID" > 5' 'put it in [brackets]'
	refuses 2 'concat(a, "b)' 'this " is never closed'
	refuses 2 'substr(a)' 'the form is substr(TEXT, FROM[, LENGTH])'
	refuses 2 'sum(a)' 'is an aggregate'
}

@test "nesting is refused past 256, and a long list is not nesting" {
	gives "$(printf 'abs(%.0s' {1..256})a$(printf ')%.0s' {1..256})" 1 -1
	refuses 2 "$(printf '(%.0s' {1..257})a$(printf ')%.0s' {1..257})" 'limit of 256'
	gives "$(printf 'a == %d or ' {1..5000}) false" true 5000
	gives "$(printf 'a + %.0s' {1..999}) a" 1000 1
	refuses 2 "$(printf 'a + %.0s' {1..9999}) a" 'past the limit'
}

@test "text longer than a record may be is refused" {
	refuses 1 'pad(a, 999999999)' 'longer than the limit' x
	FX_MAX_RECORD=1K refuses 1 'replace(a, "0", a)' 'FX_MAX_RECORD' "$(printf %0100d 0)"
}

@test "a column's name in quotes is not silently compared as text" {
	printf 'Order ID\n1\n' >in.fx
	fails 2 "fxfilter '\"Order ID\" == \"1\"' <in.fx" 'write [Order ID]'
	succeeds "fxfilter '[Order ID] != \"Order ID\"' <in.fx" 'Order ID\n1\n'
}

@test "a fraction of a second needs its second" {
	printf 'a\n2024 5\n' >in.fx
	fails 2 "fxmap 'b = date(a, \"%Y %f\")' <in.fx" 'a smaller part of the time without the larger'
}

@test "what spells a column and is also an expression is refused, with the cure" {
	for name in a-b a/b 'a*b' a+1 'a - b' 'a>b' '-a' '(a)' 'abs(a)' 'not c' 'c and c' 18-25; do
		printf 'a\tb\tc\t%s\n6\t2\ttrue\tits own\n' "$name" >in.fx
		export NAME=$name
		fails 2 'fxmap "x = $NAME" <in.fx' 'is both a column and an expression' "write [$name]"
		succeeds 'fxmap "x = [$NAME]" -c x <in.fx' 'x\nits own\n'
	done
	printf 'unit\tprice\tUnit-Price\n6\t2\t9\n' >in.fx
	fails 2 "fxfilter '2*unit-price*3 > 0' <in.fx" 'at character 3' 'write [Unit-Price]'
	fails 2 "fxgroup 'x = sum(unit-price)' <in.fx" 'write [Unit-Price]'
}

@test "an expression that only resembles the name of a column is worked out" {
	printf 'a\tb\tab\ta-b\t%% b\n6\t2\t5\t\t\n' >in.fx
	succeeds "fxmap 'x = concat(a - b, [a]-b, ab-b, a % b, \"a-b\")' -c x <in.fx" 'x\n4430a-b\n'
}

@test "a number that names a column is refused where a column is to be expected" {
	printf '2023\t2024\t1\n5\t7\t9\n' >in.fx
	for expr in '2024 - 2023' '2024 > 100' 'abs(2024)' '2024 in (7, 8)'; do
		EXPR=$expr fails 2 'fxmap "x = $EXPR" <in.fx' 'write [2024] for the column, or +2024'
	done
	fails 2 "fxgroup 'x = sum(2024)' <in.fx" 'is both a column and a number'
	succeeds "fxmap 'x = concat([2024] - 1, +2024 - +2023, [1] > -1)' -c x <in.fx" 'x\n61true\n'
}

@test "a cell compares with a fixed number as it does with a computed one" {
	printf '%s\n' a 0 -0 5 5.0 4.99 5.01 -5 -5.25 -5.3 .5 -.5 5. 005 99999999 123456789.123 '' \
		999999999999999999 -999999999999999999 0.00000000000000001 1e30 >in.fx
	for number in 0 5 5.001 -5.25 0.5 -0.001 99999999 1e6 1e18 -1e18 1e30 -1e37 1e-30 999999999999999999; do
		for relation in '<' '<=' == '!=' '>=' '>'; do
			echo "(a $relation $number) != (num(a) $relation $number) or"
		done
	done >tests
	succeeds 'fxfilter "$(<tests) false" <in.fx' 'a\n'
	printf '%s\n' a 0 0.0 .0 5 05.00 4.99 5.001 5.000999 .5 .4999999 .5000001 9999999. >in.fx
	sed -i '2i 99999999\n999999.9\n9.999999' in.fx
	succeeds 'fxfilter "$(<tests) false" <in.fx' 'a\n'
}

@test "a regular expression is found in any letter case, however short or long the cell" {
	printf '%s\n' a x X "$(printf %31sx '')" "$(printf %32sX '')" '\N' '' y $'\u212a' >in.fx
	succeeds "fxfilter 'a =~ \"(?i)x\"' <in.fx | fxmap 'a = length(a)'" 'a\n1\n1\n32\n33\n'
	succeeds "fxfilter 'a !~ \"(?i)x|^\$\" and a =~ \"(?i)k\"' <in.fx" 'a\n\xe2\x84\xaa\n'
}

@test "a long cell that lacks a letter of the pattern is passed over at once" {
	{ echo a && yes 'ab ' | head -n 1000000 | tr -d '\n' && echo; } >in.fx
	succeeds "fxfilter 'a =~ \"(?i)a.*bc\"' <in.fx" 'a\n'
	sed '2s/$/BC/' in.fx >found.fx
	fxfilter 'a =~ "(?i)a.*bc"' <found.fx >kept.fx
	cmp kept.fx found.fx
}

@test "a part is found wherever it stands, and never past the end of its cell" {
	for part in ab a-b "a$(printf %030d 0)b" "a$(printf %040d 0)b"; do
		for ((before = 0; before < 40; before++)); do
			lead=$(printf "%${before}s" '' | tr ' ' a)
			printf '%s\t%s\t%s\n' "$lead$part" "$part" "$lead+" "$lead${part%b}" "$part" "$lead${part%b}"
		done
	done | sed '1i text\tpart\twanted' >in.fx
	succeeds "fxfilter 'replace(text, part, \"+\") != wanted' <in.fx" 'text\tpart\twanted\n'
	succeeds "fxfilter 'contains(substr(text, 1, length(text) - 1), part)' <in.fx" 'text\tpart\twanted\n'
}
