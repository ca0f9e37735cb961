load common

# gives AGGREGATE 'VALUE...' RESULT: of one column, x, whose values are parted by |.
gives() {
	printf 'x\n%b\n' "${2//|/\\n}" >in.fx
	succeeds "fxgroup 'r = $1' <in.fx" "r\n$3\n"
}

@test "groups come in the order first seen, and compare as exact text" {
	printf 'id\n89440000000000000018\n7\n\n89440000000000000017\n07\n\\N\n7\n' >in.fx
	succeeds "fxgroup -g id 'n = count()' <in.fx" \
		'id\tn\n89440000000000000018\t1\n7\t2\n\t1\n89440000000000000017\t1\n07\t1\n\\N\t1\n'
}

@test "sums and averages are exact" {
	gives 'sum(x)' '0.10|0.20' 0.30
	gives 'sum(x)' '90071992547409.93|0.01' 90071992547409.94
	gives 'sum(x)' '9223372036854775807|9223372036854775807|-0.5' 18446744073709551613.5
	gives 'avg(x)' '1.00|2.00||4.50' 2.50
}

@test "a sum that overflows is an error" {
	printf 'x\n9%037d\n9%037d\n' 0 0 >in.fx
	fails 1 "fxgroup 'r = sum(x)' <in.fx" 'record 2' 'sum(x)' 'more than 38 digits'
}

@test "amounts are summed only through money()" {
	gives 'sum(money(x))' '5|(30.00)|1,200.50' 1175.50
	fails 1 "fxgroup 'r = sum(x)' <in.fx" 'record 2' '"(30.00)"' 'money('
	stdout_is '\\!'
}

@test "aggregates pass over empty and NULL, and values come out as they went in" {
	local values='|007|\\N|1.10|1E5|007|'
	gives 'count()' "$values" 7
	gives 'count(x)' "$values" 4
	gives 'distinct(x)' "$values" 3
	gives 'min(x)' "$values" 1.10
	gives 'max(x)' "$values" 1E5
	gives 'first(x)' "$values" 007
	gives 'last(x)' "$values" 007
	gives 'list(x)' "$values" 007,1.10,1E5,007
	gives 'list(x, "; ")' 'a\\tb|c\\\\d' 'a\\tb; c\\\\d'
}

@test "of no values, counts are 0 and the rest are NULL" {
	local all="'a = count(x)' 'b = distinct(x)' 'c = sum(x)' 'd = avg(x)' 'e = max(x)' 'f = list(x)'"
	succeeds "printf 'x\n' | fxgroup $all" 'a\tb\tc\td\te\tf\n0\t0\t\\N\t\\N\t\\N\t\\N\n'
	succeeds "printf 'x\n' | fxgroup -g x 'n = count()'" 'x\tn\n'
}

@test "no input at all counts 0, and has no groups" {
	succeeds "echo | fxgroup 'n = count()' 's = sum(amount)'" 'n\ts\n0\t\\N\n'
	succeeds "echo | fxgroup -g any 'n = count()'" '\n'
	succeeds "echo | fxgroup --pivot any 'n = count()'" '\n'
	succeeds 'echo | fxgroup --profile' '\n'
}

@test "min and max order as keys do" {
	gives 'max(x)' '9|10|10.0' 10
	gives 'max(x:text)' '9|10|n/a' n/a
	gives 'min(x)' 'a long prefix 2|a long prefix 1|a long prefix 3' 'a long prefix 1'
	gives 'max(x:date=%d/%m/%Y)' '31/01/2024|01/02/2024' 01/02/2024
	fails 1 "fxgroup 'r = max(x)' <in.fx" 'looks like a date' ':date='
}

@test "an assignment is an expression of aggregates, the group's columns and variables" {
	printf 'g\tx\na\t1\nb\t5\na\t2\n' >in.fx
	succeeds "fxgroup -g g -v f=2 'r = round(sum(x * \$f) / count(), 1)' 'u = upper(g)' 'n = row()' <in.fx" \
		'g\tr\tu\tn\na\t3.0\tA\t1\nb\t10.0\tB\t2\n'
	fails 1 "fxgroup -g g 'r = 1 / (count() - 1)' <in.fx" 'zero'
}

@test "with no assignment, the groups alone are listed" {
	succeeds "printf 'a\tb\n1\tx\n2\tx\n' | fxgroup -g b" 'b\nx\n'
}

@test "a list is held to the limit on a record" {
	{ echo x && seq 1000; } >in.fx
	fails 1 "FX_MAX_RECORD=1000 fxgroup 'r = list(x)' <in.fx" 'list(x)' 'FX_MAX_RECORD'
}

@test "--pivot makes a column for each value, in the order first seen" {
	printf 'g\tp\tx\nb\tQ2\t1\na\tg\t2\nb\tQ2\t3\na\t\t4\nb\t\\N\t5\na\tQ2\t6\n' >in.fx
	succeeds "fxgroup -g g --pivot p 's = sum(x)' <in.fx" \
		'g\tQ2\tg_2\t(empty)\t(null)\nb\t4\t\\N\t\\N\t5\na\t6\t2\t4\t\\N\n'
	succeeds "fxgroup --pivot g 's = 2 * count()' <in.fx" 'b\ta\n6\t6\n'
}

@test "--pivot refuses too many columns" {
	fails 1 "{ echo p && seq 70000; } | fxgroup --pivot p 'n = count()'" 'limit of 65536'
}

@test "--profile describes each column" {
	printf 'n\td\tt\te\n10\t2024-02-01\t10\t\n9\t2023-12-31\ta\\tb\t\\N\n\t2024-02-01\t9\t\n9\t\t9\t\n' >in.fx
	succeeds 'fxgroup --profile <in.fx | fxwrite' 'column,kind,filled,distinct,least,greatest,commonest
n,number,3,2,9,10,9
d,date,3,2,2023-12-31,2024-02-01,2024-02-01
t,text,4,3,10,a\tb,9
e,empty,0,0,,,\n'
}

@test "bad assignments are refused before any record is read" {
	printf 'g\tamount\n' >in.fx
	fails 2 "fxgroup -g g 'r = amount + count()' <in.fx" '"amount" must be in -g'
	fails 2 "fxgroup -g g 'g = count()' <in.fx" 'two columns would be named "g"'
	fails 2 "fxgroup 'r = sum()' <in.fx" 'sum'
	fails 2 "fxgroup 'r = sum(max(amount))' <in.fx" 'max'
	fails 2 "fxgroup 'r = sum(amount:num)' <in.fx" 'min and max'
	fails 2 "fxgroup 'r = 1' <in.fx" 'name an aggregate'
	fails 2 "fxgroup --pivot g 'a = count()' 'b = count()' <in.fx" 'one aggregate'
	fails 2 'fxgroup --profile -g g <in.fx' 'no groups'
	fails 1 "fxgroup 'r = sum(amnt)' <in.fx" 'did you mean "amount"'
}
